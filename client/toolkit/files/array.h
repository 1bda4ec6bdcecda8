// Arrays on the heap that grow by doubling.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_ARRAY_H
#define GBTS_CLIENT_TOOLKIT_FILES_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define OUT_OF_MEMORY "there is not enough memory"

// `array` is the address of the pointer to the items. False when memory runs out, and then nothing has changed.
bool array_reserve(void *array, size_t *capacity, size_t needed, size_t item_size);
// qsort, also for an array that is empty and NULL.
void array_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));

// Both take lvalues. ARRAY_PUSH gives false when memory runs out.
#define ARRAY_RESERVE(items, capacity, needed) array_reserve(&(items), &(capacity), needed, sizeof *(items))
#define ARRAY_PUSH(items, count, capacity, item) \
    (ARRAY_RESERVE(items, capacity, (count) + 1) && ((items)[(count)++] = (item), true))

// -1, 0 or 1, for a comparison function.
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
// Compares two uint64_t, or two structs that begin with one.
int compare_ids(const void *left, const void *right);

#endif
