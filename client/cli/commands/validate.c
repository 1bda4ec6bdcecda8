// gbtsctl validate: scores seeds against the truth of their events.
#include <stdlib.h>

#include "client/cli/commands/commands.h"
#include "client/cli/message.h"
#include "client/cli/options.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/cli/report.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/validation/validation.h"
#include "proto/stored_file.h"

struct job {
    struct validation_input input;
    const char *geometry_path, *output_path, *folder, *title;
    bool json;
};

// To four decimals.
static void report_share(struct report *report, const char *name, double value)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.4f", value);
    report_number(report, name, strtod(digits, NULL));
}

// To four significant digits.
static void report_figure(struct report *report, const char *quantity, const char *figure, double value)
{
    char name[64], digits[32];
    snprintf(name, sizeof name, "%s_%s", quantity, figure);
    snprintf(digits, sizeof digits, "%.4g", value);
    report_number(report, name, strtod(digits, NULL));
}

static void report_score(struct report *report, const struct score *score, size_t events)
{
    struct score_rates rates = score_rates(score);
    report_number(report, "events", (double)events);
    report_number(report, "seeds", (double)score->seeds);
    report_number(report, "targets", (double)score->targets);
    report_number(report, "targets_3", (double)score->targets_3);
    report_share(report, "efficiency", rates.efficiency);
    report_share(report, "efficiency_3", rates.efficiency_3);
    report_share(report, "fake_rate", rates.fake_rate);
    report_share(report, "duplicate_rate", rates.duplicate_rate);
}

static void report_parameters(struct report *report, const struct residuals *residuals)
{
    report_number(report, "fitted_targets", (double)residuals->count);
    if (residuals->count == 0)
        return;
    if (!residuals->lacks_field)
        report_share(report, "right_charge", (double)residuals->right_charges / (double)residuals->count);
    for (int parameter = residuals->lacks_field ? PHI : Q_OVER_PT; parameter < PARAMETERS; parameter++) {
        struct accuracy accuracy = residuals_accuracy(residuals, parameter, ALL_BINS, 0);
        const char *name = track_parameter_names[parameter];
        report_figure(report, name, "bias", accuracy.residual.median);
        report_figure(report, name, "resolution", accuracy.residual.width);
        if (!residuals->has_pulls)
            continue;
        report_figure(report, name, "pull_mean", accuracy.pull.mean);
        report_figure(report, name, "pull_width", accuracy.pull.width);
        report_figure(report, name, "pull_rms", accuracy.pull.rms);
    }
}

static double part_of(struct share share)
{
    return share.whole ? (double)share.part / (double)share.whole : 0;
}

// As "targets_d0_1_10" and "efficiency_d0_1_10".
static void report_bin(struct report *report, const char *whole, const char *rate, const char *bin, struct share share)
{
    char name[96];
    snprintf(name, sizeof name, "%s_%s", whole, bin);
    report_number(report, name, (double)share.whole);
    snprintf(name, sizeof name, "%s_%s", rate, bin);
    report_share(report, name, part_of(share));
}

static void report_rounds(struct report *report, const struct validation *validation)
{
    char bin[48];
    for (int i = 0; i < D0_BINS; i++) {
        snprintf(bin, sizeof bin, "d0_%g_%g", d0_bin_edges[i], d0_bin_edges[i + 1]);
        report_bin(report, "targets", "efficiency", bin, validation->by_d0[i]);
    }
    for (int round = 0; validation->has_rounds && round < SEED_ROUNDS; round++) {
        snprintf(bin, sizeof bin, "round_%d", round);
        report_bin(report, "seeds", "fake_rate", bin, validation->fakes_by_round[round]);
    }
}

static void report_vertices(struct report *report, const struct validation *validation)
{
    const struct vertex_score *score = &validation->vertices;
    report_number(report, "vertices", (double)score->vertices);
    report_number(report, "collisions", (double)score->found.whole);
    report_share(report, "vertex_efficiency", part_of(score->found));
    report_share(report, "first_vertex_is_hardest", part_of(score->first_is_hardest));
    if (score->residuals.count > 0) {
        struct spread spread = spread_of(score->residuals.items, score->residuals.count);
        report_figure(report, "vertex_z", "bias", spread.median);
        report_figure(report, "vertex_z", "resolution", spread.width);
    }
    if (score->pulls.count > 0)
        report_figure(report, "vertex_z", "pull_width", spread_of(score->pulls.items, score->pulls.count).width);
    if (validation->has_seed_vertices) {
        report_share(report, "right_vertex", part_of(score->right));
        report_share(report, "wrong_vertex", part_of(score->wrong));
    }
}

static bool print_summary(const struct job *job, const struct validation *validation)
{
    output_warn_of_name(job->output_path, job->json ? "plain JSON" : "plain text");
    struct output output;
    if (!output_open(&output, job->output_path))
        return false;
    struct report report = {0};
    report_score(&report, &validation->score, job->input.events.count);
    report_rounds(&report, validation);
    report_parameters(&report, &validation->residuals);
    if (job->input.vertices)
        report_vertices(&report, validation);
    output_begin_record(&output);
    bool written = report_write(&report, output.file, job->json) && output_flush(&output);
    return output_close(&output) && written;
}

static bool write_folder(const struct job *job, const struct validation *validation)
{
    if (!validation->has_parameters)
        message_note("the seeds lack one of q_over_pt, phi, eta, z0 and d0: they are binned by a helix through their "
                     "hits, and have no resolutions or pulls");
    else if (!validation->residuals.has_pulls)
        message_note("the seeds have no pulls: those need 'gbtsctl seed --covariance'");
    struct failure failure;
    if (validation_write(validation, job->folder, job->title ? job->title : job->input.seeds, &failure))
        return true;
    message_error("%s", failure.message);
    return false;
}

