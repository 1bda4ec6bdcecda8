// Each layer's hit errors and material, from the residuals of tracks.
//
// They maximise the restricted likelihood, which is that of what the tracks' own parameters leave. Neighbouring layers
// can stand in for each other and many have few tracks. So the whole detector is fitted first, then each kind of layer
// with that as its prior, and then each layer with its kind's.
#ifndef GBTS_CLIENT_TOOLKIT_CALIBRATION_LAYER_FIT_H
#define GBTS_CLIENT_TOOLKIT_CALIBRATION_LAYER_FIT_H

#include "client/toolkit/calibration/track_sample.h"

// The fit starts from the values in `start`, which should err on the large side. What the tracks cannot tell stays as
// it is in *found. False when memory runs out.
bool layers_measure(struct detector_values *found, const struct detector_values *start,
                    const struct track_sample *sample, const Gbts__Geometry *geometry);

#endif
