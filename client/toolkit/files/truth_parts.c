#include "client/toolkit/files/truth_parts.h"

#include <math.h>
#include <string.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_files.h"

bool truth_find_file(const char *event, const char *const *parts, char path[PATH_MAX], struct failure *failure)
{
    struct failure later;
    for (const char *const *part = parts; *part; part++)
        if (event_find_file(event, *part, path, part == parts ? failure : &later))
            return true;
    return false;
}

bool truth_keep_path(char **kept, const char *path, struct failure *failure)
{
    *kept = strdup(path);
    return *kept || FAILED(failure, OUT_OF_MEMORY);
}

static int read_small_integer(struct table *table, size_t column, const char *name)
{
    double value = table_number_or(table, column, 0);
    if (value != floor(value) || fabs(value) > INT_MAX)
        return table_fail(table, "%s is %g, not a whole number of 32 bits", name, value);
    return (int)value;
}

struct truth_particle table_particle(struct table *table)
{
    enum {
        VERTEX,
        MOMENTUM = VERTEX + 3,
        CHARGE = MOMENTUM + 3,
        TYPE,
    };
    struct truth_particle particle = {0};
    for (int i = 0; i < 3; i++) {
        particle.vertex[i] = table_number(table, VERTEX + i);
        particle.momentum[i] = table_number(table, MOMENTUM + i) * MEV_PER_GEV;
    }
    particle.charge = read_small_integer(table, CHARGE, "q");
    particle.type = read_small_integer(table, TYPE, "particle_type");
    return particle;
}
