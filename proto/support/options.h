// The command lines of gbtsd and of gbtsctl's commands, each read by a table. getopt_long is not used, since it takes
// abbreviations, which every new option could break.
#ifndef GBTS_PROTO_SUPPORT_OPTIONS_H
#define GBTS_PROTO_SUPPORT_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/support/count_of.h"
#include "proto/support/failure.h"

enum {
    TEXT_LIST_CAPACITY = 64,
    MAX_OPTIONS = 256,
    MAX_TYPING_ERRORS = 2, // in a name that is still taken for a slip
};

// The values of an option that may repeat. They point into argv.
struct text_list {
    size_t count;
    const char *items[TEXT_LIST_CAPACITY];
};

struct command_option {
    const char *name;       // without its dashes
    const char *value_name; // such as "FILE"; NULL for a flag
    const char *help;
    char letter; // the short form, or 0
    bool required;

    // Exactly one of these is set. What it points to keeps its value when the option is absent, and --help shows that
    // value as the default if it is a text, or a number within the range.
    bool *flag;
    const char **text;
    struct text_list *list;
    uint64_t *integer;
    double *number;
    // Gets each use of the option, with NULL if the line ends or another --option follows instead of a value.
    bool (*take)(void *context, size_t row, const char *value, struct failure *failure);

    void *context;   // for `take`
    double min, max; // of an integer or a number, inclusive
    bool *given;     // optional: set when the option is present
};

// A row of such a table.
// clang-format off
#define SECONDS_OPTION(name, help, seconds) {name, "SECONDS", help, .number = &(seconds), .min = 0.001, .max = 1e6}
// clang-format on

static inline bool option_allows(const struct command_option *option, double value)
{
    return value >= option->min && value <= option->max;
}

struct command_syntax {
    const char *name;
    const char *operands; // such as "EVENT..."; NULL when there are none
    size_t min_operands, max_operands;
    const char *description;
    const char *example;
    const struct command_option *options;
    size_t option_count;
    bool are_settings; // messages then name them as a settings file does, without dashes
};

// The words that are not options. They point into argv.
struct operands {
    size_t count;
    char **items;
};

// Takes "--name VALUE", "--name=VALUE", "-n VALUE" and "--", before or after operands, and reorders argv.
bool options_read(const struct command_syntax *syntax, int argc, char **argv, struct operands *operands,
                  struct failure *failure);
// Takes a name without its dashes, in any letter case and with underscores for hyphens. It ends at any "=". The failure
// suggests one that is spelt nearly alike.
bool option_find(const struct command_syntax *syntax, const char *name, size_t *row, struct failure *failure);

// Levenshtein's distance, after folding the typed name's case and underscores. That name ends at any "=".
size_t typing_errors(const char *typed, const char *name);

// Reads exactly `count` finite numbers with commas between them, such as "0.1,-2".
bool parse_numbers(const char *text, double *values, size_t count);

#endif
