// From a calibration, the geometry and the settings, to the values that the stages use.
#ifndef GBTS_KERNELS_HOST_CALIBRATION_H
#define GBTS_KERNELS_HOST_CALIBRATION_H

#include "kernels/cuts.h"

// Names the value that is out of range.
bool calibration_is_sound(const struct engine_calibration *calibration, struct engine_error *error);
// Fills a value for each layer. False if the calibration is for another number of layers.
bool calibration_apply(const struct engine_calibration *calibration, const struct detector *detector,
                       const struct physics *physics, struct layer_errors *errors, struct engine_error *error);

#endif
