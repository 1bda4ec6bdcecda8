#include "client/toolkit/detector/json_values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

bool value_is(const struct json_value *value, enum value_type type)
{
    return value && value->type == type;
}

const char *value_as_text(const struct json_value *value)
{
    return value_is(value, VALUE_TEXT) ? value->text : NULL;
}

bool value_is_word(const struct json_value *value, const char *word)
{
    return value_is(value, VALUE_TEXT) && strcmp(value->text, word) == 0;
}

const struct json_value *value_member(const struct json_value *object, const char *key)
{
    for (size_t i = 0; value_is(object, VALUE_OBJECT) && i < object->count; i++)
        if (strcmp(object->items[i].key, key) == 0)
            return &object->items[i];
    return NULL;
}

const struct json_value *value_item(const struct json_value *list, size_t index)
{
    return value_is(list, VALUE_LIST) && index < list->count ? &list->items[index] : NULL;
}

bool value_refuse(const struct json_value *value, const char *name, const char *expected, struct failure *failure)
{
    if (!value)
        return FAILED(failure, "%s is missing; it must be %s", name, expected);
    if (value_is(value, VALUE_TEXT))
        return FAILED(failure, "%s is the text \"%.60s\", but must be %s", name, value->text, expected);
    if (value_is(value, VALUE_NUMBER))
        return FAILED(failure, "%s is %.10g, but must be %s", name, value->number, expected);
    if (value_is(value, VALUE_LIST))
        return FAILED(failure, "%s is a list of %zu, but must be %s", name, value->count, expected);
    const char *found = value_is(value, VALUE_OBJECT) ? "an object"
                        : value_is(value, VALUE_NULL) ? "null"
                                                      : "true or false";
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

bool value_object(const struct json_value *value, const char *name, const char *const *keys, struct failure *failure)
{
    if (!value_is(value, VALUE_OBJECT))
        return value_refuse(value, name, "an object", failure);
    for (size_t i = 0; i < value->count; i++) {
        const char *key = value->items[i].key;
        if (keys[find_word(keys, key)] || strcmp(key, "comment") == 0)
            continue;
        struct phrase known = one_of(keys);
        return FAILED(failure, "%s has the key '%.60s', which is not %s", name, key, known.text);
    }
    return true;
}

bool value_list(const struct json_value *value, const char *name, size_t min, size_t max, struct failure *failure)
{
    if (value_is(value, VALUE_LIST) && value->count >= min && value->count <= max)
        return true;
    struct phrase expected;
    snprintf(expected.text, sizeof expected.text, min == max ? "a list of %zu" : "a list of %zu to %zu", min, max);
    return value_refuse(value, name, expected.text, failure);
}

bool value_numbers(const struct json_value *value, const char *name, size_t min, size_t max, double *result,
                   struct failure *failure)
{
    if (!value_list(value, name, min, max, failure))
        return false;
    for (size_t i = 0; i < value->count; i++) {
        const struct json_value *item = &value->items[i];
        if (item->type != VALUE_NUMBER || !isfinite(item->number)) {
            struct phrase place;
            snprintf(place.text, sizeof place.text, "%s[%zu]", name, i);
            return value_refuse(item, place.text, "a finite number", failure);
        }
        result[i] = item->number;
    }
    return true;
}

bool value_float(const struct json_value *value, const char *name, float min, float max, float *result,
                 struct failure *failure)
{
    *result = value_is(value, VALUE_NUMBER) ? (float)value->number : NAN;
    if (*result >= min && *result <= max)
        return true;
    struct phrase expected;
    snprintf(expected.text, sizeof expected.text, "a number from %g to %g", min, max);
    return value_refuse(value, name, expected.text, failure);
}

bool value_whole(const struct json_value *value, const char *name, uint32_t min, uint32_t max, uint32_t *result,
                 struct failure *failure)
{
    double number = value_is(value, VALUE_NUMBER) ? value->number : NAN;
    bool fits = number >= min && number <= max && number == floor(number);
    *result = fits ? (uint32_t)number : 0;
    if (fits)
        return true;
    struct phrase expected;
    snprintf(expected.text, sizeof expected.text, "a whole number from %" PRIu32 " to %" PRIu32, min, max);
    return value_refuse(value, name, expected.text, failure);
}

bool value_id(const struct json_value *value, const char *name, uint64_t *result, struct failure *failure)
{
    bool is_number = value_is(value, VALUE_NUMBER);
    *result = is_number ? value->exact : 0;
    if (is_number && value->is_exact)
        return true;
    if (is_number && value->number > 0x1p53)
        return FAILED(failure,
                      "%s is %.17g, and no id of 64 bits with all its digits. A program that keeps numbers as doubles "
                      "seems to have rounded it: give the original file",
                      name, value->number);
    return value_refuse(value, name, "an id: a whole number of up to 64 bits, in digits alone", failure);
}

bool value_text(const struct json_value *value, const char *name, const char **result, struct failure *failure)
{
    *result = value_as_text(value);
    return *result || value_refuse(value, name, "a text in quotes", failure);
}

bool value_choice(const struct json_value *value, const char *name, const char *const *choices, uint32_t *result,
                  struct failure *failure)
{
    *result = find_word(choices, value_is(value, VALUE_TEXT) ? value->text : "");
    if (choices[*result])
        return true;
    struct phrase expected = one_of(choices);
    return value_refuse(value, name, expected.text, failure);
}
