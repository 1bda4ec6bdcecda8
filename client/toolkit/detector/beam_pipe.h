// The beam pipe of a geometry.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_BEAM_PIPE_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_BEAM_PIPE_H

#include "proto/stored_file.h"

// Radiation lengths: 0.8 mm of beryllium, the usual pipe of a collider.
#define USUAL_BEAM_PIPE 0.0023

// With a material of 0 there is none. A material of NaN, or a radius of 0, stays as it is; where there was no pipe, it
// is the usual one, or follows from the innermost seeding module.
bool beam_pipe_set(Gbts__Geometry *geometry, double material, double radius, struct failure *failure);

#endif
