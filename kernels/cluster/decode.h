// Turns the dense form into the compact words that the later stages read. A block of lanes takes a block of cells.
#ifndef GBTS_KERNELS_CLUSTER_DECODE_H
#define GBTS_KERNELS_CLUSTER_DECODE_H

#include "kernels/verdict.h"

// False, in every lane, if the block's length is not what its tags need.
KERNEL_FN bool decode_block(const struct dense_block *block, struct dense_group *out)
{
    uint32_t bits_so_far = 0, steps_so_far = 0;
    for (uint32_t first = 0; first < block->groups; first += lane_count()) {
        uint32_t index = first + lane_index(), tags = 0, bits = 0, total;
        bool has_group = index < block->groups;
        if (has_group) {
            tags = dense_tags(block, index);
            bits = dense_group_bits(block, count_bits(dense_tags_of_steps(tags)),
                                    count_bits(dense_tags_of_long_steps(tags)));
        }
        uint32_t offset = bits_so_far + block_scan(bits, &total);
        bits_so_far += total;
        if (divide_up(bits_so_far, 32) > block->field_words)
            return false;
        struct dense_group group;
        uint32_t steps = has_group ? dense_group_read(block, tags, offset, &group) : 0;
        uint32_t before = steps_so_far + block_scan(steps, &total);
        steps_so_far += total;
        if (has_group) {
            dense_group_finish(block, before, &group);
            out[index] = group;
        }
    }
    return divide_up(bits_so_far, 32) == block->field_words;
}

KERNEL_FN void decode_cells(const struct event *event, NO_SCRATCH)
{
    const uint32_t *words = event->input.dense;
    const struct dense_column column = {(const uint8_t *)words, event->input.dense_words, event->input.cell_count};
    FOR_EACH_BLOCK_ITEM(index, divide_up(column.cells, DENSE_BLOCK_CELLS)) {
        struct dense_block block;
        struct dense_group *out = event->buffers.decoded + (size_t)index * (DENSE_BLOCK_CELLS / DENSE_GROUP_CELLS);
        bool is_sound = dense_block_open(&block, column, index) == DENSE_SOUND && decode_block(&block, out);
        if (!is_sound && lane_index() == 0)
            event_fail(event, STAGE_DECODE, index, FAILURE_DENSE);
    }
}

#endif
