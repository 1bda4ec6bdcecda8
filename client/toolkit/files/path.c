#include "client/toolkit/files/path.h"

#include <stdarg.h>
#include <stdio.h>

bool path_format(char path[PATH_MAX], struct failure *failure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    return (length >= 0 && length < PATH_MAX) || FAILED(failure, "%.200s...: the path is too long", path);
}
