// The table of settings as --help and as docs/settings.md.
#include <string.h>

#include "server/config/settings.h"

static const char *const group_titles[GROUP_COUNT] = {"The daemon", "The engine's resources", "Physics"};

static const char help_head[] = "Usage: gbtsd --geometry FILE [--listen ENDPOINT]... [--SETTING VALUE]...\n"
                                "Serves track seeds, from the lit pixels of collision events, over ZeroMQ.\n"
                                "\n"
                                "Example: gbtsd --geometry detector.gbts --listen tcp://127.0.0.1:5555 --backend cuda\n"
                                "\n"
                                "  --config FILE     Read settings from an INI file. Flags override it.\n"
                                "  --check           Check the settings and the files that they name, and exit.\n"
                                "  --version         Print the version.\n"
                                "  -h, --help        Print this text.\n"
                                "  --help-markdown   Print the manual's page on settings.\n";

static const char manual_head[] =
    "# Settings of gbtsd\n"
    "\n"
    "This page is generated: `build/bin/gbtsd --help-markdown > docs/settings.md`.\n"
    "\n"
    "Each setting is a flag (`--queue-mb 512` or `--queue-mb=512`) and a key in the file that `--config` names.\n"
    "Flags override the file, and of two equal flags the last counts. `listen` may repeat; as a flag it replaces\n"
    "the file's endpoints.\n"
    "\n"
    "```ini\n"
    "# The section line may be left out. Relative paths start at the daemon's working directory.\n"
    "[gbtsd]\n"
    "geometry = /etc/gbts/detector.gbts\n"
    "listen = tcp://127.0.0.1:5555\n"
    "listen = ipc:///run/gbts/socket\n"
    "min-pt = 500 # after a value, a comment starts with a space and # or ;\n"
    "```\n"
    "\n"
    "An unknown key, a key set twice or a value out of range stops the daemon with the file, line and cause.\n"
    "`gbtsd --check` finds the same faults, and those in the files named, without binding or touching a GPU.\n"
    "The settings under Physics change results, so every reply carries a hash of them.\n";

struct description {
    char values[96];
    char default_value[64]; // empty when there is none
};

static struct description describe(const struct setting *setting)
{
    struct description text = {0};
    if (setting->type == SETTING_INTEGER || setting->type == SETTING_NUMBER) {
        snprintf(text.values, sizeof text.values, "%s%.10g to %.10g", setting->type == SETTING_INTEGER ? "whole, " : "",
                 setting->min, setting->max);
        snprintf(text.default_value, sizeof text.default_value, "%.10g", setting->default_value);
        return text;
    }
    snprintf(text.values, sizeof text.values, "%s", setting->choices ? setting->choices : setting->value_name);
    snprintf(text.default_value, sizeof text.default_value, "%s", setting->default_text ? setting->default_text : "");
    return text;
}

static void write_help_row(FILE *stream, const struct setting *setting)
{
    struct description text = describe(setting);
    fprintf(stream, "  --%s <%s>", setting->name, text.values);
    if (*text.default_value)
        fprintf(stream, "  (default %s)", text.default_value);
    fprintf(stream, "\n      %s\n", setting->help);
}

static void write_cell(FILE *stream, const char *text)
{
    fputc(' ', stream);
    for (; *text; text++) {
        if (strchr("|*_<\\", *text))
            fputc('\\', stream);
        fputc(*text, stream);
    }
    fputs(" |", stream);
}

static void write_manual_row(FILE *stream, const struct setting *setting)
{
    struct description text = describe(setting);
    fprintf(stream, "| `%s` |", setting->name);
    write_cell(stream, text.default_value);
    write_cell(stream, text.values);
    write_cell(stream, setting->help);
    fputc('\n', stream);
}

static void write_group(FILE *stream, int group, void (*write_row)(FILE *, const struct setting *))
{
    for (size_t row = 0; row < setting_count(); row++) {
        struct setting setting = setting_at(row);
        if ((int)setting.group == group)
            write_row(stream, &setting);
    }
}

void settings_write_help(FILE *stream)
{
    fputs(help_head, stream);
    for (int group = 0; group < GROUP_COUNT; group++) {
        fprintf(stream, "\n%s:\n", group_titles[group]);
        write_group(stream, group, write_help_row);
    }
}

void settings_write_manual(FILE *stream)
{
    fputs(manual_head, stream);
    for (int group = 0; group < GROUP_COUNT; group++) {
        fprintf(stream, "\n## %s\n\n| setting | default | values | meaning |\n|---|---|---|---|\n",
                group_titles[group]);
        write_group(stream, group, write_manual_row);
    }
}
