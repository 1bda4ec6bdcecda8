#include "client/toolkit/files/table_value.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/files/warning.h"

#define DIGITS "0123456789"
#define NOT_WHOLE "not a whole number from 0 up, written in plain digits"

enum {
    MAX_NUMBER_BYTES = 128,
    SHORTENED_FROM = 11, // the power of ten from which a spreadsheet writes an exponent
};

static bool bad_value(struct table *table, size_t column, const char *cause)
{
    const char *text = table_text(table, column), *name = table->name_of[column];
    if (*text == '\0')
        return table_fail(table, "%s is empty", name);
    return table_fail(table, "%s is '%.60s', %s", name, text, cause);
}

static bool only_spaces(const char *text)
{
    return text[strspn(text, " ")] == '\0';
}

// 12.0 is a whole number that has been through a float. 12.000 might be twelve thousand, and beyond 2^53 a float has
// lost digits.
static bool is_harmless_fraction(const char *text, uint64_t whole)
{
    if (*text != '.' && *text != ',')
        return false;
    size_t zeros = strspn(text + 1, "0");
    return zeros != 3 && only_spaces(text + 1 + zeros) && whole < UINT64_C(1) << 53;
}

// 1.7E+01 has all its digits, but 1.60E+03 may have been 1599.
static bool read_exponent_form(const char *text, uint64_t *value)
{
    const char *fraction = text + 1 + (text[1] == '.');
    size_t decimals = text[1] == '.' ? strspn(fraction, DIGITS) : 0;
    const char *exponent = fraction + decimals;
    char *end;
    double number = strtod(text, &end);
    if (tolower((unsigned char)*exponent) != 'e' || !only_spaces(end) || number != floor(number) || number >= 0x1p53 ||
        strtol(exponent + 1, NULL, 10) > (long)decimals)
        return false;
    *value = (uint64_t)number;
    return true;
}

// 1.15E+18, with either decimal mark.
static bool looks_rounded(const char *text)
{
    const char *exponent = text + strspn(text, DIGITS ".,");
    return exponent > text && tolower((unsigned char)*exponent) == 'e' &&
           strtol(exponent + 1, NULL, 10) >= SHORTENED_FROM;
}

uint64_t table_integer(struct table *table, size_t column, uint64_t max)
{
    const char *text = table_text(table, column);
    text += strspn(text, " ");
    text += *text == '+';
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) ||
        !(only_spaces(end) || is_harmless_fraction(end, value) || read_exponent_form(text, &value)))
        return bad_value(table, column, looks_rounded(text) ? NOT_WHOLE "; " SPREADSHEET_HINT : NOT_WHOLE);
    if (errno != 0 || value > max)
        return table_fail(table, "%s is %.60s, but can be at most %" PRIu64, table->name_of[column], text, max);
    return value;
}

static bool could_mark_thousands(const char *text, const char *mark)
{
    text += strspn(text, " +-");
    return *text != '0' && mark > text && mark - text <= 3 && strspn(mark + 1, DIGITS) == 3 && only_spaces(mark + 4);
}

// One file has one decimal mark. Where both appear, one of them marks thousands, and a value would be misread.
static bool note_mark(struct table *table, size_t column, const char *text, const char *mark)
{
    size_t *seen = *mark == '.' ? &table->point_line : &table->comma_line;
    size_t other = *mark == '.' ? table->comma_line : table->point_line;
    if (other)
        return table_fail(table, "%s is '%.60s', but a number on line %zu has a %s: use one decimal mark and no other",
                          table->name_of[column], text, other, *mark == '.' ? "comma" : "point");
    if (!*seen)
        *seen = table->row_line;
    if (!could_mark_thousands(text, mark))
        *(*mark == '.' ? &table->point_is_decimal : &table->comma_is_decimal) = true;
    return true;
}

// With three decimals on every number, a program probably wrote them so. Beside 800, 1.500 is probably thousands.
static void doubt_points(struct table *table)
{
    const char *doubt = "between semicolons, the point in a number could mark decimals or thousands";
    table->row_line = table->point_line;
    if (!table->has_bare_number && !table->failed)
        toolkit_warn("%s: line %zu: %s. It is taken for decimals", table->path, table->row_line, doubt);
    else
        table_fail(table, "%s: write numbers with a decimal comma, and no other mark", doubt);
}

void table_check_numbers(struct table *table)
{
    if (table->comma_line && !table->comma_is_decimal) {
        table->row_line = table->comma_line;
        table_fail(table, "the comma in a number could mark decimals or thousands: write numbers with a decimal point");
    } else if (table->point_line && !table->point_is_decimal) {
        doubt_points(table);
    }
}

double table_any_number(struct table *table, size_t column)
{
    const char *text = table_text(table, column), *mark = strpbrk(text, ".,");
    char copy[MAX_NUMBER_BYTES], *end;
    size_t length = strlen(text);
    if (length >= sizeof copy)
        return bad_value(table, column, "too long for a number");
    memcpy(copy, text, length + 1);
    if (mark)
        copy[mark - text] = '.';
    double value = strtod(copy, &end);
    if (end == copy || !only_spaces(end))
        return bad_value(table, column, "not a number");
    table->has_bare_number |= !mark && value != 0;
    return !mark || note_mark(table, column, text, mark) ? value : 0;
}

double table_number(struct table *table, size_t column)
{
    double value = table_any_number(table, column);
    return isfinite(value) ? value : bad_value(table, column, "not a finite number");
}

double table_number_or(struct table *table, size_t column, double fallback)
{
    return *table_text(table, column) ? table_number(table, column) : fallback;
}
