#include "client/toolkit/files/table_header.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "client/toolkit/files/warning.h"
#include "proto/support/options.h"

enum {
    MAX_TITLE_LINES = 100,
    NAME_BYTES = 64,
    SHORTEST_DISTINCT_NAME = 5, // shorter ones, such as x and tx, are all alike
    MAX_NAMED_COLUMNS = 100,
};

// How near a line came to being the header.
struct attempt {
    size_t line, matched;
    const struct table_column *missing, *twice;
    bool has_required; // at least one such column
};

// What the lines so far had in place of a header.
struct search {
    const struct table_layout *layouts;
    size_t layout_count;
    struct attempt best; // for the first layout
    const char *objection;
    size_t objection_line, data_line;
};

static const char *skip_punctuation(const char *text)
{
    return text + strspn(text, " \t_-#");
}

static bool same_name(const char *field, const char *name)
{
    if (!name)
        return false;
    for (;; field++, name++) {
        field = skip_punctuation(field);
        name = skip_punctuation(name);
        if (tolower((unsigned char)*field) != *name)
            return false;
        if (*name == '\0')
            return true;
    }
}

static bool names_column(const char *field, const struct table_column *column)
{
    return same_name(field, column->name) || same_name(field, column->other_name);
}

static struct attempt match_columns(struct table *table, const struct table_layout *layout)
{
    table->columns = layout->columns;
    table->column_count = layout->column_count;
    struct attempt attempt = {.line = table->row_line};
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_column *column = &table->columns[i];
        table->field_of[i] = NO_FIELD;
        table->name_of[i] = column->name;
        for (size_t field = 0; field < table->row.filled; field++) {
            const char *text = row_field(&table->row, field);
            if (!names_column(text, column))
                continue;
            if (table_has(table, i))
                attempt.twice = column;
            table->field_of[i] = field;
            table->name_of[i] = same_name(text, column->name) ? column->name : column->other_name;
        }
        attempt.matched += table_has(table, i);
        attempt.has_required |= column->required && table_has(table, i);
        if (column->required && !table_has(table, i) && !attempt.missing)
            attempt.missing = column;
    }
    return attempt;
}

// Taking such a line for a title would lose a row.
static bool looks_like_data(const struct table_row *row)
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

static void explain_attempt(const struct attempt *best, const struct table_layout *layout, struct failure *cause)
{
    const struct table_column *example = layout->columns;
    while (!example->required && example + 1 < layout->columns + layout->column_count)
        example++;
    if (!best->missing)
        failure_set(cause, "it has no header that names its columns, such as %s, between commas, semicolons or tabs",
                    example->name);
    else if (best->missing->other_name)
        failure_set(cause, "the header has no column %s or %s", best->missing->name, best->missing->other_name);
    else
        failure_set(cause, "the header has no column %s", best->missing->name);
}

static bool fail_without_header(struct table *table, const struct search *search)
{
    if (table->lines.number == 0)
        return table_fail(table, "it is empty");
    if (search->objection && !search->best.has_required) {
        table->row_line = search->objection_line;
        return table_fail(table, "%s", search->objection);
    }
    struct failure cause;
    explain_attempt(&search->best, search->layouts, &cause);
    for (size_t i = 0; i < search->layout_count; i++) {
        size_t used = strlen(cause.message);
        if (search->layouts[i].description)
            snprintf(cause.message + used, sizeof cause.message - used, "; nor is it %s",
                     search->layouts[i].description);
    }
    table->row_line = search->best.line;
    return table_fail(table, "%s", cause.message);
}

// Whether the current line is that layout's header, with any delimiter. *attempt is then the one that showed it.
static bool try_layout(struct table *table, const struct table_layout *layout, struct search *search,
                       struct attempt *attempt)
{
    for (const char *delimiter = table->may_be_bare ? " ,;\t|" : ",;\t|"; *delimiter; delimiter++) {
        table_begin_row(table, *delimiter);
        if (!table_parse_line(table) || !table->row.complete)
            continue;
        // Among the words of a title, the names may stand by chance.
        if (*delimiter == ' ' && table->row.filled != layout->column_count)
            continue;
        *attempt = match_columns(table, layout);
        bool has_columns = attempt->matched > 0 && !attempt->missing;
        const char *objection = has_columns && layout->objection ? layout->objection(table) : NULL;
        if (has_columns && !objection)
            return true;
        if (objection && !search->objection) {
            search->objection = objection;
            search->objection_line = table->row_line;
        }
        if (layout == search->layouts && attempt->matched > search->best.matched)
            search->best = *attempt;
        if (!search->data_line && looks_like_data(&table->row))
            search->data_line = table->row_line;
    }
    return false;
}

// The delimiter of a line that holds numbers and nothing else, or 0.
static char delimiter_of_numbers(const struct lines *lines)
{
    bool has_digit = false;
    for (size_t i = 0; i < lines->length; i++) {
        if (!strchr("0123456789+-.eE\" \t,;|", lines->text[i]))
            return 0;
        has_digit |= isdigit((unsigned char)lines->text[i]) != 0;
    }
    // A comma beside any of the others marks decimals.
    for (const char *mark = ";|\t,"; has_digit && *mark; mark++)
        if (memchr(lines->text, *mark, lines->length))
            return (char)(*mark == '\t' ? ' ' : *mark);
    return has_digit ? ' ' : 0;
}

