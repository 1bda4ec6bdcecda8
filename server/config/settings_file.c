// The settings file, through inih.
#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <string.h>
#include <strings.h>

#include "server/config/settings.h"

struct reading {
    struct settings *settings;
    struct setting_source source;
    FILE *stream;
    int line;
    int failed_line; // 0 until something fails
    struct failure *failure;
};

// Gives '\n' for any of the three line endings.
static int next_character(FILE *stream)
{
    int character = getc(stream);
    if (character != '\r')
        return character;
    character = getc(stream);
    if (character != '\n')
        ungetc(character, stream);
    return '\n';
}

static char *stop_reading(struct reading *reading, const char *cause)
{
    failure_set(reading->failure, "%s", cause);
    reading->failed_line = reading->line;
    return NULL;
}

static bool has_setting_after_section(const char *line)
{
    const char *end = line[0] == '[' ? strchr(line, ']') : NULL;
    const char *after = end ? end + 1 + strspn(end + 1, " \t") : "";
    return !strchr("#;/", *after) && strpbrk(after, "=:");
}

// Left to itself, inih would take the rest of a long line for a new one and an indented line for more of the value
// above it, and would pass over whatever follows a section's name. So it gets lines without indent or comment.
static char *read_line(char *line, int size, void *data)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct reading *reading = data;
    if (reading->failed_line || feof(reading->stream))
        return NULL;
    reading->line++;
    int length = 0;
    bool comment = false;
    for (int character; (character = next_character(reading->stream)) != '\n' && character != EOF;) {
        if (character == '\0')
            return stop_reading(reading, "it is not plain text; save it as UTF-8");
        comment |= strchr("#;", character) && (length == 0 || isblank((unsigned char)line[length - 1]));
        if (comment || (length == 0 && isblank(character)))
            continue;
        if (length == size - 1)
            return stop_reading(reading, "the line is too long; give this setting as a flag");
        line[length++] = (char)character;
        if (length == sizeof byte_order_mark - 1 && memcmp(line, byte_order_mark, (size_t)length) == 0)
            length = 0;
    }
    line[length] = '\0';
    if (ferror(reading->stream))
        return stop_reading(reading, strerror(errno));
    return has_setting_after_section(line) ? stop_reading(reading, "a section's name needs a line of its own") : line;
}

static bool take_setting(struct reading *reading, const char *section, const char *name, const char *value)
{
    if (*section && strcasecmp(section, "gbtsd") != 0)
        return FAILED(reading->failure, "%s stands in the section [%s], but the only section is [gbtsd]", name,
                      section);
    size_t row;
    if (!setting_find(name, &row, reading->failure))
        return false;
    if (reading->source.has_set[row] && setting_at(row).type != SETTING_ENDPOINTS)
        return FAILED(reading->failure, "%s is set twice", name);

    char unquoted[INI_MAX_LINE];
    size_t length = strlen(value);
    if (value[0] == '"' || value[0] == '\'') {
        if (length < 2 || value[length - 1] != value[0])
            return FAILED(reading->failure,
                          "the quote after %s is not closed; even within one, a space and # or ; start a comment",
                          name);
        snprintf(unquoted, sizeof unquoted, "%.*s", (int)length - 2, value + 1);
        value = unquoted;
    }
    return settings_set(reading->settings, &reading->source, row, value, reading->failure);
}

static int on_setting(void *data, const char *section, const char *name, const char *value)
{
    struct reading *reading = data;
    if (!take_setting(reading, section, name, value))
        reading->failed_line = reading->line;
    return !reading->failed_line;
}

bool settings_read_file(struct settings *settings, const char *path, struct failure *failure)
{
    struct reading reading = {.settings = settings, .stream = fopen(path, "re"), .failure = failure};
    if (!reading.stream)
        return FAILED(failure, "%s: cannot open it: %s", path, strerror(errno));
    int bad_line = ini_parse_stream(read_line, &reading, on_setting, &reading);
    fclose(reading.stream);
    if (bad_line < 0)
        return FAILED(failure, "%s: there is not enough memory to read it", path);
    if (bad_line > 0 && bad_line != reading.failed_line)
        return FAILED(failure, "%s:%d: expected NAME = VALUE, or a comment that starts with #", path, bad_line);
    if (reading.failed_line)
        failure_prefix(failure, "%s:%d", path, reading.failed_line);
    return !reading.failed_line;
}
