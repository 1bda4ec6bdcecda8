#include "client/lib/message/unpack.h"

#include <stdbool.h>
#include <stdlib.h>

#include "client/lib/gbts.h"

// Far above what a valid reply needs, which is its own size and about 1 kB an event.
enum {
    BUDGET_PER_BYTE = 16,
    BUDGET_PER_EVENT = 8192,
    BUDGET_BASE = 65536,
};

struct budget {
    size_t left;
    bool out_of_memory;
};

static void *take(void *data, size_t size)
{
    struct budget *budget = data;
    if (size > budget->left)
        return NULL;
    budget->left -= size;
    void *memory = malloc(size);
    budget->out_of_memory |= memory == NULL;
    return memory;
}

static void give_back(void *data, void *memory)
{
    (void)data;
    free(memory);
}

void frames_close(struct frames *frames)
{
    zmq_msg_close(&frames->header);
    zmq_msg_close(&frames->body);
}

void *unpack_frame(const ProtobufCMessageDescriptor *descriptor, zmq_msg_t *frame, size_t events, int *error)
{
    return unpack_bytes(descriptor, zmq_msg_data(frame), zmq_msg_size(frame), events, error);
}

void *unpack_bytes(const ProtobufCMessageDescriptor *descriptor, const void *bytes, size_t size, size_t events,
                   int *error)
{
    struct budget budget = {BUDGET_BASE + BUDGET_PER_BYTE * size + BUDGET_PER_EVENT * events, false};
    ProtobufCAllocator allocator = {take, give_back, &budget};
    void *message = protobuf_c_message_unpack(descriptor, &allocator, size, bytes);
    *error = message ? GBTS_OK : budget.out_of_memory ? GBTS_ERROR_NO_MEMORY : GBTS_ERROR_BAD_REPLY;
    return message;
}

void unpack_free(void *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}
