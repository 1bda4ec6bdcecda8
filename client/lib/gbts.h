// libgbts: the client of gbtsd. Cells in, track seeds out. Units: mm, rad, MeV, tesla.
//
// A function that returns int gives GBTS_OK or a negative error code. The library has no global state, never prints and
// never exits. Pointers must not be NULL unless a call says so. Time-outs are in milliseconds, or GBTS_FOREVER.
// After fork(), a client that had been connected is closed in the child. One that had not may connect in each process.
#ifndef GBTS_H
#define GBTS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GBTS_FOREVER (-1)
#define GBTS_MESSAGE_BYTES 512 // holds any sentence that the library copies out
#define GBTS_COVARIANCE_VALUES 15
#define GBTS_NO_MEASUREMENT UINT32_MAX
#define GBTS_NO_VERTEX UINT32_MAX

typedef struct gbts_client gbts_client;   // the connections to one or more servers
typedef struct gbts_request gbts_request; // a batch of packed events, with its options
typedef struct gbts_reply gbts_reply;     // how one submitted request ended
typedef struct gbts_result gbts_result;   // how one event ended; part of its reply

// Errors

// Later versions may add codes, here and in every other enum. A value never changes.
enum gbts_error {
    GBTS_OK = 0,

    // Found by the library.
    GBTS_ERROR_ARGUMENT = -1,
    GBTS_ERROR_NO_MEMORY = -2,
    GBTS_ERROR_SYSTEM = -3,     // no thread, socket or descriptor could be made
    GBTS_ERROR_NO_SERVER = -4,  // none answered in time, so nothing was sent
    GBTS_ERROR_TIMEOUT = -5,    // the reply did not come in time
    GBTS_ERROR_LOST = -6,       // the server went away or fell silent while it had the request
    GBTS_ERROR_BAD_REPLY = -7,  // the reply did not hold together, and none of it is used
    GBTS_ERROR_QUEUE_FULL = -8, // see GBTS_CLIENT_MAX_PENDING
    GBTS_ERROR_NOT_READY = -9,  // nothing to collect yet
    GBTS_ERROR_CLOSED = -10,    // by gbts_disconnect, or by fork()
    GBTS_ERROR_EVENT = -11,     // the request was served, but at least one of its events failed
    GBTS_ERROR_KEY = -12,       // a key file cannot be used, or a server does not accept the client's keys

    // The whole request was refused.
    GBTS_ERROR_MALFORMED = -20,
    GBTS_ERROR_VERSION = -21,
    GBTS_ERROR_MODULE_TABLE = -22,
    GBTS_ERROR_PHYSICS = -23, // see gbts_request_insist and gbts_server_accept
    GBTS_ERROR_OPTION = -24,
    GBTS_ERROR_TOO_LARGE = -25, // also for one event
    GBTS_ERROR_BUSY = -26,      // nothing was computed; see GBTS_CLIENT_BUSY_TRIES
    GBTS_ERROR_EXPIRED = -27,
    GBTS_ERROR_SHUTTING_DOWN = -28,
    GBTS_ERROR_DEVICE = -29,
    GBTS_ERROR_SERVER = -30, // an internal error, or a code that is newer than this library

    // One event failed, and the others are good.
    GBTS_ERROR_BAD_EVENT = -40,
    GBTS_ERROR_WORK_LIMIT = -41,
    GBTS_ERROR_MEMORY_LIMIT = -42,
};

// Both return static text, and are safe from any thread.
const char *gbts_strerror(int code);
const char *gbts_version(void);

// The client

