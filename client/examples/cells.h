// Stands in for your own source of cells, in both examples. It reads a plain table and is not part of libgbts.
#ifndef EXAMPLE_CELLS_H
#define EXAMPLE_CELLS_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CELLS_HEADER "module,channel0,channel1,activation"

enum {
    MAX_CELLS = 1 << 20
};

struct cells {
    size_t count;
    uint64_t module[MAX_CELLS];
    uint32_t channel0[MAX_CELLS], channel1[MAX_CELLS];
    float activation[MAX_CELLS];
};

static inline bool parse_cells(FILE *file, struct cells *cells)
{
    char line[128], more;
    if (fscanf(file, "%127s ", line) != 1 || strcmp(line, CELLS_HEADER) != 0)
        return false;
    for (cells->count = 0; fgets(line, sizeof line, file); cells->count++) {
        size_t i = cells->count;
        if (i == MAX_CELLS || sscanf(line, "%" SCNu64 ",%9" SCNu32 ",%9" SCNu32 ",%f %c", &cells->module[i],
                                     &cells->channel0[i], &cells->channel1[i], &cells->activation[i], &more) != 4)
            return false;
    }
    return !ferror(file);
}

// The caller frees the cells. NULL, after a message, if they cannot be read.
static inline struct cells *read_cells(const char *path)
{
    FILE *file = fopen(path, "r");
    struct cells *cells = file ? (struct cells *)malloc(sizeof *cells) : NULL;
    if (!cells) {
        perror(path);
    } else if (!parse_cells(file, cells)) {
        fprintf(stderr, "%s: not a table of " CELLS_HEADER " with at most %d rows\n", path, MAX_CELLS);
        free(cells);
        cells = NULL;
    }
    if (file)
        fclose(file);
    return cells;
}

#endif
