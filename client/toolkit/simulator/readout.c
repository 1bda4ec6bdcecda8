// A track's charge into cells. A cell's activation is the length in mm of the path through it, as in TrackML.
#include "client/toolkit/detector/field.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/simulator/defects.h"
#include "client/toolkit/simulator/run.h"
#include "proto/cell_encoding.h"
#include "proto/module_table.h"

#define ACTIVATION_SPREAD 0.1
// mm. A path this short through a cell's corner is rounding, not charge.
#define MIN_PATH 1e-6
// mm. A sensor of no thickness still gives a hit.
#define MIN_THICKNESS 1e-3

// Noise hits are like short tracks from nowhere. These are their mean slopes against the module's normal.
#define NOISE_HITS_PER_MODULE 0.9
#define NOISE_SLOPE_U 0.35
#define NOISE_SLOPE_V 1.5
// The share of the events in which a hot channel fires.
#define HOT_OCCUPANCY 0.9

// The walk through the cells along one axis. Places on the track are in mm from the middle plane.
struct axis_walk {
    const Gbts__Axis *axis;
    double middle, slope; // the local coordinate at the middle plane, and its change per mm of path
    uint32_t channel;
};

static double place_of_edge(const struct axis_walk *walk, uint32_t edge)
{
    return (axis_edge(walk->axis, edge) - walk->middle) / walk->slope;
}

static void clip_to_module(const struct axis_walk *walk, struct range *path)
{
    if (walk->slope == 0)
        return;
    double first = place_of_edge(walk, 0), last = place_of_edge(walk, walk->axis->channels);
    *path = (struct range){fmax(path->low, fmin(first, last)), fmin(path->high, fmax(first, last))};
}

static double place_of_exit(const struct axis_walk *walk)
{
    bool rising = walk->slope > 0;
    if (walk->slope == 0 || walk->channel == (rising ? walk->axis->channels - 1 : 0))
        return INFINITY;
    return place_of_edge(walk, walk->channel + rising);
}

static void add_cell(struct run *run, size_t module, const struct axis_walk walks[2], double length, double ceiling)
{
    double factor = exp(run->settings->fluctuation * ACTIVATION_SPREAD * random_normal(&run->random));
    struct made_cell cell = {walks[0].channel, walks[1].channel, 0, (float)fmin(length * factor, ceiling)};
    bool is_read = length >= MIN_PATH && cell.activation > run->settings->threshold &&
                   !defect_channel_is_lost(run->settings, module, cell.channel0, cell.channel1);
    if (is_read && !ARRAY_PUSH(run->cells, run->cell_count, run->cell_capacity, cell))
        run->out_of_memory = true;
}

// Like a read-out chip, a cell saturates: here at the most that the compact form can hold.
static double activation_ceiling(const Gbts__ModuleDesign *design)
{
    struct compact_format format = compact_format_of(design);
    return (double)format.max_code * format.scale;
}

// Charge drifts to the face that the module's normal points at. For each mm on that way, the field moves it this far.
static struct vector lorentz_drift(const struct run *run, size_t module)
{
    struct vector field = field_of_geometry(run->simulator->geometry, run->planes[module].centre);
    return vector_scale(vector_cross(run->planes[module].normal, field), run->settings->lorentz_drift);
}

// How far the charge from the middle plane is moved.
static struct vector lorentz_shift(const struct run *run, size_t module)
{
    return vector_scale(lorentz_drift(run, module), module_design(run->simulator->geometry, module)->thickness / 2);
}

static void add_cells(struct run *run, size_t module, struct vector point, struct vector direction)
{
    const struct plane *plane = &run->planes[module];
    const Gbts__ModuleDesign *design = module_design(run->simulator->geometry, module);
    double half = fmax(design->thickness, MIN_THICKNESS) / 2 / fabs(vector_dot(direction, plane->normal));
    struct range path = {-half, half};
    struct axis_walk walks[2] = {{.axis = design->axis0}, {.axis = design->axis1}};
    // The charge arrives along another line than the track's.
    struct vector middle = vector_step(point, 1, lorentz_shift(run, module));
    struct vector slope = vector_step(direction, -vector_dot(direction, plane->normal), lorentz_drift(run, module));
    for (int i = 0; i < 2; i++) {
        walks[i].middle = vector_dot(vector_minus(middle, plane->centre), plane->axis[i]);
        walks[i].slope = vector_dot(slope, plane->axis[i]);
        clip_to_module(&walks[i], &path);
    }
    for (int i = 0; i < 2; i++)
        walks[i].channel = axis_channel(walks[i].axis, walks[i].middle + walks[i].slope * path.low);

    double ceiling = activation_ceiling(design);
    while (path.low < path.high) {
        struct axis_walk *first_out = &walks[place_of_exit(&walks[1]) < place_of_exit(&walks[0])];
        double end = fmin(place_of_exit(first_out), path.high);
        add_cell(run, module, walks, end - path.low, ceiling);
        first_out->channel += first_out->slope > 0 ? 1 : -1;
        path.low = end;
    }
}