enum gbts_client_setting {
    GBTS_CLIENT_CONNECTIONS = 1,  // to each server: 1 to 64. By default one, and more under load if it offers them
    GBTS_CLIENT_IO_THREADS = 2,   // that move the bytes: 1 to 64. By default one, and more for added connections
    GBTS_CLIENT_PING_MS = 3,      // between pings to each server; default 1,000
    GBTS_CLIENT_SILENCE_MS = 4,   // a server that sends nothing for this long after a ping is lost; default 10,000
    GBTS_CLIENT_MAX_PENDING = 5,  // requests submitted and not yet collected; default 65,536
    GBTS_CLIENT_RECONNECT_MS = 6, // the longest wait between tries to connect; default 1,000
    GBTS_CLIENT_TRIES = 7,        // a request is given up once this many servers have failed with it; default 3
    GBTS_CLIENT_BUSY_TRIES = 8,   // or once it has been refused as busy this often; default: no limit
};

// Setting up is for one thread: create, set, add servers, connect. The caller owns the client.
int gbts_client_create(gbts_client **client);
// These four are refused once gbts_connect has been called. The endpoint, "tcp://HOST:PORT" or "ipc://PATH", is copied.
// Servers are numbered from 0 in the order in which they were added.
int gbts_client_set(gbts_client *client, enum gbts_client_setting setting, int64_t value);
int gbts_client_add_server(gbts_client *client, const char *endpoint);
// A server, such as a local one on the CPU, that gets a request only while no other healthy one can take it.
int gbts_client_add_fallback(gbts_client *client, const char *endpoint);
// Turns on CURVE for all servers, with files from `gbtsctl keygen`. On failure, the cause is copied to `message`, which
// may be NULL.
int gbts_client_set_keys(gbts_client *client, const char *secret_path, const char *server_public_path, char *message,
                         size_t message_size);
// Waits until a server has sent its limits and its module table, which the client keeps for life. Servers that are down
// or stopping join when they come up. On failure, the cause is copied to `message`, which may be NULL; after
// GBTS_ERROR_NO_SERVER, _SHUTTING_DOWN or _DEVICE the client goes on trying, and this may be called again.
int gbts_connect(gbts_client *client, int timeout_ms, char *message, size_t message_size);
// Ends every unanswered request with GBTS_ERROR_CLOSED and refuses new ones, for good. Safe from any thread: it is how
// threads that wait in this client are woken.
void gbts_disconnect(gbts_client *client);
// No other call on the client may be running. Replies not yet collected are dropped; the others stay valid. Takes NULL.
void gbts_client_destroy(gbts_client *client);

// After gbts_connect has succeeded, every call that takes a client, but the last above, is safe from any thread.

// GBTS_OK when the server is fit for work; else why not, with the cause copied to `message`, which may be NULL.
int gbts_server_state(gbts_client *client, size_t server, char *message, size_t message_size);
// A server with another geometry, other conditions or other settings than the client has been served with gets no work:
// its state is GBTS_ERROR_PHYSICS. This lets it, and all like it, serve. In any other state it returns that state.
int gbts_server_accept(gbts_client *client, size_t server);

// The most cells or space points that any of the servers takes in one event, in the smallest form. A reader of
// events can stop there. 0 until the client is connected.
size_t gbts_client_max_cells(const gbts_client *client);

// The module table. Its ids rise, and belong to the client.
const uint64_t *gbts_module_ids(const gbts_client *client, size_t *count);
uint64_t gbts_module_fingerprint(const gbts_client *client);

enum gbts_module_property {
    GBTS_MODULE_LAYER = 1,     // -1 for a module that is clustered but not used for seeds
    GBTS_MODULE_CHANNELS0 = 2, // how many
    GBTS_MODULE_CHANNELS1 = 3,
    GBTS_MODULE_CHANNEL0_BITS = 4, // of a compact word: from the top, channel1, channel0, and a code in the bits left
    GBTS_MODULE_CHANNEL1_BITS = 5,
    GBTS_MODULE_ACTIVATION_SCALE = 6, // activation = code * scale
    GBTS_MODULE_SATURATES = 7,        // 1: an activation beyond the largest code gets that code. 0: it fails its event
};

// GBTS_ERROR_ARGUMENT for a module that is not in the table.
int gbts_module_get(const gbts_client *client, uint64_t module, enum gbts_module_property property, double *value);

// Requests. One thread at a time may change a request. While nobody does, any threads may submit it, any number of
// times, through any client with the same module table. Changing or destroying it does not affect what was submitted.

enum gbts_task {
    GBTS_SEED = 1,
    GBTS_CLUSTER = 2,
};

// Every default is 0. The server checks the physical ranges, and answers GBTS_ERROR_OPTION.
enum gbts_option {
    GBTS_OPTION_TRIPLETS = 1, // 0 or 1: seeds of exactly three hits
    GBTS_OPTION_MIN_HITS = 2, // 3 or 4; 0 means 4
    GBTS_OPTION_MIN_PT = 3,   // 0 means the server's setting
    GBTS_OPTION_BEAM_X = 4,   // until one of these two is set, even to 0, the server's calibration gives the beam
    GBTS_OPTION_BEAM_Y = 5,
    GBTS_OPTION_COVARIANCE = 6,   // 0 or 1
    GBTS_OPTION_MEASUREMENTS = 7, // 0 or 1: with seeds, also the measurements that lie on them
    GBTS_OPTION_CELLS = 8,        // 0 or 1: the cells of each measurement; implies measurements
    GBTS_OPTION_STAGE_TIMES = 9,  // 0 or 1: see gbts_reply_stage
    // The rest, a trial and a choice of columns need a server that lists them in its fact "features". With none:
    // GBTS_ERROR_OPTION.
    GBTS_OPTION_RESIDUALS = 10,        // 0 or 1: the columns from GBTS_HIT_PATH on, and GBTS_HIT_LAYER
    GBTS_OPTION_POSITION_ERRORS = 11,  // 0 or 1: of the measurements that are returned
    GBTS_OPTION_ALL_MEASUREMENTS = 12, // 0 or 1: with seeds, all that GBTS_CLUSTER gives, whatever the regions
    GBTS_OPTION_VERTICES = 13,         // 0 or 1: the GBTS_VERTEX columns, and GBTS_SEED_VERTEX
    // With either of these, GBTS_SEED_ROUND is given.
    GBTS_OPTION_NEAR_VERTICES = 14, // up to 16: seeks tracks down to the pT floor only around so many hardest vertices
    GBTS_OPTION_MAX_D0 = 15,        // up to 100: also seeks tracks that miss the beam by this much
};

// The parts of a Calibration, which detector.proto explains.
enum gbts_trial_part {
    GBTS_TRIAL_BEAM = 1,         // x and y
    GBTS_TRIAL_BEAM_SPREAD = 2,  // one value
    GBTS_TRIAL_ERROR_ACROSS = 3, // from here on, a value for each layer
    GBTS_TRIAL_ERROR_ALONG = 4,
    GBTS_TRIAL_MATERIAL = 5,
    GBTS_TRIAL_LENGTH_SPREAD = 6,
};

enum gbts_cell_form {
    GBTS_EXACT = 1,   // 12 bytes a cell
    GBTS_COMPACT = 2, // at most 4 bytes a cell. Activations are rounded to the module's scale, but never to 0.
};

// The client must be connected, and must outlive the adding of events. The caller owns the request.
int gbts_request_create(gbts_client *client, enum gbts_task task, gbts_request **request);
// Takes NULL.
void gbts_request_destroy(gbts_request *request);
// Forgets the events. Keeps the options, and the memory once it is no longer being sent.
void gbts_request_clear(gbts_request *request);

int gbts_request_set(gbts_request *request, enum gbts_option option, double value);
// Seeks only tracks that leave the beam line within one of the regions added. phi runs anticlockwise, and may cross pi.
int gbts_request_add_region(gbts_request *request, float eta_min, float eta_max, float phi_min, float phi_max,
                            float z_min, float z_max);
// The seeds, and the measurements, then have the columns named and no others: "hit_start,hit_source" and "module,u,v".
// The names are those of service.proto, and to name a column is to ask for it. NULL or "" gives the usual ones. For an
// unknown name nothing changes, and the cause is copied to `message`, which may be NULL.
int gbts_request_set_columns(gbts_request *request, const char *seed_columns, const char *measurement_columns,
                             char *message, size_t message_size);
