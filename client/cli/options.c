#include "client/cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/message.h"
#include "client/cli/output.h"

struct parser {
    const struct command_syntax *syntax;
    char **next, **end;
    uint64_t seen; // a bit for each row of the table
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

static bool in_range(const struct command_option *option, double value)
{
    return value >= option->min && value <= option->max;
}

static void print_option(const struct command_option *option)
{
    char letter[8] = "", form[64];
    if (option->letter)
        snprintf(letter, sizeof letter, "-%c, ", option->letter);
    snprintf(form, sizeof form, "%s--%s %s", letter, option->name, option->value_name ? option->value_name : "");
    // Two spaces end the form, for the man pages and the completion that are made from this text.
    printf("  %-25s  %s", form, option->help);
    if (option->required)
        printf(" (required)");
    else if (option->text && *option->text)
        printf(" (default: %s)", *option->text);
    else if (option->integer && in_range(option, (double)*option->integer))
        printf(" (default: %" PRIu64 ")", *option->integer);
    else if (option->number && in_range(option, *option->number))
        printf(" (default: %g)", *option->number);
    putchar('\n');
}

static int print_help(const struct command_syntax *syntax)
{
    struct output output;
    output_open(&output, NULL);
    printf("Usage: gbtsctl %s [OPTION...]%s%s\n\n%s\n\nOptions:\n", syntax->name, syntax->operands ? " " : "",
           syntax->operands ? syntax->operands : "", syntax->description);
    for (size_t i = 0; i < syntax->option_count; i++)
        print_option(&syntax->options[i]);
    print_option(&(struct command_option){.name = "help", .letter = 'h', .help = "show this help"});
    printf("\nExample:\n  %s\n", syntax->example);
    return output_close(&output) ? EXIT_DONE : EXIT_BAD_INPUT;
}

// Names are never abbreviated, so that a new option cannot change what an old command line means.
static const struct command_option *find_option(const struct command_syntax *syntax, const char *word)
{
    size_t length = strcspn(word + 2, "=");
    for (size_t i = 0; i < syntax->option_count; i++) {
        const struct command_option *option = &syntax->options[i];
        if (word[1] == '-' ? strlen(option->name) == length && strncmp(option->name, word + 2, length) == 0
                           : word[1] == option->letter && word[2] == '\0')
            return option;
    }
    return NULL;
}

static int store_value(const char *command, const struct command_option *option, const char *value)
{
    if (option->text) {
        *option->text = value;
    } else if (option->list) {
        if (option->list->count == TEXT_LIST_CAPACITY)
            return message_usage(command, "--%s is given more than %d times", option->name, TEXT_LIST_CAPACITY);
        option->list->items[option->list->count++] = value;
    } else if (option->integer) {
        if (!parse_integer(value, option->integer) || !in_range(option, (double)*option->integer))
            return message_usage(command, "--%s takes a whole number from %.0f to %.0f, not '%s'", option->name,
                                 option->min, option->max, value);
    } else if (!parse_numbers(value, option->number, 1) || !in_range(option, *option->number)) {
        return message_usage(command, "--%s takes a number from %g to %g, not '%s'", option->name, option->min,
                             option->max, value);
    }
    return EXIT_DONE;
}

static int parse_option(struct parser *parser, const char *word)
{
    const char *command = parser->syntax->name;
    const struct command_option *option = find_option(parser->syntax, word);
    if (!option)
        return message_usage(command, "unknown option '%s'", word);
    uint64_t bit = UINT64_C(1) << (option - parser->syntax->options);
    if ((parser->seen & bit) && !option->list && !option->flag)
        return message_usage(command, "--%s is given twice", option->name);
    parser->seen |= bit;
    if (option->given)
        *option->given = true;

    const char *equals = strchr(word, '=');
    if (option->flag) {
        *option->flag = true;
        return equals ? message_usage(command, "--%s takes no value", option->name) : EXIT_DONE;
    }
    if (!equals && parser->next == parser->end)
        return message_usage(command, "--%s needs a value: %s", option->name, option->value_name);
    return store_value(command, option, equals ? equals + 1 : *parser->next++);
}

static int check_complete(const struct parser *parser, const struct operands *operands)
{
    const struct command_syntax *syntax = parser->syntax;
    for (size_t i = 0; i < syntax->option_count; i++)
        if (syntax->options[i].required && !(parser->seen >> i & 1))
            return message_usage(syntax->name, "--%s is required", syntax->options[i].name);
    if (operands->count < syntax->min_operands)
        return message_usage(syntax->name, "missing %s", syntax->operands);
    if (operands->count > syntax->max_operands)
        return message_usage(syntax->name, "unexpected argument '%s'", operands->items[syntax->max_operands]);
    return EXIT_DONE;
}

// This looks ahead, so that help shows the defaults and not the values parsed so far.
static bool asks_for_help(int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            return true;
    return false;
}

bool options_parse(const struct command_syntax *syntax, int argc, char **argv, struct operands *operands, int *status)
{
    if (asks_for_help(argc, argv)) {
        *status = print_help(syntax);
        return false;
    }
    struct parser parser = {syntax, argv + 1, argv + argc, 0};
    struct operands found = {0, argv + 1};
    bool options_ended = false;
    *status = EXIT_DONE;
    while (parser.next < parser.end && *status == EXIT_DONE) {
        char *word = *parser.next++;
        if (options_ended || word[0] != '-' || word[1] == '\0')
            found.items[found.count++] = word;
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else
            *status = parse_option(&parser, word);
    }
    if (*status == EXIT_DONE)
        *status = check_complete(&parser, &found);
    if (operands)
        *operands = found;
    return *status == EXIT_DONE;
}
