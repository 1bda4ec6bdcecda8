// Paths that are put together from parts.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_PATH_H
#define GBTS_CLIENT_TOOLKIT_FILES_PATH_H

#include <limits.h>

#include "proto/support/failure.h"

// As snprintf, but a path that does not fit is a failure.
bool path_format(char path[PATH_MAX], struct failure *failure, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
