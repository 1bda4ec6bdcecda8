// The command line: an option for each setting, in their order, and then --config and --check.
#include <string.h>

#include "server/config/settings.h"

_Static_assert(MAX_SETTINGS + 2 <= MAX_OPTIONS, "every setting can be an option");

struct flags {
    struct settings *settings;
    struct setting_source source;
    const char *config;
    bool only_check;
};

static enum flags_outcome find_action(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            return FLAGS_HELP;
        if (strcmp(argv[i], "--version") == 0)
            return FLAGS_VERSION;
        if (strcmp(argv[i], "--help-markdown") == 0)
            return FLAGS_MANUAL;
    }
    return FLAGS_SERVE;
}

static bool take_setting(void *context, size_t row, const char *value, struct failure *failure)
{
    struct flags *flags = context;
    const char *bare = setting_at(row).type == SETTING_SWITCH ? "yes" : "";
    return settings_set(flags->settings, &flags->source, row, value ? value : bare, failure);
}

static bool take_config(void *context, size_t row, const char *value, struct failure *failure)
{
    (void)row;
    struct flags *flags = context;
    bool first = !flags->config;
    flags->config = value;
    return (first && value) || FAILED(failure, "--config takes one file");
}

static bool apply_flags(struct flags *flags, struct settings *settings, int argc, char **argv, struct failure *failure)
{
    *flags = (struct flags){.settings = settings};
    struct command_option options[MAX_OPTIONS];
    struct command_syntax syntax =
        settings_as_options(options, (struct command_option){.take = take_setting, .context = flags});
    syntax.max_operands = SIZE_MAX;
    options[syntax.option_count++] = (struct command_option){"config", .take = take_config, .context = flags};
    options[syntax.option_count++] = (struct command_option){"check", .flag = &flags->only_check};
    struct operands stray;
    return options_read(&syntax, argc, argv, &stray, failure) &&
           (stray.count == 0 ||
            FAILED(failure, "'%.100s' is not a flag; name a settings file with --config", stray.items[0]));
}

enum flags_outcome settings_read_flags(struct settings *settings, int argc, char **argv, struct failure *failure)
{
    enum flags_outcome action = find_action(argc, argv);
    if (action != FLAGS_SERVE)
        return action;
    struct flags flags;
    if (!apply_flags(&flags, settings, argc, argv, failure))
        return FLAGS_BAD_USAGE;
    // The flags name the file, and are then applied once more to override it.
    if (flags.config &&
        !(settings_read_file(settings, flags.config, failure) && apply_flags(&flags, settings, argc, argv, failure)))
        return FLAGS_BAD_FILE;
    if (settings->geometry)
        return flags.only_check ? FLAGS_CHECK : FLAGS_SERVE;
    failure_set(failure, "--geometry is required; 'gbtsctl geometry' makes the file");
    return FLAGS_BAD_USAGE;
}
