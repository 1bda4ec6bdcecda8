// How a stage fails its event, and how it keeps within the work limit.
#ifndef GBTS_KERNELS_VERDICT_H
#define GBTS_KERNELS_VERDICT_H

#include "kernels/device/lanes.h"
#include "kernels/event.h"

KERNEL_FN void event_fail(const struct event *event, enum stage stage, uint32_t index, enum failure_kind failure)
{
    atomic_min_u64(&event->tally->verdict, verdict_of(event->round, stage, index, failure));
}

// Failures in the running stage do not count: all lanes of a block must get the same answer.
KERNEL_FN bool event_failed_before(const struct event *event, enum stage stage)
{
    return event->tally->verdict < verdict_of(event->round, stage, 0, FAILURE_RUN_LENGTHS);
}

// False once the stage has passed its limit. The total does not depend on the order, so neither does the verdict.
KERNEL_FN bool work_charge(const struct event *event, enum stage stage, uint64_t steps)
{
    if (!stop_is_asked(event->stop) && atomic_add_u64(&event->tally->work[stage], steps) + steps <= event->max_work)
        return true;
    event_fail(event, stage, 0, FAILURE_WORK);
    return false;
}

// Call before doing the steps. On false, skip them. A lane runs up a small debt before it touches the shared counter.
KERNEL_FN bool work_borrow(const struct event *event, enum stage stage, uint32_t *debt, uint32_t steps)
{
    *debt += steps;
    if (*debt <= event->max_debt)
        return true;
    bool allowed = work_charge(event, stage, *debt);
    // A lane that was refused stays at its limit, so that it asks again before any further step.
    *debt = allowed ? 0 : event->max_debt;
    return allowed;
}

// For all lanes, when their work is done. Nobody waits for the total: the host holds it against the limit.
KERNEL_FN void work_settle(const struct event *event, enum stage stage, uint32_t debt)
{
    lanes_add_u64(&event->tally->work[stage], debt);
}

#endif
