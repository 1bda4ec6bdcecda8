// The small files of tests/data that seeds are made from.
#ifndef GBTS_TESTS_FUZZ_SAMPLES_H
#define GBTS_TESTS_FUZZ_SAMPLES_H

#include "proto/detector.pb-c.h"

#define SAMPLE_GEOMETRY "tests/data/format-1.geometry"
#define SAMPLE_MAPPED_GEOMETRY "tests/data/format-2.geometry"
#define SAMPLE_CONDITIONS "tests/data/format-1.conditions"
#define SAMPLE_CALIBRATION "tests/data/format-2.conditions"
#define SAMPLE_CELLS "tests/data/cells.csv" // one track in that geometry

// The table of edges is most of the sample's bytes, and would draw most of the mutations.
static inline void drop_edge_tables(Gbts__ModuleTable *table)
{
    for (size_t i = 0; i < table->n_designs; i++) {
        Gbts__Axis *axis = table->designs[i]->axis0;
        if (axis->n_edges == 0)
            continue;
        axis->first_edge = axis->edges[0];
        axis->pitch = (axis->edges[axis->channels] - axis->first_edge) / axis->channels;
        axis->n_edges = 0;
    }
}

#endif
