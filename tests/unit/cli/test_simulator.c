// The simulator against the physics worked out by other means.
#include <stdlib.h>

#include "client/toolkit/detector/builtin.h"
#include "client/toolkit/detector/plane.h"
#include "client/toolkit/files/event_reader.h"
#include "client/toolkit/simulator/defects.h"
#include "client/toolkit/simulator/random.h"
#include "client/toolkit/simulator/simulator.h"
#include "proto/module_table.h"
#include "tests/support/scratch.h"

static struct failure failure;
static Gbts__Geometry *geometry;
static struct simulator *simulator;

static void set_up(void)
{
    geometry = builtin_geometry(BUILTIN_SMALL, &failure);
    ASSERT_WORKS(geometry);
    simulator = simulator_create(geometry, &failure);
    ASSERT_WORKS(simulator);
}

static void tear_down(void)
{
    simulator_destroy(simulator);
    geometry_free(geometry);
}

static struct simulated_event simulate(struct simulation settings, uint32_t collisions, uint64_t index)
{
    struct simulated_event event;
    settings.collisions = collisions;
    ASSERT_WORKS(simulator_run(simulator, &settings, index, &event, &failure));
    return event;
}

static struct plane plane_of(const struct truth_hit *hit)
{
    return module_plane(geometry, module_table_find(geometry->modules, hit->module));
}

// The textbook helix, after a transverse path s. A positive charge turns clockwise in a field along +z.
static struct vector helix(const struct shot_particle *shot, double s)
{
    double radius = -shot->charge * shot->pt / (0.299792458 * geometry->field), phi = shot->phi + s / radius;
    return (struct vector){shot->vertex[0] + radius * (sin(phi) - sin(shot->phi)),
                           shot->vertex[1] - radius * (cos(phi) - cos(shot->phi)),
                           shot->vertex[2] + s * sinh(shot->eta)};
}

// Tries every module against small chords of the helix.
static size_t count_crossings(const struct simulation *settings, const struct shot_particle *shot)
{
    enum {
        STEPS = 300
    };
    struct vector points[STEPS];
    for (int i = 0; i < STEPS; i++)
        points[i] = helix(shot, i);
    size_t count = 0;
    for (size_t module = 0; module < geometry->modules->n_id; module++) {
        struct plane plane = module_plane(geometry, module);
        plane.centre = vector_step(plane.centre, 1, defect_displacement(settings, module));
        for (int i = 1; i < STEPS; i++) {
            struct vector a = vector_minus(points[i - 1], plane.centre), b = vector_minus(points[i], plane.centre);
            double before = vector_dot(a, plane.normal), after = vector_dot(b, plane.normal);
            if (before * after >= 0)
                continue;
            struct vector at = vector_step(a, before / (before - after), vector_minus(b, a));
            count += fabs(vector_dot(at, plane.axis[0])) < plane.high[0] &&
                     fabs(vector_dot(at, plane.axis[1])) < plane.high[1];
        }
    }
    return count;
}

static void check_hit(const struct shot_particle *shot, const struct simulated_event *event, size_t index)
{
    const struct truth_hit *hit = &event->truth.hits[index];
    struct vector point = VECTOR_OF(hit->true_point);
    double s = (point.z - shot->vertex[2]) / sinh(shot->eta), charge = 0;
    ck_assert_double_lt(vector_length(vector_minus(point, helix(shot, s))), 1e-4);
    for (size_t i = 0; i < event->cells.count; i++)
        charge += event->cell_hit[i] == index ? event->cells.activation[i] : 0;

    struct plane plane = plane_of(hit);
    struct vector heading = vector_minus(helix(shot, s + 1e-3), helix(shot, s - 1e-3));
    double path = 0.15 * vector_length(heading) / fabs(vector_dot(heading, plane.normal));
    struct vector local = vector_minus(point, plane.centre);
    if (fabs(vector_dot(local, plane.axis[0])) > plane.high[0] - 0.2 ||
        fabs(vector_dot(local, plane.axis[1])) > plane.high[1] - path)
        return;
    ck_assert_double_eq_tol(charge, path, 1e-4);
    ck_assert_double_lt(vector_length(vector_minus(point, VECTOR_OF(hit->position))), 0.036);
}

