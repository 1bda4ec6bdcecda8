// For each width of cluster, the range of |tau| of the true tracks that made it.
#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/learning/learn_steps.h"
#include "proto/module_table.h"

// A row is a little narrower than a cell, so that a cluster of n cells falls in row n despite rounding.
#define STEP_PER_PITCH 0.999
// The share of the training hits that is left out at either end of a range.
#define OUTLIER_SHARE 0.001
// Above every limit of the daemon.
#define OPEN_TAU 100.0
#define TAU_DIGITS 100.0

// A row with fewer training hits borrows those of its neighbours, on each side until there are this many.
enum {
    MIN_EXAMPLES = 100
};

struct sample {
    size_t row;
    float tau;
};

struct samples {
    size_t count;
    struct sample *items; // by row
    float *scratch;
};

static int by_row(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    return ORDER(a->row, b->row);
}

static int by_value(const void *left, const void *right)
{
    return ORDER(*(const float *)left, *(const float *)right);
}

// The finest among the layer's modules, in their middle.
static double layer_pitch(const Gbts__Geometry *geometry, size_t layer)
{
    double pitch = INFINITY;
    for (size_t module = 0; module < geometry->modules->n_id; module++) {
        if (geometry->modules->layer[module] != (int32_t)layer)
            continue;
        const Gbts__ModuleDesign *design = module_design(geometry, module);
        bool along_u = geometry->layers[layer]->width == GBTS__LAYER__WIDTH__ALONG_CHANNEL0;
        const Gbts__Axis *axis = along_u ? design->axis0 : design->axis1;
        pitch = fmin(pitch, axis_edge(axis, axis->channels / 2 + 1) - axis_edge(axis, axis->channels / 2));
    }
    return pitch;
}

// A layer's mirror image in z lends its training hits only if it has the same sensors too.
static bool have_same_sensors(const Gbts__Geometry *geometry, size_t a, size_t b)
{
    const Gbts__ModuleTable *table = geometry->modules;
    size_t design = SIZE_MAX;
    for (size_t module = 0; module < table->n_id; module++) {
        if (table->layer[module] != (int32_t)a && table->layer[module] != (int32_t)b)
            continue;
        if (design != SIZE_MAX && design != table->design[module])
            return false;
        design = table->design[module];
    }
    return geometry->layers[a]->width == geometry->layers[b]->width;
}

static void gather(const struct training_hits *training, size_t layer, size_t image, float step,
                   struct samples *samples)
{
    samples->count = 0;
    for (const struct training_hit *hit = training->items; hit < training->items + training->count; hit++)
        if ((hit->layer == layer || hit->layer == image) && hit->width >= 0)
            samples->items[samples->count++] =
                (struct sample){(size_t)fminf(hit->width / step, MAX_TAU_ROWS - 2), hit->tau};
    array_sort(samples->items, samples->count, sizeof *samples->items, by_row);
}

// The number of samples in earlier rows.
static size_t row_start(const struct samples *samples, size_t row)
{
    size_t index = 0;
    while (index < samples->count && samples->items[index].row < row)
        index++;
    return index;
}

// Where the training hits run out on one side of the row, nothing is known of that end of the range.
static struct range row_range(const struct samples *samples, size_t row, double margin)
{
    size_t start = row_start(samples, row), end = row_start(samples, row + 1);
    bool below = end >= MIN_EXAMPLES, above = samples->count - start >= MIN_EXAMPLES;
    size_t first = below ? row_start(samples, samples->items[end - MIN_EXAMPLES].row) : 0;
    size_t last = above ? row_start(samples, samples->items[start + MIN_EXAMPLES - 1].row + 1) : samples->count;
    size_t count = last - first, outliers = (size_t)(OUTLIER_SHARE * (double)count);
    for (size_t i = 0; i < count; i++)
        samples->scratch[i] = samples->items[first + i].tau;
    array_sort(samples->scratch, count, sizeof *samples->scratch, by_value);
    double low = samples->scratch[outliers], high = samples->scratch[count - 1 - outliers];
    return (struct range){below ? fmax(low - margin * (1 + low), 0) : 0, above ? high + margin * (1 + high) : OPEN_TAU};
}

// The last row stands for all that is wider than any training hit, and allows any track.
static bool make_table(const struct samples *samples, float step, double margin, Gbts__Layer *layer)
{
    size_t widest = samples->items[samples->count - 1].row;
    Gbts__TauTable *table = layer_new_tau_table(layer, widest + 2, step);
    if (!table)
        return false;
    for (size_t row = 0; row <= widest; row++) {
        struct range range = row_range(samples, row, margin);
        table->tau_min[row] = (float)(floor(range.low * TAU_DIGITS) / TAU_DIGITS);
        table->tau_max[row] = (float)(ceil(range.high * TAU_DIGITS) / TAU_DIGITS);
    }
    table->tau_max[widest + 1] = (float)OPEN_TAU;
    return true;
}

bool learn_widths(const struct training_hits *training, const struct learning *settings, Gbts__Geometry *geometry,
                  struct learning_summary *learned, struct failure *failure)
{
    struct samples samples = {0, calloc(training->count, sizeof *samples.items),
                              calloc(training->count, sizeof *samples.scratch)};
    bool ok = samples.items && samples.scratch;
    for (size_t layer = 0; ok && layer < geometry->n_layers; layer++) {
        if (geometry->layers[layer]->type == GBTS__LAYER__TYPE__END_CAP)
            continue;
        size_t image = training->mirror[layer];
        float step = (float)(STEP_PER_PITCH * layer_pitch(geometry, layer));
        gather(training, layer, image != NO_LAYER && have_same_sensors(geometry, layer, image) ? image : layer, step,
               &samples);
        if (samples.count < MIN_EXAMPLES)
            continue;
        ok = make_table(&samples, step, settings->tau_margin, geometry->layers[layer]);
        learned->width_tables++;
    }
    free(samples.items);
    free(samples.scratch);
    if (!ok)
        return FAILED(failure, OUT_OF_MEMORY);
    return learned->width_tables > 0 ||
           FAILED(failure, "no barrel or inclined layer has the %d true hits that a width table needs", MIN_EXAMPLES);
}
