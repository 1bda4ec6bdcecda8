#include "tests/unit/engine/samples.h"

#include <string.h>

#include "client/toolkit/detector/builtin.h"
#include "client/toolkit/simulator/random.h"
#include "tests/support/feed.h"

const Gbts__Geometry *sample_geometry(void)
{
    static Gbts__Geometry *geometry;
    struct failure failure;
    if (!geometry)
        geometry = builtin_geometry(BUILTIN_SMALL, &failure);
    EXPECT(geometry, "%s", failure.message);
    return geometry;
}

// Counted outwards from 1, or 0 outside the barrel.
static int barrel_rank(const Gbts__Geometry *geometry, uint32_t bin)
{
    for (int i = 0, rank = 0;; i++) {
        const Gbts__Layer *layer = geometry->layers[i];
        bool is_barrel = layer->type == GBTS__LAYER__TYPE__BARREL;
        rank += is_barrel;
        if (bin - layer->first_bin < layer->bin_count)
            return is_barrel ? rank : 0;
    }
}

const Gbts__Geometry *sample_geometry_without_jumps(void)
{
    static Gbts__Geometry *geometry;
    struct failure failure;
    if (geometry)
        return geometry;
    geometry = builtin_geometry(BUILTIN_SMALL, &failure);
    EXPECT(geometry, "%s", failure.message);
    size_t kept = 0;
    for (size_t i = 0; i < geometry->n_link_inner; i++) {
        if (barrel_rank(geometry, geometry->link_outer[i]) > barrel_rank(geometry, geometry->link_inner[i]) + 1)
            continue;
        geometry->link_inner[kept] = geometry->link_inner[i];
        geometry->link_outer[kept++] = geometry->link_outer[i];
    }
    geometry->n_link_inner = geometry->n_link_outer = kept;
    return geometry;
}

const Gbts__Geometry *sample_geometry_with_strips(void)
{
    static Gbts__Geometry *geometry;
    struct failure failure;
    if (!geometry)
        geometry = builtin_geometry(BUILTIN_STRIPS, &failure);
    EXPECT(geometry, "%s", failure.message);
    return geometry;
}

// It is bilinear as a whole, so that any rule of integration comes to the same.
void sample_add_map(Gbts__Geometry *geometry)
{
    enum {
        R_COUNT = 9,
        Z_COUNT = 31,
        POINTS = R_COUNT * Z_COUNT
    };
    static float br[POINTS], bz[POINTS];
    static Gbts__FieldMap map = GBTS__FIELD_MAP__INIT;
    static Gbts__BeamPipe pipe = GBTS__BEAM_PIPE__INIT;
    map = (Gbts__FieldMap){map.base, R_COUNT, Z_COUNT, 75, 190, -2900, POINTS, br, POINTS, bz};
    pipe = (Gbts__BeamPipe){pipe.base, 22, 0.004F};
    for (int i = 0; i < POINTS; i++) {
        int row = i / R_COUNT;
        double r = (double)map.r_step * (i % R_COUNT), z = map.z_min + (double)map.z_step * row;
        br[i] = (float)(geometry->field * r * (1e-4 + 2e-8 * z));
        bz[i] = (float)(geometry->field * (1 - 2e-4 * z + 1e-4 * r));
    }
    geometry->field_map = &map;
    geometry->beam_pipe = &pipe;
}

uint64_t sample_module(enum engine_layer_type type, size_t skipped)
{
    const Gbts__Geometry *geometry = sample_geometry();
    size_t module = 0;
    while ((int)geometry->layers[geometry->modules->layer[module]]->type != (int)type)
        module++;
    return geometry->modules->id[module + skipped];
}

static const struct simulator *sample_simulator(void)
{
    static struct simulator *simulator;
    struct failure failure;
    if (!simulator)
        simulator = simulator_create(sample_geometry(), &failure);
    EXPECT(simulator, "%s", failure.message);
    return simulator;
}

