#include "client/toolkit/files/event_data.h"

#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "proto/event_file.h"

void event_data_free(struct event_data *data)
{
    event_cells_free(&data->cells);
    free(data->points.items);
    event_file_free(data->saved);
    *data = (struct event_data){0};
}

bool event_cells_reserve(struct event_cells *cells, size_t needed)
{
    size_t capacity[] = {cells->capacity, cells->capacity, cells->capacity, cells->capacity};
    return ARRAY_RESERVE(cells->module, capacity[0], needed) && ARRAY_RESERVE(cells->channel0, capacity[1], needed) &&
           ARRAY_RESERVE(cells->channel1, capacity[2], needed) &&
           ARRAY_RESERVE(cells->activation, cells->capacity, needed);
}

bool event_cells_append(struct event_cells *cells, uint64_t module, uint32_t channel0, uint32_t channel1,
                        float activation)
{
    if (cells->count == cells->capacity && !event_cells_reserve(cells, cells->count + 1))
        return false;
    cells->module[cells->count] = module;
    cells->channel0[cells->count] = channel0;
    cells->channel1[cells->count] = channel1;
    cells->activation[cells->count++] = activation;
    return true;
}

void event_cells_free(struct event_cells *cells)
{
    free(cells->module);
    free(cells->channel0);
    free(cells->channel1);
    free(cells->activation);
    *cells = (struct event_cells){0};
}
