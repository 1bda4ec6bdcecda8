// gbtsctl cluster: a row for each cluster.
#include "client/cli/commands/commands.h"
#include "client/cli/remote/event_table.h"
#include "client/cli/remote/result_fields.h"

static void write_header(FILE *file, const struct request_options *request)
{
    fputs("event,module,cells,u,v,var_u,var_v,x,y,z,width", file);
    fputs(request->cells ? ",cell_indices\n" : "\n", file);
}

static size_t write_clusters(FILE *file, const struct request_options *request, const struct event_input *input,
                             const gbts_result *result, size_t written)
{
    (void)written;
    static const enum gbts_float_column columns[] = {GBTS_MEASUREMENT_X, GBTS_MEASUREMENT_Y, GBTS_MEASUREMENT_Z,
                                                     GBTS_MEASUREMENT_WIDTH};
    size_t count = gbts_result_count(result, GBTS_COUNT_MEASUREMENTS);
    for (size_t i = 0; i < count; i++) {
        fprintf(file, "%zu", input->number);
        write_measurement(file, result, i);
        write_floats(file, result, columns, COUNT_OF(columns), i);
        if (request->cells)
            write_cell_indices(file, result, i, input);
        fputc('\n', file);
    }
    return count;
}

int command_cluster(int argc, char **argv)
{
    struct event_table table = {
        .session = SESSION_DEFAULTS,
        .request = {.task = GBTS_CLUSTER},
        .write_header = write_header,
        .write_event = write_clusters,
        .items = "clusters",
    };
    const struct command_option options[] = {
        EVENT_TABLE_OPTIONS(table),
        {"cells", NULL, "also list each cluster's cells", .flag = &table.request.cells},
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
