#include "client/toolkit/detector/json_values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "client/toolkit/files/byte_source.h"

enum {
    MAX_JSON_MIB = 256
};

struct reading {
    struct byte_source *source;
    size_t bytes;
    bool failed;
    struct failure *failure;
};

static bool read_within_limit(struct reading *reading, void *buffer, size_t size, size_t *got)
{
    if (!byte_source_read(reading->source, buffer, size, got, reading->failure))
        return false;
    reading->bytes += *got;
    return reading->bytes >> 20 < MAX_JSON_MIB || FAILED(reading->failure, "it is longer than %d MiB", MAX_JSON_MIB);
}

static size_t feed_parser(void *buffer, size_t size, void *context)
{
    struct reading *reading = context;
    bool is_first = reading->bytes == 0;
    size_t got = 0;
    reading->failed = reading->failed || !read_within_limit(reading, buffer, size, &got);
    if (reading->failed)
        return SIZE_MAX;
    // Editors on Windows put a byte-order mark before the text.
    if (is_first && got >= 3 && memcmp(buffer, "\xEF\xBB\xBF", 3) == 0)
        memset(buffer, ' ', 3);
    return got;
}

json_t *value_load(const char *path, struct failure *failure)
{
    struct reading reading = {.source = byte_source_open(path, failure), .failure = failure};
    if (!reading.source)
        return NULL;
    json_error_t error;
    json_t *value = json_load_callback(feed_parser, &reading, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    byte_source_close(reading.source);
    if (reading.failed) {
        json_decref(value);
        return NULL;
    }
    if (!value)
        failure_set(failure, "line %d, column %d: it is not JSON in UTF-8: %s", error.line, error.column, error.text);
    return value;
}

bool value_refuse(const json_t *value, const char *name, const char *expected, struct failure *failure)
{
    if (!value)
        return FAILED(failure, "%s is missing; it must be %s", name, expected);
    if (json_is_string(value))
        return FAILED(failure, "%s is the text \"%.60s\", but must be %s", name, json_string_value(value), expected);
    if (json_is_number(value))
        return FAILED(failure, "%s is %.10g, but must be %s", name, json_number_value(value), expected);
    if (json_is_array(value))
        return FAILED(failure, "%s is a list of %zu, but must be %s", name, json_array_size(value), expected);
    const char *found = json_is_object(value) ? "an object" : json_is_null(value) ? "null" : "true or false";
    return FAILED(failure, "%s is %s, but must be %s", name, found, expected);
}

static uint32_t find_word(const char *const *words, const char *word)
{
    uint32_t index = 0;
    while (words[index] && strcmp(words[index], word) != 0)
        index++;
    return index;
}

struct phrase {
    char text[200];
};

static struct phrase one_of(const char *const *words)
{
    struct phrase phrase = {"one of"};
    for (const char *const *word = words; *word; word++) {
        size_t used = strlen(phrase.text);
        snprintf(phrase.text + used, sizeof phrase.text - used, "%s %s", word == words ? "" : ",", *word);
    }
    return phrase;
}

bool value_object(json_t *value, const char *name, const char *const *keys, struct failure *failure)
{
    if (!json_is_object(value))
        return value_refuse(value, name, "an object", failure);
    for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member)) {
        const char *key = json_object_iter_key(member);
        struct phrase known = one_of(keys);
        if (!keys[find_word(keys, key)] && strcmp(key, "comment") != 0)
            return FAILED(failure, "%s has the key '%.60s', which is not %s", name, key, known.text);
    }
    return true;
}

bool value_list(const json_t *value, const char *name, size_t min, size_t max, struct failure *failure)
{
    if (json_is_array(value) && json_array_size(value) >= min && json_array_size(value) <= max)
        return true;
    struct phrase expected;
    snprintf(expected.text, sizeof expected.text, min == max ? "a list of %zu" : "a list of %zu to %zu", min, max);
    return value_refuse(value, name, expected.text, failure);
}

bool value_float(const json_t *value, const char *name, float min, float max, float *result, struct failure *failure)
{
    *result = (float)json_number_value(value);
    if (json_is_number(value) && *result >= min && *result <= max)
        return true;
    struct phrase expected;
    snprintf(expected.text, sizeof expected.text, "a number from %g to %g", min, max);
    return value_refuse(value, name, expected.text, failure);
}

bool value_whole(const json_t *value, const char *name, uint32_t min, uint32_t max, uint32_t *result,
                 struct failure *failure)
{
    double number = json_number_value(value);
    bool fits = json_is_number(value) && number >= min && number <= max && number == floor(number);
    *result = fits ? (uint32_t)number : 0;
    if (fits)
        return true;
    struct phrase expected;
    snprintf(expected.text, sizeof expected.text, "a whole number from %" PRIu32 " to %" PRIu32, min, max);
    return value_refuse(value, name, expected.text, failure);
}

bool value_text(const json_t *value, const char *name, const char **result, struct failure *failure)
{
    *result = json_string_value(value);
    return *result || value_refuse(value, name, "a text in quotes", failure);
}

bool value_choice(const json_t *value, const char *name, const char *const *choices, uint32_t *result,
                  struct failure *failure)
{
    *result = find_word(choices, json_is_string(value) ? json_string_value(value) : "");
    struct phrase expected = one_of(choices);
    return choices[*result] || value_refuse(value, name, expected.text, failure);
}
