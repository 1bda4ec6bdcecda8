#include "client/toolkit/validation/rates.h"

#include <inttypes.h>
#include <math.h>

void rates_count(struct rates *rates, enum rate rate, struct place place, bool is_part)
{
    for (int axis = 0; axis < AXES; axis++)
        if (place.bin[axis] != NO_BIN)
            share_count(&rates->bins[rate][axis][place.bin[axis]], is_part);
}

static double share_value(struct share share)
{
    return (double)share.part / (double)share.whole;
}

struct interval share_interval(struct share share)
{
    double part = (double)share.part, whole = (double)share.whole;
    double half_width = sqrt(part * (whole - part) / whole + 0.25);
    return (struct interval){(part + 0.5 - half_width) / (whole + 1), (part + 0.5 + half_width) / (whole + 1)};
}

static void write_share(FILE *file, struct share share)
{
    fprintf(file, ",%" PRIu64 ",%" PRIu64, share.part, share.whole);
    if (share.whole == 0) {
        fputs(",,,\n", file);
        return;
    }
    struct interval interval = share_interval(share);
    fprintf(file, ",%.6g,%.6g,%.6g\n", share_value(share), interval.low, interval.high);
}

void rates_write_table(FILE *file, const struct rates *rates)
{
    static const char *const names[RATES] = {"efficiency", "efficiency_3", "fake_rate", "duplicate_rate"};
    fputs("figure,axis,low,high,count,total,value,value_low,value_high\n", file);
    for (int rate = 0; rate < RATES; rate++)
        for (int axis = 0; axis < AXES; axis++)
            for (size_t bin = 0; bin < binnings[axis].count; bin++) {
                fprintf(file, "%s,", names[rate]);
                bin_write(file, axis, bin);
                write_share(file, rates->bins[rate][axis][bin]);
            }
}

static struct plot_series series_of(const struct rates *rates, enum rate rate, int axis, const char *name)
{
    struct plot_series series = {.name = name};
    for (size_t bin = 0; bin < binnings[axis].count; bin++) {
        struct share share = rates->bins[rate][axis][bin];
        if (share.whole < MIN_PLOTTED_ENTRIES)
            continue;
        struct interval interval = share_interval(share);
        bin_add_point(&series, axis, bin, share_value(share), interval.low, interval.high);
    }
    return series;
}

void rates_write_plots(FILE *file, const struct rates *rates, const char *title, const char *why_no_pt)
{
    enum {
        ROWS = 3
    };
    struct plot plots[ROWS * AXES];
    for (int axis = 0; axis < AXES; axis++) {
        struct plot *efficiency = &plots[axis], *fakes = &plots[AXES + axis], *duplicates = &plots[2 * AXES + axis];
        *efficiency = bin_plot(axis, true, "efficiency");
        efficiency->series[0] = series_of(rates, RATE_EFFICIENCY, axis, "at least 4 layers hit");
        efficiency->series[1] = series_of(rates, RATE_EFFICIENCY_3, axis, "at least 3 layers hit");
        *fakes = bin_plot(axis, false, "fake rate");
        fakes->series[0] = series_of(rates, RATE_FAKE, axis, NULL);
        *duplicates = bin_plot(axis, false, "duplicate rate");
        duplicates->series[0] = series_of(rates, RATE_DUPLICATE, axis, NULL);
        fakes->why_empty = duplicates->why_empty = axis == AXIS_PT ? why_no_pt : NULL;
    }
    plot_page_write(file,
                    &(struct plot_page){title, "Bars are binomial 68% intervals. " BINS_CAPTION, ROWS, AXES, plots});
}
