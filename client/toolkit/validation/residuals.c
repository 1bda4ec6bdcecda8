#include "client/toolkit/validation/residuals.h"

#include <math.h>
#include <stdlib.h>

#include "client/toolkit/files/array.h"

#define ONE_SIGMA_TAIL 0.158655
// The standard errors of the median and of the width of n Gaussian values, in units of width / sqrt(n).
#define MEDIAN_ERROR 1.25
#define WIDTH_ERROR 0.96

struct residual {
    struct place place;
    double differences[PARAMETERS], pulls[PARAMETERS];
    double relative; // the difference in q/pT over the true value
};

bool residuals_add(struct residuals *residuals, const struct fit *fit, const struct track_parameters *truth,
                   struct place place)
{
    struct residual item = {.place = place};
    for (int i = residuals->lacks_field ? PHI : Q_OVER_PT; i < PARAMETERS; i++) {
        double difference = fit->parameters.values[i] - truth->values[i];
        item.differences[i] = i == PHI ? remainder(difference, 2 * M_PI) : difference;
        item.pulls[i] = residuals->has_pulls ? item.differences[i] / sqrt(fit->variances[i]) : 0;
    }
    item.relative = residuals->lacks_field ? 0 : item.differences[Q_OVER_PT] / truth->values[Q_OVER_PT];
    if (!ARRAY_RESERVE(residuals->scratch, residuals->scratch_capacity, residuals->count + 1) ||
        !ARRAY_PUSH(residuals->items, residuals->count, residuals->capacity, item))
        return false;
    residuals->right_charges += fit->parameters.values[Q_OVER_PT] * truth->values[Q_OVER_PT] > 0;
    return true;
}

void residuals_free(struct residuals *residuals)
{
    free(residuals->items);
    free(residuals->scratch);
    *residuals = (struct residuals){0};
}

static int by_value(const void *left, const void *right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

static double quantile(const double *sorted, size_t count, double share)
{
    double position = share * (double)(count - 1), below = floor(position);
    return sorted[(size_t)below] + (position - below) * (sorted[(size_t)ceil(position)] - sorted[(size_t)below]);
}

struct spread spread_of(double *values, size_t count)
{
    if (count == 0)
        return (struct spread){NAN, NAN, NAN, NAN};
    array_sort(values, count, sizeof *values, by_value);
    double mean = 0, variance = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        variance += (values[i] - mean) * (values[i] - mean) / (double)count;
    double width = (quantile(values, count, 1 - ONE_SIGMA_TAIL) - quantile(values, count, ONE_SIGMA_TAIL)) / 2;
    return (struct spread){quantile(values, count, 0.5), width, mean, sqrt(variance)};
}

// Puts the bin's values in the scratch, and gives their number.
static size_t gather(const struct residuals *residuals, bool of_pulls, int parameter, int axis, size_t bin)
{
    if (parameter == Q_OVER_PT && residuals->lacks_field)
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < residuals->count; i++) {
        const struct residual *item = &residuals->items[i];
        if (axis == ALL_BINS || item->place.bin[axis] == bin)
            residuals->scratch[count++] = (of_pulls ? item->pulls : item->differences)[parameter];
    }
    return count;
}

struct accuracy residuals_accuracy(const struct residuals *residuals, int parameter, int axis, size_t bin)
{
    struct accuracy accuracy = {.count = gather(residuals, false, parameter, axis, bin)};
    accuracy.residual = spread_of(residuals->scratch, accuracy.count);
    accuracy.pull =
        spread_of(residuals->scratch, residuals->has_pulls ? gather(residuals, true, parameter, axis, bin) : 0);
    return accuracy;
}

// A wrong field moves q/pT by the sign of the charge, which the bias of both charges together hides.
static void write_relative_bias(FILE *file, const struct residuals *residuals, int axis, size_t bin)
{
    size_t count = 0;
    for (size_t i = 0; i < residuals->count; i++)
        if (axis == ALL_BINS || residuals->items[i].place.bin[axis] == bin)
            residuals->scratch[count++] = residuals->items[i].relative;
    fprintf(file, "%.6g", spread_of(residuals->scratch, count).median);
}

