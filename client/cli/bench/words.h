// An event in the compact form, as a readout that makes the words itself would hold it.
#ifndef GBTS_CLIENT_CLI_BENCH_WORDS_H
#define GBTS_CLIENT_CLI_BENCH_WORDS_H

#include "client/cli/remote/event_input.h"

struct event_words {
    Gbts__Event runs;
    uint32_t *words; // one a cell
};

// Returns a code of the library. Either way the caller frees *words.
int event_words_make(struct event_words *words, const struct event_cells *cells, const gbts_client *client);
void event_words_free(struct event_words *words);

#endif
