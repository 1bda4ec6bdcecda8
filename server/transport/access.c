// ZeroMQ does the cryptography, and asks about each key by its authentication protocol, ZAP (RFC 27).
#include "server/transport/access.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/core/log.h"

// Without this option, every key is let in while no handler runs. libzmq 4.3 has it, but names it only as a draft.
#ifndef ZMQ_ZAP_ENFORCE_DOMAIN
#define ZMQ_ZAP_ENFORCE_DOMAIN 93
#endif

enum zap_frame {
    ZAP_VERSION,
    ZAP_REQUEST_ID,
    ZAP_DOMAIN,
    ZAP_ADDRESS,
    ZAP_ROUTING_ID,
    ZAP_MECHANISM,
    ZAP_KEY,
    ZAP_FRAMES,
};

struct zap_field {
    char text[256]; // ends with a zero byte
    size_t size;
};

bool access_read(struct access *access, const struct settings *settings, struct failure *failure)
{
    return !settings->secret_key || (key_read_secret(settings->secret_key, &access->own, failure) &&
                                     key_list_read(settings->allowed_keys, &access->allowed, failure));
}

bool access_guard(struct access *access, void *context, void *service)
{
    if (!access_is_restricted(access))
        return true;
    static const char domain[] = "gbts";
    const int yes = 1, no_linger = 0;
    size_t size = sizeof access->descriptor;
    access->handler = zmq_socket(context, ZMQ_REP);
    return access->handler && zmq_setsockopt(access->handler, ZMQ_LINGER, &no_linger, sizeof no_linger) == 0 &&
           zmq_bind(access->handler, "inproc://zeromq.zap.01") == 0 &&
           zmq_getsockopt(access->handler, ZMQ_FD, &access->descriptor, &size) == 0 &&
           zmq_setsockopt(service, ZMQ_ZAP_DOMAIN, domain, strlen(domain)) == 0 &&
           zmq_setsockopt(service, ZMQ_ZAP_ENFORCE_DOMAIN, &yes, sizeof yes) == 0 &&
           zmq_setsockopt(service, ZMQ_CURVE_SERVER, &yes, sizeof yes) == 0 &&
           zmq_setsockopt(service, ZMQ_CURVE_SECRETKEY, access->own.secret.bytes, KEY_BYTES) == 0;
}

void access_close(struct access *access)
{
    if (access->handler)
        zmq_close(access->handler);
    key_list_free(&access->allowed);
    explicit_bzero(access, sizeof *access);
}

static bool receive_zap_request(void *handler, struct zap_field fields[ZAP_FRAMES])
{
    int more = 1;
    for (size_t i = 0; more; i++) {
        struct zap_field surplus, *field = i < ZAP_FRAMES ? &fields[i] : &surplus;
        long size = TEMP_FAILURE_RETRY(zmq_recv(handler, field->text, sizeof field->text - 1, ZMQ_DONTWAIT));
        field->size = (size_t)size < sizeof field->text ? (size_t)size : 0;
        if (size < 0 || zmq_getsockopt(handler, ZMQ_RCVMORE, &more, &(size_t){sizeof more}) != 0)
            return false;
    }
    return true;
}

static void send_field(void *handler, const char *text, size_t size, int flags)
{
    // If this fails, the peer's handshake times out.
    TEMP_FAILURE_RETRY(zmq_send(handler, text, size, flags | ZMQ_DONTWAIT));
}

// ZeroMQ attaches `user` to every frame of that peer. Ours is the key, and then the connection's number.
static void send_zap_reply(void *handler, const struct zap_field fields[ZAP_FRAMES], bool allowed, const char *user)
{
    send_field(handler, fields[ZAP_VERSION].text, fields[ZAP_VERSION].size, ZMQ_SNDMORE);
    send_field(handler, fields[ZAP_REQUEST_ID].text, fields[ZAP_REQUEST_ID].size, ZMQ_SNDMORE);
    send_field(handler, allowed ? "200" : "400", strlen("200"), ZMQ_SNDMORE);
    send_field(handler, "", 0, ZMQ_SNDMORE); // the status in words
    send_field(handler, user, strlen(user), ZMQ_SNDMORE);
    send_field(handler, "", 0, 0); // metadata
}

bool access_answer_next(struct access *access)
{
    struct zap_field fields[ZAP_FRAMES] = {0};
    if (!access->handler || !receive_zap_request(access->handler, fields))
        return false;
    const uint8_t *key = (const uint8_t *)fields[ZAP_KEY].text;
    bool allowed = strcmp(fields[ZAP_MECHANISM].text, "CURVE") == 0 && fields[ZAP_KEY].size == KEY_BYTES &&
                   key_list_has(&access->allowed, key);
    char name[KEY_TEXT_BYTES];
    key_to_text(key, name);
    if (!allowed) {
        access->counters->refused_keys++;
        log_limited(LOG_WARNING, "a peer at '%s' was turned away: its key %s is not on the list",
                    fields[ZAP_ADDRESS].text, name);
    }
    char user[KEY_TEXT_BYTES + 20] = "";
    if (allowed)
        snprintf(user, sizeof user, "%s%" PRIu64, name, ++access->admissions);
    send_zap_reply(access->handler, fields, allowed, user);
    return true;
}

bool access_allows(struct access *access, const zmq_msg_t *frame, uint64_t *shut_out)
{
    if (!access_is_restricted(access))
        return true;
    const char *user = zmq_msg_gets(frame, "User-Id");
    char name[KEY_TEXT_BYTES];
    snprintf(name, sizeof name, "%s", user ? user : "");
    uint64_t connection = user ? strtoull(user + strlen(name), NULL, 10) : 0;
    uint8_t key[KEY_BYTES];
    bool listed = connection > 0 && zmq_z85_decode(key, name) && key_list_has(&access->allowed, key);
    if (listed && connection != *shut_out)
        return true;
    *shut_out = connection;
    access->counters->refused_keys++;
    log_limited(LOG_WARNING, "a request was ignored: its key %s %s", name,
                listed ? "was off the list for a while, and must connect again" : "is no longer on the list");
    return false;
}
