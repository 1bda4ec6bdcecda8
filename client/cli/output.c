#include "client/cli/output.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "client/cli/message.h"
#include "proto/support/atomic_file.h"
#include "proto/support/count_of.h"

bool is_standard_stream(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

bool is_standard_output(const char *path)
{
    return path && names_standard_output(path);
}

const char *foreign_ending(const char *path)
{
    static const char *const endings[] = {".gz",   ".bz2", ".xz",   ".zst",     ".zip", ".svgz", ".png",  ".jpg",
                                          ".jpeg", ".gif", ".webp", ".pdf",     ".eps", ".ps",   ".root", ".h5",
                                          ".hdf5", ".npy", ".npz",  ".parquet", ".xls", ".xlsx"};
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (strcasecmp(ending, endings[i]) == 0)
            return ending;
    return NULL;
}

void output_warn_of_name(const char *path, const char *format)
{
    const char *ending = foreign_ending(path);
    if (ending)
        message_note("warning: %s is written as %s, not as %s: gbtsctl neither compresses nor converts. For that, "
                     "give - as the name and pipe it through another program",
                     path, format, ending);
}

bool output_open(struct output *output, const char *path)
{
    if (!path || names_standard_output(path)) {
        *output = (struct output){.file = stdout, .name = "standard output"};
        return true;
    }
    *output = (struct output){.file = fopen(path, "we"), .name = path};
    if (!output->file)
        message_error("cannot write %s: %s", path, strerror(errno));
    return output->file != NULL;
}

bool output_flush(struct output *output)
{
    if (fflush(output->file) != 0)
        output->cause = errno;
    return !ferror(output->file);
}

bool output_close(struct output *output)
{
    FILE *file = output->file;
    if (!file)
        return true;
    output->file = NULL;
    bool failed_earlier = ferror(file);
    bool failed_now = (file == stdout ? fflush(file) : fclose(file)) != 0;
    int cause = failed_now ? errno : output->cause;
    if (failed_earlier || failed_now)
        message_error("cannot write %s: %s", output->name, cause ? strerror(cause) : "some of it was lost");
    return !failed_earlier && !failed_now;
}
