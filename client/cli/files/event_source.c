#include "client/cli/files/event_source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "proto/envelope.h"

enum {
    MAX_COPY_BYTES = 1 << 30,
    CHUNK_BYTES = 1 << 16,
};

static bool is_standard_input(const char *name)
{
    return strcmp(name, "-") == 0;
}

// NULL, with errno.
static gzFile open_stream(const char *name)
{
    int descriptor =
        is_standard_input(name) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(name, O_RDONLY | O_CLOEXEC);
    gzFile stream = descriptor < 0 ? NULL : gzdopen(descriptor, "rb");
    if (!stream && descriptor >= 0)
        close(descriptor);
    return stream;
}

static bool is_gzipped_event_file(const char *path)
{
    // The tag of StoredFile.magic, and its value.
    static const char mark[] = {0x0d, 'G', 'B', 'T', 'S'};
    char start[sizeof mark];
    gzFile stream = open_stream(path);
    if (!stream)
        return false;
    bool matches =
        !gzdirect(stream) && gzread(stream, start, sizeof start) == sizeof start && !memcmp(start, mark, sizeof mark);
    gzclose(stream);
    return matches;
}

static bool needs_copy(const char *name)
{
    struct stat status;
    if (is_standard_input(name))
        return true;
    return stat(name, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || (S_ISREG(status.st_mode) && is_gzipped_event_file(name)));
}

static bool copy_stream(gzFile stream, int copy, struct failure *failure)
{
    char chunk[CHUNK_BYTES];
    for (size_t copied = 0; copied < MAX_COPY_BYTES; copied += sizeof chunk) {
        int got = gzread(stream, chunk, sizeof chunk), cause = errno, code;
        gzerror(stream, &code);
        if (code == Z_ERRNO)
            return FAILED(failure, "cannot read it: %s", strerror(cause));
        if (code != Z_OK || got < 0)
            return FAILED(failure, "its compressed data are %s", code == Z_BUF_ERROR ? "cut off" : "damaged");
        if (got == 0)
            return true;
        if (write(copy, chunk, got) != got)
            return FAILED(failure, "there is not enough memory to read it");
    }
    return FAILED(failure, "it is larger than the limit of %d MiB", MAX_COPY_BYTES >> 20);
}

static bool make_copy(struct event_source *source, struct failure *failure)
{
    source->copy = memfd_create("event", MFD_CLOEXEC);
    if (source->copy < 0)
        return FAILED(failure, "cannot copy it into memory: %s", strerror(errno));
    snprintf(source->copy_path, sizeof source->copy_path, "/proc/self/fd/%d", source->copy);
    source->path = source->copy_path;
    gzFile stream = open_stream(source->name);
    if (!stream)
        return FAILED(failure, "cannot open it: %s", strerror(errno));
    bool copied = copy_stream(stream, source->copy, failure);
    gzclose(stream);
    return copied;
}

static const char *shown_name(const struct event_source *source)
{
    return is_standard_input(source->name) ? "standard input" : source->name;
}

bool event_source_open(struct event_source *source, const char *name, struct failure *failure)
{
    *source = (struct event_source){.name = name, .path = name, .copy = -1};
    if (needs_copy(name) && !make_copy(source, failure)) {
        failure_prefix(failure, "%s", shown_name(source));
        return false;
    }
    source->is_event_file = envelope_is_at(source->path);
    return true;
}

void event_source_close(struct event_source *source, struct failure *failure)
{
    if (source->copy < 0)
        return;
    close(source->copy);
    size_t length = strlen(source->copy_path);
    if (failure && strncmp(failure->message, source->copy_path, length) == 0 && failure->message[length] == ':') {
        struct failure cause = *failure;
        failure_set(failure, "%s%s", shown_name(source), cause.message + length);
    }
}
