#include "client/cli/calibrate/trials.h"

#include <stdlib.h>
#include <string.h>

#include "client/cli/message.h"
#include "client/cli/progress.h"
#include "client/toolkit/files/array.h"
#include "proto/calibration.h"
#include "proto/stored_file.h"

// These hold a full sample of tracks, unless the events are nearly all noise.
enum {
    MAX_KEPT_CELLS = 4000000,
    MAX_KEPT_EVENTS = 5000,
};

bool trials_keep(struct trials *trials, struct event_input *event)
{
    size_t cells = event->cells.count + event->points.count;
    if (cells == 0 || trials->cells >= MAX_KEPT_CELLS || trials->event_count == MAX_KEPT_EVENTS)
        return true;
    if (!ARRAY_PUSH(trials->events, trials->event_count, trials->event_capacity, *event))
        return false;
    trials->cells += cells;
    *event = (struct event_input){0};
    return true;
}

void trials_free(struct trials *trials)
{
    for (size_t i = 0; i < trials->event_count; i++)
        event_input_free(&trials->events[i]);
    free(trials->events);
}

static void drop_event(struct trials *trials, size_t index)
{
    event_input_free(&trials->events[index]);
    memmove(&trials->events[index], &trials->events[index + 1],
            (--trials->event_count - index) * sizeof *trials->events);
    trials->failed_events++;
}

static int take_reply(struct trials *trials, const struct event_input *event, const gbts_reply *reply,
                      struct pass *pass)
{
    const gbts_result *result = gbts_reply_event(reply, 0);
    struct seed_columns seeds = event_result_of(result).seeds;
    if (seeds.n_hit_layer != seeds.n_hit_x)
        return message_error("event %zu (%s): the server sent no residuals", event->number, event->name);
    // Each trial changes the settings' version, and the requests insist on the true one.
    trials->notes.has_versions = false;
    event_input_tell(event, trials->client, GBTS_EXACT, reply, &trials->notes);
    pass->events++;
    pass->seeds += seeds.n_phi;
    pass->nodes += gbts_result_count(result, GBTS_COUNT_NODES);
    return track_sample_add(&pass->sample, &seeds, trials->geometry->n_layers) ? EXIT_DONE
                                                                               : message_error(OUT_OF_MEMORY);
}

// Moves *index on to the next event.
static int send_event(struct trials *trials, gbts_request *request, size_t *index, struct pass *pass)
{
    const struct event_input *event = &trials->events[*index];
    gbts_reply *reply = NULL;
    gbts_request_clear(request);
    int code = event_input_add(event, GBTS_EXACT, request), status = EXIT_DONE;
    if (code == GBTS_OK)
        code = gbts_call(trials->client, request, milliseconds(trials->session->timeout), &reply);
    const gbts_result *result = reply ? gbts_reply_event(reply, 0) : NULL;
    code = result ? gbts_result_code(result) : code;
    bool is_refused = code == GBTS_ERROR_BAD_EVENT || code == GBTS_ERROR_TOO_LARGE;
    if (code == GBTS_OK) {
        status = take_reply(trials, event, reply, pass);
    } else if (code == GBTS_ERROR_WORK_LIMIT || code == GBTS_ERROR_MEMORY_LIMIT) {
        pass->costly_events++;
    } else if (code == GBTS_ERROR_PHYSICS) {
        status = message_error("the server's geometry, conditions or settings changed, as in a reload: start again");
    } else {
        event_report_failure(event, code, result ? gbts_result_message(result) : "");
        status = is_refused ? EXIT_DONE : session_judge(trials->session, trials->client, code);
    }
    gbts_reply_destroy(reply);
    if (is_refused)
        drop_event(trials, *index);
    else
        ++*index;
    return status;
}

static int make_request(const struct trials *trials, const struct detector_values *values, double min_pt,
                        gbts_request **request)
{
    Gbts__Calibration *trial = stored_message_create(&gbts__calibration__descriptor);
    const struct request_options options = {GBTS_SEED, .residuals = true, .min_pt = min_pt, .trial = trial};
    int code = trial && detector_values_store(values, true, trial)
                   ? request_options_apply(&options, trials->client, request)
                   : GBTS_ERROR_NO_MEMORY;
    calibration_free(trial);
    if (code != GBTS_OK)
        return message_error("%s", gbts_strerror(code));
    gbts_request_insist(*request, trials->versions[0], trials->versions[1], trials->versions[2]);
    return EXIT_DONE;
}

int trials_run(struct trials *trials, const struct detector_values *values, double min_pt, struct pass *pass)
{
    *pass = (struct pass){.sample = {trials->geometry->field != 0, 0, pass->sample.capacity, pass->sample.tracks}};
    gbts_request *request = NULL;
    int status = make_request(trials, values, min_pt, &request);
    char what[32];
    snprintf(what, sizeof what, "pass %zu, events", ++trials->passes);
    struct progress progress;
    progress_begin(&progress, what, trials->event_count);
    for (size_t i = 0; status == EXIT_DONE && i < trials->event_count;) {
        if (pass->sample.count == MAX_SAMPLE_TRACKS || pass->costly_events > pass->events + 1)
            break;
        status = send_event(trials, request, &i, pass);
        progress_step(&progress, i);
    }
    progress_end(&progress);
    gbts_request_destroy(request);
    return status;
}
