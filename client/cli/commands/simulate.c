// gbtsctl simulate: events with their truth, for any geometry.
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "client/cli/commands/commands.h"
#include "client/cli/interruption.h"
#include "client/cli/message.h"
#include "client/cli/options.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/cli/report.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/simulator/simulator.h"
#include "proto/stored_file.h"

#define MAX_BEAM_OFFSET 100.0 // mm

struct job {
    struct simulation settings;
    uint64_t first, count;
    const char *folder;
    bool as_json;
};

static bool list_event(FILE *listing, const char *prefix, const struct simulated_event *event, bool as_json)
{
    if (isatty(fileno(listing)))
        message_clear_transient();
    if (!as_json) {
        write_escaped(listing, prefix);
        fputc('\n', listing);
        return true;
    }
    struct report report = {0};
    report_text(&report, "prefix", prefix);
    report_number(&report, "particles", (double)event->truth.particle_count);
    report_number(&report, "hits", (double)event->truth.hit_count);
    report_number(&report, "cells", (double)event->cells.count);
    return report_write(&report, listing, true);
}

static bool make_event(const struct simulator *simulator, const struct job *job, uint64_t index, FILE *listing)
{
    char prefix[PATH_MAX + 32];
    snprintf(prefix, sizeof prefix, "%s/event%09" PRIu64, job->folder, index);
    struct simulated_event event;
    struct failure failure;
    bool ok = simulator_run(simulator, &job->settings, index, &event, &failure);
    interruption_hold();
    ok = ok && simulated_event_write(&event, prefix, &failure);
    size_t written = index - job->first + ok;
    if (ok)
        ok = list_event(listing, prefix, &event, job->as_json);
    else
        message_error("%s", failure.message);
    fflush(listing); // a failure shows when it is closed
    interruption_release(written);
    simulated_event_free(&event);
    return ok;
}

static int make_events(const Gbts__Geometry *geometry, const struct job *job)
{
    struct failure failure;
    struct simulator *simulator =
        event_make_folder(job->folder, &failure) ? simulator_create(geometry, &failure) : NULL;
    if (!simulator)
        return message_error("%s", failure.message);
    interruption_catch();
    struct output listing;
    output_open(&listing, NULL);
    struct progress progress;
    progress_begin(&progress, "events", job->count);
    bool ok = true;
    for (uint64_t i = 0; ok && i < job->count; i++) {
        ok = make_event(simulator, job, job->first + i, listing.file);
        progress_step(&progress, i + 1);
    }
    progress_end(&progress);
    simulator_destroy(simulator);
    return output_close(&listing) && ok ? EXIT_DONE : EXIT_BAD_INPUT;
}

int command_simulate(int argc, char **argv)
{
    struct job job = {.settings = simulation_defaults(), .count = 1};
    struct simulation *settings = &job.settings;
    uint64_t collisions = settings->collisions;
    const char *geometry_path = NULL;
    const struct command_option options[] = {
        {"geometry", "FILE", "from 'gbtsctl geometry'", .required = true, .text = &geometry_path},
        {"output", "FOLDER", "where the events go; it is made if need be", 'o', .required = true, .text = &job.folder},
        {"events", "N", "how many to make", .integer = &job.count, .min = 1, .max = 1e8},
        {"first", "N", "the number of the first", .integer = &job.first, .max = 9e8},
        {"collisions", "N", "the pile-up: collisions in each event", .integer = &collisions, .max = 1e4},
        {"seed", "N", "of the random numbers", .integer = &settings->seed, .max = 0x1p53},
        {"beam-x", "MM", "where the beam is", .number = &settings->beam_x, .min = -MAX_BEAM_OFFSET,
         .max = MAX_BEAM_OFFSET},
        {"beam-y", "MM", "where the beam is", .number = &settings->beam_y, .min = -MAX_BEAM_OFFSET,
         .max = MAX_BEAM_OFFSET},
        {"beam-sigma-z", "MM", "the spread of the collisions along it", .number = &settings->beam_sigma_z, .max = 1000},
        {"noise", "FACTOR", "on 0.9 noise hits a module", .number = &settings->noise, .max = 1000},
        {"dead-modules", "SHARE", "from 0 to 1; the seed decides which", .number = &settings->dead_share, .max = 1},
        {"lost-pixels", "SHARE", "of the channels, which never fire", .number = &settings->lost_share, .max = 1},
        {"hot-channels", "MEAN", "in a module; each fires in 90% of events", .number = &settings->hot_channels,
         .max = 100},
        {"threshold", "MM", "cells with no more path than this are not read", .number = &settings->threshold,
         .max = 10},
        {"misalignment", "MM", "the spread of each module's place in x, y and z", .number = &settings->misalignment,
         .max = MAX_MISALIGNMENT},
        {"lorentz-drift", "TAN", "the tangent of the Lorentz angle at 1 tesla", .number = &settings->lorentz_drift,
         .min = -1, .max = 1},
        {"scattering", "FACTOR", "on the scattering angle", .number = &settings->scattering, .max = 10},
        {"interactions", "FACTOR", "on the chance that a particle ends in a module", .number = &settings->interactions,
         .max = 10},
        {"fluctuation", "FACTOR", "on the 10% spread of activations", .number = &settings->fluctuation, .max = 10},
        {"all-modules", NULL, "also those outside the seeding layers", .flag = &settings->all_modules},
        {"json", NULL, "print a line of JSON for each event, with its counts", .flag = &job.as_json},
    };
    const struct command_syntax syntax = {
        .name = "simulate",
        .description =
            "Writes events in the TrackML layout, FOLDER/eventNNNNNNNNN-{cells,hits,truth,particles}.csv, and prints\n"
            "each one's prefix. The same options give the same bytes.",
        .example = "gbtsctl simulate --geometry detector.geometry --events 3 --collisions 200 -o events",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    if (!options_parse(&syntax, argc, argv, NULL, &status))
        return status;
    settings->collisions = (uint32_t)collisions;

    struct failure failure;
    Gbts__Geometry *geometry = geometry_read(geometry_path, NULL, &failure);
    if (!geometry)
        return message_error("%s", failure.message);
    status = make_events(geometry, &job);
    geometry_free(geometry);
    return status;
}
