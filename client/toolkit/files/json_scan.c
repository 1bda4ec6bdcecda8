// yajl's own tree is not used: it needs the whole text in memory, and its integers have 63 bits.
#include "client/toolkit/files/json_scan.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "client/toolkit/files/array.h"
#include "proto/support/escape.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    CHUNK_BYTES = 1 << 16,
    PATH_BYTES = 128, // more than any part's path has
};

// An object or a list that is open.
struct level {
    struct json_value value; // it gets items only within a part
    size_t capacity;
    size_t seen;        // items
    size_t path_length; // of its own path, or PATH_BYTES if that is too long to lead to a part
    uint64_t entered;   // a bit for each part to which one of its keys has led
};

struct position {
    size_t line, column;
};

struct scan {
    const struct json_part *parts;
    void *context;
    struct failure *failure;
    yajl_handle parser;

    size_t depth;
    struct level levels[JSON_MAX_DEPTH];
    char *key; // of the value to come
    char path[PATH_BYTES];

    const struct json_part *part; // the one being built, or NULL
    size_t part_depth, part_line, part_values;

    size_t bytes, bytes_since_token;
    struct position position; // of chunk[counted]
    size_t counted, chunk_size;
    uint8_t chunk[CHUNK_BYTES];
};

static size_t mark_length(const uint8_t *bytes, size_t size)
{
    size_t length = sizeof BYTE_ORDER_MARK - 1;
    return size >= length && memcmp(bytes, BYTE_ORDER_MARK, length) == 0 ? length : 0;
}

bool json_begins(const struct byte_source *source)
{
    size_t size;
    const uint8_t *head = byte_source_head(source, &size);
    size_t mark = mark_length(head, size);
    char text[BYTE_SOURCE_HEAD + 1] = "", brace, next = '"';
    memcpy(text, head + mark, size - mark);
    // The title of a table may begin with a brace too.
    return sscanf(text, " %c %c", &brace, &next) > 0 && brace == '{' && (next == '"' || next == '}');
}

static struct position position_at(struct scan *scan, size_t offset)
{
    const uint8_t *from = scan->chunk + scan->counted, *end = scan->chunk + offset;
    if (offset <= scan->counted || offset > scan->chunk_size)
        return scan->position;
    for (const uint8_t *stop; (stop = memchr(from, '\n', end - from)); from = stop + 1)
        scan->position = (struct position){scan->position.line + 1, 0};
    scan->position.column += end - from;
    scan->counted = offset;
    return scan->position;
}

static struct position position_now(struct scan *scan)
{
    return position_at(scan, yajl_get_bytes_consumed(scan->parser));
}

// Puts the parser's position before the failure's message. Gives false.
static bool failed_here(struct scan *scan)
{
    struct position at = position_now(scan);
    return FAILED_IN(scan->failure, "line %zu, column %zu", at.line, at.column);
}

#define FAILED_HERE(scan, ...) (failure_set((scan)->failure, __VA_ARGS__), failed_here(scan))

static void free_value(struct json_value *value) // NOLINT(misc-no-recursion): JSON_MAX_DEPTH bounds it
{
    free(value->key);
    if (value->type == VALUE_TEXT)
        free(value->text);
    if (value->type != VALUE_LIST && value->type != VALUE_OBJECT)
        return;
    for (size_t i = 0; i < value->count; i++)
        free_value(&value->items[i]);
    free(value->items);
}

// Makes scan->path that of the value to come, and gives its length.
static size_t extend_path(struct scan *scan)
{
    if (scan->depth == 0)
        return 0;
    size_t length = scan->levels[scan->depth - 1].path_length;
    const char *step = scan->key ? scan->key : "[]";
    if (length + 1 + strlen(step) >= PATH_BYTES)
        return PATH_BYTES;
    if (scan->key && scan->depth > 1)
        scan->path[length++] = '.';
    return (size_t)(stpcpy(scan->path + length, step) - scan->path);
}

// Before every value. Gives the length of its path, as a level keeps it.
static size_t begin_value(struct scan *scan)
{
    scan->bytes_since_token = 0;
    if (scan->depth > 0)
        scan->levels[scan->depth - 1].seen++;
    size_t length = scan->part ? PATH_BYTES : extend_path(scan);
    for (const struct json_part *part = scan->parts; length < PATH_BYTES && part->path; part++) {
        if (strcmp(part->path, scan->path) != 0)
            continue;
        scan->part = part;
        scan->part_depth = scan->depth;
        scan->part_line = position_now(scan).line;
        scan->part_values = 0;
    }
    return length;
}

