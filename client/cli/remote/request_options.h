// What the command line asks of each request.
#ifndef GBTS_CLIENT_CLI_REMOTE_REQUEST_OPTIONS_H
#define GBTS_CLIENT_CLI_REMOTE_REQUEST_OPTIONS_H

#include "client/cli/options.h"
#include "client/lib/gbts.h"
#include "proto/columns.h"
#include "proto/service.pb-c.h"

enum {
    REGION_VALUES = 6
};

// All zero, but for the task, asks for the defaults.
struct request_options {
    enum gbts_task task;
    bool triplets, covariance, measurements, cells, residuals, position_errors;
    bool all_measurements, vertices;
    uint64_t min_hits, near_vertices;
    double min_pt, max_d0;
    const char *beam_text, *seed_names, *measurement_names;
    struct text_list region_texts;
    const Gbts__Calibration *trial; // borrowed, or NULL

    // Set by request_options_finish.
    column_set seed_columns, measurement_columns;
    bool has_beam;
    double beam[2];
    size_t region_count;
    double regions[TEXT_LIST_CAPACITY][REGION_VALUES];
};

// Rows for a command's table of options. The server knows the physical ranges.
// clang-format off
#define SEED_OPTIONS(request) \
    {"triplets", NULL, "give seeds of exactly three hits", .flag = &(request).triplets}, \
    {"min-hits", "3|4", "the fewest hits of a seed (default: 4)", .integer = &(request).min_hits, .min = 3, .max = 4}, \
    {"min-pt", "MEV", "the lowest transverse momentum sought (default: the server's)", .number = &(request).min_pt, \
     .min = 1, .max = 1e9}, \
    {"beam", "X,Y", "where the beam is, in mm (default: the server's calibration, or 0,0)", .text = &(request).beam_text}, \
    {"region", "RANGES", "seek only within ETA_MIN,ETA_MAX,PHI_MIN,PHI_MAX,Z_MIN,Z_MAX; may repeat", \
     .list = &(request).region_texts}, \
    {"near-vertices", "N", "seek tracks down to --min-pt only around the N hardest vertices", \
     .integer = &(request).near_vertices, .min = 1, .max = 1e9}, \
    {"max-d0", "MM", "also seek tracks that miss the beam by up to this much", .number = &(request).max_d0, \
     .max = 1e9}, \
    {"covariance", NULL, "also get the covariance of the track parameters", .flag = &(request).covariance}, \
    {"measurements", NULL, "also get each hit's measurement", .flag = &(request).measurements}, \
    {"cells", NULL, "also get each hit's measurement and its cells", .flag = &(request).cells}, \
    {"seed-columns", "NAMES", "get only these of the seeds, such as quality,hit_start,hit_source", \
     .text = &(request).seed_names}, \
    MEASUREMENT_COLUMNS_OPTION(request)
#define MEASUREMENT_COLUMNS_OPTION(request) \
    {"measurement-columns", "NAMES", "get only these of the measurements, such as module,u,v", \
     .text = &(request).measurement_names}
// clang-format on

// Reads the options that hold several numbers or names. Returns an enum exit_status, after a message if it is bad.
int request_options_finish(const char *command, struct request_options *options);

struct result_wishes request_options_wishes(const struct request_options *options);

// Those of a result from cells.
column_set request_options_columns(const struct request_options *options);

// Takes the options of a file that was saved from the same call, unless some that shape the seeds were given. What was
// asked for beside the seeds is added to. The options then borrow the file's trial. Fails on what cannot be sent.
bool request_options_take_saved(struct request_options *options, const Gbts__EventFile *file, struct failure *failure);

// A request with these options and no events. Returns a code of the library; after a failure *request is NULL.
int request_options_apply(const struct request_options *options, gbts_client *client, gbts_request **request);

#endif
