// Layers, bins and links from module positions. The test of the links is that real tracks can follow them.
#include <stdlib.h>

#include "client/toolkit/detector/builtin.h"
#include "client/toolkit/detector/detector_reader.h"
#include "client/toolkit/detector/plane.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_reader.h"
#include "client/toolkit/simulator/random.h"
#include "client/toolkit/simulator/simulator.h"
#include "proto/cell_encoding.h"
#include "proto/module_table.h"
#include "tests/support/scratch.h"

enum {
    SHOTS = 20000,
    MAX_LINKS = 20000,
};

static struct failure failure;

static Gbts__Geometry *derive(struct module_list *list, struct derivation settings)
{
    Gbts__Geometry *geometry = geometry_derive(list, &settings, &failure);
    ASSERT_WORKS(geometry);
    module_list_free(list);
    return geometry;
}

static size_t count_type(const Gbts__Geometry *geometry, Gbts__Layer__Type type)
{
    size_t count = 0;
    for (size_t i = 0; i < geometry->n_layers; i++)
        count += geometry->layers[i]->type == type;
    return count;
}

struct node {
    uint64_t particle;
    double r;
    int32_t layer;
    uint32_t bin;
};

static int along_tracks(const void *left, const void *right)
{
    const struct node *a = left, *b = right;
    return a->particle != b->particle ? ORDER(a->particle, b->particle) : ORDER(a->r, b->r);
}

// Marks the link as used, if there is one.
static bool use_link(const Gbts__Geometry *geometry, const struct node *inner, const struct node *outer, bool *used)
{
    for (size_t i = 0; i < geometry->n_link_inner; i++)
        if (geometry->link_inner[i] == inner->bin && geometry->link_outer[i] == outer->bin)
            return used[i] = true;
    return false;
}

// One node for each layer that a fast particle from the beam crossed, along each track.
static size_t make_nodes(const Gbts__Geometry *geometry, const struct truth *truth, struct node *nodes)
{
    size_t count = 0, kept = 0;
    for (const struct truth_hit *hit = truth->hits; hit < truth->hits + truth->hit_count; hit++) {
        const struct truth_particle *particle = truth_find_particle(truth, hit->particle);
        int32_t index = geometry->modules->layer[module_table_find(geometry->modules, hit->module)];
        if (index < 0 || !particle || vector_radius(VECTOR_OF(particle->momentum)) < 900 ||
            vector_radius(VECTOR_OF(particle->vertex)) > 1 || fabs(particle->vertex[2]) > 190)
            continue;
        const Gbts__Layer *layer = geometry->layers[index];
        double r = vector_radius(VECTOR_OF(hit->position));
        double bin = (asinh(hit->position[2] / r) - layer->eta_min) / layer->eta_bin_width;
        nodes[count++] =
            (struct node){particle->id, r, index, layer->first_bin + fmin(fmax(bin, 0), layer->bin_count - 1)};
    }
    array_sort(nodes, count, sizeof *nodes, along_tracks);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || nodes[i].particle != nodes[kept - 1].particle || nodes[i].layer != nodes[kept - 1].layer)
            nodes[kept++] = nodes[i];
    return kept;
}

// The share of steps, from a node to the `stride`th after it, that have no link. Only tracks that keep four layers.
static double unlinked_share(const Gbts__Geometry *geometry, const struct truth *truth, size_t stride, bool *used)
{
    struct node *nodes = calloc(truth->hit_count, sizeof *nodes);
    ck_assert_ptr_nonnull(nodes);
    size_t count = make_nodes(geometry, truth, nodes), steps = 0, unlinked = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && nodes[end].particle == nodes[first].particle)
            end++;
        for (size_t i = first; end - first >= 3 + stride && i + stride < end; i++, steps++)
            unlinked += !use_link(geometry, &nodes[i], &nodes[i + stride], used);
    }
    free(nodes);
    ck_assert_uint_gt(steps, 1000);
    return (double)unlinked / (double)steps;
}

