#include "client/toolkit/calibration/matrix.h"

#include <math.h>

// Gauss-Jordan elimination, which needs no search for pivots in a positive definite matrix.
bool matrix_invert(double *matrix, size_t size)
{
    for (size_t step = 0; step < size; step++) {
        double *pivot_row = matrix + step * size;
        if (!(pivot_row[step] > 0) || !isfinite(pivot_row[step]))
            return false;
        double scale = 1 / pivot_row[step];
        pivot_row[step] = 1;
        for (size_t column = 0; column < size; column++)
            pivot_row[column] *= scale;
        for (double *row = matrix; row < matrix + size * size; row += size) {
            double factor = row[step];
            if (row == pivot_row || factor == 0)
                continue;
            row[step] = 0;
            for (size_t column = 0; column < size; column++)
                row[column] -= factor * pivot_row[column];
        }
    }
    return true;
}
