#include "server/config/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FIELD(field) .group = GROUP_DAEMON, .offset = offsetof(struct settings, field)
#define TEXT(field, name) SETTING_TEXT, FIELD(field), .value_name = (name)
#define INTEGER(field, low, high, value) \
    SETTING_INTEGER, FIELD(field), .min = (low), .max = (high), .default_value = (value)

static const struct setting own_rows[] = {
    {"geometry", TEXT(geometry, "FILE"), .help = "The detector, as written by 'gbtsctl geometry'. Required."},
    {"conditions", TEXT(conditions, "FILE"),
     .help = "Thresholds, shifts and masked channels, as written by 'gbtsctl conditions'."},
    {"listen", SETTING_ENDPOINTS, FIELD(listen), .value_name = "ENDPOINT", .default_text = "tcp://127.0.0.1:5555",
     .help = "Where to serve: tcp://ADDRESS:PORT or ipc://PATH. Port * takes a free one. May repeat."},
    {"secret-key", TEXT(secret_key, "FILE"),
     .help = "The daemon's own key, as written by 'gbtsctl keygen'. It turns on CURVE, and needs allowed-keys."},
    {"allowed-keys", TEXT(allowed_keys, "FILE"), .help = "The public keys of the clients that are served."},
    {"allow-open-network", SETTING_SWITCH, FIELD(allow_open_network), .choices = "no|yes", .default_text = "no",
     .help = "Whether to listen beyond loopback without keys. The flag alone means yes."},
    {"control", TEXT(control, "PATH"),
     .help = "A unix socket for 'gbtsctl reload'. Only the daemon's user and root can use it."},
    {"http", TEXT(http, "ADDRESS:PORT"),
     .help = "Where to serve /metrics, /healthz and /readyz, to anyone who can reach it. Port * takes a free one."},
    {"backend", SETTING_CHOICE, FIELD(backend), .choices = "auto|" ENGINE_BACKEND_NAMES, .default_text = "auto",
     .help =
         "Where to compute. auto takes the first that has a GPU, or else warns and takes the CPU. Any other must run."},
    {"log-level", SETTING_CHOICE, FIELD(log_level), .choices = "error|warning|info|debug", .default_text = "info",
     .help = "The least urgent lines that are written to standard error."},
    {"io-threads", INTEGER(io_threads, 0, 64, 0),
     .help = "Threads that move bytes over the sockets. 0: one for each processor allowed, from 2 to 16."},
    {"max-connections", INTEGER(max_connections, 0, 1048576, 0),
     .help = "Most clients connected at once. The next is turned away. 0: as many as the limit on open files allows."},
    {"client-connections", INTEGER(client_connections, 0, 8, 0),
     .help = "Most connections that a busy libgbts client opens of its own accord. 0: 4 on a GPU, but 1 on the CPU or "
             "with max-connections."},
    {"pinned-mb", INTEGER(pinned_mb, 0, 65536, 0),
     .help = "MiB of pinned memory for requests to arrive in. One that finds no room, or would take over an eighth, is "
             "copied. 0: 256 on a GPU, 32 on the CPU."},
    {"spin-us", INTEGER(spin_us, 0, 1000000, 0),
     .help = "While requests come one at a time, up to three threads spin for this long after each, which shortens the "
             "round trip. 0: 2,000 on a GPU with 8 or more processors, else never. 1: in effect never."},
    {"read-ahead", INTEGER(read_ahead, 1, 4096, 64),
     .help = "Requests that are received from one connection before they are queued or refused. With max-connections, "
             "it bounds their memory."},
    {"max-events", INTEGER(max_events, 1, 65536, 1024),
     .help = "Most events in one request. At most one for each 2 KiB of input-mb is granted."},
    {"credit-window", INTEGER(credit_window, 1, 4096, 64),
     .help = "Requests that one client may have unanswered. The next is refused as busy."},
    {"queue-mb", INTEGER(queue_mb, 1, 1048576, 1024),
     .help = "MiB of requests that may wait for a slot. A client may hold no more than is left free."},
    {"unread-mb", INTEGER(unread_mb, 1, 1048576, 1024),
     .help = "MiB for replies that wait to be read. A client that holds more than is left free is refused as busy."},
    {"merge-mb", INTEGER(merge_mb, 0, 2047, 8),
     .help = "MiB from which a request runs alone, so that it delays no other. 0: requests are never merged."},
    {"client-slots", INTEGER(client_slots, 0, 256, 0),
     .help = "Most slots that one client may hold. 0: three quarters while others send work too."},
    {"client-idle-ms", INTEGER(client_idle_ms, 1, 86400000, 60000),
     .help = "After this long in silence, a client that is owed nothing is forgotten. It stays connected."},
    {"drain-ms", INTEGER(drain_ms, 0, 3600000, 10000),
     .help = "How long a stopping daemon goes on with its queue and waits for replies to be read."},
    {"hang-ms", INTEGER(hang_ms, 0, 86400000, 0),
     .help = "After this long without progress in a batch, the device counts as failed. 0: 10 s on a GPU, 300 s on the "
             "CPU."},
    {"failed-events", TEXT(failed_events, "FOLDER"),
     .help = "Where to save events that fail, for 'gbtsctl seed' to send again."},
    {"failed-events-mb", INTEGER(failed_events_mb, 1, 1048576, 1024),
     .help = "MiB that saved events may take in that folder. Further ones are left out; none is ever deleted."},
};

