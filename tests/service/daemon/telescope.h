// A detector whose results can be worked out by hand: four square modules across the x axis, one a layer, and a fifth
// that is not used for seeds.
#ifndef GBTS_TESTS_SERVICE_DAEMON_TELESCOPE_H
#define GBTS_TESTS_SERVICE_DAEMON_TELESCOPE_H

#include "proto/service.pb-c.h"

#define TELESCOPE_PITCH 0.05
#define TELESCOPE_SPACING 40.0 // module i lies at x = (i + 1) * this

enum {
    TELESCOPE_LAYERS = 4,
    TELESCOPE_MODULES = 5,
    TELESCOPE_CHANNELS = 512,
    TELESCOPE_MAX_TRACKS = 9,
    TELESCOPE_FIRST_ID = 1000,
    TELESCOPE_SPARE_ID = TELESCOPE_FIRST_ID + TELESCOPE_LAYERS,
};

// Each test has its own process, so it may change this before it writes the file.
Gbts__Geometry *telescope_geometry(void);
// Writes the file anew. version may be NULL.
const char *telescope_write(uint64_t *version);
uint64_t telescope_fingerprint(void);
// Conditions that turn the spare module off, as a file. The caller may name any module in its place.
const char *telescope_write_conditions(uint64_t module, uint64_t fingerprint, const char *label, uint64_t *version);

// Events in the exact form. Free them with event_free.
// Straight tracks from the origin, with one cell in each layer.
Gbts__Event *event_of_tracks(uint64_t id, unsigned tracks);
// Up to 65,536 cells on the spare module, none touching another.
Gbts__Event *event_of_noise(uint64_t id, unsigned cells);
// Up to 2,048 lone cells on each layer, in a strip along z. Nearly all pair up, so the work goes with their cube.
Gbts__Event *event_of_burst(uint64_t id, unsigned cells_per_layer);
// Each changes the form of such an event.
void event_make_compact(Gbts__Event *event);
void event_make_points(Gbts__Event *event);
void event_free(Gbts__Event *event);

#endif
