#include "tests/support/runner.h"

#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    EXIT_SKIPPED = 77, // what CTest is told to report as skipped
    HANG_SECONDS = 600,
};

static char scratch_folder[PATH_MAX];

TCase *test_case(Suite *suite, const char *name)
{
    TCase *group = tcase_create(name);
    tcase_set_timeout(group, HANG_SECONDS);
    suite_add_tcase(suite, group);
    return group;
}

void test_skip(const char *what, const char *why)
{
    printf("skipped: %s (%s)\n", what, why);
    fflush(stdout);
}

static void join_path(const char *folder, const char *name, char *path, size_t size)
{
    if ((size_t)snprintf(path, size, "%s/%s", folder, name) >= size) {
        fprintf(stderr, "the path of %s in %s is too long\n", name, folder);
        abort();
    }
}

void test_program_path(const char *name, char *path, size_t size)
{
    char self[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0) {
        perror("/proc/self/exe");
        abort();
    }
    join_path(dirname(self), name, path, size);
}

bool test_data_path(const char *name, char *path, size_t size)
{
    const char *folder = getenv("GBTS_TEST_DATA");
    if (!folder)
        return false;
    join_path(folder, name, path, size);
    return access(path, R_OK) == 0;
}

void test_scratch_path(const char *name, char *path, size_t size)
{
    join_path(scratch_folder, name, path, size);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int run_suite(Suite *suite)
{
    if (!suite)
        return EXIT_SKIPPED;
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(void)
{
    const char *parent = getenv("TMPDIR");
    join_path(parent ? parent : "/tmp", "gbts-test-XXXXXX", scratch_folder, sizeof scratch_folder);
    if (!mkdtemp(scratch_folder)) {
        perror(scratch_folder);
        return EXIT_FAILURE;
    }
    int status = run_suite(test_suite());
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return status;
}
