#include "client/cli/remote/loss_warning.h"

#include "client/cli/message.h"

enum {
    SEEDS_BETWEEN_JUDGEMENTS = MONITOR_SEEDS / 8
};

// What a server does not say stays 0, which means not measured.
static struct monitor_assumptions ask_assumptions(const struct session_options *session, gbts_client *client,
                                                  size_t server)
{
    struct monitor_assumptions assumed = {0};
    gbts_reply *hello;
    if (gbts_ping(client, server, milliseconds(session->connect_timeout), &hello) == GBTS_OK) {
        gbts_fact_number(hello, "beam_spread", &assumed.beam_spread);
        gbts_fact_number(hello, "calibrated_seeds_per_node", &assumed.seeds_per_node);
        gbts_fact_number(hello, "calibrated_nodes_per_event", &assumed.nodes_per_event);
    }
    gbts_reply_destroy(hello);
    return assumed;
}

void loss_warning_judge(struct loss_warning *warning)
{
    struct monitor_reading reading = {0};
    seed_monitor_judge(&warning->monitor, &reading);
    warning->unjudged = 0;
    for (int cause = 0; cause < LOSS_CAUSES; cause++) {
        if (!reading.losing[cause] || warning->is_told[cause])
            continue;
        char text[MONITOR_TEXT_BYTES];
        seed_monitor_explain(&warning->monitor.assumed, &reading, cause, text);
        message_note("warning: as of event %zu, %s", warning->last_event, text);
        warning->is_told[cause] = true;
    }
}

// The daemon's own monitor goes on without them.
static bool has_columns_to_judge(const struct request_options *options)
{
    column_set needed = MONITOR_COLUMNS | columns_if(request_options_wishes(options).rounds, COLUMN(round));
    return !(needed & ~request_options_columns(options));
}

void loss_warning_add(struct loss_warning *warning, const struct session_options *session, gbts_client *client,
                      const struct request_options *options, const struct event_input *input, const gbts_reply *reply)
{
    if (options->task != GBTS_SEED || options->trial || !has_columns_to_judge(options))
        return;
    uint64_t geometry = gbts_reply_get(reply, GBTS_REPLY_GEOMETRY),
             conditions = gbts_reply_get(reply, GBTS_REPLY_CONDITIONS);
    if (geometry != warning->geometry || conditions != warning->conditions) {
        loss_warning_judge(warning);
        *warning = (struct loss_warning){.geometry = geometry, .conditions = conditions};
        if (conditions != 0)
            warning->monitor.assumed = ask_assumptions(session, client, gbts_reply_get(reply, GBTS_REPLY_SERVER));
    }
    const gbts_result *result = gbts_reply_event(reply, 0);
    const struct seed_columns seeds = event_result_of(result).seeds;
    const struct monitor_event event = {
        .seeds = seeds.n_quality,
        .nodes = gbts_result_count(result, GBTS_COUNT_NODES),
        .q_over_pt = seeds.q_over_pt,
        .phi = seeds.phi,
        .d0 = seeds.d0,
        .chi2 = seeds.chi2,
        .hit_start = seeds.hit_start,
        .round = seeds.round,
        .is_triplets = options->triplets,
        .is_restricted = options->min_pt != 0 || options->region_count > 0 || options->near_vertices,
    };
    warning->last_event = input->number;
    warning->unjudged += 1 + seed_monitor_add(&warning->monitor, &event);
    if (warning->unjudged >= SEEDS_BETWEEN_JUDGEMENTS)
        loss_warning_judge(warning);
}
