// Strict reading of JSON. Every failure names the value by the `name` or `key` given. Numbers must be decoded as reals.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_JSON_VALUES_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_JSON_VALUES_H

#include <jansson.h>
#include <stdint.h>

#include "proto/support/failure.h"

// The whole file, plain or gzip, as the functions below need it. "-" is standard input. Failures do not name the file.
json_t *value_load(const char *path, struct failure *failure);

// Says that the value is missing, or is not what was expected. Gives false.
bool value_refuse(const json_t *value, const char *name, const char *expected, struct failure *failure);

// An object with no keys but these, which end with NULL, and "comment".
bool value_object(json_t *value, const char *name, const char *const *keys, struct failure *failure);
bool value_list(const json_t *value, const char *name, size_t min, size_t max, struct failure *failure);
bool value_float(const json_t *value, const char *name, float min, float max, float *result, struct failure *failure);
bool value_whole(const json_t *value, const char *name, uint32_t min, uint32_t max, uint32_t *result,
                 struct failure *failure);
// The text lasts as long as the value.
bool value_text(const json_t *value, const char *name, const char **result, struct failure *failure);
// The index of the text among the choices, which end with NULL.
bool value_choice(const json_t *value, const char *name, const char *const *choices, uint32_t *result,
                  struct failure *failure);

// The first two arguments of the functions above, for a member of an object.
#define MEMBER(object, key) json_object_get(object, key), "'" key "'"

#endif