// Tracks from all over the beam region find their links, also past a missed layer, and need most of them.
static void assert_tracks_can_follow(const Gbts__Geometry *geometry)
{
    static struct shot_particle shots[SHOTS];
    struct random random = random_stream(2, 0);
    for (struct shot_particle *shot = shots; shot < shots + SHOTS; shot++) {
        shot->charge = random_sign(&random);
        shot->pt = random_between(&random, 901, 2000);
        shot->eta = random_between(&random, -4.3, 4.3);
        shot->phi = random_between(&random, -M_PI, M_PI);
        shot->vertex[2] = random_between(&random, -190, 190);
    }
    const struct simulation settings = {.scattering = 1};
    struct simulator *simulator = simulator_create(geometry, &failure);
    struct simulated_event event;
    ASSERT_WORKS(simulator && simulator_shoot(simulator, &settings, shots, SHOTS, &event, &failure));
    bool used[MAX_LINKS] = {0};
    ck_assert_uint_le(geometry->n_link_inner, MAX_LINKS);
    ck_assert_double_lt(unlinked_share(geometry, &event.truth, 1, used), 0.001);
    ck_assert_double_lt(unlinked_share(geometry, &event.truth, 2, used), 0.01);
    size_t count = 0;
    for (size_t i = 0; i < geometry->n_link_inner; i++)
        count += used[i];
    ck_assert_uint_gt(count, geometry->n_link_inner * 3 / 4);
    simulated_event_free(&event);
    simulator_destroy(simulator);
}

START_TEST(the_small_detector)
{
    Gbts__Geometry *geometry = builtin_geometry(BUILTIN_SMALL, &failure);
    ASSERT_WORKS(geometry);
    ck_assert_uint_eq(count_type(geometry, GBTS__LAYER__TYPE__BARREL), 5);
    ck_assert_uint_eq(count_type(geometry, GBTS__LAYER__TYPE__END_CAP), 10);
    assert_tracks_can_follow(geometry);
    geometry_free(geometry);
    ck_assert(!builtin_geometry("large", &failure));
    ASSERT_CONTAINS(failure.message, "'large'");
}

START_TEST(ids_and_misalignment_leave_the_layers)
{
    struct module_list list;
    ASSERT_WORKS(builtin_modules(BUILTIN_SMALL, &list, &failure));
    struct random random = random_stream(3, 0);
    for (size_t i = 0; i < list.count; i++) {
        list.modules[i].id = random_bits(&random);
        for (int k = 0; k < 3; k++)
            list.modules[i].centre[k] += 0.3 * random_normal(&random);
    }
    Gbts__Geometry *geometry = derive(&list, derivation_defaults());
    ck_assert_uint_eq(geometry->n_layers, 15);
    assert_tracks_can_follow(geometry);
    geometry_free(geometry);
}

static uint64_t version_of(struct module_list *list)
{
    uint64_t version;
    struct path path = scratch("version.geometry");
    Gbts__Geometry *geometry = derive(list, derivation_defaults());
    ASSERT_WORKS(geometry_write(path.text, geometry, &version, &failure));
    geometry_free(geometry);
    return version;
}

START_TEST(the_order_of_modules_does_not_matter)
{
    struct module_list list, reversed = {0};
    ASSERT_WORKS(detector_read("tests/data/detector.csv", &list, &failure));
    for (size_t i = list.count; i-- > 0;)
        ASSERT_WORKS(module_list_add(&reversed, &list.modules[i], &list.sensors[list.modules[i].sensor], &failure));
    ck_assert_uint_eq(version_of(&list), version_of(&reversed));
}

// Its long side is u, along the layer: the other way round from TrackML's.
static const struct sensor thin_sensor = {{{0, 1, {{400, 0.1}}}, {0, 1, {{800, 0.025}}}}, 0.1, false};

