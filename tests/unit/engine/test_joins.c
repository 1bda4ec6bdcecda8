// The pieces of a broken cluster become one hit, and stay apart as measurements.
#include "tests/unit/engine/engine_fixture.h"
#include "tests/unit/engine/wear.h"

// It lights about 16 channels along z in the innermost layer.
static const struct shot_particle steep = {1, 3000, 2.3, 1.06, {0, 0, -15}};

// The cells of one track, and where its innermost cluster lies.
struct sample {
    struct event_cells cells;
    uint64_t module;
    uint32_t first_row, rows;
};

static struct sample shoot(const struct shot_particle *particle)
{
    struct simulated_event event = sample_shots(particle, 1);
    const struct truth_hit *hits = event.truth.hits, *innermost = hits;
    for (size_t i = 0; i < event.cells.count; i++) {
        const struct truth_hit *hit = &hits[event.cell_hit[i]];
        if (hypot(hit->position[0], hit->position[1]) < hypot(innermost->position[0], innermost->position[1]))
            innermost = hit;
    }
    // Where modules overlap, a seed might take either hit.
    for (const struct truth_hit *hit = hits; hit < hits + event.truth.hit_count; hit++)
        EXPECT((hit == innermost) == (hypot(hit->position[0], hit->position[1]) < 45),
               "not one hit in the first layer");
    struct sample sample = {cells_copy(&event.cells), innermost->module, 0, 0};
    for (size_t i = 0; i < sample.cells.count; i++) { // they are sorted by row
        if (sample.cells.module[i] == sample.module) {
            sample.first_row = sample.rows ? sample.first_row : sample.cells.channel1[i];
            sample.rows = sample.cells.channel1[i] - sample.first_row + 1;
        }
    }
    simulated_event_free(&event);
    return sample;
}

// Takes those rows out of the cluster. With a wear, their channels are masked instead.
static struct event_cells break_cluster(const struct sample *sample, uint32_t row, uint32_t rows, struct wear *wear)
{
    const struct event_cells *cells = &sample->cells;
    struct event_cells left = {0};
    for (size_t i = 0; i < cells->count; i++) {
        bool is_lost = cells->module[i] == sample->module && cells->channel1[i] - sample->first_row - row < rows;
        if (is_lost && wear)
            wear_mask(wear, sample->module, cells->channel0[i], cells->channel1[i]);
        if (!is_lost || wear)
            cells_add(&left, cells->module[i], cells->channel0[i], cells->channel1[i], cells->activation[i]);
    }
    return left;
}

static const struct gap {
    uint32_t rows;
    bool masked;
    float length_spread;
    bool is_bridged;
} gaps[] = {
    {1, false, 0, true},  {2, false, 0, false}, {2, false, 1, true},
    {3, false, 1, false}, {1, true, 0, true},   {6, true, 0, true},
};

START_TEST(a_gap_is_bridged_if_it_is_masked_or_short)
{
    struct sample sample = shoot(&steep);
    struct engine_fixture perfect = engine_fixture_open(_i, (struct setup){0});
    const struct engine_result whole = engine_fixture_result(&perfect, (struct input){.cells = &sample.cells});
    ck_assert(sample.rows >= 14 && whole.seeds.count == 1 && whole.counts.joined_clusters == 0);
    for (const struct gap *gap = gaps; gap < gaps + COUNT_OF(gaps); gap++) {
        struct wear *wear = wear_create(sample_geometry());
        for (size_t layer = 0; layer < wear->geometry->n_layers; layer++)
            wear->calibration.length_spread[layer] = gap->length_spread;
        struct event_cells cells = break_cluster(&sample, 5, gap->rows, gap->masked ? wear : NULL);
        struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.conditions = &wear->conditions});
        const struct engine_result result = engine_fixture_result(&fixture, (struct input){.cells = &cells});
        ck_assert_uint_eq(result.counts.clusters, whole.counts.clusters + 1);
        EXPECT(result.counts.joined_clusters == gap->is_bridged, "gap %td gives %u joins", gap - gaps,
               result.counts.joined_clusters);
        if (gap->is_bridged) {
            ck_assert(result.counts.nodes == whole.counts.nodes && result.seeds.count == 1);
            ck_assert_uint_eq(result.seeds.hit_count, whole.seeds.hit_count);
            EXPECT_NEAR(result.seeds.hit_y[0], whole.seeds.hit_y[0], 0.025); // half a pitch
            EXPECT_NEAR(result.seeds.hit_z[0], whole.seeds.hit_z[0], 0.025);
        }
        engine_fixture_close(&fixture);
        event_cells_free(&cells);
        wear_free(wear);
    }
    engine_fixture_close(&perfect);
    event_cells_free(&sample.cells);
}
END_TEST

