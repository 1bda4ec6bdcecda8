// Puts a verdict into words. The kernels give only the kind of failure and an index.
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "kernels/cluster/cell.h"
#include "kernels/host/job.h"
#include "kernels/seed/chain_word.h"

void job_fail(struct job *job, enum engine_status status, const char *format, ...)
{
    job->pending = false;
    job->output = NULL;
    *job->result = (struct engine_result){.status = status, .work = job->result->work};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->result->message, sizeof job->result->message, format, arguments);
    va_end(arguments);
}

static uint64_t cells_before_run(const struct event_input *input, uint32_t run)
{
    uint64_t cells = 0;
    for (uint32_t i = 0; i < run; i++)
        cells += input->run_length[i];
    return cells;
}

static void fail_run_lengths(struct job *job)
{
    uint64_t in_runs = cells_before_run(&job->input, job->input.run_count), given = job->input.cell_count;
    job_fail(job, ENGINE_BAD_EVENT, "cell %" PRIu64 " %s: the runs hold %" PRIu64 " cells, but the event has %" PRIu64,
             in_runs < given ? in_runs : given, in_runs < given ? "is in no run" : "is missing", in_runs, given);
}

static enum dense_fault decode_on_host(const struct event_input *input, uint32_t block, uint32_t *words)
{
    const struct dense_column column = {(const uint8_t *)input->dense, input->dense_words, input->cell_count};
    return dense_block_decode(column, block, words);
}

static void fail_dense(struct job *job, uint32_t block)
{
    uint32_t words[DENSE_BLOCK_CELLS];
    job_fail(job, ENGINE_BAD_EVENT, DENSE_BLOCK_MESSAGE, block,
             dense_fault_text(decode_on_host(&job->input, block, words)));
}

static struct cell cell_on_host(const struct event_input *input, struct readout readout, uint32_t index)
{
    if (!input->dense)
        return cell_read(input, readout, index);
    uint32_t words[DENSE_BLOCK_CELLS] = {0};
    decode_on_host(input, index / DENSE_BLOCK_CELLS, words);
    return cell_read(&(struct event_input){.compact = words}, readout, index % DENSE_BLOCK_CELLS);
}

static void fail_cell(struct job *job, uint32_t index)
{
    const struct event_input *input = &job->input;
    const struct detector *detector = &job->event->detector->on_host;
    uint32_t run = 0;
    for (uint32_t end = input->run_length[0]; end <= index; end += input->run_length[run])
        run++;
    uint64_t id = input->run_module[run];
    struct readout readout = detector->modules[module_index_of(detector, id)].readout;
    struct cell cell = cell_on_host(input, readout, index);

    char cause[96];
    if (cell_is_inside(cell, readout))
        snprintf(cause, sizeof cause, "the activation is %g, but must be finite and not negative", cell.activation);
    else
        snprintf(cause, sizeof cause, "the module has only %u by %u channels", readout.channels[0],
                 readout.channels[1]);
    job_fail(job, ENGINE_BAD_EVENT, "cell %u (module %" PRIu64 ", channel0 %u, channel1 %u): %s", index, id,
             cell.channel0, cell.channel1, cause);
}

static void fail_point(struct job *job, uint32_t index)
{
    const struct event_input *input = &job->input;
    float x = input->point_x[index], y = input->point_y[index], z = input->point_z[index];
    if (module_index_of(&job->event->detector->on_host, input->point_module[index]) == NONE)
        job_fail(job, ENGINE_BAD_EVENT, "space point %u: module %" PRIu64 " is unknown", index,
                 input->point_module[index]);
    else if (!position_is_sound(x, y, z))
        job_fail(job, ENGINE_BAD_EVENT, "space point %u: (%g, %g, %g) is not within %g mm of the origin", index, x, y,
                 z, MAX_COORDINATE);
    else
        job_fail(job, ENGINE_BAD_EVENT, "space point %u: the width is %g, but must be finite and not negative", index,
                 input->point_width[index]);
}

void job_fail_by_verdict(struct job *job, const struct engine *engine)
{
    uint64_t verdict = job->tally.verdict;
    uint32_t index = verdict_index(verdict);
    switch (verdict_failure(verdict)) {
    case FAILURE_RUN_LENGTHS:
        fail_run_lengths(job);
        break;
    case FAILURE_UNKNOWN_MODULE:
        job_fail(job, ENGINE_BAD_EVENT, "cell %" PRIu64 " (run %u): module %" PRIu64 " is unknown",
                 cells_before_run(&job->input, index), index, job->input.run_module[index]);
        break;
    case FAILURE_DENSE:
        fail_dense(job, index);
        break;
    case FAILURE_CELL:
        fail_cell(job, index);
        break;
    case FAILURE_POINT:
        fail_point(job, index);
        break;
    case FAILURE_EDGES_OF_NODE:
        job_fail(job, ENGINE_WORK_LIMIT, "the event passed a fixed limit while %s: a node has more than %d of them",
                 engine_stage_name(STAGE_EDGES), 1 << ORDINAL_BITS);
        break;
    case FAILURE_ROUNDS:
        job_fail(job, ENGINE_WORK_LIMIT, "the event passed a fixed limit while %s: it needs more than %d rounds",
                 engine_stage_name(STAGE_AWARD), MAX_BIDDING_ROUNDS);
        break;
    default:
        job_fail(job, ENGINE_WORK_LIMIT, "the event passed the work limit while %s (max-work is %u)",
                 engine_stage_name(verdict_stage(verdict)), engine->resources.max_work);
    }
}
