// A server's facts. They are read through the messages' descriptors, so a new field needs no code here.
#ifndef GBTS_CLIENT_LIB_MESSAGE_FACTS_H
#define GBTS_CLIENT_LIB_MESSAGE_FACTS_H

#include <stdbool.h>

#include "proto/service.pb-c.h"

struct fact {
    const char *name;
    const char *text; // NULL for a number
    double number;
    char hash[17];
};

// The owner frees `items`.
struct facts {
    size_t count;
    struct fact *items;
};

// The texts point into the body. False when memory runs out.
bool facts_gather(struct facts *facts, const Gbts__ReplyBody *body, const Gbts__Versions *versions);

#endif
