// An event's columns on their way to the device. Each has a place in the slot's input buffer, and so in the device's
// copy of that. A large one in pinned memory goes from there to the device, and leaves its place on the host unwritten.
#ifndef GBTS_KERNELS_HOST_INPUT_H
#define GBTS_KERNELS_HOST_INPUT_H

#include "kernels/host/state.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is one term of a sum.
#define INPUT_ONE_MORE(...) 1 +
enum {
    INPUT_TRANSFERS_PER_EVENT = EVENT_COLUMNS(INPUT_ONE_MORE) 1, // its columns and its trial
};

// Whether the engine can reach the column.
bool input_has_column(const struct engine_slot *slot, const struct engine_event *event, struct engine_column column,
                      size_t value_bytes);
// Points the input at the places of the event's columns.
void input_find_places(const struct engine_slot *slot, const struct engine_event *event, struct event_input *input);
// Fills those places on the host, where only an error's message needs them.
void input_fill_places(const struct job *job);

// Adds to the pass's transfers, and returns the address on the device. `place` is in the slot's input buffer.
const void *input_transfer(const struct engine_slot *slot, struct pass *pass, const void *place, const void *from,
                           size_t bytes);

#endif
