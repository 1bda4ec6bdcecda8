// The engine: cells in, seeds out. It knows no socket, protobuf or file. Units: mm, rad, MeV, tesla.
//
// An engine owns a pool of slots. One thread at a time drives a slot:
//
//     engine_slot_reset(slot);
//     column = engine_slot_take_input(slot, bytes);   // fill it, for every column of every event
//     engine_run(slot, events, count, results, &timing, &error);
//
// Columns that lie elsewhere already are given to the slot with engine_slot_take_event.
//
// Different slots run at the same time. Everything that takes no slot is safe from any thread.
#ifndef GBTS_KERNELS_ENGINE_H
#define GBTS_KERNELS_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/columns.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ENGINE_MESSAGE_BYTES 256
#define ENGINE_MAX_REGIONS 16
#define ENGINE_MAX_BATCH_EVENTS 64
#define ENGINE_MAX_STAGES 24
#define ENGINE_COVARIANCE_VALUES 15
#define ENGINE_NO_CLUSTER UINT32_MAX
#define ENGINE_NO_VERTEX UINT32_MAX
#define ENGINE_MAX_NEAR_VERTICES 16
#define ENGINE_MAX_D0 100.0F
#define ENGINE_FETCHED_BYTES 65536 // a smaller column is cheaper to copy than to fetch on its own

struct engine_error {
    char message[ENGINE_MESSAGE_BYTES];
};

// Settings

// The most preferred first.
enum engine_backend {
    ENGINE_BACKEND_CUDA,
    ENGINE_BACKEND_HIP,
    ENGINE_BACKEND_SYCL,
    ENGINE_BACKEND_CPU,
    ENGINE_BACKEND_COUNT
};
#define ENGINE_BACKEND_NAMES "cuda|hip|sycl|cpu"

struct engine_backend_facts {
    const char *name, *title; // for a flag, and for a sentence
    bool is_built;            // which says nothing of a device
};

struct engine_backend_facts engine_backend_facts(enum engine_backend backend);
bool engine_backend_find(const char *name, enum engine_backend *backend, struct engine_error *error);

// One row of the engine's table of settings. Names are lower case with hyphens, fit for a flag or an INI key.
struct engine_setting {
    const char *name;
    bool integer;
    bool physics; // it changes results, so it is part of engine_physics_hash
    double min, max, default_value;
    const char *help;
};

#define ENGINE_MAX_SETTINGS 128

struct engine_config {
    enum engine_backend backend;
    bool spares_cpu;                    // SYCL may not take the host's processor for its device
    double values[ENGINE_MAX_SETTINGS]; // by row of engine_settings
    bool given[ENGINE_MAX_SETTINGS];    // by engine_config_set. Such a value wins over what is derived or measured
};

const struct engine_setting *engine_settings(size_t *count);
void engine_config_defaults(struct engine_config *config, enum engine_backend backend);
// Fails on an unknown name or a value out of range.
bool engine_config_set(struct engine_config *config, const char *name, double value, struct engine_error *error);
uint64_t engine_physics_hash(const struct engine_config *config);

// The engine

struct engine;
struct engine_slot;

struct engine_info {
    enum engine_backend backend;
    char device[128];
    bool on_cpu; // the device is the host's processor, as it may be with SYCL too
    uint32_t slots;
    uint32_t max_cells;    // in one event; space points count alike
    uint32_t batch_events; // a batch larger than this is run in several passes and gains nothing
    size_t input_bytes;    // what engine_slot_take_input can hand out between resets
    size_t arena_bytes;    // the most that a pass can have
    size_t arena_high_water_bytes;
    size_t device_bytes;
    uint64_t reruns;
};

// Makes every stream and buffer. Never falls back on another back end: NULL, with the cause, if this one cannot run.
struct engine *engine_create(const struct engine_config *config, struct engine_error *error);
// No slot may be running, and every detector must have been destroyed.
void engine_destroy(struct engine *engine);
void engine_get_info(const struct engine *engine, struct engine_info *info);
struct engine_slot *engine_get_slot(struct engine *engine, uint32_t index);
// Memory that the device can fetch columns from. It lasts as long as the engine. Not while any slot is in use.
void *engine_allocate_pinned(struct engine *engine, size_t bytes, struct engine_error *error);

// The detector. proto/detector.proto explains the fields.

struct engine_axis {
    uint32_t channels;
    double first_edge, pitch;
    const double *edges; // channels + 1 values, or NULL for a uniform pitch
};