// Names with units make no header, so the line that holds them is passed over as a title.
static void warn_of_other_unit(const struct table *table)
{
    static const char *const units[] = {"m", "cm", "G", "kG", "mT", "gauss", "kgauss", "kilogauss"};
    const char *text = table->lines.text, *end = text + table->lines.length;
    for (; text < end; text++) {
        for (size_t i = 0; (*text == '[' || *text == '(') && i < COUNT_OF(units); i++) {
            size_t length = strlen(units[i]);
            if ((size_t)(end - text) > length + 1 && strncasecmp(text + 1, units[i], length) == 0 &&
                text[length + 1] == (*text == '[' ? ']' : ')')) {
                toolkit_warn("%s: line %zu names the unit %s, but the numbers are taken for mm and tesla", table->path,
                             table->lines.number, units[i]);
                return;
            }
        }
    }
}

static bool do_without_header(struct table *table, const struct table_layout *layout, char delimiter)
{
    table_begin_row(table, delimiter);
    match_columns(table, layout);
    for (size_t i = 0; i < layout->column_count; i++)
        table->field_of[i] = i;
    table->row.filled = layout->column_count;
    table->holds_first_row = table->has_started = true;
    return accept_header(table, &(struct attempt){0}, 0);
}

bool table_find_header(struct table *table, const struct table_layout *layouts, size_t count)
{
    struct search search = {.layouts = layouts, .layout_count = count};
    struct attempt attempt;
    while (table->lines.number < MAX_TITLE_LINES && table_next_line(table)) {
        if (table->may_be_bare && delimiter_of_numbers(&table->lines))
            return do_without_header(table, layouts, delimiter_of_numbers(&table->lines));
        for (size_t i = 0; i < count; i++)
            if (try_layout(table, &layouts[i], &search, &attempt))
                return accept_header(table, &attempt, search.data_line);
        if (table->may_be_bare)
            warn_of_other_unit(table);
    }
    return fail_without_header(table, &search);
}

size_t table_find_field(const struct table *table, const struct table_column *column)
{
    for (size_t field = table->header_filled; field-- > 0;)
        if (names_column(row_field(&table->row, field), column))
            return field;
    return NO_FIELD;
}

const char *table_unknown_column(const struct table *table, const char *const *stems)
{
    for (size_t field = 0; field < table->row.filled; field++) {
        bool known = table_reads_field(table, field);
        const char *name = row_field(&table->row, field);
        for (const char *const *stem = stems; !known && *stem; stem++)
            if (strncasecmp(skip_punctuation(name), *stem, strlen(*stem)) == 0)
                return name;
    }
    return NULL;
}

void table_warn_of_unread(struct table *table, const char *const *expected)
{
    size_t count = 0;
    for (size_t field = 0; table_ok(table) && field < table->header_filled; field++) {
        const char *name = row_field(&table->row, field);
        bool is_known = table_reads_field(table, field);
        for (const char *const *other = expected; other && *other; other++)
            is_known |= same_name(name, *other);
        if (!is_known && count++ < MAX_NAMED_COLUMNS)
            toolkit_warn("%s: column %zu, '%.60s', is not read", table->path, field + 1, name);
    }
    if (count > MAX_NAMED_COLUMNS)
        toolkit_warn("%s: %zu more columns are not read", table->path, count - MAX_NAMED_COLUMNS);
    table->has_started = true;
}

// Keeps only what same_name compares, and nothing from a bracket on.
static const char *bare_name(const char *name, char bare[NAME_BYTES])
{
    size_t length = 0;
    for (; *(name = skip_punctuation(name)) && !strchr("([/", *name) && length < NAME_BYTES - 1; name++)
        bare[length++] = (char)tolower((unsigned char)*name);
    bare[length] = '\0';
    return bare;
}

static bool is_misspelt(const char *field, const char *name)
{
    char typed[NAME_BYTES], wanted[NAME_BYTES];
    size_t errors = typing_errors(bare_name(field, typed), bare_name(name, wanted));
    return errors <= (strlen(wanted) >= SHORTEST_DISTINCT_NAME ? MAX_TYPING_ERRORS : 0);
}

void table_warn_of_misspelt(const struct table *table)
{
    for (size_t field = 0; field < table->header_filled; field++) {
        const char *name = row_field(&table->row, field);
        for (size_t i = 0; i < table->column_count && !table_reads_field(table, field); i++) {
            const struct table_column *column = &table->columns[i];
            // One with two names has a reader that objects when it needs the column.
            if (!table_has(table, i) && !column->other_name && is_misspelt(name, column->name)) {
                toolkit_warn("%s: column %zu, '%.60s', is not read; is it %s?", table->path, field + 1, name,
                             column->name);
                break;
            }
        }
    }
}
