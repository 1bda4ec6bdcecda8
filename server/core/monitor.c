#include "server/core/monitor.h"

#include <string.h>
#include <sys/param.h>
#include <uv.h>

#include "server/core/log.h"

#define SECOND (1000 * NANOSECONDS_PER_MS)
// At any rate of events, the sample is renewed twice a second at most. After a pause, two seconds' worth is taken at
// once.
#define TIME_PER_SEED (SECOND / 2 / MONITOR_SEEDS)
#define BURST_TIME (2 * SECOND)
// A cause that comes and goes is logged no more often than this.
#define QUIET_TIME (600 * SECOND)

enum {
    MIN_CHARGE = 8 // seeds, for an event that has fewer
};

void monitor_init(struct monitor *monitor)
{
    *monitor = (struct monitor){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void monitor_restart(struct monitor *monitor, const struct loaded_detector *detector)
{
    const Gbts__Calibration *calibration = loaded_calibration(detector);
    pthread_mutex_lock(&monitor->lock);
    monitor->detector = detector;
    monitor->samples = (struct seed_monitor){0};
    if (calibration)
        monitor->samples.assumed = (struct monitor_assumptions){calibration->beam_spread, calibration->seeds_per_node,
                                                                calibration->nodes_per_event};
    monitor->paid_until = 0;
    monitor->has_news = true;
    pthread_mutex_unlock(&monitor->lock);
    monitor->reading = (struct monitor_reading){0};
    memset(monitor->causes, 0, sizeof monitor->causes);
    monitor->next_review = 0;
}

column_set monitor_wants(const struct monitor *monitor, const struct request *request)
{
    const struct engine_options *options = &request->options;
    if (options->clusters_only || options->trial || monitor->paid_until > uv_hrtime() + BURST_TIME)
        return 0;
    return MONITOR_COLUMNS | columns_if(options->near_vertices || options->max_d0 != 0, COLUMN(round));
}

void monitor_offer(struct monitor *monitor, const struct request *request, const struct engine_result *result,
                   column_set spare_columns)
{
    const struct engine_options *options = &request->options;
    column_set wanted = monitor_wants(monitor, request);
    if (!wanted || wanted & ~(result->form.columns | spare_columns))
        return;
    uint64_t now = uv_hrtime();
    const struct engine_seeds *seeds = &result->seeds;
    const struct monitor_event event = {
        .seeds = seeds->count,
        .nodes = result->counts.nodes,
        .q_over_pt = seeds->q_over_pt,
        .phi = seeds->phi,
        .d0 = seeds->d0,
        .chi2 = seeds->chi2,
        .hit_start = seeds->hit_start,
        .round = seeds->round,
        .is_triplets = options->triplets,
        .is_restricted = options->min_pt != 0 || options->region_count > 0 || options->near_vertices,
    };
    pthread_mutex_lock(&monitor->lock);
    if (request->detector == monitor->detector) {
        size_t taken = seed_monitor_add(&monitor->samples, &event);
        uint64_t paid_until = monitor->paid_until;
        monitor->paid_until = MAX(paid_until, now) + MAX(taken, MIN_CHARGE) * TIME_PER_SEED;
        monitor->has_news = true;
    }
    pthread_mutex_unlock(&monitor->lock);
}

static void tell(struct monitor *monitor, const struct monitor_assumptions *assumed, enum loss_cause cause,
                 uint64_t now)
{
    bool is_losing = monitor->reading.losing[cause];
    if (is_losing == monitor->causes[cause].is_told || (is_losing && now < monitor->causes[cause].quiet_until))
        return;
    monitor->causes[cause].is_told = is_losing;
    if (!is_losing) {
        log_line(LOG_INFO, "the warning about the %s no longer holds", loss_cause_names[cause]);
        return;
    }
    char text[MONITOR_TEXT_BYTES];
    seed_monitor_explain(assumed, &monitor->reading, cause, text);
    log_line(LOG_WARNING, "%s", text);
    monitor->causes[cause].quiet_until = now + QUIET_TIME;
}

void monitor_review(struct monitor *monitor, uint64_t now)
{
    if (!monitor->has_news)
        return;
    // It judges a copy, so that no worker waits for that.
    pthread_mutex_lock(&monitor->lock);
    const struct seed_monitor samples = monitor->samples;
    monitor->has_news = false;
    pthread_mutex_unlock(&monitor->lock);
    seed_monitor_judge(&samples, &monitor->reading);
    for (int cause = 0; cause < LOSS_CAUSES; cause++)
        tell(monitor, &samples.assumed, cause, now);
    monitor->next_review = samples.seeds_taken + samples.events_taken > 0 ? now + SECOND : 0;
}

void monitor_tick(struct monitor *monitor, uint64_t now)
{
    if (now >= monitor->next_review)
        monitor_review(monitor, now);
}
