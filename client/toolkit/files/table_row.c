#include "client/toolkit/files/table_row.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "client/toolkit/files/array.h"

bool table_fail(struct table *table, const char *format, ...)
{
    if (table->failed)
        return false;
    table->failed = true;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(table->failure->message, sizeof table->failure->message, format, arguments);
    va_end(arguments);
    if (table->row_line)
        failure_prefix(table->failure, "line %zu", table->row_line);
    failure_prefix(table->failure, "%s", table->path);
    return false;
}

static void take_field(void *text, size_t length, void *context)
{
    struct table_row *row = context;
    if (!ARRAY_RESERVE(row->bytes, row->byte_capacity, row->byte_count + length + 1) ||
        !ARRAY_PUSH(row->starts, row->count, row->capacity, row->byte_count)) {
        row->out_of_memory = true;
        return;
    }
    if (length > 0) {
        memcpy(row->bytes + row->byte_count, text, length);
        row->filled = row->count;
    }
    row->byte_count += length;
    row->bytes[row->byte_count++] = '\0';
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    ((struct table_row *)context)->complete = true;
}

const char *row_field(const struct table_row *row, size_t field)
{
    return field < row->count ? row->bytes + row->starts[field] : "";
}

void table_begin_row(struct table *table, char delimiter)
{
    csv_fini(&table->parser, NULL, NULL, NULL);
    csv_set_delim(&table->parser, delimiter);
    table->row.byte_count = table->row.count = table->row.filled = 0;
    table->row.complete = false;
    table->row_line = table->lines.number;
}

// The mark of a comment before a header is no field.
static void split_at_blanks(const struct lines *lines, struct table_row *row)
{
    size_t start = lines->length > 0 && (lines->text[0] == '#' || lines->text[0] == '%');
    for (size_t end = start; end <= lines->length; end++) {
        if (end < lines->length && lines->text[end] != ' ' && lines->text[end] != '\t')
            continue;
        if (end > start)
            take_field((void *)(lines->text + start), end - start, row);
        start = end + 1;
    }
    row->complete = true;
}

bool table_parse_line(struct table *table)
{
    const struct lines *lines = &table->lines;
    bool parsed = true;
    if (csv_get_delim(&table->parser) == ' ')
        split_at_blanks(lines, &table->row);
    else
        parsed =
            csv_parse(&table->parser, lines->text, lines->length, take_field, end_row, &table->row) == lines->length &&
            csv_parse(&table->parser, "\n", 1, take_field, end_row, &table->row) == 1;
    if (table->row.out_of_memory || csv_error(&table->parser) == CSV_ENOMEM)
        return table_fail(table, OUT_OF_MEMORY);
    return parsed;
}

bool table_next_line(struct table *table)
{
    struct failure cause;
    if (table->failed)
        return false;
    if (table->holds_first_row) {
        table->holds_first_row = false;
        return true;
    }
    if (lines_next(&table->lines, &cause))
        return table->lines.text != NULL;
    table->row_line = 0;
    return table_fail(table, "%s", cause.message);
}

bool table_ok(const struct table *table)
{
    return !table->failed;
}

bool table_has(const struct table *table, size_t column)
{
    return table->field_of[column] != NO_FIELD;
}

const char *table_field(const struct table *table, size_t field)
{
    if (table->repeat.count > 0 && field != NO_FIELD && field >= table->repeat.first) {
        bool is_repeated = field < table->repeat.first + table->repeat.width;
        field += table->repeat.width * (is_repeated ? table->repeat.chosen : table->repeat.count);
    }
    return row_field(&table->row, field);
}

const char *table_text(const struct table *table, size_t column)
{
    return table_field(table, table->field_of[column]);
}

bool table_reads_field(const struct table *table, size_t field)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->field_of[i] == field)
            return true;
    return false;
}
