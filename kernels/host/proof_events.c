#include "kernels/host/proof_events.h"

#include <stdlib.h>

#include "kernels/cluster/buffers.h"

static struct engine_column column_of(const void *data, size_t length)
{
    return (struct engine_column){data, length};
}

static void take_runs(struct engine_event *event, struct proof_runs *runs, const struct proof_tracks *tracks,
                      const struct detector *detector)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < tracks->cell_count; i++) {
        count += i == 0 || tracks->cells[i].module != tracks->cells[i - 1].module;
        runs->module[count - 1] = detector->module_id[tracks->cells[i].module];
        runs->length[count - 1]++;
    }
    event->run_module = column_of(runs->module, count);
    event->run_length = column_of(runs->length, count);
}

static void take_exact_cells(struct engine_event *event, struct proof_events *made, const struct detector *detector)
{
    uint32_t count = made->tracks.cell_count;
    for (uint32_t i = 0; i < count; i++) {
        const struct proof_cell *cell = &made->tracks.cells[i];
        made->channel0[i] = cell->channel[0];
        made->channel1[i] = cell->channel[1];
        made->activation[i] = (float)cell->code * detector->modules[cell->module].readout.activation_scale;
    }
    event->channel0 = column_of(made->channel0, count);
    event->channel1 = column_of(made->channel1, count);
    event->activation = column_of(made->activation, count);
    take_runs(event, &made->unsorted_runs, &made->tracks, detector);
}

static void take_points(struct engine_event *event, struct proof_events *made, const struct detector *detector)
{
    uint32_t count = made->tracks.hit_count;
    for (uint32_t i = 0; i < count; i++) {
        const struct proof_hit *hit = &made->tracks.hits[i];
        made->point_module[i] = detector->module_id[hit->module];
        made->point_x[i] = hit->x;
        made->point_y[i] = hit->y;
        made->point_z[i] = hit->z;
    }
    event->point_module = column_of(made->point_module, count);
    event->point_x = column_of(made->point_x, count);
    event->point_y = column_of(made->point_y, count);
    event->point_z = column_of(made->point_z, count);
}

static int compare_cells(const void *left, const void *right)
{
    const struct proof_cell *a = left, *b = right;
    if (a->module != b->module)
        return a->module < b->module ? -1 : 1;
    uint32_t first = cell_key(a->channel[0], a->channel[1]), second = cell_key(b->channel[0], b->channel[1]);
    return (first > second) - (first < second);
}

static uint32_t compact_word(const struct detector *detector, const struct proof_cell *cell)
{
    const struct readout readout = detector->modules[cell->module].readout;
    return (uint32_t)((((uint64_t)cell->channel[1] << readout.channel0_bits) | cell->channel[0]) << readout.code_bits) |
           cell->code;
}

// As docs/protocol.md has it. The three parts are the first cell's, and fill the word, so nothing is lost of the
// others. Returns the index of the word after the block.
static uint32_t write_dense_block(uint32_t *column, uint32_t begin, uint32_t *entry, const struct proof_cell *cells,
                                  uint32_t count, const struct detector *detector)
{
    const struct readout readout = detector->modules[cells->module].readout;
    const uint32_t code_bits = readout.code_bits, short_bits = code_bits + readout.channel0_bits;
    const uint32_t row = 1U << readout.channel0_bits, groups = divide_up(count, DENSE_GROUP_CELLS);
    uint32_t position = 32 * (begin + groups), key = 0;
    for (uint32_t i = 0; i < groups * DENSE_GROUP_CELLS; i++) {
        uint64_t word = compact_word(detector, &cells[min_u32(i, count - 1)]);
        uint32_t step = ((uint32_t)(word >> code_bits) - key) & dense_ones(32 - code_bits);
        bool has_step = step != 1 && step != row, is_long = step >= row;
        uint64_t field = (has_step ? (uint64_t)step << code_bits : 0) | (word & dense_ones(code_bits));
        column[begin + i / DENSE_GROUP_CELLS] |= ((uint32_t)is_long << DENSE_GROUP_CELLS | (uint32_t)has_step)
                                                 << i % DENSE_GROUP_CELLS;
        column[position / 32] |= (uint32_t)(field << position % 32);
        column[position / 32 + 1] |= (uint32_t)(field << position % 32 >> 32);
        position += !has_step ? code_bits : is_long ? 32 : short_bits;
        key += step;
    }
    entry[1] = code_bits << 8 | short_bits << 16;
    entry[2] = code_bits | (uint32_t)readout.channel0_bits << 8 | (32 - short_bits) << 16;
    return entry[0] = divide_up(position, 32);
}

// It sorts the cells.
static void take_dense_cells(struct engine_event *event, struct proof_events *made, const struct detector *detector)
{
    struct proof_cell *cells = made->tracks.cells;
    uint32_t count = made->dense[0] = made->tracks.cell_count, blocks = divide_up(count, DENSE_BLOCK_CELLS), end = 1;
    uint32_t directory[PROOF_MAX_CELLS / DENSE_BLOCK_CELLS][DENSE_ENTRY_WORDS];
    qsort(cells, count, sizeof *cells, compare_cells);
    for (uint32_t block = 0, first = 0; block < blocks; block++, first += DENSE_BLOCK_CELLS)
        end = write_dense_block(made->dense, end, directory[block], cells + first,
                                min_u32(count - first, DENSE_BLOCK_CELLS), detector);
    memcpy(made->dense + end, directory, blocks * sizeof *directory);
    event->dense = column_of(made->dense, end + blocks * DENSE_ENTRY_WORDS);
    take_runs(event, &made->sorted_runs, &made->tracks, detector);
}

static void choose_options(struct engine_options *options, const struct detector *detector)
{
    options[PROOF_DENSE] = (struct engine_options){
        .seed_columns = ALL_SEED_COLUMNS,
        .measurement_columns = ALL_MEASUREMENT_COLUMNS,
        .with_all_measurements = true,
        .clusters_only = detector->bin_count == 0,
        .min_pt = PROOF_MIN_PT,
        .near_vertices = detector->field != 0 ? 3 : 0,
        .max_d0 = PROOF_MAX_D0,
    };
    options[PROOF_UNSORTED] = (struct engine_options){
        .with_cells = true,
        .clusters_only = detector->bin_count == 0,
        .triplets = true,
        .min_hits = 3,
        .region_count = 1,
        .regions = {{-8, 8, -2.5F, 2.5F, -100, 100}},
    };
    options[PROOF_POINTS] = (struct engine_options){.with_covariance = true};
}

void proof_events_make(struct proof_events *made, const struct detector *detector, uint32_t track_count)
{
    struct engine_event *events = made->events;
    proof_tracks_make(&made->tracks, detector, track_count);
    take_exact_cells(&events[PROOF_UNSORTED], made, detector);
    take_dense_cells(&events[PROOF_DENSE], made, detector);
    take_points(&events[PROOF_POINTS], made, detector);
    events[PROOF_COUNTED] = events[PROOF_DENSE];
    events[PROOF_COUNTED].effort = ENGINE_KNOWN_COSTLY;
    choose_options(made->options, detector);
    for (uint32_t i = 0; i < PROOF_EVENTS; i++)
        events[i].options = &made->options[i];
    made->count = detector->bin_count > 0 ? PROOF_EVENTS : PROOF_POINTS;
}
