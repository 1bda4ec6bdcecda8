#include "client/toolkit/files/event_data.h"

#include <stdlib.h>

#include "proto/event_file.h"

void event_data_free(struct event_data *data)
{
    event_cells_free(&data->cells);
    free(data->points.items);
    event_file_free(data->saved);
    *data = (struct event_data){0};
}
