#include "proto/envelope.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "proto/support/atomic_file.h"
#include "proto/support/hash.h"

enum {
    MAGIC = 0x53544247,
    // A million modules take 52 MB, and ten million masked cells 160 MB.
    MAX_FILE_BYTES = 1 << 30,
    // Real files unpack to little more than their size. A flood of empty sub-messages would take 70 times it.
    BUDGET_PER_BYTE = 8,
    BUDGET_BASE = 1 << 20,
};

// The tag of StoredFile.magic, and its value.
static const uint8_t file_start[] = {0x0d, 'G', 'B', 'T', 'S'};

static const struct {
    const char *name, *maker;
    uint32_t newest_version;
} kinds[] = {
    [GBTS__STORED_FILE__KIND__GEOMETRY] = {"a geometry", "'gbtsctl geometry'", 2},
    [GBTS__STORED_FILE__KIND__CONDITIONS] = {"a conditions", "'gbtsctl conditions'", 2},
    [GBTS__STORED_FILE__KIND__EVENTS] = {"an event", "'gbtsctl convert' or 'gbtsd --failed-events'", 3},
};

static uint64_t checksum(const Gbts__StoredFile *envelope)
{
    if (envelope->kind == GBTS__STORED_FILE__KIND__EVENTS)
        return hash_words(HASH_START, envelope->payload.data, envelope->payload.len);
    return hash_bytes(HASH_START, envelope->payload.data, envelope->payload.len);
}

static void *budget_allocate(void *bytes_left, size_t size)
{
    size_t *left = bytes_left;
    if (size > *left)
        return NULL;
    *left -= size;
    return malloc(size);
}

static void budget_free(void *bytes_left, void *memory)
{
    (void)bytes_left;
    free(memory);
}

// The message's memory comes from malloc, so the default allocator can free it.
static ProtobufCMessage *unpack(const ProtobufCMessageDescriptor *descriptor, ProtobufCBinaryData bytes)
{
    size_t left = BUDGET_BASE + BUDGET_PER_BYTE * bytes.len;
    ProtobufCAllocator allocator = {budget_allocate, budget_free, &left};
    return protobuf_c_message_unpack(descriptor, &allocator, bytes.len, bytes.data);
}

// Stops at the first bytes of a foreign file, which may be endless. The caller frees bytes->data in any case.
static bool read_all(struct byte_reader reader, const struct file_kind *kind, ProtobufCBinaryData *bytes,
                     struct failure *failure)
{
    for (size_t capacity = 1 << 16; capacity <= MAX_FILE_BYTES; capacity *= 2) {
        uint8_t *grown = realloc(bytes->data, capacity);
        if (!grown)
            return FAILED(failure, "there is not enough memory to read it");
        bytes->data = grown;
        size_t got;
        if (!reader.read(reader.context, bytes->data + bytes->len, capacity - bytes->len, &got, failure))
            return false;
        bytes->len += got;
        if (bytes->len == 0)
            return FAILED(failure, "it is empty");
        if (memcmp(bytes->data, file_start, bytes->len < sizeof file_start ? bytes->len : sizeof file_start) != 0)
            return FAILED(failure, "it is not a gbts %s file; %s makes one", strchr(kinds[kind->kind].name, ' ') + 1,
                          kinds[kind->kind].maker);
        if (bytes->len < capacity)
            return true;
    }
    return FAILED(failure, "it is larger than the limit of %d MiB", MAX_FILE_BYTES >> 20);
}

static Gbts__StoredFile *read_whole(struct byte_reader reader, const struct file_kind *kind, struct failure *failure)
{
    ProtobufCBinaryData bytes = {0};
    Gbts__StoredFile *envelope = NULL;
    if (read_all(reader, kind, &bytes, failure)) {
        envelope = (Gbts__StoredFile *)unpack(&gbts__stored_file__descriptor, bytes);
        if (!envelope)
            failure_set(failure, "it is cut off or damaged");
    }
    free(bytes.data);
    return envelope;
}

static bool check_envelope(const Gbts__StoredFile *envelope, const struct file_kind *kind, struct failure *failure)
{
    bool is_known = envelope->kind > 0 && (size_t)envelope->kind < sizeof kinds / sizeof *kinds;
    uint32_t newest = kinds[is_known ? envelope->kind : kind->kind].newest_version;
    if (envelope->format_version > newest)
        return FAILED(failure,
                      "it has format version %" PRIu32 ", and this program reads up to %" PRIu32 ": use a newer gbts",
                      envelope->format_version, newest);
    if (envelope->format_version == 0 || envelope->checksum != checksum(envelope))
        return FAILED(failure, "it is cut off or damaged: its checksum does not match");
    if (envelope->kind == kind->kind)
        return true;
    if (is_known)
        return FAILED(failure, "it is %s file, not %s file", kinds[envelope->kind].name, kinds[kind->kind].name);
    return FAILED(failure, "it is damaged, or not %s file", kinds[kind->kind].name);
}

