// gbtsctl seed: a row for each hit of each seed.
#include "client/cli/commands/commands.h"
#include "client/cli/remote/event_table.h"

int command_seed(int argc, char **argv)
{
    struct event_table table = {.session = SESSION_DEFAULTS, .request = {.task = GBTS_SEED}};
    const struct command_option options[] = {
        EVENT_TABLE_OPTIONS(table),
        SEED_OPTIONS(table.request),
        {"all-measurements", "FILE",
         "send every cell, and write what cluster would; for --format acts, name its folder",
         .text = &table.measurements_path},
        {"vertices", "FILE", "write the collision vertices, and give each seed its vertex_id",
         .text = &table.vertices_path},
    };
    const struct command_syntax syntax = {
        .name = "seed",
        .operands = "EVENT...",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .description = "Sends the cells of the seeding layers, and writes CSV with a row for each hit of each seed.\n"
                       "EVENT is a table of cells or space points, a TrackML or ACTS prefix, an event file, a folder\n"
                       "of those, or - for standard input. Files may be gzipped.\n"
                       "An event that fails does not stop the others.\n"
                       "Units: mm, rad, MeV.",
        .example = "gbtsctl seed --server tcp://127.0.0.1:5555 --triplets -o seeds.csv events",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    return event_table_run(&table, &syntax, argc, argv);
}
