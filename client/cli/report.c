#include "client/cli/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/message.h"
#include "client/cli/output.h"

enum {
    DIGITS = 9
};

static void add(struct report *report, const char *name, json_t *value)
{
    if (!report->object)
        report->object = json_object();
    report->failed |= json_object_set_new(report->object, name, value) != 0;
}

static json_t *ascii_string(const char *text)
{
    char *copy = strdup(text);
    for (char *at = copy; at && *at; at++)
        if ((unsigned char)*at > 0x7f)
            *at = '?';
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

void report_text(struct report *report, const char *name, const char *text)
{
    json_t *string = json_string(text);
    add(report, name, string ? string : ascii_string(text));
}

void report_number(struct report *report, const char *name, double value)
{
    if (!isfinite(value))
        add(report, name, json_null());
    else if (value == floor(value) && fabs(value) < 0x1p63)
        add(report, name, json_integer((json_int_t)value));
    else
        add(report, name, json_real(value));
}

void report_flag(struct report *report, const char *name, bool value)
{
    add(report, name, json_boolean(value));
}

void report_hash(struct report *report, const char *name, uint64_t hash)
{
    char digits[2 * sizeof hash + 1];
    snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    report_text(report, name, digits);
}

void report_list(struct report *report, const char *name)
{
    if (!json_object_get(report->object, name))
        add(report, name, json_array());
}

void report_append(struct report *report, const char *name, struct report *item)
{
    report_list(report, name);
    report->failed |= json_array_append_new(json_object_get(report->object, name), item->object) != 0 || item->failed;
    *item = (struct report){0};
}

static bool write_json(const json_t *value, FILE *file)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS));
    if (!text)
        return false;
    fputs(text, file);
    free(text);
    return true;
}

static bool write_lines(json_t *object, FILE *file)
{
    for (void *item = json_object_iter(object); item; item = json_object_iter_next(object, item)) {
        const json_t *value = json_object_iter_value(item);
        fprintf(file, "%-24s ", json_object_iter_key(item));
        if (json_is_string(value))
            write_escaped(file, json_string_value(value));
        else if (!write_json(value, file))
            return false;
        fputc('\n', file);
    }
    return true;
}

bool report_write(struct report *report, FILE *file, bool as_json)
{
    bool written = !report->failed && (as_json ? write_json(report->object, file) : write_lines(report->object, file));
    if (!written)
        message_error("out of memory");
    else if (as_json)
        fputc('\n', file);
    json_decref(report->object);
    *report = (struct report){0};
    return written;
}

int report_print(struct report *report, bool as_json)
{
    struct output output;
    output_open(&output, NULL);
    bool written = report_write(report, output.file, as_json);
    return output_close(&output) && written ? EXIT_DONE : EXIT_BAD_INPUT;
}
