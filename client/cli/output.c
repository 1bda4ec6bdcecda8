#include "client/cli/output.h"

#include <errno.h>
#include <stdio_ext.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/message.h"
#include "proto/support/atomic_file.h"
#include "proto/support/count_of.h"

bool is_standard_stream(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

bool is_standard_output(const char *path)
{
    return path && names_standard_output(path);
}

const char *foreign_ending(const char *path)
{
    static const char *const endings[] = {".gz",   ".bz2", ".xz",   ".zst",     ".zip", ".svgz", ".png",  ".jpg",
                                          ".jpeg", ".gif", ".webp", ".pdf",     ".eps", ".ps",   ".root", ".h5",
                                          ".hdf5", ".npy", ".npz",  ".parquet", ".xls", ".xlsx"};
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (strcasecmp(ending, endings[i]) == 0)
            return ending;
    return NULL;
}

void output_warn_of_name(const char *path, const char *format)
{
    const char *ending = foreign_ending(path);
    if (ending)
        message_note("warning: %s is written as %s, not as %s: gbtsctl neither compresses nor converts. For that, "
                     "give - as the name and pipe it through another program",
                     path, format, ending);
}

// -1 for anything but a regular file.
static off_t file_size(FILE *file)
{
    struct stat status;
    return fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

bool output_open(struct output *output, const char *path)
{
    bool is_file = path && !names_standard_output(path);
    *output = (struct output){.file = is_file ? fopen(path, "we") : stdout, .name = is_file ? path : "standard output"};
    if (!output->file)
        message_error("cannot write %s: %s", path, strerror(errno));
    output->whole_bytes = -1;
    return output->file != NULL;
}

bool outputs_are_same(const struct output *a, const struct output *b)
{
    struct stat one, other;
    if (!a->file || !b->file || fstat(fileno(a->file), &one) != 0 || fstat(fileno(b->file), &other) != 0)
        return false;
    return a->file == b->file || (!S_ISCHR(one.st_mode) && one.st_dev == other.st_dev && one.st_ino == other.st_ino);
}

void output_begin_record(struct output *output)
{
    output->whole_bytes = file_size(output->file);
}

bool output_flush(struct output *output)
{
    if (fflush(output->file) == 0 && !ferror(output->file))
        return true;
    output->cause = errno;
    __fpurge(output->file);
    // Standard error may share the file's offset.
    if (output->whole_bytes >= 0 && ftruncate(fileno(output->file), output->whole_bytes) == 0)
        lseek(fileno(output->file), 0, SEEK_END);
    return false;
}

bool output_close(struct output *output)
{
    FILE *file = output->file;
    if (!file)
        return true;
    output->file = NULL;
    bool failed_earlier = ferror(file);
    bool failed_now = (file == stdout ? fflush(file) : fclose(file)) != 0;
    int cause = failed_now ? errno : output->cause;
    if (failed_earlier || failed_now)
        message_error("cannot write %s: %s", output->name, cause ? strerror(cause) : "some of it was lost");
    return !failed_earlier && !failed_now;
}