static void add_ring(struct module_list *list, double r, double z, double lean)
{
    int count = (int)ceil(2 * M_PI * (r + 20) / 19);
    for (int i = 0; i < count; i++) {
        double c = cos(2 * M_PI * i / count), s = sin(2 * M_PI * i / count);
        struct placed_module module = {
            list->count, 0, {r * c, r * s, z}, {c * sin(lean), s * sin(lean), cos(lean)}, .axis_v = {-s, c, 0}};
        ck_assert(module_list_add(list, &module, &thin_sensor, &failure));
    }
}

static Gbts__Geometry *inclined_detector(void)
{
    struct module_list list = {0};
    for (int layer = 0; layer < 5; layer++) {
        double r = 35 + 55 * layer;
        for (int ring = -6; ring <= 6; ring++)
            add_ring(&list, r, 39.5 * ring, 0);
        for (int ring = 0; layer > 0 && ring < 6; ring++)
            for (int side = -1; side <= 1; side += 2)
                add_ring(&list, r, side * 310 * pow(1 + 33 / r, ring), -side * 1.0);
    }
    struct derivation settings = derivation_defaults();
    settings.field = 3.8;
    return derive(&list, settings);
}

START_TEST(inclined_rings)
{
    Gbts__Geometry *geometry = inclined_detector();
    ck_assert_uint_eq(count_type(geometry, GBTS__LAYER__TYPE__BARREL), 5);
    ck_assert_uint_eq(count_type(geometry, GBTS__LAYER__TYPE__OTHER), 48);
    for (size_t i = 0; i < geometry->n_layers; i++)
        ck_assert_int_eq(geometry->layers[i]->width, GBTS__LAYER__WIDTH__ALONG_CHANNEL0);
    assert_tracks_can_follow(geometry);
    geometry_free(geometry);
}

START_TEST(designs_follow_the_table)
{
    struct module_list list;
    ASSERT_WORKS(detector_read("tests/data/detector.csv", &list, &failure));
    Gbts__Geometry *geometry = derive(&list, derivation_defaults());
    const Gbts__ModuleDesign *tabled = module_design(geometry, 0), *uniform = module_design(geometry, 1);
    ck_assert_uint_eq(tabled->axis0->channels, 318);
    ck_assert_double_eq_tol(axis_edge(tabled->axis0, 1), -7.9, 1e-9);
    ck_assert_double_eq_tol(axis_edge(tabled->axis0, 318), 8, 1e-9);
    ck_assert(uniform->axis0->channels == 320 && uniform->axis1->channels == 1600);
    ck_assert(uniform->channel0_bits == 9 && uniform->channel1_bits == 11 && uniform->activation_scale == 0x1p-10);
    ck_assert(geometry->modules->layer[3] == 3 && geometry->modules->layer[5] == -1);
    geometry_free(geometry);
}

#define HEADER \
    "module,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,module_t,module_maxhu,module_hv,pitch_u,pitch_v"
#define PLACED "\n1,30,0,0,0,1,0,0,0,1,"

static const struct {
    const char *text, *message;
} faults[] = {
    {HEADER "\n", "there are no modules"},
    {HEADER PLACED "0.15,8,40,0.05,0.05" PLACED "0.15,8,40,0.05,0.05",
     "module 1 (volume 0, layer 0, module 0) is listed"},
    {HEADER PLACED "0.15,8,40,0.08,1.2", "no module can give seeds"},
    {HEADER PLACED "0.15,8,40,0,0.05", "line 2: pitch_u must be above 0"},
    {HEADER PLACED "0.15,8,4000,0.05,0.05", "line 2: the module must have 1 to 65535 channels along v"},
    {HEADER PLACED "0.15,-8,40,0.05,0.05", "channels along u"},
    {HEADER PLACED "0.15,1000,1000,0.05,0.05", "no bit of the compact form"},
    {HEADER PLACED "150,8,40,0.05,0.05", "line 2: the thickness"},
    {HEADER "\n1,30,0,0,0,1,0,0,1,0,0.15,8,40,0.05,0.05", "line 2: the module's u and v axes"},
    {HEADER "\n1,3e30,0,0,0,1,0,0,0,1,0.15,8,40,0.05,0.05", "from the origin"},
    {HEADER ",pitches_u" PLACED "0.15,8,40,0.05,0.05,100*0.05", "pitches_u adds up to 5 mm"},
    {HEADER ",pitches_u" PLACED "0.15,8,40,0.05,0.05,320x0.05", "pitches_u is '320x0.05'"},
    {HEADER ",pitches_x" PLACED "0.15,8,40,0.05,0.05,320*0.05", "'pitches_x'"},
};

