// The particles of the proof's events: helices through the planes of the detector's modules, with no scattering.
#ifndef GBTS_KERNELS_HOST_PROOF_TRACKS_H
#define GBTS_KERNELS_HOST_PROOF_TRACKS_H

#include "kernels/detector.h"

// MeV and mm. The tracks suit these options, so that every round has some to find.
#define PROOF_STIFF_PT 900.0F
#define PROOF_MIN_PT 450.0F
#define PROOF_MAX_D0 10.0F

enum {
    PROOF_MAX_HITS = 8192,
    PROOF_MAX_CELLS = 49152,
};

struct proof_hit {
    uint32_t module;
    float x, y, z;
};

struct proof_cell {
    uint32_t module, channel[2];
    uint32_t code; // of its activation
};

// Track by track, so that modules come in any order and several times.
struct proof_tracks {
    uint32_t hit_count, cell_count;
    struct proof_hit hits[PROOF_MAX_HITS];
    struct proof_cell cells[PROOF_MAX_CELLS];
};

// The cells start with a crowded module. What the arrays cannot hold is left out.
void proof_tracks_make(struct proof_tracks *made, const struct detector *detector, uint32_t track_count);

#endif
