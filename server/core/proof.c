#include "server/core/proof.h"

#include <stdio.h>
#include <uv.h>

#include "server/core/log.h"

static void warn_of_unproven(uint32_t stages)
{
    char names[ENGINE_MAX_STAGES * 32];
    size_t length = 0;
    for (uint32_t stage = 0; engine_stage_name(stage) && length < sizeof names; stage++)
        if (stages >> stage & 1)
            length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", length ? ", " : "",
                                       engine_stage_name(stage));
    log_always(LOG_WARNING, "not proven, as the proof's tracks give these stages nothing to do in this detector: %s",
               names);
}

bool prove_device(const struct engine *engine, const struct engine_detector *detector, bool *is_faulty,
                  struct failure *failure)
{
    struct engine_info info;
    engine_get_info(engine, &info);
    if (info.backend == ENGINE_BACKEND_CPU)
        return true;
    struct engine_proof proof;
    struct engine_error error;
    uint64_t started = uv_hrtime();
    bool passed = engine_prove(detector, &proof, &error);
    *is_faulty = proof.device_is_faulty;
    if (!passed)
        return FAILED(failure, "the %s back end (%s) %s: %s", engine_backend_facts(info.backend).title, info.device,
                      *is_faulty ? "has failed its proof, and must not serve" : "cannot be proven", error.message);
    log_line(LOG_INFO,
             "the device gave the CPU's bytes in its proof, which took %.0f ms; its rounds had %u, %u and %u seeds",
             (double)(uv_hrtime() - started) / 1e6, proof.seeds[ENGINE_ROUND_FIRST],
             proof.seeds[ENGINE_ROUND_NEAR_VERTICES], proof.seeds[ENGINE_ROUND_DISPLACED]);
    if (proof.unproven_stages)
        warn_of_unproven(proof.unproven_stages);
    return true;
}