struct simulation sample_simulation(uint32_t collisions, uint64_t seed)
{
    struct simulation settings = simulation_defaults();
    settings.seed = seed;
    settings.collisions = collisions;
    settings.noise = collisions / 200.0;
    return settings;
}

static struct event_cells collide(const struct simulator *simulator, struct simulation settings)
{
    struct event_cells cells;
    struct failure failure;
    EXPECT(feed_simulate_cells(simulator, &settings, 0, &cells, &failure), "%s", failure.message);
    return cells;
}

struct event_cells sample_collisions(uint32_t collisions, uint64_t seed)
{
    return collide(sample_simulator(), sample_simulation(collisions, seed));
}

struct event_cells sample_collisions_in(const Gbts__Geometry *geometry, struct simulation settings)
{
    struct failure failure;
    struct simulator *simulator = simulator_create(geometry, &failure);
    EXPECT(simulator, "%s", failure.message);
    struct event_cells cells = collide(simulator, settings);
    simulator_destroy(simulator);
    return cells;
}

struct simulated_event sample_shots(const struct shot_particle *particles, size_t count)
{
    struct simulated_event event;
    struct failure failure;
    EXPECT(simulator_shoot(sample_simulator(), NULL, particles, count, &event, &failure), "%s", failure.message);
    return event;
}

void sample_jets(struct shot_particle *particles, uint32_t jets, uint64_t seed)
{
    struct random random = {seed};
    for (uint32_t jet = 0; jet < jets; jet++) {
        double eta = random_between(&random, -2, 2), phi = random_between(&random, -3, 3);
        for (int i = 0; i < JET_TRACKS; i++, particles++) {
            *particles = (struct shot_particle){i % 2 ? 1 : -1, .vertex = {0, 0, jet}};
            particles->pt = 5000 * pow(40, random_between(&random, 0, 1));
            particles->eta = eta + random_between(&random, -0.01, 0.01);
            particles->phi = phi + random_between(&random, -0.01, 0.01);
        }
    }
}

void cells_add(struct event_cells *cells, uint64_t module, uint32_t channel0, uint32_t channel1, float activation)
{
    EXPECT(event_cells_append(cells, module, channel0, channel1, activation), "out of memory");
}

void cells_add_block(struct event_cells *cells, uint64_t module, uint32_t channel0, uint32_t channel1, uint32_t size0,
                     uint32_t size1)
{
    for (uint32_t row = 0; row < size1; row++)
        for (uint32_t column = 0; column < size0; column++)
            cells_add(cells, module, channel0 + column, channel1 + row, 0.01F * (float)(1 + (row * 7 + column) % 11));
}

void cells_smudge(struct event_cells *cells, size_t index, bool square)
{
    static const uint32_t steps[2][3][2] = {{{1, 1}, {2, 2}, {3, 3}}, {{0, 1}, {1, 0}, {1, 1}}};
    uint32_t channel0 = cells->channel0[index], channel1 = cells->channel1[index];
    for (int i = 0; i < 3 && channel0 >= 3 && channel1 >= 3; i++)
        cells_add(cells, cells->module[index], channel0 - steps[square][i][0], channel1 - steps[square][i][1], 0.002F);
}

struct event_cells cells_copy(const struct event_cells *cells)
{
    struct event_cells copy = {0};
    for (size_t i = 0; i < cells->count; i++)
        cells_add(&copy, cells->module[i], cells->channel0[i], cells->channel1[i], cells->activation[i]);
    return copy;
}

static struct points points_make(size_t count)
{
    return (struct points){
        .count = count,
        .module = zeroed(count, sizeof(uint64_t)),
        .x = zeroed(count, sizeof(float)),
        .y = zeroed(count, sizeof(float)),
        .z = zeroed(count, sizeof(float)),
        .width = zeroed(count, sizeof(float)),
    };
}

