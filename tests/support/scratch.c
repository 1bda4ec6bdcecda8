#include "tests/support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct path scratch(const char *name)
{
    struct path path;
    test_scratch_path(name, path.text, sizeof path.text);
    return path;
}

struct path scratch_endpoint(const char *name)
{
    struct path endpoint = {"ipc://"};
    size_t length = strlen(endpoint.text);
    test_scratch_path(name, endpoint.text + length, sizeof endpoint.text - length);
    return endpoint;
}

struct path write_bytes(const char *name, const void *bytes, size_t size)
{
    struct path path = scratch(name);
    FILE *file = fopen(path.text, "wb");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

struct path write_text(const char *name, const char *text)
{
    return write_bytes(name, text, strlen(text));
}

char *read_bytes(const char *path, size_t *size)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file, "cannot open %s", path);
    ck_assert_int_eq(fstat(fileno(file), &status), 0);
    char *bytes = calloc(status.st_size + 1, 1);
    ck_assert_ptr_nonnull(bytes);
    ck_assert_uint_eq(fread(bytes, 1, status.st_size, file), status.st_size);
    fclose(file);
    if (size)
        *size = status.st_size;
    return bytes;
}

void assert_same_bytes(const char *path, const char *other_path)
{
    size_t size, other_size;
    char *bytes = read_bytes(path, &size), *other_bytes = read_bytes(other_path, &other_size);
    ck_assert_msg(size == other_size && memcmp(bytes, other_bytes, size) == 0, "%s and %s differ", path, other_path);
    free(bytes);
    free(other_bytes);
}
