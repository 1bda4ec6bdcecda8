// gbtsctl calibrate: measures a detector from ordinary events, through a running daemon, into a conditions file.
#include <inttypes.h>
#include <string.h>

#include "client/cli/calibrate/findings.h"
#include "client/cli/commands/commands.h"
#include "client/cli/message.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/toolkit/detector/conditions_reader.h"
#include "client/toolkit/files/array.h"
#include "proto/calibration.h"
#include "proto/features.h"
#include "proto/support/escape.h"

struct job {
    struct session_options session;
    const char *geometry_path, *conditions_path, *label, *output;
    bool json;
    struct event_list events;

    Gbts__Geometry *geometry;
    Gbts__Conditions *conditions;
    uint64_t geometry_version, conditions_version;
    struct occupancy occupancy;
    struct trials trials;
    struct detector_values assumed;
    struct findings findings;
};

static bool read_files(struct job *job, struct failure *failure)
{
    job->geometry = geometry_read(job->geometry_path, &job->geometry_version, failure);
    if (!job->geometry)
        return false;
    job->conditions = job->conditions_path
                          ? conditions_read(job->conditions_path, &job->conditions_version, failure)
                          : conditions_from_tables(job->geometry->modules, "", NULL, NULL, NULL, failure);
    if (!job->conditions)
        return false;
    const Gbts__Calibration *stored = job->conditions->calibration;
    if (!occupancy_create(&job->occupancy, job->geometry, job->conditions, failure) ||
        (stored && !calibration_fits(stored, job->geometry->n_layers, failure)))
        return job->conditions_path && FAILED_IN(failure, "%s", job->conditions_path);
    return detector_values_create(&job->assumed, job->geometry, stored) || FAILED(failure, OUT_OF_MEMORY);
}

static void warn_of_settings(const char *endpoint, const char *given)
{
    static const struct {
        const char *setting, *overruled;
    } rivals[] = {
        {"hit-error-scale", "the hit errors"},
        {"width-excess", "length_spread, for long clusters"},
        {"width-deficit", "length_spread, for short clusters"},
    };
    for (size_t i = 0; given && i < COUNT_OF(rivals); i++)
        if (strstr(given, rivals[i].setting))
            message_note(
                "warning: %s was given %s, which overrules %s, both in these trials and in the new file. Start "
                "it without that setting",
                endpoint, rivals[i].setting, rivals[i].overruled);
}

static int judge_server(struct job *job, const char *endpoint, const gbts_reply *hello)
{
    const char *features = gbts_fact_text(hello, "features");
    const Gbts__Options needed = {.trial = &(Gbts__Calibration)GBTS__CALIBRATION__INIT, .with_residuals = true};
    if (features_needed(&needed) & ~features_parse(features ? features : ""))
        return message_error("%s runs gbtsd %s, which is too old to calibrate with: it takes no trial values", endpoint,
                             gbts_fact_text(hello, "server_version"));
    uint64_t *versions = job->trials.versions;
    versions[0] = gbts_reply_get(hello, GBTS_REPLY_GEOMETRY);
    versions[1] = gbts_reply_get(hello, GBTS_REPLY_CONDITIONS);
    versions[2] = gbts_reply_get(hello, GBTS_REPLY_SETTINGS);
    if (versions[0] != job->geometry_version)
        return message_error("%s serves another geometry, of version %016" PRIx64 ", and %s has %016" PRIx64, endpoint,
                             versions[0], job->geometry_path, job->geometry_version);
    // The usual cause is a server that runs an earlier result of this command, so the work goes on.
    if (versions[1] != job->conditions_version)
        message_note("warning: %s has conditions of version %016" PRIx64 ", and %s. The tracks follow the server's "
                     "thresholds, shifts and masks, which the new file does not get",
                     endpoint, versions[1],
                     job->conditions_path ? "--conditions names others" : "no --conditions are given");
    warn_of_settings(endpoint, gbts_fact_text(hello, "given_settings"));
    return EXIT_DONE;
}

// The client gives work only to servers that are alike, so one that is fit speaks for all.
static int check_server(struct job *job)
{
    gbts_client *client = job->trials.client;
    size_t server = 0;
    while (session_endpoint(&job->session, server + 1) && gbts_server_state(client, server, NULL, 0) != GBTS_OK)
        server++;
    const char *endpoint = session_endpoint(&job->session, server);
    gbts_reply *hello;
    int code = gbts_ping(client, server, milliseconds(job->session.connect_timeout), &hello);
    int status = code == GBTS_OK
                     ? judge_server(job, endpoint, hello)
                     : session_report("calibrate", code, hello ? gbts_reply_message(hello) : gbts_strerror(code));
    gbts_reply_destroy(hello);
    return status;
}

// False, after a message, for an event that is left out as bad.
static bool take_event(struct job *job, struct event_input *event)
{
    struct failure failure;
    bool is_repeat;
    if (!occupancy_add(&job->occupancy, event, &is_repeat, &failure))
        return !message_error("event %zu (%s): %s", event->number, event->name, failure.message);
    event_tell_caveats(event->name, event->number, event->caveats, &job->trials.notes.caveats);
    if (is_repeat && job->findings.repeated_events++ == 0)
        message_note("event %zu (%s), and maybe later ones: it repeats an earlier event, and is left out",
                     event->number, event->name);
    return is_repeat || trials_keep(&job->trials, event) || !message_error(OUT_OF_MEMORY);
}

