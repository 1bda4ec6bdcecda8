// gbtsctl cluster: a row for each cluster.
#include "client/cli/commands/commands.h"
#include "client/cli/remote/event_table.h"

int command_cluster(int argc, char **argv)
{
    struct event_table table = {.session = SESSION_DEFAULTS, .request = {.task = GBTS_CLUSTER}};
    const struct command_option options[] = {
        EVENT_TABLE_OPTIONS(table),
        {"cells", NULL, "also list each cluster's cells", .flag = &table.request.cells},
        MEASUREMENT_COLUMNS_OPTION(table.request),
    };
    const struct command_syntax syntax = {
        .name = "cluster",
        .operands = "EVENT...",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .description = "Sends the cells of all modules, and writes CSV with a row for each cluster, in mm.\n"
                       "EVENT is a table of cells, a TrackML or ACTS prefix, an event file, a folder of those, or -\n"
                       "for standard input. Files may be gzipped.\n"
                       "An event that fails does not stop the others.",
        .example = "gbtsctl cluster --server tcp://127.0.0.1:5555 -o clusters.csv events",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    return event_table_run(&table, &syntax, argc, argv);
}
