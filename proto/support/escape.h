// Text from outside, made fit for a log, a terminal or a protobuf string.
#ifndef GBTS_PROTO_SUPPORT_ESCAPE_H
#define GBTS_PROTO_SUPPORT_ESCAPE_H

#include <stdbool.h>
#include <stddef.h>

enum {
    ESCAPE_BYTES = 4, // the most that one byte becomes
    ESCAPE_LEAST_SIZE = 2 * ESCAPE_BYTES + 1,
};

// Copies text with its control characters, and any bytes that are not UTF-8, as \xNN, so that it cannot add a line or
// steer a terminal. Returns the rest of the text, which did not fit. `size` is at least ESCAPE_LEAST_SIZE.
const char *escape_controls(const char *text, char *out, size_t size);

// The size that takes any text of this length whole.
#define ESCAPED_SIZE(length) ((size_t)ESCAPE_BYTES * (length) + ESCAPE_LEAST_SIZE)

// The bytes of the first character, or 0 if it is a control character or not UTF-8.
size_t printable_length(const char *text);
// Whether the text may go into a protobuf string as it is.
bool text_is_utf8(const char *text);
// Makes it so: only bytes that are not UTF-8 become \xNN, and what does not fit is cut between characters. Gives `out`.
char *escape_to_utf8(const char *text, char *out, size_t size);

#endif
