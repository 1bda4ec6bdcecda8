#include "client/cli/options.h"

#include <inttypes.h>
#include <string.h>

#include "client/cli/message.h"
#include "client/cli/output.h"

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
    else if (option->integer && option_allows(option, (double)*option->integer))
        printf(" (default: %" PRIu64 ")", *option->integer);
    else if (option->number && option_allows(option, *option->number))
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

bool options_parse(const struct command_syntax *syntax, int argc, char **argv, struct operands *operands, int *status)
{
    // This looks ahead, so that help shows the defaults and not the values parsed so far.
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            *status = print_help(syntax);
            return false;
        }
    struct failure failure;
    bool good = options_read(syntax, argc, argv, operands ? operands : &(struct operands){0}, &failure);
    *status = good ? EXIT_DONE : message_usage(syntax->name, "%s", failure.message);
    return good;
}

int options_check_outputs(const char *command, const struct command_files *files)
{
    struct failure failure;
    return outputs_check(files, &failure) ? EXIT_DONE : message_usage(command, "%s", failure.message);
}