static void warn_of_flagged(const struct true_events *events, struct flagged_events flagged, const char *what)
{
    if (flagged.count > 0)
        message_note("warning: in %zu of %zu events, the first being %s, %s", flagged.count, events->count,
                     events->names[flagged.first], what);
}

static void warn_of_flagged_events(const struct validation_input *input, const struct validation *validation)
{
    warn_of_flagged(&input->events, validation->unmapped,
                    "the -" TRUTH_ACTS_MAP ".csv file is empty, so no true hit counts and there are no targets. "
                    "'--format acts' writes such a file: put back ACTS's own, or remove it");
    warn_of_flagged(&input->events, validation->truthless, "the file of true hits or that of particles has no rows");
    char unlisted[160];
    snprintf(unlisted, sizeof unlisted,
             "the true hits name %zu particles that the file of particles lacks, and which so cannot be targets",
             validation->unlisted_particles);
    warn_of_flagged(&input->events, validation->unlisted, unlisted);
    if (validation->score.targets_3 == 0 &&
        validation->unmapped.count + validation->truthless.count < input->events.count)
        message_note("warning: the truth has no target above %g MeV on three seeding layers", input->min_pt);
    warn_of_flagged(&input->events, validation->unmatched,
                    "hardly any seed matches a particle: are the events in the order that 'gbtsctl seed' had them?");
    warn_of_flagged(&input->events, validation->unseeded,
                    "there are targets but no seeds, so all count as missed: did 'gbtsctl seed' do these events?");
}

static int validate(struct job *job, const struct event_list *events)
{
    struct failure failure;
    Gbts__Geometry *geometry = geometry_read(job->geometry_path, NULL, &failure);
    if (!geometry)
        return message_error("%s", failure.message);
    job->input.geometry = geometry;
    struct validation validation;
    struct progress progress;
    job->input.events = (struct true_events){events->items, events->count, progress_step, &progress};
    progress_begin(&progress, "events", events->count);
    bool ok = validation_run(&job->input, &validation, &failure);
    progress_end(&progress);
    if (ok) {
        warn_of_flagged_events(&job->input, &validation);
        bool printed = print_summary(job, &validation);
        ok = (!job->folder || write_folder(job, &validation)) && printed;
    } else {
        message_error("%s", failure.message);
    }
    validation_free(&validation);
    geometry_free(geometry);
    return ok ? EXIT_DONE : EXIT_BAD_INPUT;
}

static int check_outputs(const struct job *job, const struct operands *events)
{
    struct event_list plots = {0};
    bool listed = !job->folder || validation_list_outputs(&plots, job->folder);
    const struct command_files files = {job->output_path ? job->output_path : "-",
                                        plots.items,
                                        plots.count,
                                        .inputs = {job->geometry_path, job->input.vertices},
                                        .seeds = job->input.seeds,
                                        .events = events->items,
                                        .event_count = events->count};
    int status = listed ? options_check_outputs("validate", &files) : message_error(OUT_OF_MEMORY);
    event_list_free(&plots);
    return status;
}

int command_validate(int argc, char **argv)
{
    struct job job = {.input.min_pt = SCORE_DEFAULT_MIN_PT};
    struct validation_input *input = &job.input;
    const char *beam_text = NULL;
    double beam[2];
    const struct command_option options[] = {
        {"geometry", "FILE", "it gives the seeding layers and the field", .required = true, .text = &job.geometry_path},
        {"seeds", "CSV", "from 'gbtsctl seed', or a folder of ACTS's -seed files; - is standard input",
         .required = true, .text = &input->seeds},
        {"vertices", "CSV", "from 'gbtsctl seed --vertices': score those too", .text = &input->vertices},
        {"min-pt", "MEV", "the particles above this pT are the targets", .number = &input->min_pt, .min = 10,
         .max = 1e7},
        {"beam", "X,Y", "the seeds' beam, in mm (default: the one that their file names, or 0,0)", .text = &beam_text},
        {"plots", "FOLDER", "write tables and plots against pT and eta here", .text = &job.folder},
        {"title", "TEXT", "of the plots, in place of the name of the seeds' file", .text = &job.title},
        {"json", NULL, "print one JSON object", .flag = &job.json},
        {"output", "FILE", "write here, not to standard output", 'o', .text = &job.output_path},
    };
    const struct command_syntax syntax = {
        .name = "validate",
        .operands = "EVENT...",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .description =
            "Prints the efficiency, fake rate and duplicate rate of seeds, and how near their parameters are to the "
            "truth.\n"
            "Each EVENT is a prefix with TrackML's or ACTS's truth files, or a folder of them, in the order in which\n"
            "'gbtsctl seed' was given them.",
        .example = "gbtsctl validate --geometry detector.geometry --seeds seeds.csv --plots plots events",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    struct operands events;
    int status;
    if (!options_parse(&syntax, argc, argv, &events, &status))
        return status;
    if (beam_text && !parse_numbers(beam_text, beam, COUNT_OF(beam)))
        return message_usage(syntax.name, "--beam is '%s', not X,Y", beam_text);
    if (is_standard_stream(input->seeds) && is_standard_stream(input->vertices))
        return message_usage(syntax.name, "--seeds and --vertices cannot both be standard input");
    input->beam = beam_text ? beam : NULL;
    status = check_outputs(&job, &events);
    if (status != EXIT_DONE)
        return status;
    struct event_list list = {0};
    struct failure failure;
    status = event_list_expand(&list, events.items, events.count, &failure) ? validate(&job, &list)
                                                                            : message_error("%s", failure.message);
    event_list_free(&list);
    return status;
}
