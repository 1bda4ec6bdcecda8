#include "proto/support/options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    NAME_BYTES = 64,
};

bool parse_numbers(const char *text, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *end;
        values[i] = strtod(text, &end);
        if (end == text || !isfinite(values[i]) || *end != (i + 1 < count ? ',' : '\0'))
            return false;
        text = end + 1;
    }
    return true;
}

static bool parse_integer(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && *end == '\0' && errno == 0;
}

size_t typing_errors(const char *typed, const char *name)
{
    size_t length = strnlen(name, NAME_BYTES), cost[NAME_BYTES + 1] = {0};
    for (size_t i = 0; i <= length; i++)
        cost[i] = i;
    for (; *typed && *typed != '='; typed++) {
        int letter = *typed == '_' ? '-' : tolower((unsigned char)*typed);
        size_t diagonal = cost[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (letter != name[i - 1]);
            diagonal = cost[i];
            cost[i] = MIN(replaced, 1 + MIN(cost[i], cost[i - 1]));
        }
    }
    return cost[length];
}

bool option_find(const struct command_syntax *syntax, const char *name, size_t *row, struct failure *failure)
{
    const char *nearest = NULL, *dashes = syntax->are_settings ? "" : "--";
    size_t fewest = MAX_TYPING_ERRORS + 1;
    for (*row = 0; *row < syntax->option_count; ++*row) {
        size_t errors = typing_errors(name, syntax->options[*row].name);
        if (errors == 0)
            return true;
        nearest = errors < fewest ? syntax->options[*row].name : nearest;
        fewest = MIN(errors, fewest);
    }
    const char *unknown = syntax->are_settings ? "there is no setting" : "unknown option";
    return nearest ? FAILED(failure, "%s '%s%.100s'; did you mean '%s%s'?", unknown, dashes, name, dashes, nearest)
                   : FAILED(failure, "%s '%s%.100s'", unknown, dashes, name);
}

static bool find_letter(const struct command_syntax *syntax, const char *word, size_t *row, struct failure *failure)
{
    for (*row = 0; *row < syntax->option_count; ++*row)
        if (word[1] == syntax->options[*row].letter && word[2] == '\0')
            return true;
    return FAILED(failure, "unknown option '%.100s'", word);
}

static bool store_value(const struct command_option *option, const char *value, struct failure *failure)
{
    if (option->flag) {
        *option->flag = true;
        return !value || FAILED(failure, "--%s takes no value", option->name);
    }
    if (!value)
        return FAILED(failure, "--%s needs a value: %s", option->name, option->value_name);
    if (option->integer)
        return (parse_integer(value, option->integer) && option_allows(option, (double)*option->integer)) ||
               FAILED(failure, "--%s takes a whole number from %.0f to %.0f, not '%s'", option->name, option->min,
                      option->max, value);
    if (option->number)
        return (parse_numbers(value, option->number, 1) && option_allows(option, *option->number)) ||
               FAILED(failure, "--%s takes a number from %g to %g, not '%s'", option->name, option->min, option->max,
                      value);
    if (option->list && option->list->count == TEXT_LIST_CAPACITY)
        return FAILED(failure, "--%s is given more than %d times", option->name, TEXT_LIST_CAPACITY);
    *(option->list ? &option->list->items[option->list->count++] : option->text) = value;
    return true;
}

// Reads the option at argv[*index], and steps on to its value if that is the next word.
static bool read_option(const struct command_syntax *syntax, int argc, char **argv, int *index, bool *seen,
                        struct failure *failure)
{
    size_t row;
    const char *word = argv[*index];
    if (!(word[1] == '-' ? option_find(syntax, word + 2, &row, failure) : find_letter(syntax, word, &row, failure)))
        return false;
    const struct command_option *option = &syntax->options[row];
    if (seen[row] && !option->list && !option->flag && !option->take)
        return FAILED(failure, "--%s is given twice", option->name);
    seen[row] = true;
    if (option->given)
        *option->given = true;
    const char *equals = strchr(word, '='), *value = equals ? equals + 1 : NULL;
    if (!equals && !option->flag && *index + 1 < argc && !(option->take && strncmp(argv[*index + 1], "--", 2) == 0))
        value = argv[++*index];
    return option->take ? option->take(option->context, row, value, failure) : store_value(option, value, failure);
}

bool options_read(const struct command_syntax *syntax, int argc, char **argv, struct operands *operands,
                  struct failure *failure)
{
    *operands = (struct operands){0, argv + 1};
    bool options_ended = false, seen[MAX_OPTIONS] = {0};
    for (int i = 1; i < argc; i++) {
        if (options_ended || argv[i][0] != '-' || argv[i][1] == '\0')
            operands->items[operands->count++] = argv[i];
        else if (strcmp(argv[i], "--") == 0)
            options_ended = true;
        else if (!read_option(syntax, argc, argv, &i, seen, failure))
            return false;
    }
    for (size_t row = 0; row < syntax->option_count; row++)
        if (syntax->options[row].required && !seen[row])
            return FAILED(failure, "--%s is required", syntax->options[row].name);
    if (operands->count < syntax->min_operands)
        return FAILED(failure, "missing %s", syntax->operands);
    return operands->count <= syntax->max_operands ||
           FAILED(failure, "unexpected argument '%s'", operands->items[syntax->max_operands]);
}