static struct shot_particle random_shot(struct random *random)
{
    struct shot_particle shot = {.charge = random_sign(random), .vertex = {0.3, -0.2}};
    shot.pt = random_between(random, 150, 2000);
    shot.eta = random_between(random, -3.8, 3.8);
    shot.phi = random_between(random, -M_PI, M_PI);
    shot.vertex[2] = random_between(random, -150, 150);
    return shot;
}

START_TEST(ideal_tracks_are_helices_that_miss_no_module)
{
    struct random random = random_stream(5, 0);
    for (int round = 0; round < 60; round++) {
        struct shot_particle shot = random_shot(&random);
        struct simulated_event event;
        ASSERT_WORKS(simulator_shoot(simulator, NULL, &shot, 1, &event, &failure));
        ck_assert_uint_eq(event.truth.hit_count, count_crossings(&(struct simulation){0}, &shot));
        for (size_t i = 0; i < event.truth.hit_count; i++)
            check_hit(&shot, &event, i);
        simulated_event_free(&event);
    }
}

// At eta 0.3 and 10 GeV, the first layer's kink moves a track along z in the second by angle * lever * cosh^2.
START_TEST(scattering_follows_highland)
{
    enum {
        SHOTS = 3000
    };
    static struct shot_particle shots[SHOTS];
    const double eta = 0.3, momentum = 10000 * cosh(eta);
    for (int i = 0; i < SHOTS; i++)
        shots[i] = (struct shot_particle){1, 10000, eta, 0, {0, 0, 0}};
    struct simulated_event event;
    ASSERT_WORKS(simulator_shoot(simulator, &(struct simulation){.scattering = 1}, shots, SHOTS, &event, &failure));
    const struct truth_hit *first = &event.truth.hits[0], *second = &event.truth.hits[SHOTS];
    double r1 = vector_radius(VECTOR_OF(first->true_point)), r2 = vector_radius(VECTOR_OF(second->true_point));
    ck_assert_double_gt(r2 - r1, 20);
    double sum = 0;
    for (int i = 0; i < SHOTS; i++)
        sum += pow(second[i].true_point[2] - r2 * sinh(eta), 2);
    double x = geometry->layers[0]->material * cosh(eta);
    double expected = 13.6 / momentum * sqrt(x) * (1 + 0.038 * log(x)) * (r2 - r1) * pow(cosh(eta), 2);
    ck_assert_double_eq_tol(sqrt(sum / SHOTS) / expected, 1, 0.06);
    simulated_event_free(&event);
}

static bool same_cells(const struct event_cells *a, const struct event_cells *b)
{
    if (a->count == 0 || b->count == 0)
        return a->count == b->count;
    return a->count == b->count && memcmp(a->module, b->module, a->count * sizeof *a->module) == 0 &&
           memcmp(a->channel0, b->channel0, a->count * sizeof *a->channel0) == 0 &&
           memcmp(a->channel1, b->channel1, a->count * sizeof *a->channel1) == 0 &&
           memcmp(a->activation, b->activation, a->count * sizeof *a->activation) == 0;
}

START_TEST(seed_and_index_decide_the_event)
{
    struct simulation settings = simulation_defaults(), other = settings;
    other.seed++;
    struct simulated_event events[] = {simulate(settings, 5, 1), simulate(settings, 5, 0), simulate(other, 5, 1),
                                       simulate(other, 5, 0), simulate(settings, 5, 1)};
    for (size_t i = 1; i < COUNT_OF(events); i++)
        ck_assert(same_cells(&events[0].cells, &events[i].cells) == (i == COUNT_OF(events) - 1));
    for (size_t i = 0; i < COUNT_OF(events); i++)
        simulated_event_free(&events[i]);
}

