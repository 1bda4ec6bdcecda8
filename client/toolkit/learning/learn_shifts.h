// How far each layer's true hits lie from the middle of their cells: the drift of charge in the magnetic field.
#ifndef GBTS_CLIENT_TOOLKIT_LEARNING_LEARN_SHIFTS_H
#define GBTS_CLIENT_TOOLKIT_LEARNING_LEARN_SHIFTS_H

#include "client/toolkit/detector/conditions_reader.h"
#include "client/toolkit/truth/true_events.h"

// One for each of the geometry's layers, from malloc.
struct layer_shift *learn_shifts(const Gbts__Geometry *geometry, const struct true_events *events,
                                 struct failure *failure);

#endif
