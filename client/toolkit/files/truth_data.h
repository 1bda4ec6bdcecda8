// What really happened in an event: its particles, and which of them made each hit. Units: mm, MeV.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_TRUTH_DATA_H
#define GBTS_CLIENT_TOOLKIT_FILES_TRUTH_DATA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MEV_PER_GEV 1000.0 // files hold momenta in GeV

struct truth_particle {
    uint64_t id; // never 0. ACTS's particles are numbered anew, from 1
    double vertex[3], momentum[3];
    int charge;
    int type; // the Particle Data Group's number
};

struct truth_hit {
    uint64_t module;      // its id
    uint64_t particle;    // its id; 0 for noise
    double position[3];   // the activation-weighted mean of the hit's own cells; from ACTS, the true point
    double true_point[3]; // where the particle crossed the sensor's middle plane; not from TrackML's files
    uint64_t cells_id;    // from files: the id that its cells carry, or TRUTH_UNKNOWN. ACTS's merged hits share one
};

// All zero is empty.
struct truth {
    size_t particle_count, hit_count;
    struct truth_particle *particles; // by rising id
    struct truth_hit *hits;
    size_t unlisted_particles; // that hits name, but the file of particles lacks
    bool is_of_acts;
    bool has_empty_map;            // ACTS's hits were all left out, since no measurement names any
    char *hits_path, *owners_path; // for messages: its -hits and -truth files, or NULL
};

#define TRUTH_UNKNOWN UINT64_MAX
#define TRUTH_ACTS_MAP "measurement-simhit-map" // the file that gives ACTS's hits their cells_id

#endif
