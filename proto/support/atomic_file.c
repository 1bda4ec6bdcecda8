#include "proto/support/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const char *path, int cause, struct failure *failure)
{
    failure_set(failure, "cannot write it: %s", strerror(cause));
    failure_prefix(failure, "%s", path);
    return false;
}

// Not mkstemp, whose files only their owner can read: a daemon usually runs as another user.
static FILE *open_temporary(struct atomic_file *file)
{
    for (unsigned attempt = 0;; attempt++) {
        if (snprintf(file->temporary, PATH_MAX, "%s.%d-%u.tmp", file->path, (int)getpid(), attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return NULL;
        }
        FILE *stream = fopen(file->temporary, "wbxe");
        if (stream || errno != EEXIST)
            return stream;
    }
}

bool names_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/fd/1") == 0 ||
           strcmp(path, "/proc/self/fd/1") == 0;
}

// To open it by name would empty a file that the shell appends to, and fails for a socket.
static FILE *share_standard_output(void)
{
    int copy = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    FILE *stream = copy < 0 ? NULL : fdopen(copy, "wb");
    if (copy >= 0 && !stream) {
        int cause = errno;
        close(copy);
        errno = cause;
    }
    return stream;
}

bool atomic_file_open(struct atomic_file *file, const char *path, struct failure *failure)
{
    bool standard_output = names_standard_output(path);
    if (standard_output)
        path = "/dev/stdout";
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool in_place = standard_output || (exists && !S_ISREG(status.st_mode));
    bool resolved = exists && !in_place && realpath(path, file->path);
    if (!resolved && snprintf(file->path, PATH_MAX, "%s", path) >= PATH_MAX)
        return cannot_write(path, ENAMETOOLONG, failure);

    file->temporary[0] = '\0';
    if (standard_output)
        file->stream = share_standard_output();
    else
        file->stream = in_place ? fopen(path, "wbe") : open_temporary(file);
    if (!file->stream)
        return cannot_write(path, errno, failure);
    // Some file systems have no modes, and the file is as good without.
    if (exists && !in_place)
        (void)fchmod(fileno(file->stream), status.st_mode & 0777);
    return true;
}

static bool is_staged(const struct atomic_file *file)
{
    return file->temporary[0] != '\0';
}

static bool close_file(struct atomic_file *file, struct failure *failure)
{
    int cause = 0;
    if (fflush(file->stream) != 0 || ferror(file->stream) || (is_staged(file) && fsync(fileno(file->stream)) != 0))
        cause = errno ? errno : EIO;
    if (fclose(file->stream) != 0 && !cause)
        cause = errno;
    return !cause || cannot_write(file->path, cause, failure);
}

bool atomic_files_finish(struct atomic_file *files, size_t count, bool keep, struct failure *failure)
{
    struct failure later;
    for (size_t i = 0; i < count; i++)
        keep &= close_file(&files[i], keep ? failure : &later);
    size_t renamed = 0;
    while (keep && renamed < count) {
        const struct atomic_file *file = &files[renamed];
        keep = !is_staged(file) || rename(file->temporary, file->path) == 0 || cannot_write(file->path, errno, failure);
        renamed += keep;
    }
    for (size_t i = 0; !keep && i < count; i++)
        if (is_staged(&files[i]))
            unlink(i < renamed ? files[i].path : files[i].temporary);
    return keep;
}

bool atomic_file_commit(struct atomic_file *file, struct failure *failure)
{
    return atomic_files_finish(file, 1, true, failure);
}
