// Strict reading of JSON values. NULL is one that is missing. Every failure names the value by the `name` given.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_JSON_VALUES_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_JSON_VALUES_H

#include "client/toolkit/files/json_scan.h"

bool value_is(const struct json_value *value, enum value_type type);
bool value_is_word(const struct json_value *value, const char *word);
// NULL where the value is not of that type, or lacks what is asked for.
const char *value_as_text(const struct json_value *value);
const struct json_value *value_member(const struct json_value *object, const char *key);
const struct json_value *value_item(const struct json_value *list, size_t index);

// Says that the value is missing, or is not what was expected. Gives false.
bool value_refuse(const struct json_value *value, const char *name, const char *expected, struct failure *failure);

// An object with no keys but these and "comment".
bool value_object(const struct json_value *value, const char *name, const char *const *keys, struct failure *failure);
bool value_list(const struct json_value *value, const char *name, size_t min, size_t max, struct failure *failure);
// A list of `min` to `max` finite numbers. `result` has room for the most, and keeps what the list does not reach.
bool value_numbers(const struct json_value *value, const char *name, size_t min, size_t max, double *result,
                   struct failure *failure);
bool value_float(const struct json_value *value, const char *name, float min, float max, float *result,
                 struct failure *failure);
bool value_whole(const struct json_value *value, const char *name, uint32_t min, uint32_t max, uint32_t *result,
                 struct failure *failure);
bool value_id(const struct json_value *value, const char *name, uint64_t *result, struct failure *failure);
// The text lasts as long as the value.
bool value_text(const struct json_value *value, const char *name, const char **result, struct failure *failure);
// The index of the text among the choices.
bool value_choice(const struct json_value *value, const char *name, const char *const *choices, uint32_t *result,
                  struct failure *failure);

// The first two arguments of the functions above, for a member of an object.
#define MEMBER(object, key) value_member(object, key), "'" key "'"
// Keys and choices end with NULL.
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif
