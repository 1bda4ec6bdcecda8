// Every stage, for a back end to include once. It calls `if (stage_begins(event, STAGE_X)) function(event, scratch);`
// for each row of STAGE_LIST, with the stage's whole grid and a scratch for each block, which starts as rubbish. One
// stage ends before the next begins.
#ifndef GBTS_KERNELS_STAGES_H
#define GBTS_KERNELS_STAGES_H

#include "kernels/cluster/decode.h"
#include "kernels/cluster/join.h"
#include "kernels/cluster/stages.h"
#include "kernels/seed/bridges.h"
#include "kernels/seed/chains.h"
#include "kernels/seed/connections.h"
#include "kernels/seed/edges.h"
#include "kernels/seed/following.h"
#include "kernels/seed/leftovers.h"
#include "kernels/seed/nodes.h"
#include "kernels/seed/output.h"
#include "kernels/seed/slopes.h"
#include "kernels/seed/tracks.h"
#include "kernels/seed/work_count.h"

KERNEL_FN bool stage_begins(const struct event *event, enum stage stage)
{
    if (block_index() == 0 && lane_index() == 0)
        event->tally->started_ns[event->round][stage] = clock_ns();
    return event_has_stage(event, stage) && (stage == STAGE_OUTPUT || !event_failed_before(event, stage));
}

#endif
