// zlib's gzread is not used: it drops whatever follows the compressed data without a word, and that may be rows.
#include "client/toolkit/files/byte_source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "client/toolkit/files/array.h"

enum {
    CHUNK_BYTES = 1 << 16,
    GZIP_WINDOW = MAX_WBITS + 16, // how zlib is asked for gzip's header and checksum
};

static const uint8_t gzip_mark[] = {0x1f, 0x8b};

struct byte_source {
    int descriptor;
    bool exhausted, is_gzip;
    bool between_members; // gzip files that were joined are one
    z_stream stream;      // its input is the unused part of `chunk`, also for a plain file
    size_t head_size, head_used;
    uint8_t head[BYTE_SOURCE_HEAD], chunk[CHUNK_BYTES];
};

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

// A chunk is short only at the end.
static bool need_input(struct byte_source *source, struct failure *failure)
{
    z_stream *stream = &source->stream;
    if (stream->avail_in > 0)
        return true;
    stream->next_in = source->chunk;
    while (!source->exhausted && stream->avail_in < CHUNK_BYTES) {
        ssize_t got = read(source->descriptor, source->chunk + stream->avail_in, CHUNK_BYTES - stream->avail_in);
        if (got < 0)
            return FAILED(failure, "cannot read it: %s", strerror(errno));
        stream->avail_in += got;
        source->exhausted = got == 0;
    }
    return true;
}

static void pass_bytes(z_stream *stream, uInt count)
{
    stream->next_in += count;
    stream->avail_in -= count;
}

static void copy_some(z_stream *stream)
{
    uInt count = MIN(stream->avail_in, stream->avail_out);
    stream->next_out = mempcpy(stream->next_out, stream->next_in, count);
    stream->avail_out -= count;
    pass_bytes(stream, count);
}

static bool inflate_some(struct byte_source *source, struct failure *failure)
{
    z_stream *stream = &source->stream;
    if (source->between_members && strchr(" \t\r\n", *stream->next_in)) { // or a NUL: padding, as from dd or an editor
        pass_bytes(stream, 1);
        return true;
    }
    if (source->between_members && *stream->next_in != gzip_mark[0])
        return FAILED(failure, "its compressed data are followed by other data, or damaged");
    int code = inflate(stream, Z_NO_FLUSH);
    source->between_members = code == Z_STREAM_END;
    if (source->between_members)
        code = inflateReset(stream);
    if (code == Z_MEM_ERROR)
        return FAILED(failure, OUT_OF_MEMORY);
    return code == Z_OK || FAILED(failure, "its compressed data are %s", code == Z_BUF_ERROR ? "cut off" : "damaged");
}

bool byte_source_read(struct byte_source *source, void *buffer, size_t size, size_t *got, struct failure *failure)
{
    z_stream *stream = &source->stream;
    *got = MIN(size, source->head_size - source->head_used);
    memcpy(buffer, source->head + source->head_used, *got);
    source->head_used += *got;
    while (*got < size) {
        if (!need_input(source, failure))
            return false;
        if (stream->avail_in == 0 && (!source->is_gzip || source->between_members))
            return true;
        stream->next_out = (uint8_t *)buffer + *got;
        stream->avail_out = MIN(size - *got, UINT_MAX);
        if (!source->is_gzip)
            copy_some(stream);
        else if (!inflate_some(source, failure))
            return false;
        *got = stream->next_out - (uint8_t *)buffer;
    }
    return true;
}

static bool read_head(struct byte_source *source, struct failure *failure)
{
    if (!need_input(source, failure))
        return false;
    if (source->stream.avail_in >= sizeof gzip_mark && memcmp(source->chunk, gzip_mark, sizeof gzip_mark) == 0) {
        source->is_gzip = inflateInit2(&source->stream, GZIP_WINDOW) == Z_OK;
        if (!source->is_gzip)
            return FAILED(failure, OUT_OF_MEMORY);
    }
    uint8_t head[BYTE_SOURCE_HEAD];
    size_t size;
    if (!byte_source_read(source, head, sizeof head, &size, failure))
        return false;
    memcpy(source->head, head, size);
    source->head_size = size;
    return true;
}

struct byte_source *byte_source_open(const char *path, struct failure *failure)
{
    struct byte_source *source = calloc(1, sizeof *source);
    if (!source) {
        failure_set(failure, OUT_OF_MEMORY);
        return NULL;
    }
    source->descriptor =
        strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (source->descriptor < 0)
        failure_set(failure, "cannot open it: %s", strerror(errno));
    else if (read_head(source, failure))
        return source;
    byte_source_close(source);
    return NULL;
}

void byte_source_close(struct byte_source *source)
{
    if (!source)
        return;
    if (source->is_gzip)
        inflateEnd(&source->stream);
    if (source->descriptor >= 0)
        close(source->descriptor);
    free(source);
}

uint64_t byte_source_known_size(const struct byte_source *source)
{
    struct stat status;
    return !source->is_gzip && fstat(source->descriptor, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

const uint8_t *byte_source_head(const struct byte_source *source, size_t *size)
{
    *size = source->head_size;
    return source->head;
}
