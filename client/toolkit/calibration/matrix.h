// Small dense matrices of doubles, row by row.
#ifndef GBTS_CLIENT_TOOLKIT_CALIBRATION_MATRIX_H
#define GBTS_CLIENT_TOOLKIT_CALIBRATION_MATRIX_H

#include <stdbool.h>
#include <stddef.h>

// Inverts a symmetric matrix in place. False, with the matrix spoilt, unless it is positive definite.
bool matrix_invert(double *matrix, size_t size);

static inline double dot_product(const double *a, const double *b, size_t size)
{
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += a[i] * b[i];
    return sum;
}

#endif