static struct vector measure(const struct run *run, size_t module, const struct made_hit *hit)
{
    const Gbts__ModuleDesign *design = module_design(run->simulator->geometry, module);
    double weight = 0, u = 0, v = 0;
    for (size_t i = 0; i < hit->cell_count; i++) {
        const struct made_cell *cell = &run->cells[hit->first_cell + i];
        weight += cell->activation;
        u += cell->activation * channel_centre(design->axis0, cell->channel0);
        v += cell->activation * channel_centre(design->axis1, cell->channel1);
    }
    return vector_minus(plane_point(&run->simulator->planes[module], u / weight, v / weight),
                        lorentz_shift(run, module));
}

void add_hit(struct run *run, size_t module, uint64_t particle, struct vector point, struct vector direction)
{
    if (defect_module_is_dead(run->settings, module))
        return;
    struct made_hit hit = {.truth = {.module = run->simulator->geometry->modules->id[module], .particle = particle},
                           .first_cell = run->cell_count};
    add_cells(run, module, point, direction);
    hit.cell_count = run->cell_count - hit.first_cell;
    if (hit.cell_count == 0)
        return;
    vector_store(point, hit.truth.true_point);
    vector_store(measure(run, module, &hit), hit.truth.position);
    if (!ARRAY_PUSH(run->hits, run->hit_count, run->hit_capacity, hit))
        run->out_of_memory = true;
}

static void add_noise_hit(struct run *run, size_t module)
{
    static const double mean_slope[] = {NOISE_SLOPE_U, NOISE_SLOPE_V};
    const struct plane *plane = &run->planes[module];
    struct vector point = plane->centre, direction = plane->normal;
    for (int i = 0; i < 2; i++) {
        point = vector_step(point, random_between(&run->random, plane->low[i], plane->high[i]), plane->axis[i]);
        double slope = mean_slope[i] * random_gamma(&run->random, 1);
        direction = vector_step(direction, slope * random_sign(&run->random), plane->axis[i]);
    }
    add_hit(run, module, 0, point, vector_scale(direction, 1 / vector_length(direction)));
}

// Like a track along the drift, all of whose charge arrives in the middle of that channel.
static void add_hot_hit(struct run *run, size_t module, struct hot_channel hot)
{
    const struct plane *plane = &run->planes[module];
    const Gbts__ModuleDesign *design = module_design(run->simulator->geometry, module);
    struct vector middle =
        plane_point(plane, channel_centre(design->axis0, hot.channel0), channel_centre(design->axis1, hot.channel1));
    struct vector direction = vector_step(plane->normal, 1, lorentz_drift(run, module));
    add_hit(run, module, 0, vector_minus(middle, lorentz_shift(run, module)),
            vector_scale(direction, 1 / vector_length(direction)));
}

static void add_module_noise(struct run *run, size_t module)
{
    for (uint32_t i = random_poisson(&run->random, run->settings->noise * NOISE_HITS_PER_MODULE); i > 0; i--)
        add_noise_hit(run, module);
    for (uint32_t i = defect_hot_channel_count(run->settings, module); i-- > 0;)
        if (random_share(&run->random) < HOT_OCCUPANCY)
            add_hot_hit(run, module, defect_hot_channel(run->settings, run->simulator->geometry, module, i));
}

void add_noise(struct run *run)
{
    const Gbts__ModuleTable *table = run->simulator->geometry->modules;
    for (size_t module = 0; module < table->n_id && !run->out_of_memory; module++)
        if (run->settings->all_modules || table->layer[module] >= 0)
            add_module_noise(run, module);
}
