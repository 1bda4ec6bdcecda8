#include "client/cli/report_list.h"

#include <inttypes.h>

void report_hash(struct report *report, const char *name, uint64_t hash)
{
    char digits[2 * sizeof hash + 1];
    snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    report_text(report, name, digits);
}

void report_append(struct report *report, const char *name, struct report *item)
{
    if (!json_object_get(report->object, name))
        json_object_set_new(report->object, name, json_array());
    report->failed |= json_array_append_new(json_object_get(report->object, name), item->object) != 0 || item->failed;
    *item = (struct report){0};
}
