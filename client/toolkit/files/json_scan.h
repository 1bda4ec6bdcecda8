// Reads JSON as a stream, and builds only the parts that are asked for. Every JSON format uses it.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_JSON_SCAN_H
#define GBTS_CLIENT_TOOLKIT_FILES_JSON_SCAN_H

#include "client/toolkit/files/byte_source.h"

enum {
    JSON_MAX_MIB = 2048, // unpacked
    JSON_MAX_DEPTH = 64,
    JSON_MAX_TOKEN_MIB = 1,
    JSON_MAX_PART_VALUES = 1 << 23,
};

enum value_type {
    VALUE_NULL,
    VALUE_FLAG,
    VALUE_NUMBER,
    VALUE_TEXT,
    VALUE_LIST,
    VALUE_OBJECT,
};

struct json_value {
    enum value_type type;
    bool is_true;  // of a flag
    bool is_exact; // the number is written as digits alone, and `exact` holds all of them
    char *key;     // of an object's member, else NULL
    union {
        struct {
            double number;
            uint64_t exact;
        };
        char *text; // UTF-8
        struct {
            size_t count;
            struct json_value *items; // an object's are in the order of their keys
        };
    };
};

struct json_part {
    // Such as "data.volumes[].surfaces[]", where [] is every item of a list. "" is the whole file.
    const char *path;
    // The value lasts for this call. `indices` has the number in each [] of the path.
    bool (*take)(const struct json_value *value, const size_t *indices, void *context, struct failure *failure);
};

// Whether the source begins as a JSON object does.
bool json_begins(const struct byte_source *source);

// Gives each part to its function, in the file's order, and only checks the syntax of the rest. The parts, at most 64,
// end with one of zeros, and none lies within another. It closes the source; NULL stands for one that failed to open.
// A failure names the place, but not the file.
bool json_scan(struct byte_source *source, const struct json_part *parts, void *context, struct failure *failure);

#endif