static char *take_key(struct scan *scan)
{
    char *key = scan->key;
    scan->key = NULL;
    return key;
}

static bool give_part(struct scan *scan, const struct json_value *value)
{
    const char *path = scan->part->path;
    size_t indices[JSON_MAX_DEPTH] = {0}, count = 0;
    for (size_t i = 0; i < scan->depth; i++)
        if (scan->levels[i].value.type == VALUE_LIST)
            indices[count++] = scan->levels[i].seen - 1;
    bool taken = scan->part->take(value, indices, scan->context, scan->failure);
    scan->part = NULL;
    if (taken || !*path)
        return taken;
    char place[2 * PATH_BYTES], *end = place;
    for (const size_t *index = indices; *path; path++)
        end += snprintf(end, place + sizeof place - end, *path == '[' ? "%c%zu" : "%c", *path,
                        *path == '[' ? *index++ : 0);
    return FAILED_IN(scan->failure, "line %zu, %s", scan->part_line, place);
}

// After every value, which it takes over.
static bool end_value(struct scan *scan, struct json_value value)
{
    bool ok = true;
    if (scan->part && scan->depth == scan->part_depth) {
        ok = give_part(scan, &value);
    } else if (scan->part && ++scan->part_values > JSON_MAX_PART_VALUES) {
        ok = FAILED_HERE(scan, "too large: what begins in line %zu may hold %d values", scan->part_line,
                         JSON_MAX_PART_VALUES);
    } else if (scan->part) {
        struct level *parent = &scan->levels[scan->depth - 1];
        if (ARRAY_PUSH(parent->value.items, parent->value.count, parent->capacity, value))
            return true;
        ok = FAILED(scan->failure, OUT_OF_MEMORY);
    }
    free_value(&value);
    return ok;
}

static int on_null(void *scan)
{
    begin_value(scan);
    return end_value(scan, (struct json_value){VALUE_NULL, .key = take_key(scan)});
}

static int on_flag(void *scan, int is_true)
{
    begin_value(scan);
    return end_value(scan, (struct json_value){VALUE_FLAG, .is_true = is_true, .key = take_key(scan)});
}

static int on_number(void *context, const char *digits, size_t length)
{
    struct scan *scan = context;
    struct json_value value = {.type = VALUE_NUMBER};
    begin_value(scan);
    if (scan->part) {
        char *text = strndup(digits, length);
        if (!text)
            return FAILED(scan->failure, OUT_OF_MEMORY);
        if (strspn(text, "0123456789") == length) {
            errno = 0;
            value.exact = strtoull(text, NULL, 10);
            value.is_exact = errno == 0;
        }
        value.number = value.is_exact ? (double)value.exact : strtod(text, NULL);
        free(text);
    }
    value.key = take_key(scan);
    return end_value(scan, value);
}

// yajl lets through sequences that UTF-8 forbids.
static bool copy_text(struct scan *scan, const uint8_t *bytes, size_t length, char **text)
{
    *text = strndup((const char *)bytes, length);
    if (!*text)
        return FAILED(scan->failure, OUT_OF_MEMORY);
    if (strlen(*text) == length && text_is_utf8(*text))
        return true;
    free(*text);
    *text = NULL;
    return FAILED_HERE(scan, "it is not JSON in UTF-8: a text has a zero, or bytes that are no character");
}

static int on_text(void *scan, const uint8_t *bytes, size_t length)
{
    begin_value(scan);
    struct json_value value = {.type = VALUE_TEXT};
    if (!copy_text(scan, bytes, length, &value.text))
        return false;
    value.key = take_key(scan);
    return end_value(scan, value);
}

// The keys of an object that is not built are not kept. Only those that lead to a part must not repeat.
static bool note_parts_entered(struct scan *scan)
{
    size_t length = scan->part ? PATH_BYTES : extend_path(scan);
    uint64_t parts = 0, *entered = &scan->levels[scan->depth - 1].entered;
    for (size_t i = 0; length < PATH_BYTES && scan->parts[i].path; i++)
        if (strncmp(scan->parts[i].path, scan->path, length) == 0 && strchr(".[", scan->parts[i].path[length]))
            parts |= (uint64_t)1 << i;
    if (parts & *entered)
        return FAILED_HERE(scan, "its object has a duplicate key '%.60s'", scan->key);
    *entered |= parts;
    return true;
}

static int on_key(void *context, const uint8_t *bytes, size_t length)
{
    struct scan *scan = context;
    scan->bytes_since_token = 0;
    return copy_text(scan, bytes, length, &scan->key) && note_parts_entered(scan);
}

