// Small dense matrices, by value.
#ifndef GBTS_TESTS_UNIT_ENGINE_REFERENCE_MATRIX_H
#define GBTS_TESTS_UNIT_ENGINE_REFERENCE_MATRIX_H

#include "tests/unit/engine/trace.h"

struct matrix {
    int rows, columns;
    double at[TRACE_MAX_HITS][TRACE_MAX_HITS];
};

struct matrix product(struct matrix a, struct matrix b);
struct matrix transposed(struct matrix a);
// a + factor * b
struct matrix plus(struct matrix a, double factor, struct matrix b);
// Of a positive definite matrix.
struct matrix inverse(struct matrix a);
double log_determinant(struct matrix a);

#endif
