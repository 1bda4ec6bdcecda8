#include "kernels/host/input.h"

enum {
    INPUT_ALIGNMENT = 16
};

static size_t aligned(size_t bytes)
{
    return (bytes + INPUT_ALIGNMENT - 1) / INPUT_ALIGNMENT * INPUT_ALIGNMENT;
}

void *engine_slot_take_input(struct engine_slot *slot, size_t bytes)
{
    if (bytes > slot->engine->input_bytes - slot->input_used)
        return NULL;
    void *memory = slot->input + slot->input_used;
    slot->input_used += aligned(bytes);
    return memory;
}

size_t engine_slot_input_mark(const struct engine_slot *slot)
{
    return slot->input_used;
}

void engine_slot_release_input(struct engine_slot *slot, size_t mark)
{
    if (mark < slot->input_used)
        slot->input_used = mark;
}

static bool lies_in(const char *start, size_t bytes, struct engine_column column, size_t value_bytes)
{
    uintptr_t offset = (uintptr_t)column.data - (uintptr_t)start;
    return offset <= bytes && column.length <= (bytes - offset) / value_bytes;
}

static bool is_fetched(const struct engine_slot *slot, struct engine_column column, size_t value_bytes)
{
    for (const struct pinned_range *range = slot->engine->pinned; range; range = range->next)
        if (lies_in(range->start, range->bytes, column, value_bytes))
            return column.length * value_bytes >= ENGINE_FETCHED_BYTES;
    return false;
}

// Copies the column into the slot, or else adds to the bytes that are to be fetched. False when the slot is full.
static bool take_column(struct engine_slot *slot, struct engine_column *column, size_t value_bytes, size_t *fetched)
{
    if (is_fetched(slot, *column, value_bytes)) {
        *fetched += aligned(column->length * value_bytes);
    } else if (column->length > 0) {
        bool may_fit = column->length <= slot->engine->input_bytes;
        void *place = may_fit ? engine_slot_take_input(slot, column->length * value_bytes) : NULL;
        if (!place)
            return false;
        column->data = memcpy(place, column->data, column->length * value_bytes);
    }
    return true;
}

bool engine_slot_take_event(struct engine_slot *slot, struct engine_event *event)
{
    size_t fetched = 0;
#define TAKE(name, type, ...) take_column(slot, &event->name, sizeof(type), &fetched) &&
    event->places = EVENT_COLUMNS(TAKE) true ? engine_slot_take_input(slot, fetched) : NULL;
    return event->places != NULL;
}

bool input_has_column(const struct engine_slot *slot, const struct engine_event *event, struct engine_column column,
                      size_t value_bytes)
{
    return column.length == 0 || (event->places && is_fetched(slot, column, value_bytes)) ||
           (lies_in(slot->input, slot->input_used, column, value_bytes) && (uintptr_t)column.data % value_bytes == 0);
}

static const void *place_of(const struct engine_slot *slot, struct engine_column column, size_t value_bytes,
                            const char **next)
{
    if (!is_fetched(slot, column, value_bytes))
        return column.length ? column.data : NULL;
    const char *place = *next;
    *next += aligned(column.length * value_bytes);
    return place;
}

void input_find_places(const struct engine_slot *slot, const struct engine_event *event, struct event_input *input)
{
    const char *next = event->places;
#define FIND(name, type, ...) input->name = place_of(slot, event->name, sizeof(type), &next);
    EVENT_COLUMNS(FIND)
}

static void fill_place(const void *place, struct engine_column column, size_t value_bytes)
{
    if (place && place != column.data)
        memcpy((void *)place, column.data, column.length * value_bytes);
}

void input_fill_places(const struct job *job)
{
#define FILL(name, type, ...) fill_place(job->input.name, job->event->name, sizeof(type));
    EVENT_COLUMNS(FILL)
}

// Parts of the slot's own buffer travel as one if they are close. The gap is then too small for a fetched column's
// place.
const void *input_transfer(const struct engine_slot *slot, struct pass *pass, const void *place, const void *from,
                           size_t bytes)
{
    if (!place)
        return NULL;
    ptrdiff_t offset = (const char *)place - slot->input;
    struct transfer *last = &pass->transfers[pass->transfer_count - 1];
    ptrdiff_t gap = offset - last->offset - (ptrdiff_t)last->bytes;
    if (from == place && last->from == slot->input + last->offset && gap >= 0 && gap < ENGINE_FETCHED_BYTES)
        last->bytes += (size_t)gap + bytes;
    else
        pass->transfers[pass->transfer_count++] = (struct transfer){from, offset, bytes};
    return slot->device_input + offset;
}
