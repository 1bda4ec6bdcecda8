// A study of one simulated event, in a detector that the test may alter. Every function fails the test when it cannot
// do its job.
#ifndef GBTS_TESTS_SERVICE_PHYSICS_SAMPLE_H
#define GBTS_TESTS_SERVICE_PHYSICS_SAMPLE_H

#include "client/toolkit/detector/builtin.h"
#include "client/toolkit/simulator/simulator.h"
#include "tests/service/physics/study.h"

struct sample {
    struct module_list modules;
    struct derivation derivation;
    struct simulation simulation;
    Gbts__Geometry *geometry;
    struct simulated_event event;
    struct study study;
};

// A built-in detector, and 100 collisions. The test may change the first three members before it goes on.
struct sample sample_of(const char *detector);
// Derives the geometry, and writes it for the study.
void sample_derive(struct sample *sample);
// Writes the event for the study.
void sample_write(struct sample *sample);
// Both of those, for a new event.
void sample_simulate(struct sample *sample);
void sample_free(struct sample *sample);

#endif
