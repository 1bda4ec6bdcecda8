#include "proto/column_names.h"

#include <string.h>

#define SEPARATORS ", "

enum {
    MAX_QUOTED_BYTES = 24
};

#define NAME(name, ...) #name,
static const char *const names[] = {SEED_COLUMNS(NAME) MEASUREMENT_COLUMNS(NAME)};
_Static_assert(RESULT_COLUMN_COUNT < 64, "a set has a bit for each");

static column_set column_named(const char *name, size_t length)
{
    for (size_t i = 0; i < RESULT_COLUMN_COUNT; i++)
        if (strlen(names[i]) == length && memcmp(names[i], name, length) == 0)
            return (column_set)1 << i;
    return 0;
}

static bool refuse(const char *name, size_t length, column_set among, struct failure *failure)
{
    char quoted[MAX_QUOTED_BYTES + 1] = "", known[COLUMN_NAMES_BYTES];
    for (size_t i = 0; i < length && i < MAX_QUOTED_BYTES; i++)
        quoted[i] = (char)(name[i] >= ' ' && name[i] <= '~' ? name[i] : '?');
    return FAILED(failure, "%s have no column '%s'; they have %s", among == ALL_SEED_COLUMNS ? "seeds" : "measurements",
                  quoted, column_names_format(among, known));
}

bool column_names_parse(const char *text, column_set among, column_set *set, struct failure *failure)
{
    *set = 0;
    if (!text || !*text)
        return true;
    while (*(text += strspn(text, SEPARATORS))) {
        size_t length = strcspn(text, SEPARATORS);
        column_set column = column_named(text, length) & among;
        if (!column)
            return refuse(text, length, among, failure);
        *set |= column;
        text += length;
    }
    return *set != 0 || refuse("", 0, among, failure);
}

char *column_names_format(column_set set, char text[COLUMN_NAMES_BYTES])
{
    char *end = text;
    *end = '\0';
    for (size_t i = 0; i < RESULT_COLUMN_COUNT; i++)
        if (set >> i & 1)
            end = stpcpy(stpcpy(end, end == text ? "" : ","), names[i]);
    return text;
}