#define OWN_ROWS COUNT_OF(own_rows)
_Static_assert(OWN_ROWS + ENGINE_MAX_SETTINGS <= MAX_SETTINGS, "a source has a flag for every row");

size_t setting_count(void)
{
    size_t engine_rows;
    engine_settings(&engine_rows);
    return OWN_ROWS + engine_rows;
}

struct setting setting_at(size_t row)
{
    if (row < OWN_ROWS)
        return own_rows[row];
    size_t engine_rows;
    const struct engine_setting *setting = &engine_settings(&engine_rows)[row - OWN_ROWS];
    return (struct setting){
        .name = setting->name,
        .type = setting->integer ? SETTING_INTEGER : SETTING_NUMBER,
        .group = setting->physics ? GROUP_PHYSICS : GROUP_RESOURCES,
        .min = setting->min,
        .max = setting->max,
        .default_value = setting->default_value,
        .help = setting->help,
    };
}

struct command_syntax settings_as_options(struct command_option options[MAX_OPTIONS], struct command_option model)
{
    for (size_t row = 0; row < setting_count(); row++) {
        options[row] = model;
        options[row].name = setting_at(row).name;
    }
    return (struct command_syntax){.options = options, .option_count = setting_count(), .are_settings = true};
}

bool setting_find(const char *name, size_t *row, struct failure *failure)
{
    struct command_option options[MAX_OPTIONS];
    struct command_syntax syntax = settings_as_options(options, (struct command_option){0});
    return option_find(&syntax, name, row, failure);
}

static void *field_of(struct settings *settings, const struct setting *setting)
{
    return (char *)settings + setting->offset;
}

static bool set_text(char **field, const char *text, struct failure *failure)
{
    free(*field);
    *field = strdup(text);
    return *field || FAILED(failure, "there is not enough memory for the settings");
}

static void clear_list(struct setting_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    *list = (struct setting_list){0};
}

static bool add_to_list(struct setting_list *list, const struct setting *setting, const char *text,
                        struct failure *failure)
{
    if (list->count == MAX_ENDPOINTS)
        return FAILED(failure, "%s may be given at most %d times", setting->name, MAX_ENDPOINTS);
    return set_text(&list->items[list->count++], text, failure);
}

static bool set_choice(uint32_t *field, const struct setting *setting, const char *text, struct failure *failure)
{
    const char *choice = setting->choices;
    for (uint32_t index = 0; *choice; index++) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncasecmp(choice, text, length) == 0) {
            *field = index;
            return true;
        }
        choice += length + (choice[length] == '|');
    }
    return FAILED(failure, "%s is '%.100s', but must be one of %s", setting->name, text, setting->choices);
}

static bool set_number(struct settings *settings, const struct setting *setting, const char *text,
                       struct failure *failure)
{
    char *end;
    double value = strtod(text, &end);
    if (*end)
        return FAILED(failure, "%s is '%.100s', but must be a number with no unit or comma", setting->name, text);
    bool whole = setting->type == SETTING_INTEGER;
    // In a whole number, "1.000" may as well mean a thousand.
    if (!(value >= setting->min && value <= setting->max) || (whole && (value != floor(value) || strchr(text, '.'))))
        return FAILED(failure, "%s is '%.100s', but must be a %snumber from %.10g to %.10g", setting->name, text,
                      whole ? "whole " : "", setting->min, setting->max);
    if (setting->group == GROUP_DAEMON) {
        *(uint32_t *)field_of(settings, setting) = (uint32_t)value;
        return true;
    }
    struct engine_error error;
    return engine_config_set(&settings->engine, setting->name, value, &error) || FAILED(failure, "%s", error.message);
}

bool settings_set(struct settings *settings, struct setting_source *source, size_t row, const char *text,
                  struct failure *failure)
{
    struct setting setting = setting_at(row);
    if (!*text)
        return FAILED(failure, "%s has no value", setting.name);
    bool first = !source->has_set[row];
    source->has_set[row] = true;
    switch (setting.type) {
    case SETTING_TEXT:
        return set_text(field_of(settings, &setting), text, failure);
    case SETTING_ENDPOINTS:
        if (first)
            clear_list(field_of(settings, &setting));
        return add_to_list(field_of(settings, &setting), &setting, text, failure);
    case SETTING_CHOICE:
    case SETTING_SWITCH:
        return set_choice(field_of(settings, &setting), &setting, text, failure);
    default:
        return set_number(settings, &setting, text, failure);
    }
}

bool settings_init(struct settings *settings, struct failure *failure)
{
    *settings = (struct settings){0};
    engine_config_defaults(&settings->engine, ENGINE_BACKEND_CPU);
    struct setting_source defaults = {0};
    for (size_t row = 0; row < OWN_ROWS; row++) {
        const struct setting *setting = &own_rows[row];
        if (setting->type == SETTING_INTEGER)
            *(uint32_t *)field_of(settings, setting) = (uint32_t)setting->default_value;
        else if (setting->default_text && !settings_set(settings, &defaults, row, setting->default_text, failure))
            return false;
    }
    return true;
}

void settings_free(struct settings *settings)
{
    for (size_t row = 0; row < OWN_ROWS; row++) {
        if (own_rows[row].type == SETTING_TEXT)
            free(*(char **)field_of(settings, &own_rows[row]));
        else if (own_rows[row].type == SETTING_ENDPOINTS)
            clear_list(field_of(settings, &own_rows[row]));
    }
}
