#include "proto/support/escape.h"

#include <stdio.h>

// UTF-8 writes the control characters from U+0080 to U+009F in two bytes.
static bool is_control(const unsigned char *text)
{
    return text[0] < ' ' || text[0] == 0x7f || (text[0] == 0xc2 && text[1] < 0xa0);
}

// The length of the character that starts here, or 0 if it is not UTF-8: cut short, longer than it need be, a surrogate
// or past U+10FFFF.
static int character_length(const unsigned char *text)
{
    if (text[0] < 0x80)
        return 1;
    int length = text[0] < 0xc2 ? 0 : text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : text[0] < 0xf5 ? 4 : 0;
    unsigned code = text[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    return overlong || (code >= 0xd800 && code <= 0xdfff) || code > 0x10ffff ? 0 : length;
}

size_t printable_length(const char *text)
{
    return is_control((const unsigned char *)text) ? 0 : (size_t)character_length((const unsigned char *)text);
}

bool text_is_utf8(const char *text)
{
    for (int length; *text; text += length)
        if ((length = character_length((const unsigned char *)text)) == 0)
            return false;
    return true;
}

static const char *escape(const char *text, char *out, size_t size, bool controls)
{
    size_t used = 0;
    while (*text && size - used >= ESCAPE_LEAST_SIZE) {
        int length = character_length((const unsigned char *)text);
        bool plain = length > 0 && !(controls && is_control((const unsigned char *)text));
        for (const char *end = text + (length > 0 ? length : 1); text < end; text++)
            if (plain)
                out[used++] = *text;
            else
                used += (size_t)snprintf(out + used, size - used, "\\x%02x", (unsigned char)*text);
    }
    out[used] = '\0';
    return text;
}

const char *escape_controls(const char *text, char *out, size_t size)
{
    return escape(text, out, size, true);
}

char *escape_to_utf8(const char *text, char *out, size_t size)
{
    escape(text, out, size, false);
    return out;
}
