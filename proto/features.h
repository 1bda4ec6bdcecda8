// What a request may need of a daemon that an older one cannot do. A hello lists a daemon's features by name.
#ifndef GBTS_PROTO_FEATURES_H
#define GBTS_PROTO_FEATURES_H

#include <stdbool.h>

#include "proto/service.pb-c.h"

// X(name, whether `options` ask for it)
// clang-format off
#define FEATURES(X) \
    X(trial, options->trial) \
    X(residuals, options->with_residuals) \
    X(position_errors, options->with_position_errors) \
    X(all_measurements, options->with_all_measurements) \
    X(vertices, options->with_vertices) \
    X(near_vertices, options->near_vertices) \
    X(max_d0, options->max_d0) \
    X(columns, has_chosen_columns(options)) \
    X(dense, false) /* never needed: other daemons get the compact form */
// clang-format on

static inline bool has_chosen_columns(const Gbts__Options *options)
{
    return (options->seed_columns && *options->seed_columns) ||
           (options->measurement_columns && *options->measurement_columns);
}

// A set of features, with a bit for each that this build knows.
typedef uint32_t feature_set;

#define FEATURE_INDEX(name, ...) FEATURE_INDEX_##name,
enum {
    FEATURES(FEATURE_INDEX)
};
#define FEATURE(name) ((feature_set)1 << FEATURE_INDEX_##name)

// The hello's text for all of them.
const char *features_all(void);
// Passes over the names that it does not know.
feature_set features_parse(const char *text);
feature_set features_needed(const Gbts__Options *options);
// The set must not be empty.
const char *features_first_name(feature_set set);

#endif
