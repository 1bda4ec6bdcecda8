#include "proto/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

#include "proto/support/escape.h"

enum {
    LINE_BYTES = 1024,
    MAX_LINES = 1 << 20,
    LABEL_BYTES = 256,
};

struct key_kind {
    const char *mark; // starts its line
    const char *name; // also the file's suffix
    mode_t mode;
};

static const struct key_kind secret_kind = {"gbts-secret-key", "secret", 0600};
static const struct key_kind public_kind = {"gbts-public-key", "public", 0644};
static const char format_version[] = "1";
static const char blanks[] = " \t";
static const char byte_order_mark[] = "\xef\xbb\xbf";

void key_to_text(const uint8_t key[KEY_BYTES], char text[KEY_TEXT_BYTES])
{
    zmq_z85_encode(text, key, KEY_BYTES);
}

static bool key_from_text(const char *text, struct key *key)
{
    return text && strlen(text) == KEY_TEXT_BYTES - 1 && zmq_z85_decode(key->bytes, text);
}

static bool parse_key(char *line, const struct key_kind *kind, struct key *key, struct failure *failure)
{
    const struct key_kind *other = kind == &secret_kind ? &public_kind : &secret_kind;
    char *rest;
    const char *mark = strtok_r(line, blanks, &rest);
    const char *version = strtok_r(NULL, blanks, &rest);
    if (strcmp(mark, other->mark) == 0)
        return FAILED(failure, "it is a %s key, and a %s key is needed here", other->name, kind->name);
    if (strcmp(mark, kind->mark) != 0)
        return FAILED(failure, "it does not start with '%s'; 'gbtsctl keygen' makes key files", kind->mark);
    if (!version || strcmp(version, format_version) != 0)
        return FAILED(failure, "its format version is not %s: it is damaged, or needs a newer gbts", format_version);
    if (!key_from_text(strtok_r(NULL, blanks, &rest), key))
        return FAILED(failure, "the key is cut off or damaged: it must be 40 characters of Z85");
    if (strstr(rest, kind->mark) || strstr(rest, other->mark))
        return FAILED(failure, "it holds a second key: each needs a line of its own");
    return true;
}

// Takes a line that ends in LF, CRLF or CR.
static bool read_line(FILE *stream, char line[LINE_BYTES], struct failure *failure)
{
    size_t length = 0;
    int byte;
    while ((byte = getc(stream)) != EOF && byte != '\n' && byte != '\r') {
        if (byte == 0)
            return FAILED(failure, "it is not text in ASCII or UTF-8");
        if (length == LINE_BYTES - 1)
            return FAILED(failure, "it is longer than %d bytes", LINE_BYTES - 1);
        line[length++] = (char)byte;
    }
    line[length] = '\0';
    if (byte == '\r' && (byte = getc(stream)) != '\n' && byte != EOF)
        ungetc(byte, stream);
    return !ferror(stream) || FAILED(failure, "cannot read it: %s", strerror(errno));
}

static bool append_key(struct key_list *list, const struct key *key, struct failure *failure)
{
    bool is_full = (list->count & (list->count - 1)) == 0; // the room doubles at each power of two
    if (is_full) {
        struct key *keys = reallocarray(list->keys, list->count ? 2 * list->count : 1, sizeof *keys);
        if (!keys)
            return FAILED(failure, "there is not enough memory to read it");
        list->keys = keys;
    }
    list->keys[list->count++] = *key;
    return true;
}

static bool take_line(char *line, const struct key_kind *kind, struct key_list *list, struct failure *failure)
{
    // On any line, as a list is made by joining files.
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    line += strspn(line, blanks);
    if (*line == '\0' || *line == '#')
        return true;
    struct key key;
    return parse_key(line, kind, &key, failure) && append_key(list, &key, failure);
}

static bool read_lines(FILE *stream, const struct key_kind *kind, struct key_list *list, struct failure *failure)
{
    char line[LINE_BYTES];
    for (int number = 1; !feof(stream); number++) {
        if (number > MAX_LINES)
            return FAILED(failure, "it has more than %d lines", MAX_LINES);
        if (!read_line(stream, line, failure) || !take_line(line, kind, list, failure)) {
            failure_prefix(failure, "line %d", number);
            return false;
        }
    }
    return list->count > 0 || FAILED(failure, "it holds no key");
}