static bool cell_is_sound(const struct simulated_event *event, size_t i)
{
    const struct event_cells *cells = &event->cells;
    const Gbts__ModuleDesign *design = module_design(geometry, module_table_find(geometry->modules, cells->module[i]));
    bool in_order =
        i == 0 || cells->module[i - 1] < cells->module[i] ||
        (cells->module[i - 1] == cells->module[i] &&
         (cells->channel1[i - 1] << 16 | cells->channel0[i - 1]) <= (cells->channel1[i] << 16 | cells->channel0[i]));
    return in_order && cells->channel0[i] < design->axis0->channels && cells->channel1[i] < design->axis1->channels &&
           cells->activation[i] > 0 && event->truth.hits[event->cell_hit[i]].module == cells->module[i];
}

START_TEST(a_full_event_is_sound_and_realistic)
{
    struct simulation settings = simulation_defaults();
    settings.beam_x = 0.5;
    struct simulated_event event = simulate(settings, 200, 0);
    size_t sound = 0, fast = 0, displaced = 0;
    for (size_t i = 0; i < event.cells.count; i++)
        sound += cell_is_sound(&event, i);
    ck_assert_uint_eq(sound, event.cells.count);
    double z_squares = 0;
    for (size_t i = 0; i < event.truth.particle_count; i++) {
        const struct truth_particle *particle = &event.truth.particles[i];
        bool primary = hypot(particle->vertex[0] - 0.5, particle->vertex[1]) < 0.1;
        fast += primary && hypot(particle->momentum[0], particle->momentum[1]) > 1000;
        displaced += !primary;
        z_squares += primary ? pow(particle->vertex[2], 2) : 0;
    }
    ck_assert_double_eq_tol(fast, 1300, 200);
    ck_assert_double_eq_tol((double)displaced / event.truth.particle_count, 0.15, 0.07);
    ck_assert_double_eq_tol(sqrt(z_squares / (event.truth.particle_count - displaced)), 55, 9);
    simulated_event_free(&event);
}

START_TEST(noise_and_dead_modules_follow_their_settings)
{
    const size_t modules = geometry->modules->n_id;
    const struct simulation settings = {.noise = 10, .dead_share = 0.25};
    bool *lit = calloc(modules, sizeof *lit);
    ck_assert_ptr_nonnull(lit);
    for (int index = 0; index < 2; index++) {
        struct simulated_event event = simulate(settings, 0, index);
        ck_assert_double_eq_tol(event.truth.hit_count / (9 * 0.75 * modules), 1, 0.04);
        for (size_t i = 0; i < event.truth.hit_count; i++)
            lit[module_table_find(geometry->modules, event.truth.hits[i].module)] = true;
        simulated_event_free(&event);
    }
    // The same modules are dead in both events.
    size_t count = 0;
    for (size_t i = 0; i < modules; i++) {
        count += lit[i];
        EXPECT(lit[i] != defect_module_is_dead(&settings, i), "module %zu is not as it is said to be", i);
    }
    ck_assert_double_eq_tol((double)count / modules, 0.75, 0.03);
    free(lit);
}

static size_t module_of_cell(const struct event_cells *cells, size_t i)
{
    return module_table_find(geometry->modules, cells->module[i]);
}

// Losses draw no random numbers of the event, so the other cells stay as they were.
START_TEST(lost_pixels_and_the_threshold_only_take_cells_away)
{
    struct simulation settings = simulation_defaults();
    struct simulated_event whole = simulate(settings, 10, _i);
    settings.lost_share = 0.1;
    settings.threshold = 0.02;
    struct simulated_event worn = simulate(settings, 10, _i);
    const struct event_cells *cells = &whole.cells;
    struct event_cells kept = {0};
    size_t lost = 0;
    for (size_t i = 0; i < cells->count; i++) {
        bool is_lost =
            defect_channel_is_lost(&settings, module_of_cell(cells, i), cells->channel0[i], cells->channel1[i]);
        lost += is_lost;
        if (!is_lost && cells->activation[i] > 0.02)
            EXPECT(event_cells_append(&kept, cells->module[i], cells->channel0[i], cells->channel1[i],
                                      cells->activation[i]),
                   "out of memory");
    }
    ck_assert_double_eq_tol((double)lost / cells->count, 0.1, 0.01);
    ck_assert_uint_lt(kept.count, cells->count - lost);
    ck_assert(same_cells(&kept, &worn.cells));
    ck_assert_uint_lt(worn.truth.hit_count, whole.truth.hit_count);
    event_cells_free(&kept);
    simulated_event_free(&whole);
    simulated_event_free(&worn);
}

