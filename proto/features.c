#include "proto/features.h"

#include <stdbool.h>
#include <string.h>

#include "proto/support/count_of.h"

#define NAME(name, ...) #name,
static const char *const names[] = {FEATURES(NAME)};

const char *features_all(void)
{
#define SPACE_AND_NAME(name, ...) " " #name
    static const char text[] = FEATURES(SPACE_AND_NAME);
    return text + 1;
}

feature_set features_parse(const char *text)
{
    feature_set set = 0;
    while (*(text += strspn(text, " "))) {
        size_t length = strcspn(text, " ");
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (strlen(names[i]) == length && memcmp(names[i], text, length) == 0)
                set |= 1U << i;
        text += length;
    }
    return set;
}

feature_set features_needed(const Gbts__Options *options)
{
#define IS_ASKED(name, condition) (condition) != 0,
    const bool is_asked[] = {FEATURES(IS_ASKED)};
    feature_set set = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        set |= (feature_set)is_asked[i] << i;
    return set;
}

const char *features_first_name(feature_set set)
{
    return names[__builtin_ctz(set)];
}
