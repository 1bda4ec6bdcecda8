#include "client/toolkit/files/table.h"

#include <stdlib.h>
#include <string.h>

#include "client/toolkit/files/array.h"

enum {
    PARSER_OPTIONS = CSV_STRICT | CSV_REPALL_NL
};

// "#N/A" and its kin are what a spreadsheet leaves of a lost value, so a comment needs its space. And where the first
// column is not one of ours, it may be free text that happens to begin so.
static bool is_comment(struct table *table)
{
    const struct lines *lines = &table->lines;
    if (table->may_be_bare && lines->length > 0 && (lines->text[0] == '#' || lines->text[0] == '%'))
        return true;
    if (lines->length == 0 || lines->text[0] != '#' || (lines->length > 1 && lines->text[1] != ' '))
        return false;
    return table_reads_field(table, 0) || !memchr(lines->text, csv_get_delim(&table->parser), lines->length);
}

// A quoted field may run over several lines.
static bool parse_row(struct table *table)
{
    table_begin_row(table, (char)csv_get_delim(&table->parser));
    for (size_t bytes = 0; bytes < MAX_LINE_BYTES; bytes += table->lines.length + 1) {
        if (!table_parse_line(table))
            return table_fail(table, "a quote stands in the middle of a field");
        if (table->row.complete)
            return true;
        if (!table_next_line(table))
            break;
    }
    return table_fail(table, "a quote is never closed");
}

static bool check_field_count(struct table *table)
{
    const struct table_row *row = &table->row;
    size_t surplus = row->filled > table->header_filled ? row->filled - table->header_filled : 0;
    table->repeat.count = table->repeat.width ? surplus / table->repeat.width : 0;
    table->repeat.chosen = 0;
    if (row->count >= table->header_filled && surplus == table->repeat.count * table->repeat.width)
        return true;
    return table_fail(table, "%s has %zu fields, but this row has %zu",
                      table->may_be_bare ? "such a table" : "the header", table->header_filled,
                      surplus ? row->filled : row->count);
}

bool table_next(struct table *table)
{
    if (table && !table->has_started && !table->failed)
        table_warn_of_misspelt(table);
    while (table && table_next_line(table)) {
        table->has_started = true;
        if (is_comment(table) || !parse_row(table) || table->row.filled == 0)
            continue;
        if (++table->rows > table->max_rows)
            return table_fail(table, "too large: such a table may have %zu rows", table->max_rows);
        return check_field_count(table);
    }
    return false;
}

void table_limit_rows(struct table *table, size_t max_rows)
{
    if (!table)
        return;
    table->rows = 0;
    table->max_rows = max_rows;
}

static struct table *open_source(struct byte_source *source, const char *path, const struct table_layout *layouts,
                                 size_t count, bool may_be_bare, struct failure *failure)
{
    struct table *table = malloc(sizeof *table);
    if (!table) {
        byte_source_close(source);
        failure_set(failure, "%s: " OUT_OF_MEMORY, input_name(path));
        return NULL;
    }
    *table = (struct table){
        .path = input_name(path), .failure = failure, .max_rows = TABLE_MAX_ROWS, .may_be_bare = may_be_bare};
    csv_init(&table->parser, PARSER_OPTIONS);
    struct failure cause;
    if (!lines_open(&table->lines, source, &cause))
        table_fail(table, "%s", cause.message);
    else if (table_find_header(table, layouts, count))
        return table;
    table_close(table);
    return NULL;
}

struct table *table_open_any(struct byte_source *source, const char *path, const struct table_layout *layouts,
                             size_t count, struct failure *failure)
{
    return open_source(source, path, layouts, count, false, failure);
}

static struct table *open_path(const char *path, const struct table_layout *layout, bool may_be_bare,
                               struct failure *failure)
{
    struct byte_source *source = byte_source_open(path, failure);
    if (source)
        return open_source(source, path, layout, 1, may_be_bare, failure);
    failure_prefix(failure, "%s", input_name(path));
    return NULL;
}

struct table *table_open(const char *path, const struct table_column *columns, size_t count, struct failure *failure)
{
    return open_path(path, &(struct table_layout){.columns = columns, .column_count = count}, false, failure);
}

struct table *table_open_bare(const char *path, const struct table_layout *layout, struct failure *failure)
{
    return open_path(path, layout, true, failure);
}

bool table_is(const struct table *table, const struct table_column *columns)
{
    return table->columns == columns;
}

bool table_close(struct table *table)
{
    if (!table)
        return false;
    table_check_numbers(table);
    bool ok = !table->failed;
    lines_close(&table->lines);
    csv_free(&table->parser);
    free(table->row.bytes);
    free(table->row.starts);
    free(table);
    return ok;
}

void table_let_repeat(struct table *table, size_t first_column, size_t count)
{
    size_t first = table->field_of[first_column];
    for (size_t i = 0; i < count; i++)
        if (first == NO_FIELD || table->field_of[first_column + i] != first + i)
            return;
    table->repeat.first = first;
    table->repeat.width = count;
}

size_t table_repeats(const struct table *table)
{
    return table->repeat.count;
}

void table_choose_repeat(struct table *table, size_t repeat)
{
    table->repeat.chosen = repeat;
}
