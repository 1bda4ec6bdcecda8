#include "server/transport/request_body.h"

#include <inttypes.h>

#include "proto/in_place.h"
#include "server/transport/event_view.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is one term of a sum.
#define ONE_MORE(...) 1 +
enum {
    INPUT_ALIGNMENT = 16,
    COLUMN_COUNT = EVENT_COLUMNS(ONE_MORE) 0,
    SCAN_BYTES = 64, // protobuf-c notes each event in 32 bytes, in slabs that double in size
    EVENT_OVERHEAD = 512,
    BODY_OVERHEAD = 2048,
};
_Static_assert(sizeof(Gbts__Event) + sizeof(void *) + SCAN_BYTES + (COLUMN_COUNT + 1) * (size_t)INPUT_ALIGNMENT <=
                   EVENT_OVERHEAD,
               "a body within the published limit fits in an empty slot");

struct slot_allocator {
    struct engine_slot *slot;
    bool full;
};

size_t request_body_overhead(uint32_t event_count)
{
    return BODY_OVERHEAD + (size_t)event_count * EVENT_OVERHEAD;
}

uint32_t request_body_max_events(size_t input_bytes)
{
    return (uint32_t)(input_bytes / 4 / EVENT_OVERHEAD);
}

// The input buffer is the budget: no body can make the daemon allocate.
static void *take_from_slot(void *data, size_t size)
{
    struct slot_allocator *allocator = data;
    void *memory = engine_slot_take_input(allocator->slot, size);
    allocator->full |= !memory;
    return memory;
}

void free_nothing(void *data, void *memory)
{
    (void)data, (void)memory;
}

static bool check_body(struct request *request, const Gbts__RequestBody *body)
{
    if (!body)
        return request_refuse(request, GBTS__CODE__MALFORMED, "the second frame, of %zu bytes, is not a RequestBody",
                              request->body.size);
    if (body->n_events != request->event_count)
        return request_refuse(request, GBTS__CODE__MALFORMED,
                              "the header announces %" PRIu32 " events, but the body has %zu", request->event_count,
                              body->n_events);
    // An unknown column may hold cells, and the event would seem to lack them.
    for (size_t i = 0; i < body->n_events; i++)
        if (body->events[i]->base.n_unknown_fields > 0)
            return request_refuse(request, GBTS__CODE__MALFORMED,
                                  "event %zu has field %" PRIu32 ", which this daemon does not know", i,
                                  body->events[i]->base.unknown_fields[0].tag);
    return true;
}

// NULL for a body that is not plain, or has more events than were announced.
static const Gbts__RequestBody *read_in_place(const struct request *request, struct engine_slot *slot)
{
    size_t bytes = sizeof(Gbts__RequestBody) + request->event_count * (sizeof(Gbts__Event) + sizeof(void *));
    struct in_place_space space = {engine_slot_take_input(slot, bytes), bytes, .takes_unaligned = true};
    return space.next ? in_place_read(&gbts__request_body__descriptor, request->body.data, request->body.size, space)
                      : NULL;
}

enum unpacking request_unpack_body(struct request *request, struct engine_slot *slot, struct engine_event *events,
                                   uint64_t *event_ids)
{
    size_t mark = engine_slot_input_mark(slot);
    struct slot_allocator input = {slot, false};
    const Gbts__RequestBody *body = read_in_place(request, slot);
    bool is_in_place = body != NULL;
    if (!is_in_place) {
        engine_slot_release_input(slot, mark);
        ProtobufCAllocator allocator = {take_from_slot, free_nothing, &input};
        body = gbts__request_body__unpack(&allocator, request->body.size, request->body.data);
    }
    bool is_good = !input.full && check_body(request, body);
    for (size_t i = 0; is_good && !input.full && i < body->n_events; i++) {
        events[i] = event_for_engine(request, body->events[i]);
        event_ids[i] = body->events[i]->event_id;
        input.full = is_in_place && !engine_slot_take_event(slot, &events[i]);
    }
    if (is_good && !input.full)
        return UNPACKED;
    engine_slot_release_input(slot, mark);
    return input.full ? UNPACK_INPUT_FULL : UNPACK_REFUSED;
}
