// Runs become groups, one for each module that has cells, in the order of the module ids. No cell is moved.
#ifndef GBTS_KERNELS_CLUSTER_RUNS_H
#define GBTS_KERNELS_CLUSTER_RUNS_H

#include "kernels/seed/regions.h"
#include "kernels/verdict.h"

KERNEL_FN void runs_find_modules(const struct event *event)
{
    FOR_EACH_GRID_ITEM(run, event->input.run_count) {
        uint32_t module = module_index_of(&event->detector, event->input.run_module[run]);
        if (module == NONE)
            event_fail(event, STAGE_RUNS, run, FAILURE_UNKNOWN_MODULE);
        event->buffers.run_module[run] = module;
    }
}

// Notes where a group starts, and which tiles start with it. After the last group comes one with no cells.
KERNEL_FN void runs_start_group(const struct buffers *buffers, uint32_t group, uint32_t previous_place, uint32_t place,
                                bool is_end)
{
    buffers->group_place[group] = place;
    uint32_t first = group == 0 ? 0 : (previous_place + GROUP_PLACES * (group - 1)) / TILE_PLACES + 1;
    uint32_t last = is_end ? tile_count_for(place, group) : (place + GROUP_PLACES * group) / TILE_PLACES;
    for (uint32_t tile = first; tile <= last; tile++) {
        buffers->tile_group[tile] = group;
        buffers->tile_place[tile] = place;
    }
}

// What runs_find_modules writes may not be there yet. NONE for an unknown module, for an empty run, and outside the
// regions.
KERNEL_FN uint32_t runs_wanted_module(const struct event *event, uint32_t run)
{
    uint32_t module = module_index_of(&event->detector, event->input.run_module[run]);
    return module != NONE && event->input.run_length[run] > 0 && regions_may_hold_module(event, module) ? module : NONE;
}

// Lists the cells of the modules that came in several runs. Their order does not matter, since they are sorted later.
KERNEL_FN void runs_gather_cells(const struct event *event)
{
    const struct buffers *buffers = &event->buffers;
    FOR_EACH_LANE_ITEM(cell, event->input.cell_count) {
        uint32_t run = last_at_or_under(buffers->run_source, event->input.run_count, cell);
        uint32_t module = buffers->run_wanted[run], offset = buffers->run_offset[run];
        if (module != NONE && buffers->module_source[module] == NONE)
            buffers->gathered[buffers->module_place[module] + offset + cell - buffers->run_source[run]] = cell;
    }
}

// Any other case: a counting sort of the runs by module.
KERNEL_FN void runs_regroup(const struct event *event)
{
    const struct buffers *buffers = &event->buffers;
    uint32_t module_count = event->detector.module_count;
    FOR_EACH_LANE_ITEM(module, module_count) {
        buffers->module_place[module] = 0;
        buffers->module_group[module] = 0;
        buffers->module_source[module] = NONE;
    }
    block_barrier(); // the counts are zero

    bool split = false;
    FOR_EACH_LANE_ITEM(run, event->input.run_count) {
        uint32_t module = buffers->run_wanted[run] = runs_wanted_module(event, run);
        uint32_t offset = NONE;
        if (module != NONE)
            offset = atomic_add_u32(&buffers->module_place[module], event->input.run_length[run]);
        if (offset == 0)
            buffers->module_group[module] = 1;
        split |= offset != 0 && offset != NONE;
        buffers->run_offset[run] = offset;
    }
    split = block_any(split); // the counts are complete

    FOR_EACH_LANE_ITEM(run, event->input.run_count) {
        uint32_t module = buffers->run_wanted[run];
        if (buffers->run_offset[run] == 0 && buffers->module_place[module] == event->input.run_length[run])
            buffers->module_source[module] = buffers->run_source[run];
    }
    uint32_t place_count = block_scan_array(buffers->module_place, module_count);
    uint32_t group_count = block_scan_array(buffers->module_group, module_count);
    FOR_EACH_LANE_ITEM(run, event->input.run_count)
        if (buffers->run_offset[run] == 0)
            buffers->group_module[buffers->module_group[buffers->run_wanted[run]]] = buffers->run_wanted[run];
    if (split)
        runs_gather_cells(event);
    block_barrier(); // the groups have their modules

    FOR_EACH_LANE_ITEM(group, group_count + 1) {
        bool is_end = group == group_count;
        runs_start_group(buffers, group, group ? buffers->module_place[buffers->group_module[group - 1]] : 0,
                         is_end ? place_count : buffers->module_place[buffers->group_module[group]], is_end);
    }
    if (lane_index() == 0) {
        event->tally->regrouped = true;
        event->tally->tiles = tile_count_for(place_count, group_count);
    }
}

// For one block.
KERNEL_FN void runs_group(const struct event *event)
{
    const struct event_input *input = &event->input;
    const uint32_t *length = input->run_length;
    uint32_t count = input->run_count;
    uint64_t cells = 0;
    // Usually modules rise and none is empty, so each run is a group as it stands. More runs than modules can rise only
    // if some are unknown, and the buffers do not hold their tiles.
    bool irregular = event->cuts.region_count > 0 || count > event->detector.module_count;
    FOR_EACH_LANE_ITEM(run, count) {
        uint64_t module = input->run_module[run], before = input->run_module[run - (run > 0)];
        cells += length[run];
        irregular |= length[run] == 0;
        irregular |= run > 0 && before >= module;
    }
    if (block_sum(cells) != input->cell_count) {
        event_fail(event, STAGE_RUNS, 0, FAILURE_RUN_LENGTHS);
        return;
    }
    irregular = block_any(irregular);
    for (uint32_t run = lane_index(), earlier = 0, total; run - lane_index() <= count; run += lane_count()) {
        uint32_t source = earlier + block_scan(run < count ? length[run] : 0, &total);
        earlier += total;
        if (irregular && run < count)
            event->buffers.run_source[run] = source;
        if (!irregular && run <= count)
            runs_start_group(&event->buffers, run, run > 0 ? source - length[run - 1] : 0, source, run == count);
    }
    if (irregular)
        runs_regroup(event);
    else if (lane_index() == 0)
        event->tally->tiles = tile_count_for(input->cell_count, count);
}

#endif
