// Turns the geometry and conditions, as files or as messages, into a detector of the engine.
#ifndef GBTS_SERVER_CONFIG_DETECTOR_FILES_H
#define GBTS_SERVER_CONFIG_DETECTOR_FILES_H

#include <stdatomic.h>
#include <stdint.h>

#include "kernels/engine.h"
#include "proto/detector.pb-c.h"
#include "proto/support/failure.h"

// Checks both messages, and that the conditions (which may be NULL) were made for this module table. The messages are
// not kept, and the caller destroys the detector.
struct engine_detector *detector_from_messages(struct engine *engine, const Gbts__Geometry *geometry,
                                               const Gbts__Conditions *conditions, struct engine_error *error);

// For one that has passed its check. The view points into it.
struct engine_calibration calibration_for_engine(const Gbts__Calibration *calibration);

// A detector with all that replies say about it. It never changes, so any thread that holds a reference may read it.
struct loaded_detector {
    struct engine_detector *detector;
    Gbts__Geometry *geometry;     // geometry->modules is the module table
    Gbts__Conditions *conditions; // NULL without a conditions file
    uint64_t fingerprint;
    uint64_t geometry_version;
    uint64_t conditions_version; // 0 without a conditions file
    atomic_uint references;
};

// NULL when the conditions have none.
static inline const Gbts__Calibration *loaded_calibration(const struct loaded_detector *loaded)
{
    return loaded->conditions ? loaded->conditions->calibration : NULL;
}

// conditions_path may be NULL. The caller holds the first reference. On failure: NULL, and a message that names the
// file at fault.
struct loaded_detector *detector_files_load(struct engine *engine, const char *geometry_path,
                                            const char *conditions_path, struct failure *failure);

// Both are safe from any thread. Releasing NULL does nothing.
struct loaded_detector *loaded_detector_retain(struct loaded_detector *loaded);
void loaded_detector_release(struct loaded_detector *loaded);

#endif