// From the first call on, the request is served with its own trial calibration in place of the server's. A part that is
// not set, or is set to no values, counts as not measured; for the beam, the server's stays. The values are copied.
int gbts_request_set_trial(gbts_request *request, enum gbts_trial_part part, size_t count, const float *values);
// Refuses any other versions than these, as gbts_reply_get gives them without a trial. 0 accepts any.
void gbts_request_insist(gbts_request *request, uint64_t geometry, uint64_t conditions, uint64_t settings);

// Each of the next four packs one event. That is the only copy made, and the caller's columns are free on return.
// They may be NULL when they are empty. Bad cells are not an error here: that event alone fails, in the reply.

// A value a cell in each column, in any order. Cells grouped by module take the fewest bytes.
int gbts_request_add_cells(gbts_request *request, uint64_t event_id, enum gbts_cell_form form, size_t cell_count,
                           const uint64_t *module, const uint32_t *channel0, const uint32_t *channel1,
                           const float *activation);
// Ready compact words, in runs of one module each.
int gbts_request_add_compact(gbts_request *request, uint64_t event_id, size_t run_count, const uint64_t *run_module,
                             const uint32_t *run_length, size_t cell_count, const uint32_t *words);
// Space points, for GBTS_SEED. Without `width`, which may be NULL, no cut on a cluster's shape is made.
int gbts_request_add_points(gbts_request *request, uint64_t event_id, size_t point_count, const uint64_t *module,
                            const float *x, const float *y, const float *z, const float *width);
// A packed Event of service.proto, such as one from an event file. Its cells or points go as they are.
int gbts_request_add_packed(gbts_request *request, uint64_t event_id, const void *bytes, size_t size);

// Calls. A time-out, which must not be 0, runs from the call and includes every try, and any wait for a server.

// Sends a request and waits for its end. Returns the reply's code. The caller owns *reply, whatever the code; it is
// NULL only if nothing could be submitted. These replies never pass through gbts_collect.
int gbts_call(gbts_client *client, const gbts_request *request, int timeout_ms, gbts_reply **reply);
// The same for one server's facts: what it runs and its limits and, from gbts_status, its counters too.
int gbts_ping(gbts_client *client, size_t server, int timeout_ms, gbts_reply **reply);
int gbts_status(gbts_client *client, size_t server, int timeout_ms, gbts_reply **reply);

// Never waits. After GBTS_OK, gbts_collect gives exactly one reply with this tag, which may be NULL; otherwise none.
int gbts_submit(gbts_client *client, const gbts_request *request, int timeout_ms, void *tag);
// Takes the oldest ended request, waiting for one up to the time-out, which may be 0. GBTS_OK means that the caller
// owns *reply, and says nothing of its code. Else *reply is NULL: GBTS_ERROR_NOT_READY, or GBTS_ERROR_CLOSED.
int gbts_collect(gbts_client *client, int timeout_ms, gbts_reply **reply);
// A descriptor that is readable while gbts_collect would not wait. It belongs to the client: only poll it.
int gbts_descriptor(const gbts_client *client);

// Replies. They never change, so any threads may read one. Every pointer taken from a reply lasts until its
// destruction.

enum gbts_reply_value {
    GBTS_REPLY_GEOMETRY = 1,   // the versions that the server used
    GBTS_REPLY_CONDITIONS = 2, // 0: none
    GBTS_REPLY_SETTINGS = 3,   // it covers the request's trial
    GBTS_REPLY_QUEUE_US = 4,   // where the server's time went
    GBTS_REPLY_COPY_US = 5,
    GBTS_REPLY_COMPUTE_US = 6,
    GBTS_REPLY_SENT_BYTES = 7, // 0 when the request never left
    GBTS_REPLY_RECEIVED_BYTES = 8,
    GBTS_REPLY_SERVER = 9,        // the number of the server that it was last sent to
    GBTS_REPLY_FAILED_TRIES = 10, // how often a server failed while it had the request
    GBTS_REPLY_BUSY_REPLIES = 11, // how often it was refused as busy
};