static ProtobufCMessage *unpack_payload(const Gbts__StoredFile *envelope, const struct file_kind *kind,
                                        struct failure *failure)
{
    ProtobufCMessage *message = unpack(kind->descriptor, envelope->payload);
    if (!message) {
        failure_set(failure, "its content is malformed, or needs more memory than a file of its size may");
        return NULL;
    }
    // The checksum does not cover the version.
    if (kind->format_version && envelope->format_version > kind->format_version(message))
        failure_set(failure, "it is damaged: its format version does not match its content");
    else if (kind->check(message, failure))
        return message;
    protobuf_c_message_free_unpacked(message, NULL);
    return NULL;
}

ProtobufCMessage *envelope_read_from(struct byte_reader reader, const struct file_kind *kind, uint64_t *version,
                                     struct failure *failure)
{
    Gbts__StoredFile *envelope = read_whole(reader, kind, failure);
    ProtobufCMessage *message = NULL;
    if (envelope && check_envelope(envelope, kind, failure))
        message = unpack_payload(envelope, kind, failure);
    if (message && version)
        *version = envelope->checksum;
    gbts__stored_file__free_unpacked(envelope, NULL);
    return message;
}

static bool read_stream(void *stream, void *buffer, size_t size, size_t *got, struct failure *failure)
{
    *got = fread(buffer, 1, size, stream);
    return !ferror(stream) || FAILED(failure, "cannot read it: %s", strerror(errno));
}

ProtobufCMessage *envelope_read(const char *path, const struct file_kind *kind, uint64_t *version,
                                struct failure *failure)
{
    ProtobufCMessage *message = NULL;
    FILE *stream = fopen(path, "rbe");
    if (stream) {
        message = envelope_read_from((struct byte_reader){read_stream, stream}, kind, version, failure);
        fclose(stream);
    } else {
        failure_set(failure, "cannot open it: %s", strerror(errno));
    }
    if (!message)
        failure_prefix(failure, "%s", path);
    return message;
}

struct stream_buffer {
    ProtobufCBuffer base;
    FILE *stream;
};

static void append_to_stream(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
    if (size > 0)
        fwrite(bytes, 1, size, ((struct stream_buffer *)buffer)->stream);
}

static bool write_whole(const char *path, const Gbts__StoredFile *envelope, struct failure *failure)
{
    if (gbts__stored_file__get_packed_size(envelope) >= MAX_FILE_BYTES)
        return FAILED(failure, "%s: it would be larger than the limit of %d MiB", path, MAX_FILE_BYTES >> 20);
    struct atomic_file file;
    if (!atomic_file_open(&file, path, failure))
        return false;
    struct stream_buffer buffer = {{append_to_stream}, file.stream};
    gbts__stored_file__pack_to_buffer(envelope, &buffer.base);
    return atomic_file_commit(&file, failure);
}

bool envelope_write(const char *path, const struct file_kind *kind, const ProtobufCMessage *message, uint64_t *version,
                    struct failure *failure)
{
    if (!kind->check(message, failure)) {
        failure_prefix(failure, "%s was not written", path);
        return false;
    }
    Gbts__StoredFile envelope = GBTS__STORED_FILE__INIT;
    envelope.payload.data = malloc(protobuf_c_message_get_packed_size(message) + 1);
    if (!envelope.payload.data)
        return FAILED(failure, "%s: there is not enough memory to write it", path);
    envelope.payload.len = protobuf_c_message_pack(message, envelope.payload.data);
    envelope.magic = MAGIC;
    envelope.kind = kind->kind;
    envelope.format_version = kind->format_version ? kind->format_version(message) : 1;
    envelope.checksum = checksum(&envelope);
    bool written = write_whole(path, &envelope, failure);
    free(envelope.payload.data);
    if (written && version)
        *version = envelope.checksum;
    return written;
}

bool envelope_has_mark(const uint8_t *head, size_t size)
{
    return size >= sizeof file_start && memcmp(head, file_start, sizeof file_start) == 0;
}
