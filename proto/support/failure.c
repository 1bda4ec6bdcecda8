#include "proto/support/failure.h"

#include <stdarg.h>
#include <stdio.h>

void failure_set(struct failure *failure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
}

void failure_prefix(struct failure *failure, const char *format, ...)
{
    // A context of any length leaves half the room to the cause.
    char context[sizeof failure->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);

    struct failure cause = *failure;
    failure_set(failure, "%s: %s", context, cause.message);
}
