// Each case is run by the host, and then twice by the device: launch by launch, and as one pass. The first stops at a
// wrong tally, before a later stage can trip over it. In the end the results must be the same bytes.
//
// The buffers between two stages cannot be compared, as many are in order of arrival. So the stage at fault is found by
// letting the host finish the pass from the device's buffers after each launch, until that gives another result.
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/error.h"
#include "kernels/host/proof_side.h"

enum {
    MOST_TRACKS = 400,
    LEAST_TRACKS = 16,
    MOST_CROSSINGS_TRIED = 30000000, // tracks times modules
    FINISHING_SECONDS = 10,
};

enum finding {
    AGREES,
    DIFFERS,
    DEVICE_FAILED,
    CANNOT_RUN,
    TOO_CROWDED, // the host itself met a limit, after which tallies depend on the order of the lanes
};

struct proof {
    struct proof_side device, reference, stand_in;
    struct tally expected[LAUNCH_COUNT][PROOF_EVENTS]; // after each launch
    struct proof_case chosen;
    uint32_t launch;    // at fault, or NONE
    uint32_t proven[2]; // stages, by flips_evenness
    struct engine_proof *report;
    struct engine_error *error;
};

// The stage whose counts show that this one had something to do. Most count for themselves.
static enum stage witness_of(enum stage stage)
{
    switch (stage) {
    case STAGE_DECODE:
        return STAGE_RUNS;
    case STAGE_JOIN:
    case STAGE_POINTS:
        return STAGE_NODES;
    case STAGE_SLOPES:
        return STAGE_SIEVE;
    case STAGE_TRACKS:
        return STAGE_AWARD;
    case STAGE_OUTPUT:
        return STAGE_TILES;
    default:
        return stage;
    }
}

static void note_what_is_proven(struct proof *proof)
{
    const struct tally fresh = {.verdict = VERDICT_GOOD}, *before = &fresh;
    bool is_first_event = proof->chosen.events->dense.length > 0 && proof->reference.pass.kind != PASS_COSTLY;
    uint32_t counted = 0, launched = 0;
    for (uint32_t launch = 0; launch < LAUNCH_COUNT; before = proof->expected[launch++]) {
        launched |= (uint32_t)proof_side_has_launch(&proof->reference, launch) << launch % STAGE_COUNT;
        counted |= (uint32_t)!tallies_agree(before, proof->expected[launch]) << launch % STAGE_COUNT;
        if (is_first_event && !proof->chosen.flips_evenness && launch % STAGE_COUNT == STAGE_MERGE)
            proof->report->seeds[launch / STAGE_COUNT] =
                max_u32(proof->expected[launch]->seeds, before->seeds) - before->seeds;
    }
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        proof->proven[proof->chosen.flips_evenness] |= launched & (counted >> witness_of(stage) & 1) << stage;
}

static enum finding run_reference(struct proof *proof)
{
    if (!proof_side_prepare(&proof->reference, &proof->chosen, proof->error))
        return CANNOT_RUN;
    for (uint32_t launch = 0; launch < LAUNCH_COUNT; launch++) {
        proof_side_run(&proof->reference, (struct span){launch, launch + 1}, proof->error);
        for (uint32_t i = 0; i < proof->chosen.count; i++) {
            proof->expected[launch][i] = *proof_side_tally(&proof->reference, i);
            if (proof->expected[launch][i].verdict != VERDICT_GOOD)
                return TOO_CROWDED;
        }
    }
    if (proof->chosen.count == 1)
        note_what_is_proven(proof);
    return AGREES;
}

// A child does it, as wrong buffers may make the later stages crash or never end.
static enum finding finish_on_host(struct proof *proof, uint32_t next_launch)
{
    if (!proof_side_prepare(&proof->stand_in, &proof->chosen, proof->error) ||
        !proof_side_take_over(&proof->stand_in, &proof->device, proof->error))
        return CANNOT_RUN;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        signal(SIGALRM, SIG_DFL);
        alarm(FINISHING_SECONDS);
        proof_side_run(&proof->stand_in, (struct span){next_launch, LAUNCH_COUNT}, proof->error);
        _exit(!proof_sides_agree(&proof->stand_in, &proof->reference));
    }
    int status;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child)
        return CANNOT_RUN;
    return status == 0 ? AGREES : DIFFERS;
}

static enum finding run_in_steps(struct proof *proof, bool seeks_cause)
{
    struct proof_side *device = &proof->device;
    if (!proof_side_prepare(device, &proof->chosen, proof->error))
        return CANNOT_RUN;
    for (uint32_t launch = 0; launch < LAUNCH_COUNT; launch++) {
        if (!proof_side_has_launch(device, launch))
            continue;
        proof->launch = launch;
        if (!proof_side_run(device, (struct span){launch, launch + 1}, proof->error))
            return DEVICE_FAILED;
        for (uint32_t i = 0; i < proof->chosen.count; i++)
            if (!tallies_agree(proof_side_tally(device, i), &proof->expected[launch][i]))
                return DIFFERS;
        enum finding finding = seeks_cause ? finish_on_host(proof, launch + 1) : AGREES;
        if (finding != AGREES)
            return finding;
    }
    return proof_sides_agree(device, &proof->reference) ? AGREES : DIFFERS;
}

