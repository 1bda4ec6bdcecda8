#include "tests/unit/engine/reference/matrix.h"

#include <math.h>

struct matrix product(struct matrix a, struct matrix b)
{
    struct matrix result = {.rows = a.rows, .columns = b.columns};
    for (int row = 0; row < a.rows; row++)
        for (int column = 0; column < b.columns; column++)
            for (int i = 0; i < a.columns; i++)
                result.at[row][column] += a.at[row][i] * b.at[i][column];
    return result;
}

struct matrix transposed(struct matrix a)
{
    struct matrix result = {.rows = a.columns, .columns = a.rows};
    for (int row = 0; row < a.rows; row++)
        for (int column = 0; column < a.columns; column++)
            result.at[column][row] = a.at[row][column];
    return result;
}

struct matrix plus(struct matrix a, double factor, struct matrix b)
{
    for (int row = 0; row < a.rows; row++)
        for (int column = 0; column < a.columns; column++)
            a.at[row][column] += factor * b.at[row][column];
    return a;
}

// Gauss-Jordan in place, which needs no pivoting here.
struct matrix inverse(struct matrix a)
{
    for (int pivot = 0; pivot < a.rows; pivot++) {
        double divisor = a.at[pivot][pivot];
        a.at[pivot][pivot] = 1;
        for (int column = 0; column < a.rows; column++)
            a.at[pivot][column] /= divisor;
        for (int row = 0; row < a.rows; row++) {
            if (row == pivot)
                continue;
            double factor = a.at[row][pivot];
            a.at[row][pivot] = 0;
            for (int column = 0; column < a.rows; column++)
                a.at[row][column] -= factor * a.at[pivot][column];
        }
    }
    return a;
}

double log_determinant(struct matrix a)
{
    double sum = 0;
    for (int pivot = 0; pivot < a.rows; pivot++) {
        sum += log(a.at[pivot][pivot]);
        for (int row = pivot + 1; row < a.rows; row++)
            for (int column = pivot + 1; column < a.rows; column++)
                a.at[row][column] -= a.at[row][pivot] * a.at[pivot][column] / a.at[pivot][pivot];
    }
    return sum;
}
