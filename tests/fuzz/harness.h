// What every fuzz target shares. An input is one byte that picks a mode, and then parts with a marker between them.
#ifndef GBTS_TESTS_FUZZ_HARNESS_H
#define GBTS_TESTS_FUZZ_HARNESS_H

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

#include "proto/support/failure.h"

enum {
    FUZZ_MAX_PARTS = 6
};

struct fuzz_input {
    uint8_t mode;
    ProtobufCBinaryData parts[FUZZ_MAX_PARTS]; // those that the input lacks are empty
};

// Each target defines these two. The first is called once, in the project's root, and gives the seeds to fuzz_seed.
void fuzz_prepare(void);
void fuzz_run(const struct fuzz_input *input);

// Writes the input into the folder that GBTS_FUZZ_SEEDS names, if any, and frees its parts.
void fuzz_seed(struct fuzz_input input);

// Reports a failed invariant to the fuzzer as a finding.
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);
// A call that failed must have said why. Clears the message for the next call, and gives `succeeded`.
bool fuzz_explained(bool succeeded, struct failure *failure);
// Reads every byte, so that AddressSanitizer judges the range.
void fuzz_touch(const void *bytes, size_t size);

// Each gives bytes from malloc.
ProtobufCBinaryData fuzz_copy(const void *bytes, size_t size);
ProtobufCBinaryData fuzz_text(const char *text);
ProtobufCBinaryData fuzz_pack(const ProtobufCMessage *message);
ProtobufCBinaryData fuzz_read(const char *path);

// A path in a folder that is removed at the end. It lasts as long as the program.
char *fuzz_path(const char *name);
// Gives fuzz_path(name). The file's mode is 0600.
char *fuzz_write(const char *name, ProtobufCBinaryData bytes);
// The same for a StoredFile around the payload, with a checksum that fits.
char *fuzz_write_stored(const char *name, int kind, ProtobufCBinaryData payload);

#endif
