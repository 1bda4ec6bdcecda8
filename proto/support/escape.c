#include "proto/support/escape.h"

#include <stdio.h>

// How many bytes here form a control character. UTF-8 writes those from U+0080 to U+009F in two.
static int control_length(const unsigned char *text)
{
    if (text[0] < ' ' || text[0] == 0x7f)
        return 1;
    return text[0] == 0xc2 && (text[1] & 0xe0) == 0x80 ? 2 : 0;
}

const char *escape_controls(const char *text, char *out, size_t size)
{
    size_t used = 0;
    while (*text && size - used >= ESCAPE_LEAST_SIZE) {
        int length = control_length((const unsigned char *)text);
        if (length == 0)
            out[used++] = *text++;
        for (; length > 0; length--)
            used += (size_t)snprintf(out + used, size - used, "\\x%02x", (unsigned char)*text++);
    }
    out[used] = '\0';
    return text;
}
