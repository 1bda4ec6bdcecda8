// The stages, compiled for one lane.
#include "kernels/device/backend.h"
#include "kernels/stages.h"

#define DEFINE_KERNEL(id, function, scratch_type, ...)       \
    static void function##_kernel(const struct event *event) \
    {                                                        \
        struct scratch_type scratch;                         \
        if (stage_begins(event, STAGE_##id))                 \
            function(event, &scratch);                       \
    }
STAGE_LIST(DEFINE_KERNEL)

void cpu_run_stage(const struct event *event, enum stage stage)
{
#define KERNEL_OF(id, function, ...) function##_kernel,
    static void (*const kernels[])(const struct event *) = {STAGE_LIST(KERNEL_OF)};
    kernels[stage](event);
}
