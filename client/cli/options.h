// The command line of one command, parsed and explained from one table.
#ifndef GBTS_CLIENT_CLI_OPTIONS_H
#define GBTS_CLIENT_CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/support/count_of.h"

enum {
    TEXT_LIST_CAPACITY = 64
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

    double min, max; // of an integer or a number, inclusive
    bool *given;     // optional: set when the option is present
};

// A row of such a table.
// clang-format off
#define SECONDS_OPTION(name, help, seconds) {name, "SECONDS", help, .number = &(seconds), .min = 0.001, .max = 1e6}
// clang-format on

struct command_syntax {
    const char *name;
    const char *operands; // such as "EVENT..."; NULL when there are none
    size_t min_operands, max_operands;
    const char *description;
    const char *example;
    const struct command_option *options; // at most 64
    size_t option_count;
};

// The words that are not options. They point into argv.
struct operands {
    size_t count;
    char **items;
};

// Takes "--name VALUE", "--name=VALUE", "-n VALUE" and "--", before or after operands, and reorders argv.
// False means that the command must return *status at once: help or a usage error has been printed.
// operands may be NULL for a command that takes none.
bool options_parse(const struct command_syntax *syntax, int argc, char **argv, struct operands *operands, int *status);

// Reads exactly `count` finite numbers with commas between them, such as "0.1,-2".
bool parse_numbers(const char *text, double *values, size_t count);

#endif
