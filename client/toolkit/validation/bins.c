#include "client/toolkit/validation/bins.h"

#include <math.h>

#include "client/toolkit/files/truth.h"

const struct binning binnings[AXES] = {
    [AXIS_PT] = {"pt", 11, {100, 200, 350, 500, 700, 1000, 1400, 2000, 3000, 5000, 10000, 20000}, 0, MEV_PER_GEV, true},
    [AXIS_ETA] =
        {"eta", 16, {-4, -3.5, -3, -2.5, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4}, -INFINITY, 1, false},
};

static size_t bin_of(const struct binning *binning, double value)
{
    if (isnan(value))
        return NO_BIN;
    size_t bin = 0;
    while (bin + 1 < binning->count && value >= binning->edges[bin + 1])
        bin++;
    return bin;
}

struct place place_of(double pt, double eta)
{
    return (struct place){{bin_of(&binnings[AXIS_PT], pt), bin_of(&binnings[AXIS_ETA], eta)}};
}

void bin_write(FILE *file, int axis, size_t bin)
{
    const struct binning *binning = &binnings[axis];
    fprintf(file, "%s,%g,%g", binning->name, bin == 0 ? binning->lowest : binning->edges[bin],
            bin + 1 == binning->count ? INFINITY : binning->edges[bin + 1]);
}

struct plot bin_plot(int axis, bool is_true, const char *y_label)
{
    static const char *const labels[AXES][2] = {{"the seed's pT (GeV)", "true pT (GeV)"},
                                                {"the seed's eta", "true eta"}};
    return (struct plot){
        .x_label = labels[axis][is_true], .y_label = y_label, .logarithmic_x = binnings[axis].logarithmic};
}

void bin_add_point(struct plot_series *series, int axis, size_t bin, double value, double low, double high)
{
    const struct binning *binning = &binnings[axis];
    series->points[series->count++] =
        (struct plot_point){binning->edges[bin] / binning->per_plot_unit,
                            binning->edges[bin + 1] / binning->per_plot_unit, value, low, high};
}
