#include "proto/dense.h"

#include <string.h>
#include <sys/param.h>

#include "proto/module_table.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are copied as they lie in memory");

enum {
    WORD_BYTES = 4,
    ENTRY_BYTES = DENSE_ENTRY_WORDS * WORD_BYTES,
};

static size_t directory_bytes(uint32_t cells)
{
    return (size_t)dense_divide_up(cells, DENSE_BLOCK_CELLS) * ENTRY_BYTES;
}

size_t dense_most_bytes(uint32_t cells)
{
    size_t groups = dense_divide_up(cells, DENSE_GROUP_CELLS);
    return (1 + groups * (1 + DENSE_GROUP_CELLS)) * WORD_BYTES + DENSE_OVERRUN_BYTES + directory_bytes(cells);
}

struct dense_writer dense_begin(uint32_t cells, uint8_t *out)
{
    uint8_t *directory = out + dense_most_bytes(cells) - directory_bytes(cells);
    return (struct dense_writer){out, mempcpy(out, &cells, sizeof cells), directory, directory, {0}};
}

void dense_add_block(struct dense_writer *writer, const struct compact_format *format, const uint32_t *words,
                     uint32_t count)
{
    uint32_t filled[DENSE_BLOCK_CELLS];
    if (count % DENSE_GROUP_CELLS) {
        memcpy(filled, words, count * sizeof *words);
        for (; count % DENSE_GROUP_CELLS; count++)
            filled[count] = filled[count - 1];
        words = filled;
    }
    struct packing packing;
    writer->next = dense_write_fields(format, words, count, writer->next, &packing, writer->ahead);
    uint32_t end = (uint32_t)((size_t)(writer->next - writer->column) / WORD_BYTES);
    writer->next_entry = mempcpy(writer->next_entry, &end, sizeof end);
    writer->next_entry = mempcpy(writer->next_entry, packing.shift, sizeof packing.shift);
    writer->next_entry = mempcpy(writer->next_entry, packing.bits, sizeof packing.bits);
}

size_t dense_end(struct dense_writer *writer)
{
    size_t bytes = (size_t)(writer->next_entry - writer->directory);
    memmove(writer->next, writer->directory, bytes);
    return (size_t)(writer->next - writer->column) + bytes;
}

size_t dense_encode(const Gbts__ModuleTable *table, const Gbts__Event *event, uint8_t *out)
{
    struct dense_writer writer = dense_begin((uint32_t)event->n_compact, out);
    size_t runs = MIN(event->n_run_module, event->n_run_length), run = 0;
    uint64_t run_end = 0;
    for (size_t first = 0; first < event->n_compact; first += DENSE_BLOCK_CELLS) {
        // A block takes the format of its first cell.
        while (run_end <= first && run < runs)
            run_end += event->run_length[run++];
        size_t module = run > 0 ? module_table_find(table, event->run_module[run - 1]) : MODULE_NOT_FOUND;
        const struct compact_format format =
            compact_format_of(table->designs[module == MODULE_NOT_FOUND ? 0 : table->design[module]]);
        for (size_t i = 0; i < DENSE_STREAMS_AHEAD; i++)
            writer.ahead[i] = (uintptr_t)(event->compact + first) + sizeof(uint32_t[DENSE_BLOCK_CELLS]);
        dense_add_block(&writer, &format, event->compact + first,
                        (uint32_t)MIN(event->n_compact - first, DENSE_BLOCK_CELLS));
    }
    return dense_end(&writer);
}

bool dense_open(struct dense_column *column, const void *bytes, size_t words, struct failure *failure)
{
    return dense_column_open(column, bytes, (uint32_t)words) == DENSE_SOUND ||
           FAILED(failure, DENSE_COUNT_MESSAGE, column->words, column->cells);
}

bool dense_decode(struct dense_column column, void *out, struct failure *failure)
{
    for (uint32_t block = 0; block < dense_divide_up(column.cells, DENSE_BLOCK_CELLS); block++) {
        uint32_t words[DENSE_BLOCK_CELLS];
        enum dense_fault fault = dense_block_decode(column, block, words);
        if (fault != DENSE_SOUND)
            return FAILED(failure, DENSE_BLOCK_MESSAGE, block, dense_fault_text(fault));
        out = mempcpy(out, words, MIN(column.cells - block * DENSE_BLOCK_CELLS, DENSE_BLOCK_CELLS) * sizeof *words);
    }
    return true;
}
