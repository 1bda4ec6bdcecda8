#include "client/toolkit/files/event_files.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/path.h"

size_t length_before(const char *name, const char *ending)
{
    size_t length = strlen(name), tail = strlen(ending);
    if (length > 3 && strcasecmp(name + length - 3, ".gz") == 0)
        length -= 3;
    return length > tail && strncasecmp(name + length - tail, ending, tail) == 0 ? length - tail : 0;
}

static size_t length_before_any(const char *name, const char *const *endings)
{
    for (; *endings; endings++)
        if (length_before(name, *endings))
            return length_before(name, *endings);
    return strlen(name);
}

size_t event_prefix_length(const char *event)
{
    return length_before_any(event, (const char *const[]){"-cells.csv", "-spacepoint.csv", "-hits.csv", NULL});
}

size_t event_stem_length(const char *event)
{
    size_t length = event_prefix_length(event);
    return event[length] ? length
                         : length_before_any(event, (const char *const[]){".csv", ".tsv", EVENT_FILE_EXTENSION, NULL});
}

static int compare_naturally(const char *a, const char *b)
{
    while (*a && *b) {
        size_t length = 1;
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            length = strspn(a, DECIMAL_DIGITS);
            if (length != strspn(b, DECIMAL_DIGITS))
                return ORDER(length, strspn(b, DECIMAL_DIGITS));
        }
        int order = memcmp(a, b, length);
        if (order)
            return order;
        a += length;
        b += length;
    }
    return ORDER(*a != '\0', *b != '\0');
}

int event_stem_order(const char *stem, size_t length, const char *event)
{
    char stems[2][PATH_MAX];
    snprintf(stems[0], PATH_MAX, "%.*s", (int)length, stem);
    snprintf(stems[1], PATH_MAX, "%.*s", (int)event_stem_length(event), event);
    return compare_naturally(stems[0], stems[1]);
}

uint64_t event_number(const char *event)
{
    const char *word = "event", *name = basename(event), *end = event + event_stem_length(event);
    if (strncmp(name, word, strlen(word)) != 0)
        return NO_EVENT_NUMBER;
    const char *digits = name + strlen(word);
    // One that overflows comes out as NO_EVENT_NUMBER too.
    return end > digits && digits + strspn(digits, DECIMAL_DIGITS) == end ? strtoull(digits, NULL, 10)
                                                                          : NO_EVENT_NUMBER;
}

bool event_find_file(const char *event, const char *part, char path[PATH_MAX], struct failure *failure)
{
    static const char *const extensions[] = {".csv", ".csv.gz", ".csv.GZ", ".CSV", ".CSV.gz", ".CSV.GZ"};
    int length = (int)event_prefix_length(event);
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
        if (!path_format(path, failure, "%.*s-%s%s", length, event, part, extensions[i]))
            return false;
        // Any other error is for the reader to name.
        if (access(path, F_OK) == 0 || errno != ENOENT)
            return true;
    }
    return FAILED(failure, "there is no file %.*s-%s.csv, with or without .gz", length, event, part);
}

bool event_is_folder(const char *event)
{
    struct stat status;
    char path[PATH_MAX];
    return strcmp(event, "-") != 0 && stat(event, &status) == 0 && S_ISDIR(status.st_mode) &&
           !event_find_file(event, "cells", path, &(struct failure){0});
}

bool event_make_folder(const char *folder, struct failure *failure)
{
    struct stat status;
    if (mkdir(folder, 0777) == 0)
        return true;
    int cause = errno;
    return (stat(folder, &status) == 0 && S_ISDIR(status.st_mode)) ||
           FAILED(failure, "cannot make the folder %s: %s", folder, strerror(cause));
}