static bool read_keys(const char *path, const struct key_kind *kind, struct key_list *list, struct failure *failure)
{
    *list = (struct key_list){0};
    FILE *stream = fopen(path, "rbe");
    bool good =
        stream ? read_lines(stream, kind, list, failure) : FAILED(failure, "cannot open it: %s", strerror(errno));
    if (stream)
        fclose(stream);
    if (!good) {
        failure_prefix(failure, "%s", path);
        key_list_free(list);
    }
    return good;
}

static bool read_one_key(const char *path, const struct key_kind *kind, struct key *key, struct failure *failure)
{
    struct key_list list;
    if (!read_keys(path, kind, &list, failure))
        return false;
    size_t count = list.count;
    *key = list.keys[0];
    key_list_free(&list);
    return count == 1 || FAILED(failure, "%s: it holds %zu keys, and one is needed here", path, count);
}

bool key_read_secret(const char *path, struct key_pair *pair, struct failure *failure)
{
    if (!read_one_key(path, &secret_kind, &pair->secret, failure))
        return false;
    char secret[KEY_TEXT_BYTES], public_text[KEY_TEXT_BYTES];
    key_to_text(pair->secret.bytes, secret);
    if (zmq_curve_public(public_text, secret) != 0 || !key_from_text(public_text, &pair->public_key))
        return FAILED(failure, "%s: this build of ZeroMQ has no CURVE", path);
    return true;
}

bool key_read_public(const char *path, struct key *key, struct failure *failure)
{
    return read_one_key(path, &public_kind, key, failure);
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, KEY_BYTES);
}

bool key_list_read(const char *path, struct key_list *list, struct failure *failure)
{
    if (!read_keys(path, &public_kind, list, failure))
        return false;
    qsort(list->keys, list->count, sizeof *list->keys, compare_keys);
    return true;
}

bool key_list_has(const struct key_list *list, const uint8_t key[KEY_BYTES])
{
    return list->count > 0 && bsearch(key, list->keys, list->count, sizeof *list->keys, compare_keys);
}

void key_list_free(struct key_list *list)
{
    if (list->keys)
        explicit_bzero(list->keys, list->count * sizeof *list->keys);
    free(list->keys);
    *list = (struct key_list){0};
}

static bool create_file(const char *name, const struct key_kind *kind, const char *key, char path[PATH_MAX],
                        struct failure *failure)
{
    if (snprintf(path, PATH_MAX, "%s.%s", name, kind->name) >= PATH_MAX)
        return FAILED(failure, "the name of the key is too long");
    char label[LABEL_BYTES];
    escape_controls(basename(name), label, sizeof label);
    // The reader would take such a name for a second key.
    if (strstr(label, secret_kind.mark) || strstr(label, public_kind.mark))
        label[0] = '\0';
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kind->mode);
    if (file < 0)
        return FAILED(failure, "%s: %s", path,
                      errno == EEXIST ? "it exists, and a key is never replaced" : strerror(errno));
    int cause = 0;
    if (dprintf(file, "%s %s %s %s\n", kind->mark, format_version, key, label) < 0 || fsync(file) != 0)
        cause = errno;
    if (close(file) != 0 && !cause)
        cause = errno;
    if (cause)
        unlink(path);
    return !cause || FAILED(failure, "%s: cannot write it: %s", path, strerror(cause));
}

bool key_files_create(const char *name, struct key *public_key, struct failure *failure)
{
    char secret[KEY_TEXT_BYTES], public_text[KEY_TEXT_BYTES], secret_path[PATH_MAX], public_path[PATH_MAX];
    if (zmq_curve_keypair(public_text, secret) != 0 || !key_from_text(public_text, public_key))
        return FAILED(failure, "this build of ZeroMQ has no CURVE");
    if (!create_file(name, &secret_kind, secret, secret_path, failure))
        return false;
    if (create_file(name, &public_kind, public_text, public_path, failure))
        return true;
    unlink(secret_path);
    return false;
}