START_TEST(a_joined_hit_names_its_largest_piece_whose_measurement_is_unchanged)
{
    struct sample sample = shoot(&steep);
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0}),
                          other = engine_fixture_open(_i, (struct setup){0});
    const uint32_t lost_rows[] = {2, sample.rows - 3};
    for (size_t i = 0; i < COUNT_OF(lost_rows); i++) {
        struct event_cells cells = break_cluster(&sample, lost_rows[i], 1, NULL);
        struct input input = {&cells, .options = {.with_cells = true, .with_position_errors = true}};
        const struct engine_result result = engine_fixture_result(&fixture, input);
        input.options.clusters_only = true;
        const struct engine_result clusters = engine_fixture_result(&other, input);
        const struct engine_measurements *some = &result.measurements, *all = &clusters.measurements;
        ck_assert(result.counts.joined_clusters == 1 && clusters.counts.joined_clusters == 0);
        ck_assert(result.seeds.count == 1 && some->count == result.seeds.hit_count);

        uint32_t named = result.seeds.hit_source[0], first = 0;
        while (all->module[first] != sample.module)
            first++;
        uint32_t largest = first + (i == 0), smallest = first + (i != 0);
        ck_assert(all->module[first + 1] == sample.module && all->cells[largest] > all->cells[smallest]);
#define EXPECT_SAME(column) EXPECT(some->column[named] == all->column[largest], #column " is not the piece's")
        EXPECT_SAME(module);
        EXPECT_SAME(cells);
        EXPECT_SAME(u);
        EXPECT_SAME(v);
        EXPECT_SAME(var_u);
        EXPECT_SAME(var_v);
        EXPECT_SAME(width);
        EXPECT_SAME(x);
        EXPECT_SAME(y);
        EXPECT_SAME(z);
        EXPECT_SAME(position_var_u);
        EXPECT_SAME(position_var_v);
        ck_assert_uint_eq(some->cell_start[named + 1] - some->cell_start[named], all->cells[largest]);
        ck_assert_mem_eq(some->cell_index + some->cell_start[named], all->cell_index + all->cell_start[largest],
                         all->cells[largest] * sizeof(uint32_t));
        // Only the hit has moved, by half of the three rows that the piece lacks.
        EXPECT_NEAR(fabsf(result.seeds.hit_z[0] - some->z[named]), 0.075, 0.025);
        event_cells_free(&cells);
    }
    engine_fixture_close(&other);
    engine_fixture_close(&fixture);
    event_cells_free(&sample.cells);
}
END_TEST

// Every row of the cluster in turn, its ends included.
START_TEST(no_lost_or_masked_row_costs_a_hit)
{
    struct sample sample = shoot(&steep);
    struct engine_fixture perfect = engine_fixture_open(_i, (struct setup){0});
    uint32_t hits = engine_fixture_result(&perfect, (struct input){.cells = &sample.cells}).seeds.hit_count;
    for (uint32_t i = 0; i < 2 * sample.rows; i++) {
        struct wear *wear = wear_create(sample_geometry());
        struct event_cells cells = break_cluster(&sample, i / 2, 1, i % 2 ? wear : NULL);
        struct engine_fixture fixture =
            engine_fixture_on(perfect.engine, (struct setup){.conditions = &wear->conditions});
        const struct engine_seeds seeds = engine_fixture_result(&fixture, (struct input){.cells = &cells}).seeds;
        EXPECT(seeds.count == 1 && seeds.hit_count == hits, "without row %u there are %u seeds with %u hits", i / 2,
               seeds.count, seeds.hit_count);
        engine_detector_destroy(fixture.detector);
        event_cells_free(&cells);
        wear_free(wear);
    }
    engine_fixture_close(&perfect);
    event_cells_free(&sample.cells);
}
END_TEST