// Takes NULL.
void gbts_reply_destroy(gbts_reply *reply);
// GBTS_OK only when the request and every one of its events succeeded.
int gbts_reply_code(const gbts_reply *reply);
// The cause, or "". It may hold a server's text: escape it before it goes to a terminal or a log.
const char *gbts_reply_message(const gbts_reply *reply);
void *gbts_reply_tag(const gbts_reply *reply);
// 0 for what the reply does not have.
uint64_t gbts_reply_get(const gbts_reply *reply, enum gbts_reply_value value);
// The beam from which the seeds were sought, and to which their parameters refer.
void gbts_reply_beam(const gbts_reply *reply, double *x, double *y);
// With GBTS_OPTION_STAGE_TIMES, the parts of the compute time in the order in which they ran: gives a stage's name and
// sets *microseconds. NULL past the last, with 0. The names are the server's text, and may change with its version.
const char *gbts_reply_stage(const gbts_reply *reply, size_t index, double *microseconds);
// There is one result for each event added, in that order. When the request failed, each carries its error.
size_t gbts_reply_event_count(const gbts_reply *reply);
// NULL past the last.
const gbts_result *gbts_reply_event(const gbts_reply *reply, size_t index);

// A server's facts, from gbts_ping and gbts_status. Their names are those of Hello and ServerStatus in service.proto,
// with "geometry", "conditions" and "settings". Each is a text or a number; hashes are texts of 16 hexadecimal digits.

// NULL past the last.
const char *gbts_fact_name(const gbts_reply *reply, size_t index);
// NULL, or GBTS_ERROR_ARGUMENT, when there is no fact of that name and kind.
const char *gbts_fact_text(const gbts_reply *reply, const char *name);
int gbts_fact_number(const gbts_reply *reply, const char *name, double *value);

// Results

enum gbts_count {
    GBTS_COUNT_SEEDS = 1,
    GBTS_COUNT_HITS = 2,
    GBTS_COUNT_MEASUREMENTS = 3, // in this result
    GBTS_COUNT_CELLS = 4,
    GBTS_COUNT_REPEATED_CELLS = 5,   // beyond the first on their channel
    GBTS_COUNT_SUPPRESSED_CELLS = 6, // masked, or at or under the threshold
    GBTS_COUNT_CLUSTERS = 7,
    GBTS_COUNT_NODES = 8,
    GBTS_COUNT_EDGES = 9,
    GBTS_COUNT_CONNECTIONS = 10,
    GBTS_COUNT_ROOTS = 11,
    GBTS_COUNT_CANDIDATES = 12,
    GBTS_COUNT_NEIGHBOUR_CAP_HITS = 13, // edges with more neighbours, or nodes to bridge to, than are kept
    GBTS_COUNT_LEVEL_CAP_HITS = 14,     // edges cut for starting a chain longer than is followed
    GBTS_COUNT_PAIRS_TRIED = 15,        // pairs of nodes that were looked at as edges
    GBTS_COUNT_STRAY_POINTS = 16,       // space points over 10 mm from their module: other units, or another detector
    GBTS_COUNT_JOINED_CLUSTERS = 17,    // clusters that became part of a larger one's node
    GBTS_COUNT_VERTICES = 18,           // in this result
    GBTS_COUNT_SATURATED_CELLS = 19,    // that gbts_request_add_cells lowered to their largest code
};

