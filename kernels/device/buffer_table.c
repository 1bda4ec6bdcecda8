#include "kernels/device/buffer_table.h"

#include <pthread.h>
#include <string.h>

_Static_assert(STAGE_COUNT <= 32, "a set of stages is a word");

static struct buffer_use uses[BUFFER_COUNT];

static void note_use(enum stage stage, size_t index, const char *name, bool writes)
{
    uses[index].name = name;
    uses[index].stages |= 1U << stage;
    uses[index].writers |= (uint32_t)writes << stage;
}

static void list_uses(void)
{
    enum stage stage;
#define NOTE_READ(name) note_use(stage, BUFFER_INDEX(name), #name, false);
#define NOTE_WRITE(name) note_use(stage, BUFFER_INDEX(name), #name, true);
#define NOTE_MADE(name, ...) NOTE_WRITE(name)
#define NOTE_STAGE(id, ...) \
    stage = STAGE_##id;     \
    id##_BUFFERS(NOTE_MADE, NOTE_WRITE, NOTE_READ)
    STAGE_LIST(NOTE_STAGE)
}

const struct buffer_use *buffer_uses(void)
{
    static pthread_once_t listed = PTHREAD_ONCE_INIT;
    pthread_once(&listed, list_uses);
    return uses;
}

void buffer_sizes(const struct capacity *most, size_t bytes[BUFFER_COUNT])
{
#define MEASURE(name, type, count) bytes[BUFFER_INDEX(name)] = sizeof(type) * (size_t)(count);
#define MEASURE_STAGE(id, ...) id##_BUFFERS(MEASURE, BUFFER_IGNORED, BUFFER_IGNORED)
    STAGE_LIST(MEASURE_STAGE)
}

char *buffer_address(const struct buffers *buffers, uint32_t index)
{
    char *address;
    memcpy(&address, (const char *)buffers + index * sizeof address, sizeof address);
    return address;
}

void buffer_set_address(struct buffers *buffers, uint32_t index, char *address)
{
    memcpy((char *)buffers + index * sizeof address, &address, sizeof address);
}
