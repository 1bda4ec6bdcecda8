#include "client/toolkit/files/warning.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

static warning_handler *current;

void toolkit_set_warning_handler(warning_handler *handler)
{
    current = handler;
}

void toolkit_warn(const char *format, ...)
{
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (current)
        current(text);
}
