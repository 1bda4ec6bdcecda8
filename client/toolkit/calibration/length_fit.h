// Each layer's spread of cluster lengths: their root mean square about the length that the track would give, so that a
// bias and a tail count too. A layer with few clusters leans on the others of its kind.
#ifndef GBTS_CLIENT_TOOLKIT_CALIBRATION_LENGTH_FIT_H
#define GBTS_CLIENT_TOOLKIT_CALIBRATION_LENGTH_FIT_H

#include "client/toolkit/calibration/track_sample.h"

// The layers' errors and material in *start tell which tracks to trust. A kind of layer with too few clusters keeps
// its values. The tracks whose lengths disagree then leave the sample: under loose cuts they are mostly fakes, which
// would call for looser cuts still. False when memory runs out.
bool lengths_measure(struct detector_values *found, const struct detector_values *start, struct track_sample *sample,
                     const Gbts__Geometry *geometry);

#endif
