// Files of CURVE keys. Each key is a line, "gbts-public-key 1 KEY NAME" or "gbts-secret-key 1 KEY NAME": the kind, the
// format's version, 40 characters of Z85, and any text. Blank lines and those that start with # are passed over.
// A failure names the file and the line, and never quotes them. All of this is safe from any thread.
#ifndef GBTS_PROTO_KEYS_H
#define GBTS_PROTO_KEYS_H

#include <stddef.h>
#include <stdint.h>

#include "proto/support/failure.h"

enum {
    KEY_BYTES = 32,
    KEY_TEXT_BYTES = 41, // Z85, and the terminator
};

// As ZeroMQ's socket options and its authentication requests have it.
struct key {
    uint8_t bytes[KEY_BYTES];
};

struct key_pair {
    struct key secret, public_key;
};

// Sorted, and never empty.
struct key_list {
    struct key *keys;
    size_t count;
};

// The file of each of these two holds exactly one key.
bool key_read_secret(const char *path, struct key_pair *pair, struct failure *failure);
bool key_read_public(const char *path, struct key *key, struct failure *failure);

// Public keys. After a failure the list is all zero, which is safe to free.
bool key_list_read(const char *path, struct key_list *list, struct failure *failure);
bool key_list_has(const struct key_list *list, const uint8_t key[KEY_BYTES]);
void key_list_free(struct key_list *list);

// Makes a new pair, as NAME.secret, which only its owner can read, and NAME.public. Writes both or neither, and
// replaces nothing.
bool key_files_create(const char *name, struct key *public_key, struct failure *failure);

void key_to_text(const uint8_t key[KEY_BYTES], char text[KEY_TEXT_BYTES]);

#endif
