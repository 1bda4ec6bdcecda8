// Makes a geometry from a list of modules: designs, layers, eta bins and links. docs/detector.md gives the rules.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_DERIVE_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_DERIVE_H

#include "client/toolkit/detector/derivation.h"
#include "client/toolkit/detector/module_list.h"
#include "proto/stored_file.h"

struct derivation derivation_defaults(void);

// Free the result with geometry_free. The order of the list does not matter.
Gbts__Geometry *geometry_derive(const struct module_list *list, const struct derivation *settings,
                                struct failure *failure);

#endif