// Half of it is dark, which is too much for a whole cluster of this track.
START_TEST(a_cluster_that_ends_at_masked_channels_may_be_short)
{
    struct sample sample = shoot(&steep);
    uint32_t hits[2];
    for (int masked = 0; masked < 2; masked++) {
        struct wear *wear = wear_create(sample_geometry());
        struct event_cells cells = break_cluster(&sample, 0, sample.rows / 2, masked ? wear : NULL);
        struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.conditions = &wear->conditions});
        const struct engine_seeds seeds = engine_fixture_result(&fixture, (struct input){.cells = &cells}).seeds;
        ck_assert_uint_eq(seeds.count, 1);
        hits[masked] = seeds.hit_count;
        engine_fixture_close(&fixture);
        event_cells_free(&cells);
        wear_free(wear);
    }
    ck_assert_uint_eq(hits[1], hits[0] + 1);
    event_cells_free(&sample.cells);
}
END_TEST

// The second track's innermost cluster follows the first's after one dark row, or lies beside it.
START_TEST(two_tracks_side_by_side_or_end_to_end_keep_their_hits)
{
    // Otherwise they are a jet, whose seeds leave out their first hits.
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){.settings = "merge-angle=0"});
    // Together, its cluster and its like are longer than any track from the beam line could make one.
    struct shot_particle pair[2] = {{1, 3000, 2.6, 1.06, {0, 0, -85}}};
    struct sample first = shoot(pair);
    for (int beside = 0; beside < 2; beside++) {
        pair[1] = pair[0];
        pair[1].charge = -1;
        pair[1].phi -= 33 * 0.6 / pair[0].pt; // it bends the other way, to the same place
        pair[1].phi += beside ? 0.006 : 0;
        uint32_t row = first.first_row + (beside ? 0 : first.rows + 1);
        struct sample second = shoot(&pair[1]);
        pair[1].vertex[2] += 0.05 * ((double)row - second.first_row);
        event_cells_free(&second.cells);
        second = shoot(&pair[1]);
        ck_assert(second.module == first.module);
        ck_assert_uint_eq(second.first_row, row);
        struct simulated_event event = sample_shots(pair, 2);
        const struct engine_result result =
            engine_fixture_result(&fixture, (struct input){&event.cells, .options.with_measurements = true});
        const struct engine_seeds *seeds = &result.seeds;
        EXPECT(result.counts.joined_clusters == 0 && seeds->count == 2, "%s there are %u joins and %u seeds",
               beside ? "side by side" : "end to end", result.counts.joined_clusters, seeds->count);
        uint32_t one = seeds->hit_source[0], other = seeds->hit_source[seeds->hit_start[1]];
        ck_assert(one != other && result.measurements.module[one] == first.module &&
                  result.measurements.module[other] == first.module);
        simulated_event_free(&event);
        event_cells_free(&second.cells);
    }
    event_cells_free(&first.cells);
    engine_fixture_close(&fixture);
}
END_TEST

// Beyond a tile's shared memory, with lines of many pieces.
START_TEST(a_crowded_module_is_joined_like_any_other)
{
    const uint32_t lines = 150, pieces = 8;
    struct engine_fixture fixture = engine_fixture_open(_i, (struct setup){0});
    struct sample sample = shoot(&steep);
    struct event_cells cells = {0};
    for (uint32_t line = 0; line < lines; line++)
        for (uint32_t piece = 0; piece < pieces; piece++)
            cells_add_block(&cells, sample.module, 10 + 5 * (line % 30), 100 + 50 * (line / 30) + 3 * piece, 1, 2);
    const struct engine_counts counts = engine_fixture_result(&fixture, (struct input){.cells = &cells}).counts;
    ck_assert_uint_eq(counts.clusters, (uintmax_t)lines * pieces);
    ck_assert_uint_eq(counts.nodes, lines);
    ck_assert_uint_eq(counts.joined_clusters, counts.clusters - lines);
    event_cells_free(&cells);
    event_cells_free(&sample.cells);
    engine_fixture_close(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("joins");
    TCase *group = test_case(suite, "joins");
    add_on_back_ends(group, a_gap_is_bridged_if_it_is_masked_or_short);
    add_on_back_ends(group, a_joined_hit_names_its_largest_piece_whose_measurement_is_unchanged);
    add_on_back_ends(group, no_lost_or_masked_row_costs_a_hit);
    add_on_back_ends(group, a_cluster_that_ends_at_masked_channels_may_be_short);
    add_on_back_ends(group, two_tracks_side_by_side_or_end_to_end_keep_their_hits);
    add_on_back_ends(group, a_crowded_module_is_joined_like_any_other);
    return suite;
}