enum gbts_float_column {
    // A value a seed, at its closest approach to the beam line: (beam x - d0 sin phi, beam y + d0 cos phi, z0).
    GBTS_SEED_QUALITY = 1,
    GBTS_SEED_Q_OVER_PT = 2,
    GBTS_SEED_PHI = 3,
    GBTS_SEED_ETA = 4,
    GBTS_SEED_Z0 = 5,
    GBTS_SEED_D0 = 6,
    GBTS_SEED_CHI2 = 7,
    GBTS_SEED_COVARIANCE = 8, // on request, 15 a seed: the lower triangle of q/pT, phi, eta, z0, d0, row by row
    // A value a hit.
    GBTS_HIT_X = 9,
    GBTS_HIT_Y = 10,
    GBTS_HIT_Z = 11,
    // A value a measurement.
    GBTS_MEASUREMENT_U = 12,
    GBTS_MEASUREMENT_V = 13,
    GBTS_MEASUREMENT_VAR_U = 14,
    GBTS_MEASUREMENT_VAR_V = 15,
    GBTS_MEASUREMENT_WIDTH = 16,
    GBTS_MEASUREMENT_X = 17,
    GBTS_MEASUREMENT_Y = 18,
    GBTS_MEASUREMENT_Z = 19,
    GBTS_MEASUREMENT_POSITION_VAR_U = 20, // with GBTS_OPTION_POSITION_ERRORS, like the next
    GBTS_MEASUREMENT_POSITION_VAR_V = 21,
    // A value a hit, with GBTS_OPTION_RESIDUALS. service.proto defines them.
    GBTS_HIT_PATH = 22,
    GBTS_HIT_RESIDUAL_ACROSS = 23,
    GBTS_HIT_RESIDUAL_ALONG = 24,
    GBTS_HIT_VARIANCE_ACROSS = 25,
    GBTS_HIT_VARIANCE_ALONG = 26,
    GBTS_HIT_SCATTERING = 27,
    GBTS_HIT_LENGTH_RESIDUAL = 28,
    // A value a vertex, the hardest first.
    GBTS_VERTEX_Z = 29,
    GBTS_VERTEX_SIGMA_Z = 30,
    GBTS_VERTEX_SUM_PT2 = 31,
};

enum gbts_integer_column {
    GBTS_SEED_HIT_START = 1,    // seed i has the hits from [i] up to [i + 1], from the inside out
    GBTS_HIT_SOURCE = 2,        // a hit's space point, or its measurement when those were asked for
    GBTS_MEASUREMENT_CELLS = 3, // distinct channels
    // With GBTS_OPTION_CELLS. Cells are numbered from 0 in the order in which they were given.
    GBTS_MEASUREMENT_CELL_START = 4, // measurement i has the GBTS_CELL_INDEX values from [i] up to [i + 1]
    GBTS_CELL_INDEX = 5,
    GBTS_CELL_LABEL = 6,    // with all measurements: each cell's measurement, or GBTS_NO_MEASUREMENT
    GBTS_HIT_LAYER = 7,     // with the residuals
    GBTS_SEED_VERTEX = 8,   // its index in the vertices, or GBTS_NO_VERTEX
    GBTS_SEED_ROUND = 9,    // an enum gbts_round
    GBTS_VERTEX_SEEDS = 10, // how many
};

enum gbts_round {
    GBTS_ROUND_FIRST = 0,
    GBTS_ROUND_NEAR_VERTICES = 1,
    GBTS_ROUND_DISPLACED = 2,
};

uint64_t gbts_result_event_id(const gbts_result *result);
int gbts_result_code(const gbts_result *result);
// As gbts_reply_message.
const char *gbts_result_message(const gbts_result *result);
// The name of a count, such as "repeated_cells". They are numbered without gaps, and past the last this gives NULL.
const char *gbts_count_name(enum gbts_count count);
// 0 for a failed event.
size_t gbts_result_count(const gbts_result *result, enum gbts_count count);
// Columns are lent, not copied, and their lengths and indices have been checked. One that is empty, was not asked for
// or belongs to a failed event is NULL, with length 0. `length` may be NULL.
const float *gbts_result_floats(const gbts_result *result, enum gbts_float_column column, size_t *length);
const uint32_t *gbts_result_integers(const gbts_result *result, enum gbts_integer_column column, size_t *length);
// The module of each measurement.
const uint64_t *gbts_result_modules(const gbts_result *result, size_t *length);

#ifdef __cplusplus
}
#endif

#endif
