// Makes events with their truth for any geometry. Units: mm, rad, MeV.
#ifndef GBTS_CLIENT_TOOLKIT_SIMULATOR_SIMULATOR_H
#define GBTS_CLIENT_TOOLKIT_SIMULATOR_SIMULATOR_H

#include "client/toolkit/files/event_data.h"
#include "client/toolkit/files/truth.h"
#include "client/toolkit/simulator/simulation.h"
#include "proto/detector.pb-c.h"

// Seed 1, 200 collisions with a sigma of 55 mm on the z axis, every factor 1, no threshold, drift or defects.
struct simulation simulation_defaults(void);

// A pion for simulator_shoot.
struct shot_particle {
    int charge; // +1 or -1
    double pt, eta, phi;
    double vertex[3];
};

// The cells are sorted by (module, channel1, channel0). Two hits that share a cell each list it. Hits are sorted by
// module. Particle ids count from 1, so truth.particles[id - 1] is the particle. A hit's position is what its cells
// give in the geometry as it is written, less the mean Lorentz shift. Its true point is where the particle was.
struct simulated_event {
    struct event_cells cells;
    uint32_t *cell_hit; // for each cell, an index into truth.hits
    struct truth truth;
};

struct simulator;

// The geometry must have passed geometry_check, and must outlive the simulator. NULL when memory runs out.
struct simulator *simulator_create(const Gbts__Geometry *geometry, struct failure *failure);
void simulator_destroy(struct simulator *simulator);

// Both calls below overwrite *event, which the caller frees; after a failure it is empty. They do not change the
// simulator, so several threads may share one. The same arguments give the same event.

// Event number `index` of the run that the settings describe.
bool simulator_run(const struct simulator *simulator, const struct simulation *settings, uint64_t index,
                   struct simulated_event *event, struct failure *failure);
// These particles in place of collisions; particles[i] gets the id i + 1. settings may be NULL, for all zero.
bool simulator_shoot(const struct simulator *simulator, const struct simulation *settings,
                     const struct shot_particle *particles, size_t count, struct simulated_event *event,
                     struct failure *failure);

void simulated_event_free(struct simulated_event *event);

// Writes PREFIX-cells.csv, -hits.csv, -truth.csv and -particles.csv in the TrackML layout.
bool simulated_event_write(const struct simulated_event *event, const char *prefix, struct failure *failure);

#endif