START_TEST(an_impossible_detector_is_named)
{
    struct path path = write_text("detector.csv", faults[_i].text);
    struct module_list list;
    struct derivation settings = derivation_defaults();
    ck_assert(!detector_read(path.text, &list, &failure) || !geometry_derive(&list, &settings, &failure));
    ASSERT_CONTAINS(failure.message, faults[_i].message);
    module_list_free(&list);
}

static size_t count_encodable(const Gbts__Geometry *geometry, const struct event_cells *cells, size_t *seeding)
{
    size_t count = 0;
    for (size_t i = 0; i < cells->count; i++) {
        size_t module = module_table_find(geometry->modules, cells->module[i]);
        struct compact_format format = compact_format_of(module_design(geometry, module));
        struct cell cell = {cells->channel0[i], cells->channel1[i], cells->activation[i]};
        uint32_t word;
        count += compact_encode(&format, cell, &word) == CELL_FITS;
        *seeding += geometry->modules->layer[module] >= 0;
    }
    return count;
}

START_TEST(trackml)
{
    struct path detector, event;
    ck_assert(test_data_path("trackml/detectors.csv.gz", detector.text, PATH_MAX));
    ck_assert(test_data_path("trackml/event000021000-cells.csv.gz", event.text, PATH_MAX));
    struct module_list list;
    ASSERT_WORKS(detector_read(detector.text, &list, &failure));
    Gbts__Geometry *geometry = derive(&list, derivation_defaults());
    ck_assert_uint_eq(count_type(geometry, GBTS__LAYER__TYPE__BARREL), 4);
    ck_assert_uint_eq(count_type(geometry, GBTS__LAYER__TYPE__END_CAP), 14);
    ck_assert_uint_eq(geometry->layers[17]->first_bin + geometry->layers[17]->bin_count, 226);
    ck_assert_uint_lt(geometry->n_link_inner, 1600);

    struct truth truth;
    struct event_cells cells;
    size_t seeding = 0;
    ASSERT_WORKS(truth_read(event.text, &truth, &failure));
    ASSERT_WORKS(event_read(event.text, &cells, &failure));
    ck_assert_double_lt(unlinked_share(geometry, &truth, 1, (bool[MAX_LINKS]){0}), 0.001);
    ck_assert_uint_eq(count_encodable(geometry, &cells, &seeding), 431521);
    ck_assert_uint_eq(seeding, 287342);
    truth_free(&truth);
    event_cells_free(&cells);
    geometry_free(geometry);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("geometry");
    TCase *group = test_case(suite, "geometry");
    tcase_add_test(group, the_small_detector);
    tcase_add_test(group, ids_and_misalignment_leave_the_layers);
    tcase_add_test(group, the_order_of_modules_does_not_matter);
    tcase_add_test(group, inclined_rings);
    tcase_add_test(group, designs_follow_the_table);
    tcase_add_loop_test(group, an_impossible_detector_is_named, 0, COUNT_OF(faults));
    struct path path;
    if (test_data_path("trackml/detectors.csv.gz", path.text, PATH_MAX))
        tcase_add_test(group, trackml);
    else
        test_skip("the TrackML geometry", "GBTS_TEST_DATA does not hold it");
    return suite;
}