struct engine_design {
    struct engine_axis axis[2];
    float thickness;
    uint32_t channel_bits[2];
    float activation_scale;
};

enum engine_layer_type {
    ENGINE_LAYER_BARREL,
    ENGINE_LAYER_END_CAP,
    ENGINE_LAYER_OTHER,
};

enum engine_width {
    ENGINE_WIDTH_CHANNEL1,
    ENGINE_WIDTH_CHANNEL0,
    ENGINE_WIDTH_LARGER,
    ENGINE_WIDTH_DIAGONAL,
};

struct engine_layer {
    enum engine_layer_type type;
    uint32_t first_bin, bin_count;
    float eta_min, eta_bin_width;
    enum engine_width width;
    uint32_t tau_rows; // 0: no table
    float tau_width_step;
    const float *tau_min, *tau_max;
    float material;
};

struct engine_field_map {
    uint32_t r_count, z_count; // both 0: the field is uniform
    float r_step, z_step, z_min;
    const float *br, *bz;
};

struct engine_beam_pipe {
    float radius, material; // both 0: none
};

struct engine_geometry {
    float field;
    size_t design_count;
    const struct engine_design *designs;
    size_t module_count;
    const uint64_t *module_id;
    const uint32_t *module_design;
    const int32_t *module_layer;
    const float *centre, *axis_u, *axis_v; // three values a module
    size_t layer_count;
    const struct engine_layer *layers;
    size_t link_count;
    const uint32_t *link_inner, *link_outer;
    struct engine_field_map field_map;
    struct engine_beam_pipe beam_pipe;
};

// All zero: nothing has been measured. The beam is the caller's to pass on, in each event's options.
#define ENGINE_CALIBRATION_COLUMN(name, ...) const float *name;
struct engine_calibration {
    float beam_spread;
    size_t layer_count; // the length of each column that is not NULL; it must be the geometry's
    CALIBRATION_COLUMNS(ENGINE_CALIBRATION_COLUMN)
};

struct engine_conditions {
    size_t module_count;
    const uint64_t *module_id;
    const float *threshold, *shift_u, *shift_v;
    size_t masked_count;
    const uint64_t *masked_module;
    const uint32_t *masked_channel0, *masked_channel1;
    struct engine_calibration calibration;
};

// A geometry with its conditions: uploaded once, never changed, shared by all slots. Several may exist at once.
struct engine_detector;

// Checks every value and copies what it needs. conditions may be NULL.
struct engine_detector *engine_detector_create(struct engine *engine, const struct engine_geometry *geometry,
                                               const struct engine_conditions *conditions, struct engine_error *error);
// No event may still be running on it. Takes NULL.
void engine_detector_destroy(struct engine_detector *detector);

// Events. proto/service.proto explains the fields.

struct engine_region {
    float eta_min, eta_max, phi_min, phi_max, z_min, z_max;
};

// All zero asks for seeds with the defaults.
struct engine_options {
    column_set seed_columns, measurement_columns; // 0: the usual ones
    bool clusters_only;
    bool triplets;
    bool with_covariance, with_measurements, with_cells, with_residuals, with_position_errors;
    bool with_all_measurements, with_vertices;
    uint32_t min_hits, near_vertices;
    float min_pt, max_d0;
    float beam_x, beam_y;
    uint32_t region_count;
    struct engine_region regions[ENGINE_MAX_REGIONS];
    // NULL, or in place of the conditions' calibration. Each event then takes 16 bytes of input for each layer.
    const struct engine_calibration *trial;
};

// Names the option that is out of range. engine_run makes the same check for each event.
bool engine_options_check(const struct engine_options *options, struct engine_error *error);

// The lengths are given apart so that the engine, not each caller, checks that they agree.
struct engine_column {
    const void *data; // in the slot, or see engine_slot_take_event; may be NULL when the length is 0
    size_t length;    // values, not bytes
};

// An event is costly if it needs far more work than is usual for its size. A short first try shows that. Its work is
// then counted, and done only if that is within max-work.
enum engine_effort {
    ENGINE_ANY_EFFORT,
    ENGINE_CHEAP_ONLY,   // a costly event ends as ENGINE_COSTLY
    ENGINE_KNOWN_COSTLY, // spares the first try
};

#define ENGINE_INPUT_COLUMN(name, ...) struct engine_column name;
struct engine_event {
    const struct engine_detector *detector;
    const struct engine_options *options;
    enum engine_effort effort;
    // May be NULL. Once any thread has set it, atomically, the event ends as ENGINE_STOPPED unless it is done by then:
    // before its next pass, and on the CPU within a pass.
    const bool *stop;
    column_set spare_columns; // of seeds: filled too, but not counted in the result's form
    EVENT_COLUMNS(ENGINE_INPUT_COLUMN)
    const void *places; // NULL, or set by engine_slot_take_event
};

