// Warns when the seeds of a run show that tracks are being lost.
#ifndef GBTS_CLIENT_CLI_REMOTE_LOSS_WARNING_H
#define GBTS_CLIENT_CLI_REMOTE_LOSS_WARNING_H

#include "client/cli/remote/event_input.h"
#include "proto/seed_monitor.h"

// All zero at the start of a run.
struct loss_warning {
    uint64_t geometry, conditions; // the versions that the rest is about
    struct seed_monitor monitor;
    size_t unjudged; // seeds taken since the last judgement, and one for each event
    size_t last_event;
    bool is_told[LOSS_CAUSES];
};

// Takes the good reply to one event. After a change of conditions, it asks the server what they assume.
void loss_warning_add(struct loss_warning *warning, const struct session_options *session, gbts_client *client,
                      const struct request_options *options, const struct event_input *input, const gbts_reply *reply);
// Warns now of whatever is new. Adding does so from time to time, but the end of a run needs this.
void loss_warning_judge(struct loss_warning *warning);

#endif
