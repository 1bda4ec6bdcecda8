// The command line. getopt_long is not used, since it takes abbreviations, which every new setting could break.
#include <string.h>

#include "server/config/settings.h"

struct flag {
    char name[128];
    const char *value; // NULL when the command line has none for it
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

// Reads "--name value" or "--name=value" at *next, and steps past it. argv ends with NULL.
static bool take_flag(char ***next, struct flag *flag, struct failure *failure)
{
    const char *word = *(*next)++;
    if (strncmp(word, "--", 2) != 0)
        return FAILED(failure, "'%.100s' is not a flag", word);
    word += 2;
    size_t length = strcspn(word, "=");
    snprintf(flag->name, sizeof flag->name, "%.*s", (int)length, word);
    if (word[length] == '=')
        flag->value = word + length + 1;
    else
        flag->value = **next && strncmp(**next, "--", 2) != 0 ? *(*next)++ : NULL;
    return true;
}

static bool is_config(const struct flag *flag)
{
    return strcmp(flag->name, "config") == 0;
}

static bool find_config(char **words, const char **path, struct failure *failure)
{
    for (struct flag flag; *words;) {
        if (!take_flag(&words, &flag, failure))
            return false;
        if (!is_config(&flag))
            continue;
        if (*path || !flag.value)
            return FAILED(failure, "--config takes one file");
        *path = flag.value;
    }
    return true;
}

static bool apply_flags(struct settings *settings, char **words, bool *only_check, struct failure *failure)
{
    struct setting_source source = {0};
    for (struct flag flag; *words;) {
        if (!take_flag(&words, &flag, failure))
            return false;
        if (is_config(&flag))
            continue;
        if (strcmp(flag.name, "check") == 0) {
            if (flag.value)
                return FAILED(failure, "--check takes no value; name the settings file with --config");
            *only_check = true;
            continue;
        }
        size_t row;
        if (!setting_find(flag.name, &row, failure))
            return false;
        const char *bare = setting_at(row).type == SETTING_SWITCH ? "yes" : "";
        if (!settings_set(settings, &source, row, flag.value ? flag.value : bare, failure))
            return false;
    }
    return settings->geometry || FAILED(failure, "--geometry is required; 'gbtsctl geometry' makes the file");
}

enum flags_outcome settings_read_flags(struct settings *settings, int argc, char **argv, struct failure *failure)
{
    enum flags_outcome action = find_action(argc, argv);
    if (action != FLAGS_SERVE)
        return action;
    char **words = argc > 0 ? argv + 1 : argv;
    const char *config = NULL;
    if (!find_config(words, &config, failure))
        return FLAGS_BAD_USAGE;
    if (config && !settings_read_file(settings, config, failure))
        return FLAGS_BAD_FILE;
    bool only_check = false;
    if (!apply_flags(settings, words, &only_check, failure))
        return FLAGS_BAD_USAGE;
    return only_check ? FLAGS_CHECK : FLAGS_SERVE;
}
