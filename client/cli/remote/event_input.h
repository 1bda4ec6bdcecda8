// Events on their way to a server, and what the user is told of them.
#ifndef GBTS_CLIENT_CLI_REMOTE_EVENT_INPUT_H
#define GBTS_CLIENT_CLI_REMOTE_EVENT_INPUT_H

#include "client/cli/remote/request_options.h"
#include "client/cli/remote/session.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/event_input.h"
#include "client/toolkit/results/event_result.h"

// The client must be connected, and must outlive the result.
struct module_lookup module_lookup_of_client(const gbts_client *client);

// Expands the operands. A folder that cannot be expanded stays, to fail in its turn like any other bad event. False,
// after a message. Either way the caller frees *list.
bool event_input_list(struct event_list *list, const struct operands *operands);

// False, after a message. Either way the caller frees *input.
bool event_input_load(struct event_input *input, const char *name, size_t number, const gbts_client *client,
                      enum cell_choice choice);
// The same, but a file of saved events is refused.
bool event_input_read(struct event_input *input, const char *name, size_t number, const gbts_client *client,
                      enum cell_choice choice);

// Adds the event to a request, with its number as its id. Returns a code of the library.
int event_input_add(const struct event_input *input, enum gbts_cell_form form, gbts_request *request);

// The columns last as long as the reply.
struct event_result event_result_of(const gbts_result *result);

// Writes the message on an event that failed with this code of the library. `cause` may be "".
void event_report_failure(const struct event_input *input, int code, const char *cause);

// Writes a note on each of the caveats that is not yet in *told, and adds them to it.
void event_tell_caveats(const char *name, size_t number, unsigned caveats, unsigned *told);
void event_tell_saturation(const char *name, size_t number, size_t cells, unsigned *told);

// What a run has told its user so far. All zero at its start.
struct event_notes {
    unsigned caveats;
    bool has_versions;
    uint64_t versions[3]; // the geometry, conditions and settings of the last good reply
};

// For an event that was sent in that form and got a good reply: its caveats, and any change of the server's versions.
void event_input_tell(const struct event_input *input, const gbts_client *client, enum gbts_cell_form form,
                      const gbts_reply *reply, struct event_notes *notes);

// Sends the event alone. With EXIT_DONE the caller owns *reply, whose one result is good. Otherwise *reply is
// NULL, a message has been written, and the status is that of session_judge.
int event_call(const struct session_options *session, gbts_client *client, const struct request_options *options,
               const struct event_input *input, enum gbts_cell_form form, gbts_reply **reply);

#endif
