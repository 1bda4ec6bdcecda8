#include "tests/support/command.h"

#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/runner.h"

enum {
    MAX_ARGUMENTS = 64
};

static const char *take_text(int file, char **text)
{
    off_t size = lseek(file, 0, SEEK_END);
    free(*text);
    *text = calloc((size_t)size + 1, 1);
    ck_assert_ptr_nonnull(*text);
    ck_assert_int_eq(pread(file, *text, (size_t)size, 0), size);
    close(file);
    return *text;
}

struct printed gbtsctl(int status, const char *const *arguments)
{
    static char *out, *err;
    char program[PATH_MAX];
    test_program_path("gbtsctl", program, sizeof program);
    const char *list[MAX_ARGUMENTS] = {program};
    for (size_t i = 0; arguments[i]; i++) {
        ck_assert_uint_lt(i + 2, MAX_ARGUMENTS);
        list[i + 1] = arguments[i];
    }
    int out_file = memfd_create("out", MFD_CLOEXEC), err_file = memfd_create("err", MFD_CLOEXEC), ended;
    posix_spawn_file_actions_t actions;
    pid_t pid;
    ck_assert_int_eq(posix_spawn_file_actions_init(&actions), 0);
    ck_assert_int_eq(posix_spawn_file_actions_adddup2(&actions, out_file, STDOUT_FILENO), 0);
    ck_assert_int_eq(posix_spawn_file_actions_adddup2(&actions, err_file, STDERR_FILENO), 0);
    ck_assert_int_eq(posix_spawn(&pid, program, &actions, NULL, (char *const *)list, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    ck_assert_int_eq(waitpid(pid, &ended, 0), pid);

    struct printed printed = {take_text(out_file, &out), take_text(err_file, &err)};
    // A sanitizer's finding gives status 1, which may be the one expected.
    bool is_clean = !strstr(printed.err, "Sanitizer") && !strstr(printed.err, "runtime error");
    ck_assert_msg(is_clean && WIFEXITED(ended) && WEXITSTATUS(ended) == status,
                  "gbtsctl ended with wait status %#x, not exit status %d:\n%.3000s", ended, status, printed.err);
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