enum engine_status {
    ENGINE_OK,
    ENGINE_BAD_EVENT,
    ENGINE_BAD_OPTION,
    ENGINE_TOO_LARGE,
    ENGINE_WORK_LIMIT,
    ENGINE_MEMORY_LIMIT,
    ENGINE_COSTLY,
    ENGINE_STOPPED,
};

#define ENGINE_COUNTER(name, ...) uint32_t name;
struct engine_counts {
    COUNTERS(ENGINE_COUNTER)
};

// Each round seeds the hits that those before it have left. These are the values of the column `round`.
enum engine_round {
    ENGINE_ROUND_FIRST,
    ENGINE_ROUND_NEAR_VERTICES,
    ENGINE_ROUND_DISPLACED,
    ENGINE_ROUNDS,
};

// A column that has no values, or was not asked for, is NULL.
// NOLINTNEXTLINE(bugprone-macro-parentheses): type is a type.
#define ENGINE_RESULT_COLUMN(name, type, ...) type *name;
struct engine_seeds {
    uint32_t count, hit_count;
    SEED_COLUMNS(ENGINE_RESULT_COLUMN)
};

struct engine_measurements {
    uint32_t count;
    MEASUREMENT_COLUMNS(ENGINE_RESULT_COLUMN)
};

struct engine_vertices {
    uint32_t count;
    VERTEX_COLUMNS(ENGINE_RESULT_COLUMN)
};

// The columns belong to the slot, and last until it is reset or run again. A failed event has no counts or columns.
struct engine_result {
    enum engine_status status;
    char message[ENGINE_MESSAGE_BYTES];
    uint64_t work; // what all its tries have cost, failed or not, in units of one pair of nodes tried
    struct engine_counts counts;
    struct result_form form;
    struct result_lengths lengths;
    struct engine_seeds seeds;
    struct engine_measurements measurements;
    struct engine_vertices vertices;
};

// Summed over the passes that a run took.
struct engine_timing {
    double copy_us, compute_us;
    double stage_us[ENGINE_MAX_STAGES];
};

void engine_timing_add(struct engine_timing *sum, const struct engine_timing *part, double weight);

// What a stage does, such as "finding edges". NULL past the last stage.
const char *engine_stage_name(uint32_t stage);

// The proof: small events, made for the detector, must give the same bytes on its engine's back end as on the CPU.
struct engine_proof {
    bool device_is_faulty;
    uint32_t unproven_stages;      // a bit for each to which the events gave nothing to do
    uint32_t seeds[ENGINE_ROUNDS]; // that each round added to the first event
};

// False if it could not be run, or else if the device is faulty: the message then names the stage. It leaves no trace
// in the engine or the detector. Not while any slot is running. To name a stage it forks, and waits for, a few
// children.
bool engine_prove(const struct engine_detector *detector, struct engine_proof *proof, struct engine_error *error);

// Forgets the slot's input and results.
void engine_slot_reset(struct engine_slot *slot);
// Memory that the device can copy from directly, aligned to 16 bytes. NULL when the slot's input buffer is full.
void *engine_slot_take_input(struct engine_slot *slot, size_t bytes);
// Takes input for an event whose columns lie anywhere else, at any alignment. Those in engine_allocate_pinned's memory
// that have ENGINE_FETCHED_BYTES stay where they are, and must last through the event's runs. The others are copied
// now. False when the buffer is full. The event is then spoilt.
bool engine_slot_take_event(struct engine_slot *slot, struct engine_event *event);
// Input is a stack: releasing to a mark gives back all that was taken after it.
size_t engine_slot_input_mark(const struct engine_slot *slot);
void engine_slot_release_input(struct engine_slot *slot, size_t mark);

// A count that changes whenever a pass of this slot ends, or one that it waits behind. Safe from any thread.
uint64_t engine_slot_progress(const struct engine_slot *slot);

// Runs any number of events and waits for them. Each gets its own status. timing may be NULL.
// False means that the device has failed: no result is valid, and only a new process can use it again.
bool engine_run(struct engine_slot *slot, const struct engine_event *events, size_t count,
                struct engine_result *results, struct engine_timing *timing, struct engine_error *error);

#ifdef __cplusplus
}
#endif

#endif
