#include "client/cli/bench/workload.h"

#include <stdlib.h>

#include "client/cli/message.h"
#include "client/cli/progress.h"
#include "client/toolkit/files/event_store.h"

// An event in the compact form, as a readout that makes the words itself would hold it.
struct event_words {
    Gbts__Event runs;
    uint32_t *words; // one a cell
};

static int get_references(struct workload *workload, const struct session_options *session, gbts_client *client,
                          char **names)
{
    const struct workload_options *options = workload->options;
    int status = EXIT_DONE;
    enum cell_choice choice =
        (options->keep_order ? 0 : SORTED_SEEDING_CELLS) | (options->all_modules ? WITH_OTHER_CELLS : 0);
    struct event_notes notes = {0};
    struct progress progress;
    progress_begin(&progress, "events", workload->listed_count);
    for (size_t i = 0; i < workload->listed_count && status <= EXIT_BAD_INPUT; i++) {
        progress_step(&progress, i);
        struct event_input *input = &workload->inputs[workload->event_count];
        int event_status = EXIT_BAD_INPUT;
        if (event_input_read(input, names[i], i, client, choice))
            event_status =
                event_call(session, client, &options->request, input, GBTS_COMPACT, &workload->references[i]);
        if (event_status != EXIT_DONE) {
            event_input_free(input);
            status = event_status;
            continue;
        }
        const gbts_result *result = gbts_reply_event(workload->references[i], 0);
        event_input_tell(input, client, GBTS_COMPACT, workload->references[i], &notes);
        workload->event_count++;
        workload->cells += input->cells.count;
        workload->seeds += gbts_result_count(result, GBTS_COUNT_SEEDS);
    }
    progress_end(&progress);
    return status;
}

// Returns a code of the library.
static int make_words(struct event_words *words, const struct event_cells *cells, const gbts_client *client)
{
    *words = (struct event_words){GBTS__EVENT__INIT, calloc(cells->count + 1, sizeof *words->words)};
    if (!words->words || !event_make_runs(&words->runs, cells))
        return GBTS_ERROR_NO_MEMORY;
    struct module_lookup modules = module_lookup_of_client(client);
    return event_cells_encode(cells, &modules, words->words, &(struct failure){0}) ? GBTS_OK : GBTS_ERROR_BAD_EVENT;
}

int workload_start_request(const struct workload *workload, gbts_client *client, gbts_request **request)
{
    int code = request_options_apply(&workload->options->request, client, request);
    return code == GBTS_OK ? gbts_request_set(*request, GBTS_OPTION_STAGE_TIMES, workload->options->stages) : code;
}

static int add_event(const struct workload *workload, size_t index, gbts_request *request)
{
    const struct event_input *input = &workload->inputs[index];
    const struct event_words *ready = &workload->words[index];
    if (workload->options->packing != PACK_WORDS || input->is_points)
        return event_input_add(input, GBTS_COMPACT, request);
    return gbts_request_add_compact(request, input->number, ready->runs.n_run_module, ready->runs.run_module,
                                    ready->runs.run_length, input->cells.count, ready->words);
}

// Every request is full: the last takes up the first events again.
int workload_fill(const struct workload *workload, size_t number, gbts_request *request)
{
    gbts_request_clear(request);
    uint64_t batch = workload->options->batch;
    int code = GBTS_OK;
    for (uint64_t i = 0; i < batch && code == GBTS_OK; i++)
        code = add_event(workload, (number * batch + i) % workload->event_count, request);
    return code;
}

// Returns a code of the library.
static int prepare_requests(struct workload *workload, gbts_client *client)
{
    const struct workload_options *options = workload->options;
    size_t count = (workload->event_count + options->batch - 1) / options->batch;
    int code = GBTS_OK;
    for (size_t i = 0; options->packing == PACK_WORDS && i < workload->event_count && code == GBTS_OK; i++)
        code = make_words(&workload->words[i], &workload->inputs[i].cells, client);
    for (size_t i = 0; options->packing == PACK_ONCE && i < count && code == GBTS_OK; i++) {
        code = workload_start_request(workload, client, &workload->requests[i]);
        if (code == GBTS_OK)
            code = workload_fill(workload, i, workload->requests[i]);
    }
    workload->request_count = code == GBTS_OK ? count : 0;
    return code;
}

int workload_make(struct workload *workload, const struct workload_options *options,
                  const struct session_options *session, gbts_client *client, const struct event_list *events)
{
    *workload = (struct workload){
        .options = options,
        .references = calloc(events->count, sizeof(gbts_reply *)),
        .inputs = calloc(events->count, sizeof *workload->inputs),
        .words = calloc(events->count, sizeof *workload->words),
        .requests = calloc(events->count, sizeof(gbts_request *)),
    };
    if (!workload->references || !workload->inputs || !workload->words || !workload->requests)
        return message_error("out of memory");
    workload->listed_count = events->count;
    int status = get_references(workload, session, client, events->items);
    int code = status <= EXIT_BAD_INPUT ? prepare_requests(workload, client) : GBTS_OK;
    return code == GBTS_OK ? status : message_error("cannot pack the requests: %s", gbts_strerror(code));
}

void workload_free(struct workload *workload)
{
    for (size_t i = 0; i < workload->listed_count; i++)
        gbts_reply_destroy(workload->references[i]);
    for (size_t i = 0; i < workload->event_count; i++) {
        event_input_free(&workload->inputs[i]);
        event_free_made(&workload->words[i].runs);
        free(workload->words[i].words);
        gbts_request_destroy(workload->requests[i]);
    }
    free(workload->references);
    free(workload->inputs);
    free(workload->words);
    free(workload->requests);
}

bool workload_confirms(const struct workload *workload, const gbts_result *result)
{
    const gbts_result *reference = gbts_reply_event(workload->references[gbts_result_event_id(result)], 0);
    for (enum gbts_count count = GBTS_COUNT_SEEDS; gbts_count_name(count); count++)
        // Ready words have saturated before the library sees them.
        if (count != GBTS_COUNT_SATURATED_CELLS &&
            gbts_result_count(result, count) != gbts_result_count(reference, count))
            return false;
    struct event_result columns = event_result_of(result), expected = event_result_of(reference);
    return event_results_equal(&columns, &expected);
}
