// What is sent for one event.
#ifndef GBTS_CLIENT_CLI_REMOTE_EVENT_INPUT_H
#define GBTS_CLIENT_CLI_REMOTE_EVENT_INPUT_H

#include "client/cli/options.h"
#include "client/lib/gbts.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/event_modules.h"

struct event_input {
    const char *name;       // the argument
    size_t number;          // its place among all events, from 0
    uint64_t source_number; // the one that its source has, or NO_EVENT_NUMBER
    unsigned caveats;       // of enum event_caveat

    // One of these three goes.
    struct event_cells cells;
    struct event_points points;
    const Gbts__Event *saved; // as it is
    bool is_points;

    size_t *origin;               // each cell's place among those of the file, from 0
    bool renumbered;              // some cell or point is not in that place
    Gbts__EventFile *replay;      // from event_input_load, in place of all the above: a file of saved events
    char hint[MODULE_HINT_BYTES]; // on its first unknown module
};

enum cell_choice {
    ALL_CELLS,            // for clustering, so space points are refused
    SEEDING_CELLS,        // and those of unknown modules, so that they are reported and not passed over
    SORTED_SEEDING_CELLS, // by module, channel1 and channel0
};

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
void event_input_free(struct event_input *input);

// Adds the event to a request, with its number as its id. Returns a code of the library.
int event_input_add(const struct event_input *input, enum gbts_cell_form form, gbts_request *request);

// Says that the event failed, and why.
void event_input_report(const struct event_input *input, int code, const char *cause);
// Writes a note on each of the caveats that is not yet in *told, and adds them to it.
void event_tell_caveats(const char *name, size_t number, unsigned caveats, unsigned *told);
// Those of an event that was sent in that form and got a good result.
unsigned event_input_caveats(const struct event_input *input, const gbts_client *client, enum gbts_cell_form form,
                             const gbts_result *result);

#endif
