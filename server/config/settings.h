// The daemon's settings. One table, its own rows and then the engine's, feeds the flags, the INI file, --help and the
// manual's page.
#ifndef GBTS_SERVER_CONFIG_SETTINGS_H
#define GBTS_SERVER_CONFIG_SETTINGS_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "kernels/engine.h"
#include "proto/support/options.h"

#define MIB ((size_t)1 << 20)

enum {
    MAX_ENDPOINTS = 16,
    MAX_SETTINGS = ENGINE_MAX_SETTINGS + 64,
};

// Any other choice is one more than an enum engine_backend.
enum {
    BACKEND_AUTO
};

struct setting_list {
    size_t count;
    char *items[MAX_ENDPOINTS];
};

// The table in settings.c explains the fields.
struct settings {
    char *geometry, *conditions;
    struct setting_list listen;
    char *http, *control;
    char *secret_key, *allowed_keys;
    uint32_t allow_open_network;
    char *failed_events;
    uint32_t failed_events_mb;
    uint32_t backend;   // see BACKEND_AUTO
    uint32_t log_level; // enum log_level
    uint32_t io_threads, max_connections, client_connections, read_ahead, pinned_mb, spin_us;
    uint32_t max_events, credit_window;
    uint32_t queue_mb, unread_mb, merge_mb;
    uint32_t client_slots;
    uint32_t client_idle_ms, drain_ms, hang_ms;
    struct engine_config engine;
};

enum setting_type {
    SETTING_TEXT,
    SETTING_ENDPOINTS,
    SETTING_CHOICE,
    SETTING_SWITCH, // a choice of no|yes, whose flag alone means yes
    SETTING_INTEGER,
    SETTING_NUMBER,
};

enum setting_group {
    GROUP_DAEMON,
    GROUP_RESOURCES,
    GROUP_PHYSICS,
    GROUP_COUNT,
};

struct setting {
    const char *name;
    enum setting_type type;
    enum setting_group group;
    size_t offset;          // GROUP_DAEMON: of its field in struct settings
    const char *choices;    // such as "error|warning|info", in the order of the field's enum
    const char *value_name; // of a text or of endpoints, such as "FILE"
    double min, max, default_value;
    const char *default_text; // of a choice or of endpoints
    const char *help;
};

size_t setting_count(void);
struct setting setting_at(size_t row);
// Fills `options` with a copy of the model for each setting, under its name.
struct command_syntax settings_as_options(struct command_option options[MAX_OPTIONS], struct command_option model);
bool setting_find(const char *name, size_t *row, struct failure *failure);

// Even after a failure, end with settings_free.
// The one that must run: with auto, that is the last resort.
static inline enum engine_backend settings_backend(const struct settings *settings)
{
    return settings->backend == BACKEND_AUTO ? ENGINE_BACKEND_CPU : (enum engine_backend)(settings->backend - 1);
}

bool settings_init(struct settings *settings, struct failure *failure);
void settings_free(struct settings *settings);

// Which rows one source (the flags, or a file) has set. Its first endpoint replaces those of earlier sources.
struct setting_source {
    bool has_set[MAX_SETTINGS];
};

bool settings_set(struct settings *settings, struct setting_source *source, size_t row, const char *text,
                  struct failure *failure);

// settings_file.c. The failure names the file and the line.
bool settings_read_file(struct settings *settings, const char *path, struct failure *failure);

// settings_flags.c
enum flags_outcome {
    FLAGS_SERVE,
    FLAGS_CHECK,
    FLAGS_HELP,
    FLAGS_VERSION,
    FLAGS_MANUAL,
    FLAGS_BAD_USAGE,
    FLAGS_BAD_FILE,
};

// Reads the file that --config names, then the other flags over it.
enum flags_outcome settings_read_flags(struct settings *settings, int argc, char **argv, struct failure *failure);

// settings_help.c. The caller checks the stream for errors.
void settings_write_help(FILE *stream);
void settings_write_manual(FILE *stream);

#endif
