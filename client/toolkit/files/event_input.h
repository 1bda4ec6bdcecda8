// What is sent for one event: those of its cells or space points that the task needs.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_EVENT_INPUT_H
#define GBTS_CLIENT_TOOLKIT_FILES_EVENT_INPUT_H

#include "client/toolkit/files/event_modules.h"

struct event_input {
    const char *name;       // the argument
    size_t number;          // its place among all events, from 0
    uint64_t source_number; // the one that its source has, or NO_EVENT_NUMBER
    unsigned caveats;       // of enum event_caveat

    // One of these three is sent.
    struct event_cells cells;
    struct event_points points;
    const Gbts__Event *saved; // as it is
    bool is_points;

    size_t *origin;               // each cell's place among those of the file, from 0
    bool renumbered;              // some cell or point is not in that place
    Gbts__EventFile *replay;      // from event_input_select, in place of all the above: a file of saved events
    char hint[MODULE_HINT_BYTES]; // on its first unknown module
};

// Bits. The cells of unknown modules are always sent, so that they are reported and not passed over.
enum cell_choice {
    SEEDING_CELLS = 0,
    SORTED_SEEDING_CELLS = 1,                      // by module, channel1 and channel0
    WITH_OTHER_CELLS = 2,                          // also those outside the seeding layers
    WITHOUT_POINTS = 4,                            // space points are refused
    ALL_CELLS = WITH_OTHER_CELLS | WITHOUT_POINTS, // for clustering
};

// Reads the event that input->name names, and fills in the rest. Either way the caller frees *input.
bool event_input_select(struct event_input *input, const struct module_lookup *modules, enum cell_choice choice,
                        struct failure *failure);
void event_input_free(struct event_input *input);

#endif
