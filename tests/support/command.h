// Runs gbtsctl as a user would, and reads what it wrote. Every function fails the test when it cannot do its job.
#ifndef GBTS_TESTS_SUPPORT_COMMAND_H
#define GBTS_TESTS_SUPPORT_COMMAND_H

#include <jansson.h>
#include <stddef.h>

// The texts last until the next run.
struct printed {
    const char *out, *err;
};

// gbtsctl must end with this status.
struct printed gbtsctl(int status, const char *const *arguments);
#define GBTSCTL(status, ...) gbtsctl(status, (const char *const[]){__VA_ARGS__, NULL})

// A CSV text without quotes, cut into fields. Rows are numbered from 0 after the header.
struct sheet {
    char *text;
    char **fields;
    size_t columns, rows;
};

struct sheet sheet_parse(const char *text);
struct sheet sheet_read(const char *path);
const char *sheet_text(const struct sheet *sheet, size_t row, const char *column);
double sheet_number(const struct sheet *sheet, size_t row, const char *column);
void sheet_free(struct sheet *sheet);

// The JSON object on that line of the text, counted from 0. The caller releases it.
json_t *json_line(const char *text, size_t line);
double json_number_at(const json_t *object, const char *key);

#endif