static void read_events(struct job *job)
{
    struct progress progress;
    progress_begin(&progress, "events", job->events.count);
    for (size_t i = 0; i < job->events.count; i++) {
        struct event_input event;
        if (!event_input_read(&event, job->events.items[i], i, job->trials.client, SEEDING_CELLS) ||
            !take_event(job, &event))
            job->findings.failed_events++;
        event_input_free(&event);
        progress_step(&progress, i + 1);
    }
    progress_end(&progress);
}

static bool write_conditions(struct job *job, struct failure *failure)
{
    Gbts__Conditions *conditions = job->conditions;
    const struct detector_values *values = &job->findings.outcome.values;
    // All values rest on tracks from a known beam. Conditions that gain none still suit older daemons.
    if (is_measured(values->beam[0])) {
        if (!conditions->calibration)
            conditions->calibration = stored_message_create(&gbts__calibration__descriptor);
        if (!conditions->calibration || !detector_values_store(values, false, conditions->calibration))
            return FAILED(failure, OUT_OF_MEMORY);
    }
    if (!faults_store(&job->findings.faults, job->geometry->modules, conditions))
        return FAILED(failure, OUT_OF_MEMORY);
    Gbts__Conditions labelled = *conditions;
    labelled.label = job->label ? (char *)job->label : conditions->label;
    output_warn_of_name(job->output, "a conditions file");
    return conditions_write(job->output, &labelled, &job->findings.version, failure);
}

static int measure(struct job *job)
{
    struct findings *findings = &job->findings;
    read_events(job);
    if (job->occupancy.events == 0)
        return message_error("there is no good event, so nothing is written");
    if (!faults_find(&findings->faults, &job->occupancy))
        return message_error(OUT_OF_MEMORY);
    int status = iterate(&job->trials, &job->assumed, &findings->outcome);
    if (status != EXIT_DONE)
        return status;
    // The server still counted the noise among its nodes.
    struct detector_values *values = &findings->outcome.values;
    values->seeds_per_node.value /= 1 - findings->faults.noise_share;
    values->nodes_per_event *= 1 - findings->faults.noise_share;

    findings->geometry = job->geometry;
    findings->output = job->output;
    findings->events = job->occupancy.events - job->trials.failed_events;
    findings->failed_events += job->trials.failed_events;
    findings->passes = job->trials.passes;
    findings_warn(findings);
    struct failure failure;
    if (!write_conditions(job, &failure))
        return message_error("%s", failure.message);
    status = findings_print(findings, job->json);
    return findings->failed_events ? EXIT_BAD_INPUT : status;
}

static int calibrate(struct job *job, const char *command)
{
    const struct command_files files = {
        job->output, .inputs = {job->geometry_path, job->conditions_path, job->session.key, job->session.server_key},
        .events = job->events.items, .event_count = job->events.count};
    int status = options_check_outputs(command, &files);
    struct failure failure;
    if (status == EXIT_DONE && !read_files(job, &failure))
        status = message_error("%s", failure.message);
    job->trials = (struct trials){&job->session, .geometry = job->geometry};
    if (status == EXIT_DONE)
        status = session_open(command, &job->session, &job->trials.client);
    if (status == EXIT_DONE)
        status = check_server(job);
    if (status == EXIT_DONE)
        status = measure(job);
    faults_free(&job->findings.faults);
    detector_values_free(&job->findings.outcome.values);
    detector_values_free(&job->assumed);
    trials_free(&job->trials);
    gbts_client_destroy(job->trials.client);
    occupancy_free(&job->occupancy);
    conditions_free(job->conditions);
    geometry_free(job->geometry);
    return status;
}

int command_calibrate(int argc, char **argv)
{
    struct job job = {.session = SESSION_DEFAULTS};
    const struct command_option options[] = {
        SESSION_OPTIONS(job.session),
        {"geometry", "FILE", "the geometry that the server has", .required = true, .text = &job.geometry_path},
        {"conditions", "FILE", "the conditions that it has; the new file keeps them", .text = &job.conditions_path},
        {"label", "TEXT", "a name for the new set (default: that of --conditions)", .text = &job.label},
        {"output", "FILE", "the conditions file to write", 'o', .required = true, .text = &job.output},
        {"json", NULL, "print what was found as one JSON object", .flag = &job.json},
    };
    const struct command_syntax syntax = {
        .name = "calibrate",
        .operands = "EVENT...",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .description = "Measures the beam, each layer's hit errors, material and spread of cluster lengths, and hot\n"
                       "and dead modules and channels. It needs no truth: one busy event or many quiet ones will do.\n"
                       "The server is not changed: give it the new file as its conditions.\n"
                       "EVENT is as for seed.",
        .example =
            "gbtsctl calibrate --server tcp://127.0.0.1:5555 --geometry detector.geometry -o run.conditions events",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    struct operands operands;
    int status;
    if (!options_parse(&syntax, argc, argv, &operands, &status))
        return status;
    if (job.label && !text_is_utf8(job.label))
        return message_usage(syntax.name, "--label must be text in UTF-8, and '%s' is not", job.label);
    if (is_standard_output(job.output))
        return message_usage(syntax.name, "-o needs a file, as the findings go to standard output");
    status = event_input_list(&job.events, &operands) ? calibrate(&job, syntax.name) : EXIT_BAD_INPUT;
    event_list_free(&job.events);
    return status;
}