struct points points_of(const struct engine_measurements *measurements)
{
    struct points points = points_make(measurements->count);
    points.with_widths = true;
    for (size_t i = 0; i < points.count; i++) {
        points.module[i] = measurements->module[i];
        points.x[i] = measurements->x[i];
        points.y[i] = measurements->y[i];
        points.z[i] = measurements->z[i];
        points.width[i] = measurements->width[i];
    }
    return points;
}

// The module of that layer whose centre is nearest.
static size_t module_near(const Gbts__Geometry *geometry, size_t layer, double x, double y, double z)
{
    size_t best = 0;
    double least = INFINITY;
    for (size_t i = 0; i < geometry->modules->n_id; i++) {
        if (geometry->modules->layer[i] != (int32_t)layer)
            continue;
        const float *centre = geometry->centre + 3 * i;
        double distance = pow(centre[0] - x, 2) + pow(centre[1] - y, 2) + pow(centre[2] - z, 2);
        if (distance < least) {
            least = distance;
            best = i;
        }
    }
    return best;
}

struct points sample_cone(uint32_t per_layer, double opening, uint64_t seed)
{
    const Gbts__Geometry *geometry = sample_geometry();
    struct points points = points_make(per_layer * geometry->n_layers);
    struct random random = {seed};
    points.count = 0;
    for (size_t layer = 0; layer < geometry->n_layers; layer++) {
        if (geometry->layers[layer]->type != GBTS__LAYER__TYPE__BARREL)
            continue;
        size_t module = module_near(geometry, layer, 200, 0, 0);
        float r = geometry->centre[3 * module];
        for (uint32_t i = 0; i < per_layer; i++, points.count++) {
            points.module[points.count] = geometry->modules->id[module];
            points.x[points.count] = r;
            points.y[points.count] = r * (float)random_between(&random, -opening / 2, opening / 2);
            points.z[points.count] = r * (float)random_between(&random, 0.3, 0.3 + opening);
        }
    }
    return points;
}

// On the barrel's layer of that rank, for a track from the origin that has the azimuth phi on the innermost.
static void add_barrel_hit(struct points *points, size_t rank, double phi, double k, double tau)
{
    static const double radius[] = {33, 62, 96, 134, 176};
    const Gbts__Geometry *geometry = sample_geometry();
    size_t layer = 0;
    for (size_t passed = 0; geometry->layers[layer]->type != GBTS__LAYER__TYPE__BARREL || passed++ < rank;)
        layer++;
    double r = radius[rank], azimuth = phi + asin(k * r) - asin(k * radius[0]);
    // mm. A chi2 of zero would put the quality on the border of two steps.
    double flaw = rank == 1 ? 0.0015 : 0;
    double x = r * cos(azimuth), y = r * sin(azimuth), z = 10 + tau * (r - radius[0]) + flaw;
    points->module[points->count] = geometry->modules->id[module_near(geometry, layer, x, y, z)];
    points->x[points->count] = (float)x;
    points->y[points->count] = (float)y;
    points->z[points->count++] = (float)z;
}

struct points sample_zigzag(uint32_t tracks)
{
    const double step = 0.01, k = step / 2 / (176 - 33);
    struct points points = points_make(5 * (size_t)tracks);
    points.count = 0;
    for (uint32_t i = 0; i < tracks; i++) {
        // Only the two tracks of an outer hit have the same slope, so that no other hits line up.
        uint32_t inner = (i + 1) / 2, outer = i / 2;
        bool forward = i % 2 == 0;
        for (size_t rank = forward && i > 0; rank < (forward ? 5 : 4); rank++)
            add_barrel_hit(&points, rank, 0.1 + step * inner, forward ? k : -k, 0.002 * (outer % 16));
    }
    return points;
}

void points_free(struct points *points)
{
    free(points->module);
    free(points->x);
    free(points->y);
    free(points->z);
    free(points->width);
}