static void write_spread(FILE *file, struct spread spread)
{
    if (isnan(spread.median))
        fputs(",,,,", file);
    else
        fprintf(file, ",%.6g,%.6g,%.6g,%.6g", spread.median, spread.width, spread.mean, spread.rms);
}

static void write_row(FILE *file, const struct residuals *residuals, int parameter, int axis, size_t bin)
{
    struct accuracy accuracy = residuals_accuracy(residuals, parameter, axis, bin);
    fprintf(file, "%s,", track_parameter_names[parameter]);
    if (axis == ALL_BINS)
        fputs("all,,", file);
    else
        bin_write(file, axis, bin);
    fprintf(file, ",%zu", accuracy.count);
    write_spread(file, accuracy.residual);
    write_spread(file, accuracy.pull);
    fputc(',', file);
    if (parameter == Q_OVER_PT && accuracy.count > 0)
        write_relative_bias(file, residuals, axis, bin);
    fputc('\n', file);
}

void residuals_write_table(FILE *file, const struct residuals *residuals)
{
    fputs("parameter,axis,low,high,count,bias,resolution,mean,rms,pull_median,pull_width,pull_mean,pull_rms,relative_"
          "bias\n",
          file);
    for (int parameter = 0; parameter < PARAMETERS; parameter++) {
        write_row(file, residuals, parameter, ALL_BINS, 0);
        for (int axis = 0; axis < AXES; axis++)
            for (size_t bin = 0; bin < binnings[axis].count; bin++)
                write_row(file, residuals, parameter, axis, bin);
    }
}

static struct plot plot_of(const struct residuals *residuals, bool of_pulls, int parameter, int axis)
{
    static const struct {
        const char *label, *pull_label;
        double scale;
    } units[PARAMETERS] = {{"q/pT (1/GeV)", "pull of q/pT", MEV_PER_GEV},
                           {"phi (mrad)", "pull of phi", 1000},
                           {"eta (thousandths)", "pull of eta", 1000},
                           {"z0 (mm)", "pull of z0", 1},
                           {"d0 (mm)", "pull of d0", 1}};
    struct plot plot = bin_plot(axis, true, of_pulls ? units[parameter].pull_label : units[parameter].label);
    plot.series[0].name = of_pulls ? "width" : "resolution";
    plot.series[1].name = of_pulls ? "median" : "bias";
    double scale = of_pulls ? 1 : units[parameter].scale;
    for (size_t bin = 0; bin < binnings[axis].count; bin++) {
        struct accuracy accuracy = residuals_accuracy(residuals, parameter, axis, bin);
        struct spread spread = of_pulls ? accuracy.pull : accuracy.residual;
        if (accuracy.count < MIN_PLOTTED_ENTRIES || !isfinite(spread.rms))
            continue;
        double width = scale * spread.width, median = scale * spread.median;
        double error = width / sqrt((double)accuracy.count);
        bin_add_point(&plot.series[0], axis, bin, width, width - WIDTH_ERROR * error, width + WIDTH_ERROR * error);
        bin_add_point(&plot.series[1], axis, bin, median, median - MEDIAN_ERROR * error, median + MEDIAN_ERROR * error);
    }
    return plot;
}

void residuals_write_plots(FILE *file, const struct residuals *residuals, bool of_pulls, const char *title,
                           const char *why_empty)
{
    struct plot plots[PARAMETERS * AXES];
    for (int i = 0; i < PARAMETERS * AXES; i++) {
        plots[i] = plot_of(residuals, of_pulls, i / AXES, i % AXES);
        plots[i].why_empty = i / AXES == Q_OVER_PT && residuals->lacks_field ? WHY_NO_PT : why_empty;
    }
    plot_page_write(file, &(struct plot_page){title, "The median, and half of the central 68%. " BINS_CAPTION,
                                              PARAMETERS, AXES, plots});
}
