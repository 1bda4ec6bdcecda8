// The bytes of a file, a pipe or standard input ("-"), unpacked if they are gzip. They are read once, in order.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_BYTE_SOURCE_H
#define GBTS_CLIENT_TOOLKIT_FILES_BYTE_SOURCE_H

#include <stddef.h>
#include <stdint.h>

#include "proto/support/failure.h"

enum {
    BYTE_SOURCE_HEAD = 256
};

struct byte_source;

// What a message calls that path.
const char *input_name(const char *path);

// NULL after a failure. Failures here do not name the file.
struct byte_source *byte_source_open(const char *path, struct failure *failure);
// NULL does nothing.
void byte_source_close(struct byte_source *source);

// The first BYTE_SOURCE_HEAD bytes, or all if there are fewer. Reading still gives them.
const uint8_t *byte_source_head(const struct byte_source *source, size_t *size);
// The size of a plain file on a disk. 0 for gzip and pipes, whose size shows only as they are read.
uint64_t byte_source_known_size(const struct byte_source *source);
// *got is less than `size` only at the end.
bool byte_source_read(struct byte_source *source, void *buffer, size_t size, size_t *got, struct failure *failure);

#endif