static enum finding run_whole(struct proof *proof)
{
    proof->launch = NONE;
    if (!proof_side_prepare(&proof->device, &proof->chosen, proof->error))
        return CANNOT_RUN;
    if (!proof_side_run(&proof->device, (struct span){0, LAUNCH_COUNT}, proof->error))
        return DEVICE_FAILED;
    return proof_sides_agree(&proof->device, &proof->reference) ? AGREES : DIFFERS;
}

static void blame(struct proof *proof, enum finding finding)
{
    static const char *const rounds[ENGINE_ROUNDS] = {"the first round", "the round near vertices",
                                                      "the displaced round"};
    const struct engine_error cause = *proof->error;
    uint32_t seen = proof->launch;
    bool has_cause = finding == DIFFERS && run_in_steps(proof, true) == DIFFERS;
    uint32_t launch = has_cause ? proof->launch : seen;
    char place[128] = "in a whole pass, though in no stage on its own";
    if (launch != NONE)
        snprintf(place, sizeof place, "%s the stage \"%s\" of %s", has_cause ? "in" : "in or before",
                 engine_stage_name(launch % STAGE_COUNT), rounds[launch / STAGE_COUNT]);
    const struct pass *pass = &proof->reference.pass;
    error_print(proof->error, "it %s %s (a %s pass, an %s detector)%s%.80s",
                finding == DIFFERS ? "differs from the CPU" : "failed", place,
                pass->kind == PASS_COSTLY ? "costly"
                : pass->feigns_load       ? "busy"
                                          : "lone",
                pass->is_uneven ? "uneven" : "even", finding == DIFFERS ? "" : ": ",
                finding == DIFFERS ? "" : cause.message);
    proof->report->device_is_faulty = true;
}

static enum finding try_case(struct proof *proof, struct proof_case chosen)
{
    proof->chosen = chosen;
    enum finding finding = run_reference(proof);
    finding = finding == AGREES ? run_in_steps(proof, false) : finding;
    if (finding == AGREES) {
        // Zeros do the least harm after a stage that fails to write, but would hide one that fails to clear.
        proof->chosen.rubbish = 0xa5;
        finding = run_whole(proof);
    }
    if (finding == DIFFERS || finding == DEVICE_FAILED)
        blame(proof, finding);
    return finding;
}

// A back end may have kernels of their own for a lone event, for a busy device, for a costly pass and for an uneven
// detector.
static enum finding try_cases(struct proof *proof, const struct proof_events *made, bool flips_evenness)
{
    uint32_t cheap = min_u32(made->count, PROOF_COUNTED), most = proof->device.engine->backend->pass_events;
    enum finding finding = AGREES;
    for (uint32_t i = 0; i < made->count && finding == AGREES; i++)
        finding = try_case(proof, (struct proof_case){made->events + i, 1, false, flips_evenness, 0});
    for (uint32_t i = 0; i < cheap && finding == AGREES; i += most)
        finding =
            try_case(proof, (struct proof_case){made->events + i, min_u32(cheap - i, most), true, flips_evenness, 0});
    return finding;
}

static enum finding try_tracks(struct proof *proof, const struct detector *detector, uint32_t track_count)
{
    struct proof_events *made = calloc(1, sizeof *made);
    if (!made) {
        error_print(proof->error, "out of memory");
        return CANNOT_RUN;
    }
    proof_events_make(made, detector, track_count);
    proof->proven[0] = proof->proven[1] = 0;
    enum finding finding = try_cases(proof, made, false);
    finding = finding == AGREES ? try_cases(proof, made, true) : finding;
    proof->report->unproven_stages = ((1U << STAGE_COUNT) - 1) & ~(proof->proven[0] & proof->proven[1]);
    free(made);
    return finding;
}

// In a small detector, the tracks lie so close that their pairs outgrow the buffers. Fewer are then tried.
static bool try_fewer_and_fewer(struct proof *proof, const struct detector *detector)
{
    uint32_t tracks = min_u32(max_u32(MOST_CROSSINGS_TRIED / detector->module_count, LEAST_TRACKS), MOST_TRACKS);
    enum finding finding = try_tracks(proof, detector, tracks);
    while (finding == TOO_CROWDED && tracks > 0)
        finding = try_tracks(proof, detector, tracks /= 3);
    if (finding == TOO_CROWDED)
        error_print(proof->error, "the CPU cannot compute its events");
    return finding == AGREES;
}

bool engine_prove(const struct engine_detector *detector, struct engine_proof *report, struct engine_error *error)
{
    *report = (struct engine_proof){0};
    struct proof *proof = aligned_alloc(alignof(struct proof), sizeof *proof);
    if (!proof)
        return error_set(error, "out of memory");
    memset(proof, 0, sizeof *proof);
    proof->report = report;
    proof->error = error;
    struct backend *host = cpu_backend_open(&(struct resources){.cpu_threads = 1, .arena_mb = 1}, error);
    if (host)
        host->pass_events = PROOF_EVENTS;
    bool passed = host && proof_side_open(&proof->reference, host, detector, error) &&
                  proof_side_open(&proof->stand_in, host, detector, error) &&
                  proof_side_open(&proof->device, detector->engine->backend, detector, error) &&
                  try_fewer_and_fewer(proof, &detector->on_host);
    proof_side_close(&proof->device);
    proof_side_close(&proof->stand_in);
    proof_side_close(&proof->reference);
    if (host)
        host->close(host);
    free(proof);
    return passed;
}
