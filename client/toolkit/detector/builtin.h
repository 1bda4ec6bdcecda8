// Detectors that need no file. Each is a list of modules that goes through the same derivation as a user's.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_BUILTIN_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_BUILTIN_H

#include "client/toolkit/detector/derive.h"

// Five barrel layers and five disks a side, of 50 x 50 um pixels in 2 T. Barrel modules have long edge pixels.
#define BUILTIN_SMALL "small"
// Five barrel layers, of which three go on in inclined and then upright rings, and eleven small disks a side. Its
// pixels are 25 x 100 um, in 3 T.
#define BUILTIN_INCLINED "inclined"
// The small one, inside three barrels of short strips of 0.08 x 1.2 mm and three disks a side of 0.1 x 1.5 mm pixels.
#define BUILTIN_STRIPS "strips"
#define BUILTIN_NAMES BUILTIN_SMALL " or " BUILTIN_INCLINED " or " BUILTIN_STRIPS

// The geometry with the default settings. Free it with geometry_free. NULL for an unknown name, or without memory.
Gbts__Geometry *builtin_geometry(const char *name, struct failure *failure);

// The modules alone, for a derivation with other settings. *list is overwritten, and the caller frees it.
bool builtin_modules(const char *name, struct module_list *list, struct failure *failure);
// The default settings, with that detector's name, field and largest pitch.
struct derivation builtin_derivation(const char *name);

#endif
