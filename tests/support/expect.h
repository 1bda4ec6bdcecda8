// Assertions that Check lacks.
#ifndef GBTS_TESTS_SUPPORT_EXPECT_H
#define GBTS_TESTS_SUPPORT_EXPECT_H

#include <check.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "proto/support/count_of.h"
#include "proto/support/failure.h"

// Check refuses a message over 4 KB.
#define ASSERT_CONTAINS(text, part) ck_assert_msg(strstr(text, part), "'%s' is not in: %.2000s", part, text)
// The call takes a `struct failure failure` that is in scope.
#define ASSERT_WORKS(call) ck_assert_msg(call, "%s", failure.message)

// As ck_assert_msg, which writes to a file even when it passes and so is too slow for a loop over cells.
#define EXPECT(condition, ...)         \
    do {                               \
        if (!(condition)) {            \
            ck_abort_msg(__VA_ARGS__); \
            abort();                   \
        }                              \
    } while (0)

#define EXPECT_NEAR(got, wanted, tolerance)                                                                           \
    EXPECT(fabs((double)(got) - (wanted)) <= (tolerance), "%s is %.9g, but %s is %.9g", #got, (double)(got), #wanted, \
           (double)(wanted))

// Never NULL, even for no items.
static inline void *zeroed(size_t count, size_t item_bytes)
{
    void *memory = calloc(count + 1, item_bytes);
    EXPECT(memory, "out of memory");
    return memory;
}

#endif
