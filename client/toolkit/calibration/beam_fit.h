// Where the beam is. A track from a beam at (dx, dy) from the one that it was fitted to has d0 = dy cos phi - dx sin
// phi.
#ifndef GBTS_CLIENT_TOOLKIT_CALIBRATION_BEAM_FIT_H
#define GBTS_CLIENT_TOOLKIT_CALIBRATION_BEAM_FIT_H

#include "client/toolkit/calibration/track_sample.h"

// The point that the most tracks pass through, even if most of them are fakes.
struct beam_peak {
    double offset[2];
    size_t tracks;
    double share; // of all tracks
    // They come from all round. A search that is too narrow finds only the tracks that run along the beam's offset.
    bool is_surrounded;
};

// Both give false when memory runs out. The layers' values tell how well each d0 is known.
bool beam_find(struct beam_peak *peak, const struct track_sample *sample, const struct layer_values *layers);
// For tracks that were fitted to the beam of `trial`, which must be near the true one. With too few of them, the beam
// and its spread stay as they are in *found.
bool beam_measure(struct detector_values *found, const struct detector_values *trial,
                  const struct track_sample *sample);

#endif
