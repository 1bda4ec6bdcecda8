// Gets the result of one event.
#ifndef GBTS_CLIENT_CLI_REMOTE_EVENT_CALL_H
#define GBTS_CLIENT_CLI_REMOTE_EVENT_CALL_H

#include "client/cli/remote/event_input.h"
#include "client/cli/remote/request_options.h"
#include "client/cli/remote/session.h"

// Sends the event alone. With EXIT_DONE the caller owns *reply, whose one result is good. Otherwise *reply is
// NULL, a message has been written, and the status is that of session_judge.
int event_call(const struct session_options *session, gbts_client *client, const struct request_options *options,
               const struct event_input *input, enum gbts_cell_form form, gbts_reply **reply);

#endif