static bool is_hot(const struct simulation *settings, size_t module, uint32_t channel0, uint32_t channel1)
{
    for (uint32_t i = 0; i < defect_hot_channel_count(settings, module); i++) {
        struct hot_channel hot = defect_hot_channel(settings, geometry, module, i);
        if (hot.channel0 == channel0 && hot.channel1 == channel1)
            return true;
    }
    return false;
}

START_TEST(hot_channels_fire_alone_in_most_events)
{
    const struct simulation settings = {.hot_channels = 2, .lorentz_drift = 0.3, .misalignment = 0.1};
    struct simulated_event event = simulate(settings, 0, _i);
    const struct event_cells *cells = &event.cells;
    ck_assert_double_eq_tol(cells->count / (2.0 * geometry->modules->n_id), 0.9, 0.03);
    for (size_t i = 0; i < cells->count; i++)
        EXPECT(is_hot(&settings, module_of_cell(cells, i), cells->channel0[i], cells->channel1[i]),
               "cell %zu is not hot", i);
    simulated_event_free(&event);
}

START_TEST(misaligned_modules_are_hit_where_they_are_and_read_where_they_should_be)
{
    const struct simulation settings = {.seed = 3, .misalignment = MAX_MISALIGNMENT};
    struct random random = random_stream(6, 0);
    double squares = 0;
    size_t hits = 0, as_measured = 0;
    for (int round = 0; round < 40; round++) {
        struct shot_particle shot = random_shot(&random);
        struct simulated_event event;
        ASSERT_WORKS(simulator_shoot(simulator, &settings, &shot, 1, &event, &failure));
        ck_assert_uint_eq(event.truth.hit_count, count_crossings(&settings, &shot));
        for (const struct truth_hit *hit = event.truth.hits; hit < event.truth.hits + event.truth.hit_count; hit++) {
            struct vector off = vector_minus(VECTOR_OF(hit->true_point), VECTOR_OF(hit->position));
            struct vector moved = defect_displacement(&settings, module_table_find(geometry->modules, hit->module));
            as_measured += vector_length(vector_minus(off, moved)) < 0.036;
            squares += vector_dot(off, off);
            hits++;
        }
        simulated_event_free(&event);
    }
    ck_assert_uint_ge(as_measured, hits * 97 / 100); // but for clusters that a module's edge cuts short
    ck_assert_double_eq_tol(sqrt(squares / 3 / hits), MAX_MISALIGNMENT, 0.1);
}

// In the barrel, u x v points outward and u round the beam, so (u x v) x B points against u. Disks face the field.
START_TEST(the_field_drifts_charge_sideways_in_the_barrel)
{
    const double tangent = 0.2 * geometry->field, thickness = 0.15;
    struct simulated_event event = simulate((struct simulation){.lorentz_drift = 0.2}, 30, 0);
    double charge[2] = {0}, shift[2] = {0}, left_over[2] = {0};
    for (size_t i = 0; i < event.cells.count; i++) {
        const struct truth_hit *hit = &event.truth.hits[event.cell_hit[i]];
        struct plane plane = plane_of(hit);
        const Gbts__Axis *axis = module_design(geometry, module_of_cell(&event.cells, i))->axis0;
        struct vector point = VECTOR_OF(hit->true_point);
        double true_u = vector_dot(vector_minus(point, plane.centre), plane.axis[0]),
               weight = event.cells.activation[i];
        bool is_disk = fabs(plane.normal.z) > 0.5;
        charge[is_disk] += weight;
        shift[is_disk] += weight * (channel_centre(axis, event.cells.channel0[i]) - true_u);
        left_over[is_disk] += weight * vector_dot(vector_minus(VECTOR_OF(hit->position), point), plane.axis[0]);
    }
    for (int is_disk = 0; is_disk < 2; is_disk++) {
        ck_assert_double_eq_tol(shift[is_disk] / charge[is_disk], is_disk ? 0 : -tangent * thickness / 2, 0.001);
        ck_assert_double_eq_tol(left_over[is_disk] / charge[is_disk], 0, 0.001);
    }
    simulated_event_free(&event);
}

