#include "client/cli/bench/words.h"

#include <stdlib.h>

#include "client/toolkit/files/event_store.h"

int event_words_make(struct event_words *words, const struct event_cells *cells, const gbts_client *client)
{
    *words = (struct event_words){GBTS__EVENT__INIT, calloc(cells->count + 1, sizeof *words->words)};
    if (!words->words || !event_make_runs(&words->runs, cells))
        return GBTS_ERROR_NO_MEMORY;
    struct module_lookup modules = module_lookup_of_client(client);
    struct failure failure;
    return event_cells_encode(cells, &modules, words->words, &failure) ? GBTS_OK : GBTS_ERROR_BAD_EVENT;
}

void event_words_free(struct event_words *words)
{
    event_free_made(&words->runs);
    free(words->words);
}
