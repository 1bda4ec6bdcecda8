#include "client/lib/link/greeting.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zmq.h>

// ZMTP's signature and major version.
static const unsigned char opening[] = {0xff, 0, 0, 0, 0, 0, 0, 0, 1, 0x7f, 3};

static enum greeting_answer answer_of(const struct greeting *greeting)
{
    const char *mechanism = greeting->bytes + GREETING_MECHANISM_AT;
    if (memcmp(mechanism, "CURVE", GREETING_MECHANISM_BYTES) == 0)
        return GREETING_WITH_KEYS;
    return memcmp(mechanism, "NULL", GREETING_MECHANISM_BYTES) == 0 ? GREETING_WITHOUT_KEYS : GREETING_UNKNOWN;
}

// Each message is the peer's id and then its bytes. One with no bytes tells of the connection, or else of its end.
enum greeting_answer greeting_follow(struct greeting *greeting, void *stream)
{
    while (greeting->size < sizeof greeting->bytes) {
        char id[256];
        long id_size = TEMP_FAILURE_RETRY(zmq_recv(stream, id, sizeof id, ZMQ_DONTWAIT));
        if (id_size < 0)
            return errno == EAGAIN ? GREETING_AWAITED : GREETING_UNKNOWN;
        size_t room = sizeof greeting->bytes - greeting->size;
        long size = TEMP_FAILURE_RETRY(zmq_recv(stream, greeting->bytes + greeting->size, room, ZMQ_DONTWAIT));
        if (size > 0)
            greeting->size += MIN((size_t)size, room);
        else if (greeting->is_asked || zmq_send(stream, id, (size_t)id_size, ZMQ_SNDMORE | ZMQ_DONTWAIT) < 0 ||
                 zmq_send(stream, opening, sizeof opening, ZMQ_DONTWAIT) < 0)
            return GREETING_UNKNOWN;
        greeting->is_asked = true;
    }
    return answer_of(greeting);
}
