#include "client/toolkit/detector/units.h"

#include <math.h>
#include <stddef.h>

#include "proto/support/count_of.h"

// A value that is further from the usual one than this factor in every unit is wrong in some other way.
#define MAX_FACTOR 300.0

const struct unit millimetre = {1, "mm", ""};
const struct unit micrometre = {1e-3, "micrometres", ". Is it in micrometres?"};
const struct unit centimetre = {10, "cm", ". Is it in cm?"};
const struct unit metre = {1e3, "metres", ". Is it in metres?"};

const struct unit *likely_unit(double value, double usual)
{
    static const struct unit *const units[] = {&millimetre, &micrometre, &centimetre, &metre, NULL};
    const struct unit *best = &millimetre;
    double least = log(MAX_FACTOR);
    for (size_t i = 0; value > 0 && units[i]; i++) {
        double distance = fabs(log(value * units[i]->mm / usual));
        if (distance < least) {
            least = distance;
            best = units[i];
        }
    }
    return best;
}
