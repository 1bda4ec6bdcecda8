// gbtsctl keygen: a secret key and its public key, as two files.
#include "client/cli/commands/commands.h"
#include "client/cli/message.h"
#include "client/cli/options.h"
#include "client/cli/report.h"
#include "proto/keys.h"

static int report_key(const char *name, const char *public_key)
{
    struct report report = {0};
    report_text(&report, "name", name);
    report_text(&report, "public_key", public_key);
    return report_print(&report, true);
}

int command_keygen(int argc, char **argv)
{
    const char *name = NULL;
    bool as_json = false;
    const struct command_option options[] = {
        {"output", "NAME", "write NAME.secret and NAME.public", 'o', .required = true, .text = &name},
        {"json", NULL, "print the name and the public key as JSON", .flag = &as_json},
    };
    const struct command_syntax syntax = {
        .name = "keygen",
        .description = "Makes a pair of CURVE keys, and never replaces a file. Keep NAME.secret to its owner.\n"
                       "Give a server's NAME.public to its clients, and join those of the clients into its list of\n"
                       "allowed keys.",
        .example = "gbtsctl keygen -o node17",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    if (!options_parse(&syntax, argc, argv, NULL, &status))
        return status;
    struct key key;
    struct failure failure;
    if (!key_files_create(name, &key, &failure))
        return message_error("%s", failure.message);
    char text[KEY_TEXT_BYTES];
    key_to_text(key.bytes, text);
    if (as_json)
        return report_key(name, text);
    message_note("wrote %s.secret and %s.public, with the public key %s", name, name, text);
    return EXIT_DONE;
}
