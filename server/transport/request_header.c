#include "server/transport/request_header.h"

#include <inttypes.h>
#include <stdalign.h>

#include "proto/calibration.h"
#include "proto/column_names.h"
#include "proto/protocol_version.h"
#include "server/transport/request_body.h"

enum {
    MAX_HEADER_BYTES = 32768,
    SCRATCH_BYTES = 2 * MAX_HEADER_BYTES,
    TRIAL_BYTES_PER_LAYER = 16, // in the header, and for each event in the engine's input
};
_Static_assert(MAX_CALIBRATED_LAYERS *TRIAL_BYTES_PER_LAYER <= MAX_HEADER_BYTES / 2, "the largest trial fits");

struct scratch {
    alignas(max_align_t) uint8_t bytes[SCRATCH_BYTES];
    size_t used;
};

static void *scratch_take(void *data, size_t size)
{
    struct scratch *scratch = data;
    if (size > SCRATCH_BYTES - scratch->used)
        return NULL;
    void *memory = scratch->bytes + scratch->used;
    scratch->used += (size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
    return memory;
}

// To pass over a newer client's option would give it a result that it did not ask for.
static bool check_fields_known(struct request *request, const ProtobufCMessage *message)
{
    if (message->n_unknown_fields == 0)
        return true;
    return request_refuse(request, GBTS__CODE__BAD_OPTION, "this daemon does not know field %" PRIu32 " of %s",
                          message->unknown_fields[0].tag, message->descriptor->short_name);
}

static bool read_regions(struct request *request, const Gbts__Options *options)
{
    if (options->n_regions > ENGINE_MAX_REGIONS)
        return request_refuse(request, GBTS__CODE__BAD_OPTION, "there are %zu regions, but at most %d are allowed",
                              options->n_regions, ENGINE_MAX_REGIONS);
    for (size_t i = 0; i < options->n_regions; i++) {
        const Gbts__Region *region = options->regions[i];
        if (!check_fields_known(request, &region->base))
            return false;
        request->options.regions[request->options.region_count++] = (struct engine_region){
            region->eta_min, region->eta_max, region->phi_min, region->phi_max, region->z_min, region->z_max};
    }
    return true;
}

static bool read_trial(struct request *request, const Gbts__Calibration *trial)
{
    if (!check_fields_known(request, &trial->base) || (trial->beam && !check_fields_known(request, &trial->beam->base)))
        return false;
    struct failure failure;
    if (!calibration_check(trial, &failure) ||
        !calibration_fits(trial, request->detector->geometry->n_layers, &failure))
        return request_refuse(request, GBTS__CODE__BAD_OPTION, "the trial: %.200s", failure.message);
    request->trial = calibration_copy(trial);
    if (!request->trial)
        return request_refuse(request, GBTS__CODE__INTERNAL, "there is not enough memory for the trial");
    request->trial_view = calibration_for_engine(request->trial);
    request->options.trial = &request->trial_view;
    request->versions.settings = calibration_hash(request->versions.settings, trial);
    return true;
}

static bool read_columns(struct request *request, const Gbts__Options *options)
{
    struct failure failure;
    if (column_names_parse(options->seed_columns, ALL_SEED_COLUMNS, &request->options.seed_columns, &failure) &&
        column_names_parse(options->measurement_columns, ALL_MEASUREMENT_COLUMNS, &request->options.measurement_columns,
                           &failure))
        return true;
    return request_refuse(request, GBTS__CODE__BAD_OPTION, "%s", failure.message);
}

// For a request that gives none.
static void take_calibrated_beam(struct request *request)
{
    const Gbts__Calibration *source =
        request->trial && request->trial->beam ? request->trial : loaded_calibration(request->detector);
    if (source && source->beam) {
        request->options.beam_x = source->beam->x;
        request->options.beam_y = source->beam->y;
    }
}

static bool read_options(struct request *request, const Gbts__RequestHeader *header)
{
    static const Gbts__Options defaults = GBTS__OPTIONS__INIT;
    const Gbts__Options *options = header->options ? header->options : &defaults;
    request->options = (struct engine_options){
        .clusters_only = request->call == GBTS__CALL__CLUSTER,
        .triplets = options->triplets,
        .with_covariance = options->with_covariance,
        .with_measurements = options->with_measurements || options->with_cells,
        .with_cells = options->with_cells,
        .with_residuals = options->with_residuals,
        .with_position_errors = options->with_position_errors,
        .with_all_measurements = options->with_all_measurements,
        .with_vertices = options->with_vertices,
        .near_vertices = options->near_vertices,
        .max_d0 = options->max_d0,
        .min_hits = options->min_hits,
        .min_pt = options->min_pt,
        .beam_x = options->beam_x,
        .beam_y = options->beam_y,
    };
    if (!check_fields_known(request, &options->base) || !read_regions(request, options) ||
        !read_columns(request, options) || (options->trial && !read_trial(request, options->trial)))
        return false;
    if (!header->has_beam && options->beam_x == 0 && options->beam_y == 0)
        take_calibrated_beam(request);
    struct engine_error error;
    return engine_options_check(&request->options, &error) ||
           request_refuse(request, GBTS__CODE__BAD_OPTION, "%s", error.message);
}

static bool check_insisted(struct request *request, const char *what, uint64_t wanted, uint64_t served)
{
    if (wanted == 0 || wanted == served)
        return true;
    return request_refuse(request, GBTS__CODE__WRONG_PHYSICS,
                          "the request insists on %s %016" PRIx64 ", but this daemon serves %016" PRIx64, what, wanted,
                          served);
}

// A request insists on the daemon's own settings, as its hello names them, whatever its trial.
static bool check_versions(struct request *request, const Gbts__RequestHeader *header)
{
    const struct loaded_detector *detector = request->detector;
    if (header->fingerprint != detector->fingerprint)
        return request_refuse(request, GBTS__CODE__WRONG_MODULE_TABLE,
                              "the request has the fingerprint %016" PRIx64 ", but this daemon's module table has "
                              "%016" PRIx64,
                              header->fingerprint, detector->fingerprint);
    const Gbts__Versions *insist = header->insist;
    return !insist || (check_fields_known(request, &insist->base) &&
                       check_insisted(request, "geometry", insist->geometry, request->versions.geometry) &&
                       check_insisted(request, "conditions", insist->conditions, request->versions.conditions) &&
                       check_insisted(request, "settings", insist->settings, request->versions.settings));
}

// The trial shares the input buffer with the body.
static bool reserve_for_trial(struct request *request, const struct service_terms *terms)
{
    size_t bytes = request->detector->geometry->n_layers * TRIAL_BYTES_PER_LAYER * request->event_count;
    request->bytes += bytes;
    if (request->body.size + bytes <= terms->max_frame_bytes)
        return true;
    return request_refuse(request, GBTS__CODE__TOO_LARGE,
                          "the body has %zu bytes and the trial takes %zu, but at most %zu are allowed together",
                          request->body.size, bytes, terms->max_frame_bytes);
}

static bool read_work(struct request *request, const Gbts__RequestHeader *header, const struct service_terms *terms)
{
    size_t body_bytes = request->body.size;
    if (header->event_count > terms->max_events)
        return request_refuse(request, GBTS__CODE__TOO_LARGE,
                              "the request has %" PRIu32 " events, but at most %" PRIu32 " are allowed",
                              header->event_count, terms->max_events);
    if (body_bytes > terms->max_frame_bytes)
        return request_refuse(request, GBTS__CODE__TOO_LARGE, "the body has %zu bytes, but at most %zu are allowed",
                              body_bytes, terms->max_frame_bytes);
    request->event_count = header->event_count;
    request->with_stage_times = header->with_stage_times;
    request->bytes = body_bytes + request_body_overhead(header->event_count);
    if (header->deadline_ms > 0)
        request->deadline = request->arrival + header->deadline_ms * NANOSECONDS_PER_MS;
    return check_versions(request, header) && read_options(request, header) &&
           (!request->trial || reserve_for_trial(request, terms));
}

static bool read_call(struct request *request, const Gbts__RequestHeader *header, const struct service_terms *terms)
{
    if (header->protocol_version == 0)
        return request_refuse(request, GBTS__CODE__MALFORMED, "the header has no protocol version");
    if (header->protocol_version != PROTOCOL_VERSION)
        return request_refuse(request, GBTS__CODE__UNSUPPORTED_VERSION,
                              "the request has protocol version %" PRIu32 ", but this daemon speaks %d",
                              header->protocol_version, PROTOCOL_VERSION);
    request->call = header->call;
    request->with_module_table = header->with_module_table;
    if (request_is_inquiry(request))
        return true;
    if (request->call != GBTS__CALL__SEED && request->call != GBTS__CALL__CLUSTER)
        return request_refuse(request, GBTS__CODE__MALFORMED, "there is no call %d", (int)request->call);
    return read_work(request, header, terms);
}

bool request_read_header(struct request *request, const uint8_t *header, size_t size, size_t frame_count,
                         const struct service_terms *terms)
{
    struct scratch scratch;
    scratch.used = 0;
    ProtobufCAllocator allocator = {scratch_take, free_nothing, &scratch};
    const Gbts__RequestHeader *fields = NULL;
    if (size <= MAX_HEADER_BYTES)
        fields = gbts__request_header__unpack(&allocator, size, header);
    if (fields)
        request->id = fields->request_id;

    // Another version may have other frames, and is refused for its version.
    if (frame_count != 2 && (!fields || fields->protocol_version <= PROTOCOL_VERSION))
        return request_refuse(request, GBTS__CODE__MALFORMED,
                              "a request has 2 frames, a header and a body, but this has %zu", frame_count);
    if (!fields)
        return request_refuse(request, GBTS__CODE__MALFORMED,
                              "the first frame, of %zu bytes, is not a RequestHeader of at most %d", size,
                              MAX_HEADER_BYTES);
    return read_call(request, fields, terms);
}
