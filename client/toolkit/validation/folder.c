// The folder of tables and plots.
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/path.h"
#include "client/toolkit/validation/validation.h"
#include "proto/support/atomic_file.h"

enum part {
    RATES_TABLE,
    RATES_PLOTS,
    PARAMETERS_TABLE,
    RESOLUTIONS_PLOTS,
    PULLS_PLOTS,
    PARTS,
};

static const char *const names[PARTS] = {"rates.csv", "rates.svg", "parameters.csv", "resolutions.svg", "pulls.svg"};

// NULL when the seeds have all that those plots need.
static const char *missing_columns(const struct validation *validation, enum part part)
{
    if (!validation->has_parameters)
        return "the seeds have no track parameters";
    return part == PULLS_PLOTS && !validation->residuals.has_pulls ? "the seeds have no covariance" : NULL;
}

static void write_part(FILE *file, enum part part, const struct validation *validation, const char *title)
{
    if (part == RATES_TABLE)
        rates_write_table(file, &validation->rates);
    else if (part == RATES_PLOTS)
        rates_write_plots(file, &validation->rates, title, validation->residuals.lacks_field ? WHY_NO_PT : NULL);
    else if (part == PARAMETERS_TABLE)
        residuals_write_table(file, &validation->residuals);
    else
        residuals_write_plots(file, &validation->residuals, part == PULLS_PLOTS, title,
                              missing_columns(validation, part));
}

bool validation_list_outputs(struct event_list *paths, const char *folder)
{
    char path[PATH_MAX];
    for (enum part part = 0; part < PARTS; part++)
        if (path_format(path, &(struct failure){0}, "%s/%s", folder, names[part]) && !event_list_push(paths, path))
            return false;
    return true;
}

bool validation_write(const struct validation *validation, const char *folder, const char *title,
                      struct failure *failure)
{
    if (!event_make_folder(folder, failure))
        return false;
    struct atomic_file files[PARTS];
    char path[PATH_MAX];
    enum part part = 0;
    for (; part < PARTS; part++) {
        if (!path_format(path, failure, "%s/%s", folder, names[part]) || !atomic_file_open(&files[part], path, failure))
            break;
        write_part(files[part].stream, part, validation, title);
    }
    return atomic_files_finish(files, part, part == PARTS, failure);
}
