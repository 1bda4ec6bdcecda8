// What every test program shares: its main function, and where to find programs and optional data.
#ifndef GBTS_TESTS_SUPPORT_RUNNER_H
#define GBTS_TESTS_SUPPORT_RUNNER_H

#include <check.h>
#include <stdbool.h>
#include <stddef.h>

#include "tests/support/expect.h"

// Each test program defines this. It returns NULL, after test_skip, when nothing in it can run here.
Suite *test_suite(void);

// Adds a test case whose time-out only catches a hang, even under the sanitizers.
TCase *test_case(Suite *suite, const char *name);

// Prints "skipped: WHAT (WHY)". For use while the suite is being built.
void test_skip(const char *what, const char *why);

// The path of a program that was built beside this one.
void test_program_path(const char *name, char *path, size_t size);

// The path of a file in the folder of outside data that GBTS_TEST_DATA names. False when it is not there.
bool test_data_path(const char *name, char *path, size_t size);

// A path in a folder that is made for this program and removed when it ends.
void test_scratch_path(const char *name, char *path, size_t size);

#endif
