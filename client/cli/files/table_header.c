// The header is the first line that names every required column, split by whichever delimiter makes it do so.
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "client/cli/files/table_state.h"

enum {
    MAX_TITLE_LINES = 100
};

// How near a line came to being the header.
struct attempt {
    size_t line, matched;
    const struct table_column *missing, *twice;
};

static const char *skip_ornament(const char *text)
{
    return text + strspn(text, " \t_-#");
}

static bool same_name(const char *field, const char *name)
{
    if (!name)
        return false;
    for (;; field++, name++) {
        field = skip_ornament(field);
        name = skip_ornament(name);
        if (tolower((unsigned char)*field) != *name)
            return false;
        if (*name == '\0')
            return true;
    }
}

static struct attempt match_columns(struct table *table)
{
    struct attempt attempt = {.line = table->row_line};
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_column *column = &table->columns[i];
        table->field_of[i] = NO_FIELD;
        table->name_of[i] = column->name;
        for (size_t field = 0; field < table->row.filled; field++) {
            const char *text = row_field(&table->row, field);
            if (!same_name(text, column->name) && !same_name(text, column->other_name))
                continue;
            if (table_has(table, i))
                attempt.twice = column;
            table->field_of[i] = field;
            table->name_of[i] = same_name(text, column->name) ? column->name : column->other_name;
        }
        attempt.matched += table_has(table, i);
        if (column->required && !table_has(table, i) && !attempt.missing)
            attempt.missing = column;
    }
    return attempt;
}

// Taking such a line for a title would lose a row.
static bool looks_like_data(const struct row *row)
{
    for (size_t field = 0; field < row->filled; field++) {
        const char *text = row_field(row, field);
        if (text[strspn(text, "0123456789+-.,eE ")] != '\0')
            return false;
    }
    return row->filled > 1;
}

static bool accept_header(struct table *table, const struct attempt *attempt, size_t data_line)
{
    if (attempt->twice)
        return table_fail(table, "the header has two columns for %s", attempt->twice->name);
    if (data_line)
        return table_fail(table, "this is the header, but line %zu above it holds numbers", data_line);
    table->header_filled = table->row.filled;
    table->comma_is_decimal = csv_get_delim(&table->parser) == ';';
    table->point_is_decimal = !table->comma_is_decimal;
    return true;
}

static bool fail_without_header(struct table *table, const struct attempt *best)
{
    table->row_line = best->line;
    if (best->missing && best->missing->other_name)
        return table_fail(table, "the header has no column %s or %s", best->missing->name, best->missing->other_name);
    if (best->missing)
        return table_fail(table, "the header has no column %s", best->missing->name);
    if (table->lines.number == 0)
        return table_fail(table, "it is empty");
    const struct table_column *example = table->columns;
    while (!example->required && example + 1 < table->columns + table->column_count)
        example++;
    return table_fail(table, "it has no header that names its columns, such as %s, between commas, semicolons or tabs",
                      example->name);
}

bool table_find_header(struct table *table)
{
    struct attempt best = {0};
    size_t data_line = 0;
    while (table->lines.number < MAX_TITLE_LINES && table_next_line(table)) {
        for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
            table_begin_row(table, *delimiter);
            if (!table_parse_line(table) || !table->row.complete)
                continue;
            struct attempt attempt = match_columns(table);
            if (attempt.matched > 0 && !attempt.missing)
                return accept_header(table, &attempt, data_line);
            if (attempt.matched > best.matched)
                best = attempt;
            if (!data_line && looks_like_data(&table->row))
                data_line = table->row_line;
        }
    }
    return fail_without_header(table, &best);
}

bool table_reads_field(const struct table *table, size_t field)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->field_of[i] == field)
            return true;
    return false;
}

const char *table_unknown_column(const struct table *table, const char *const *stems)
{
    for (size_t field = 0; field < table->header_filled; field++) {
        bool known = table_reads_field(table, field);
        const char *name = row_field(&table->row, field);
        for (const char *const *stem = stems; !known && *stem; stem++)
            if (strncasecmp(skip_ornament(name), *stem, strlen(*stem)) == 0)
                return name;
    }
    return NULL;
}
