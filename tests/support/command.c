#include "tests/support/command.h"

#include <unistd.h>

#include "tests/support/program.h"
#include "tests/support/runner.h"
#include "tests/support/scratch.h"

struct printed gbtsctl(int status, const char *const *arguments)
{
    static char *out, *err;
    int out_file = program_output_create(), err_file = program_output_create();
    int ended = program_wait(program_start("gbtsctl", arguments, out_file, err_file));
    struct printed printed = {program_output_read(out_file, &out), program_output_read(err_file, &err)};
    close(out_file);
    close(err_file);
    program_assert_status("gbtsctl", ended, status, printed.err);
    return printed;
}

struct sheet sheet_parse(const char *text)
{
    size_t commas = 0, lines = 0;
    for (const char *at = text; *at; at++) {
        commas += *at == ',';
        lines += *at == '\n';
    }
    ck_assert_msg(lines > 0, "there is no header");
    struct sheet sheet = {strdup(text), calloc(commas + lines + 1, sizeof(char *)), 0, lines - 1};
    ck_assert(sheet.text && sheet.fields);
    char *rest = sheet.text;
    for (size_t line = 0, count = 0; line < lines; line++) {
        for (char *row = strsep(&rest, "\n"); row;)
            sheet.fields[count++] = strsep(&row, ",");
        if (line == 0)
            sheet.columns = count;
        else if (count != (line + 1) * sheet.columns)
            ck_abort_msg("line %zu has another number of fields than the header", line + 1);
    }
    return sheet;
}

// Check records every assertion that passes, which is too slow for each field of a large table.
struct sheet sheet_read(const char *path)
{
    char *text = read_bytes(path, NULL);
    struct sheet sheet = sheet_parse(text);
    free(text);
    return sheet;
}

const char *sheet_text(const struct sheet *sheet, size_t row, const char *column)
{
    for (size_t i = 0; i < sheet->columns && row < sheet->rows; i++)
        if (strcmp(sheet->fields[i], column) == 0)
            return sheet->fields[(row + 1) * sheet->columns + i];
    ck_abort_msg("there is no column %s or no row %zu", column, row);
    return "";
}

double sheet_number(const struct sheet *sheet, size_t row, const char *column)
{
    char *end;
    const char *text = sheet_text(sheet, row, column);
    double value = strtod(text, &end);
    if (end == text || *end)
        ck_abort_msg("%s is '%s' in row %zu", column, text, row);
    return value;
}

void sheet_free(struct sheet *sheet)
{
    free(sheet->text);
    free(sheet->fields);
}

json_t *json_line(const char *text, size_t line)
{
    for (; line > 0 && *text; text++)
        line -= *text == '\n';
    json_t *object = json_loadb(text, strcspn(text, "\n"), 0, NULL);
    ck_assert_msg(json_is_object(object), "this is no JSON object: %.1000s", text);
    return object;
}

double json_number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    ck_assert_msg(json_is_number(value), "%s is not a number", key);
    return json_number_value(value);
}