static int open_level(struct scan *scan, enum value_type type)
{
    if (scan->depth == JSON_MAX_DEPTH)
        return FAILED_HERE(scan, "too deep: lists and objects may be nested %d times", JSON_MAX_DEPTH);
    size_t path_length = begin_value(scan);
    scan->levels[scan->depth++] = (struct level){{type, .key = take_key(scan)}, .path_length = path_length};
    return true;
}

static int on_object(void *scan)
{
    return open_level(scan, VALUE_OBJECT);
}

static int on_list(void *scan)
{
    return open_level(scan, VALUE_LIST);
}

static int on_list_end(void *context)
{
    struct scan *scan = context;
    scan->bytes_since_token = 0;
    return end_value(scan, scan->levels[--scan->depth].value);
}

static int by_key(const void *left, const void *right)
{
    const struct json_value *a = left, *b = right;
    return strcmp(a->key, b->key);
}

static int on_object_end(void *context)
{
    struct scan *scan = context;
    struct json_value *object = &scan->levels[scan->depth - 1].value;
    array_sort(object->items, object->count, sizeof *object->items, by_key);
    for (size_t i = 1; i < object->count; i++)
        if (by_key(&object->items[i - 1], &object->items[i]) == 0)
            return FAILED_HERE(scan, "the object that ends here has a duplicate key '%.60s'", object->items[i].key);
    return on_list_end(scan);
}

static bool check_status(struct scan *scan, yajl_status status, bool is_at_end)
{
    if (status != yajl_status_error)
        return status == yajl_status_ok;
    if (is_at_end)
        return FAILED(scan->failure, "line %zu: it is not JSON: it is %s", scan->position.line,
                      scan->bytes ? "cut off" : "empty");
    char *cause = (char *)yajl_get_error(scan->parser, false, NULL, 0);
    failure_set(scan->failure, "it is not JSON in UTF-8: %.*s", cause ? (int)strcspn(cause, "\n") : 0,
                cause ? cause : "");
    yajl_free_error(scan->parser, (uint8_t *)cause);
    return failed_here(scan);
}

static bool check_size(uint64_t bytes, struct failure *failure)
{
    return bytes <= (uint64_t)JSON_MAX_MIB << 20 ||
           FAILED(failure, "too large: a JSON file may have %d MiB", JSON_MAX_MIB);
}

static bool parse_chunk(struct scan *scan)
{
    // Editors on Windows put a byte-order mark before the text.
    if (scan->bytes == 0)
        memset(scan->chunk, ' ', mark_length(scan->chunk, scan->chunk_size));
    scan->counted = 0;
    scan->bytes += scan->chunk_size;
    scan->bytes_since_token += scan->chunk_size;
    if (!check_size(scan->bytes, scan->failure) ||
        !check_status(scan, yajl_parse(scan->parser, scan->chunk, scan->chunk_size), false))
        return false;
    position_at(scan, scan->chunk_size);
    // yajl reads an unfinished token anew with every chunk.
    return scan->bytes_since_token <= JSON_MAX_TOKEN_MIB << 20 ||
           FAILED(scan->failure, "line %zu: too large: a text, a number or a run of blanks may have %d MiB",
                  scan->position.line, JSON_MAX_TOKEN_MIB);
}

static bool parse(struct scan *scan, struct byte_source *source)
{
    do {
        if (!byte_source_read(source, scan->chunk, CHUNK_BYTES, &scan->chunk_size, scan->failure) || !parse_chunk(scan))
            return false;
    } while (scan->chunk_size == CHUNK_BYTES);
    return check_status(scan, yajl_complete_parse(scan->parser), true);
}

bool json_scan(struct byte_source *source, const struct json_part *parts, void *context, struct failure *failure)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_flag,
        .yajl_number = on_number,
        .yajl_string = on_text,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_list,
        .yajl_end_array = on_list_end,
    };
    if (!source)
        return false;
    struct scan scan = {.parts = parts, .context = context, .failure = failure, .position = {.line = 1}};
    scan.parser = yajl_alloc(&callbacks, NULL, &scan);
    bool ok = (scan.parser || FAILED(failure, OUT_OF_MEMORY)) && check_size(byte_source_known_size(source), failure) &&
              parse(&scan, source);
    while (scan.depth > 0)
        free_value(&scan.levels[--scan.depth].value);
    free(scan.key);
    if (scan.parser)
        yajl_free(scan.parser);
    byte_source_close(source);
    return ok;
}