START_TEST(without_a_field_tracks_are_straight_and_nothing_drifts)
{
    geometry->field = 0;
    struct simulated_event event = simulate((struct simulation){0}, 5, 0);
    struct simulated_event drifted = simulate((struct simulation){.lorentz_drift = 0.2}, 5, 0);
    ck_assert(same_cells(&event.cells, &drifted.cells));
    ck_assert_uint_gt(event.truth.hit_count, 500);
    for (const struct truth_hit *hit = event.truth.hits; hit < event.truth.hits + event.truth.hit_count; hit++) {
        const struct truth_particle *particle = &event.truth.particles[hit->particle - 1];
        struct vector flight = vector_minus(VECTOR_OF(hit->true_point), VECTOR_OF(particle->vertex));
        struct vector momentum = VECTOR_OF(particle->momentum);
        EXPECT_NEAR(vector_length(vector_cross(flight, momentum)) / vector_length(momentum), 0, 1e-6);
    }
    simulated_event_free(&event);
    simulated_event_free(&drifted);
}

START_TEST(files_give_the_event_back)
{
    // Ids that no three numbers can name.
    for (size_t i = 0; _i && i < geometry->modules->n_id; i++)
        geometry->modules->id[i]++;
    struct simulated_event event = simulate(simulation_defaults(), 3, 0);
    struct path prefix = scratch("event");
    struct event_cells cells;
    struct truth truth;
    ASSERT_WORKS(simulated_event_write(&event, prefix.text, &failure));
    ASSERT_WORKS(event_read(prefix.text, &cells, &failure));
    ASSERT_WORKS(truth_read(prefix.text, &truth, &failure));
    ck_assert(same_cells(&cells, &event.cells));
    ck_assert(truth.hit_count == event.truth.hit_count && truth.particle_count == event.truth.particle_count);
    for (size_t i = 0; i < truth.hit_count; i++)
        ck_assert(truth.hits[i].particle == event.truth.hits[i].particle &&
                  fabs(truth.hits[i].position[1] - event.truth.hits[i].position[1]) < 1e-4);
    ck_assert_double_eq_tol(truth.particles[0].momentum[0], event.truth.particles[0].momentum[0], 0.01);
    event_cells_free(&cells);
    truth_free(&truth);
    simulated_event_free(&event);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("simulator");
    TCase *group = test_case(suite, "simulator");
    tcase_add_checked_fixture(group, set_up, tear_down);
    tcase_add_test(group, ideal_tracks_are_helices_that_miss_no_module);
    tcase_add_test(group, scattering_follows_highland);
    tcase_add_test(group, seed_and_index_decide_the_event);
    tcase_add_test(group, a_full_event_is_sound_and_realistic);
    tcase_add_test(group, noise_and_dead_modules_follow_their_settings);
    tcase_add_loop_test(group, lost_pixels_and_the_threshold_only_take_cells_away, 0, 2);
    tcase_add_loop_test(group, hot_channels_fire_alone_in_most_events, 0, 2);
    tcase_add_test(group, misaligned_modules_are_hit_where_they_are_and_read_where_they_should_be);
    tcase_add_test(group, the_field_drifts_charge_sideways_in_the_barrel);
    tcase_add_test(group, without_a_field_tracks_are_straight_and_nothing_drifts);
    tcase_add_loop_test(group, files_give_the_event_back, 0, 2);
    return suite;
}
