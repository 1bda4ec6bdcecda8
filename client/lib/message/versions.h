// What a daemon computes with.
#ifndef GBTS_CLIENT_LIB_MESSAGE_VERSIONS_H
#define GBTS_CLIENT_LIB_MESSAGE_VERSIONS_H

#include <stdbool.h>

#include "proto/service.pb-c.h"

struct versions {
    uint64_t geometry, conditions, settings;
};

static inline struct versions versions_of(const Gbts__ReplyHeader *header)
{
    const Gbts__Versions *wire = header->versions;
    return wire ? (struct versions){wire->geometry, wire->conditions, wire->settings} : (struct versions){0};
}

static inline bool versions_equal(const struct versions *a, const struct versions *b)
{
    return a->geometry == b->geometry && a->conditions == b->conditions && a->settings == b->settings;
}

#endif
