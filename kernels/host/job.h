// An event's way in and out of engine_run: the checks before the kernels, and its result after them.
#ifndef GBTS_KERNELS_HOST_JOB_H
#define GBTS_KERNELS_HOST_JOB_H

#include "kernels/host/state.h"

// Leaves the job pending, or else failed.
void job_begin(struct job *job, struct engine_slot *slot, const struct engine_event *event,
               struct engine_result *result);

// Ends the job.
__attribute__((format(printf, 3, 4))) void job_fail(struct job *job, enum engine_status status, const char *format,
                                                    ...);
// Ends the job with a verdict of the kernels that larger buffers cannot mend, and names the item at fault.
void job_fail_by_verdict(struct job *job, const struct engine *engine);

// Fills in the result of a job that has its output.
void job_deliver(struct job *job, struct engine_slot *slot);

#endif
