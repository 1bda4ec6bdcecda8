#include "tests/fuzz/harness.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/detector.pb-c.h"
#include "proto/support/hash.h"

enum {
    MAX_PATHS = 16
};

static const char marker[] = {'\n', '~', '8', '<', '\n'};
static char folder[PATH_MAX];
static char *paths[MAX_PATHS];

_Noreturn void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

bool fuzz_explained(bool succeeded, struct failure *failure)
{
    REQUIRE(succeeded || strlen(failure->message) > 0);
    failure->message[0] = '\0';
    return succeeded;
}

void fuzz_touch(const void *bytes, size_t size)
{
    static volatile char copy[4096];
    for (size_t done = 0; done < size; done += sizeof copy)
        memcpy((char *)copy, (const char *)bytes + done, size - done < sizeof copy ? size - done : sizeof copy);
}

static ProtobufCBinaryData allocate(size_t size)
{
    ProtobufCBinaryData bytes = {size, malloc(size ? size : 1)};
    REQUIRE(bytes.data);
    return bytes;
}

ProtobufCBinaryData fuzz_copy(const void *bytes, size_t size)
{
    ProtobufCBinaryData copy = allocate(size);
    if (size > 0)
        memcpy(copy.data, bytes, size);
    return copy;
}

ProtobufCBinaryData fuzz_text(const char *text)
{
    return fuzz_copy(text, strlen(text));
}

ProtobufCBinaryData fuzz_pack(const ProtobufCMessage *message)
{
    ProtobufCBinaryData bytes = allocate(protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, bytes.data);
    return bytes;
}

ProtobufCBinaryData fuzz_read(const char *path)
{
    struct stat status;
    int file = open(path, O_RDONLY);
    REQUIRE(file >= 0 && fstat(file, &status) == 0);
    ProtobufCBinaryData bytes = allocate(status.st_size);
    REQUIRE(read(file, bytes.data, bytes.len) == status.st_size && close(file) == 0);
    return bytes;
}

char *fuzz_path(const char *name)
{
    size_t i = 0;
    for (; i < MAX_PATHS && paths[i]; i++)
        if (strcmp(paths[i] + strlen(folder) + 1, name) == 0)
            return paths[i];
    REQUIRE(i < MAX_PATHS && asprintf(&paths[i], "%s/%s", folder, name) > 0);
    return paths[i];
}

char *fuzz_write(const char *name, ProtobufCBinaryData bytes)
{
    char *path = fuzz_path(name);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    REQUIRE(file >= 0 && write(file, bytes.data, bytes.len) == (ssize_t)bytes.len && close(file) == 0);
    return path;
}

char *fuzz_write_stored(const char *name, int kind, ProtobufCBinaryData payload)
{
    Gbts__StoredFile envelope = GBTS__STORED_FILE__INIT;
    memcpy(&envelope.magic, "GBTS", sizeof envelope.magic);
    envelope.kind = kind;
    envelope.format_version = 1;
    envelope.checksum =
        (kind == GBTS__STORED_FILE__KIND__EVENTS ? hash_words : hash_bytes)(HASH_START, payload.data, payload.len);
    envelope.payload = payload;
    ProtobufCBinaryData bytes = fuzz_pack(&envelope.base);
    char *path = fuzz_write(name, bytes);
    free(bytes.data);
    return path;
}

static void write_seed(const char *seeds, const struct fuzz_input *input)
{
    static unsigned count;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%u", seeds, count++);
    FILE *file = fopen(path, "wb");
    REQUIRE(file);
    fputc(input->mode, file);
    for (size_t i = 0; i < FUZZ_MAX_PARTS && input->parts[i].data; i++) {
        if (i > 0)
            fwrite(marker, 1, sizeof marker, file);
        fwrite(input->parts[i].data, 1, input->parts[i].len, file);
    }
    REQUIRE(!ferror(file) && fclose(file) == 0);
}

void fuzz_seed(struct fuzz_input input)
{
    const char *seeds = getenv("GBTS_FUZZ_SEEDS");
    if (seeds)
        write_seed(seeds, &input);
    for (size_t i = 0; i < FUZZ_MAX_PARTS; i++)
        free(input.parts[i].data);
}

static void remove_folder(void)
{
    for (size_t i = 0; i < MAX_PATHS && paths[i]; i++)
        remove(paths[i]);
    rmdir(folder);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/gbts-fuzz-XXXXXX", parent ? parent : "/tmp");
    REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    fuzz_prepare();
    return 0;
}

// Each part gets a block of its own, so that a read past its end is caught.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    struct fuzz_input input = {.mode = data[0]};
    const uint8_t *start = data + 1, *end = data + size;
    for (size_t i = 0; i < FUZZ_MAX_PARTS; i++) {
        const uint8_t *stop = memmem(start, end - start, marker, sizeof marker);
        input.parts[i] = fuzz_copy(start, (stop ? stop : end) - start);
        start = stop ? stop + sizeof marker : end;
    }
    fuzz_run(&input);
    for (size_t i = 0; i < FUZZ_MAX_PARTS; i++)
        free(input.parts[i].data);
    return 0;
}
