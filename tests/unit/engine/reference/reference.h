// The method once more, by brute force, in double precision and with libm. It shares no code with the kernels.
//
// A file has one stage. It starts from what the engine's stage before it made, so that a difference cannot spread, and
// fails the test unless the engine's stage agrees. Only an item within a stated margin of a cut may go either way.
#ifndef GBTS_TESTS_UNIT_ENGINE_REFERENCE_REFERENCE_H
#define GBTS_TESTS_UNIT_ENGINE_REFERENCE_REFERENCE_H

#include "tests/unit/engine/samples.h"
#include "tests/unit/engine/trace.h"

// The outcome of an item's cuts. All zero is a clear pass.
struct ruling {
    bool refused; // clearly, by some cut
    bool near;    // within the margin of some cut
    bool torn;    // within the margin of a choice between cuts
};

struct range {
    double min, max;
};

// A box in cylindrical coordinates, round the z axis.
struct box {
    struct range r, z;
    double phi, half_width;
};

// What a part of a module covers of its layer's surface.
struct shadow {
    bool is_off;
    struct range along;
    double phi, half_width;
};

enum {
    GIRTH_ROWS = 16
};

// A layer's modules, taken together.
struct layer_outline {
    double pitch_across, pitch_along; // round the beam, and at a right angle to that
    // In the r-z plane it is the points (r, z) + s (along_r, along_z), for s from first to last.
    double r, z, along_r, along_z, first, last;
    double girth[GIRTH_ROWS]; // its modules' widths, added up round the beam
    size_t shadow_count;
    struct shadow *shadows;
};

// What a measurement, or a caller's space point, should become.
struct hit {
    size_t module;
    double position[3];
    uint32_t pieces; // 0 for a lesser piece of another hit, and outside the layers
    double width;    // by its layer's rule, or NO_LENGTH
    struct shape shape;
    struct ruling ruling;
};

// One event, and what the engine made of it.
struct trial {
    const Gbts__Geometry *geometry;
    const Gbts__Conditions *conditions;   // of a struct wear
    const Gbts__Calibration *calibration; // the one in force, with every column
    struct engine_config config;
    struct engine_options options;
    struct layer_outline *outlines; // by layer
    double max_tau, min_dr;         // as the layers give them
    double strongest_field;
    bool has_mixed_pitches;
    size_t hit_count;
    struct hit *hits;
    struct trace trace;
    struct engine_result result;
};

// Sets outlines, and the four members after it.
void outlines_make(struct trial *trial);
void outlines_free(struct trial *trial);
// The caller frees either. The measurements are those of clusters_only and with_cells.
struct hit *hits_of_clusters(const struct trial *trial, const struct event_cells *cells,
                             const struct engine_measurements *clusters);
struct hit *hits_of_points(const struct trial *trial, const struct points *points);

// What a comparison has seen, so that a test can tell that it was not idle.
struct coverage {
    size_t items;
    size_t doubtful; // too near a cut to judge
    size_t special;  // met the rule that is named below
};

// For a result with clusters_only and with_cells. Special: clusters of over 100 cells.
void check_clusters(const Gbts__Geometry *geometry, const Gbts__Conditions *conditions, const struct event_cells *cells,
                    const struct engine_result *result, struct coverage *seen);

typedef void stage_check(const struct trial *trial, struct coverage *seen);
stage_check check_hits;        // special: joined from three pieces or more
stage_check check_nodes;       // dropped for their width
stage_check check_edges;       // across phi = 0 or pi, where the geometry has no link
stage_check check_bridges;     // nodes with no room for another offer
stage_check check_connections; // more neighbours than are kept
stage_check check_chains;      // cut off
stage_check check_candidates;  // roots beaten by another with the same last edge
stage_check check_fits;        // with a merged hit
stage_check check_tracks;      // short, and refused for their own terms alone
stage_check check_bidding;     // accepted with a shared hit
stage_check check_triplets;    // two for one track
stage_check check_seeds;       // merged away
stage_check check_vertices;    // seeds with none
stage_check check_leftovers;   // taken
stage_check check_following;   // to more than four hits

// What the stages share.

#define QUALITY_STEPS 64.0 // in a unit

// Of a path's length, and of a sensor's thickness.
#define PATH_TOLERANCE 0.02
#define MAX_DRIFT 0.4

// With what the geometry makes of it.
double setting(const struct trial *trial, const char *name);
bool is_given(const struct trial *trial, const char *name);

// What the calibration says of a module's layer.
struct errors {
    double across, along, material, length_spread;
};

struct errors errors_of(const struct trial *trial, size_t module);
bool is_off(const struct trial *trial, size_t module);
// Of a track at the pT floor.
double floor_curvature(const struct trial *trial);
// The largest dphi/dr of an edge that points at the beam.
double max_edge_k(const struct trial *trial);
double pt_floor(const struct trial *trial);
double q_over_pt_of(const struct trial *trial, double curvature);
// The variance of the kink in phi, in that many radiation lengths. Without a field, that at the pT floor.
double kink_variance(const struct trial *trial, double curvature, double material);
// For a value that a d0 of 1 mm would move by per_d0: the track comes from the beam, or else from a decay.
double beam_or_decay_chi2(const struct trial *trial, double value, double variance, double per_d0);

// What a track of the last round pays for where it starts. Such tracks' z0 has the density 1 / z0_range, and their d0
// that at the top of a Gaussian.
struct start {
    double chi2, z0_range, d0_variance;
};

struct start start_of(const struct trial *trial, const struct fitted *fit);
// For the round near vertices: whether the edge points at one.
void judge_aim(struct ruling *ruling, const struct trial *trial, const struct traced_node *inner,
               const struct traced_node *outer);
// The fit's chi2, and that of its start.
double chi2_with_d0(const struct trial *trial, const struct fitted *fit);

// What a map adds to the way of a track beside a helix, for each unit of its curvature at the origin.
struct deflection {
    double across, along;
};

// A hit beside the helix through three of its track's. proto/service.proto explains these, with the residuals.
struct sighting {
    double path, across, along, variance_across, variance_along, scattering;
    double length_residual, length_variance, length_per_z0; // in pitches
    struct deflection deflection;                           // which is still in `across` and `along`
};

struct own_fit {
    struct fitted fit;
    double log_volume; // the hits' likelihood goes as exp(-(chi2 + log_volume) / 2)
    struct sighting sightings[TRACE_MAX_HITS];
    struct ruling ruling;
};

struct own_fit fit_hits(const struct trial *trial, const struct hit_list *hits);
// How far the engine's value may lie from the reference's.
double fit_margin(const struct fitted *fit, int parameter);
// Whether a candidate's first connection gains far less than its others.
bool starts_badly(const struct trace *trace, const struct hit_list *hits);
bool is_better(const struct traced_track *a, const struct traced_track *b);

const Gbts__Layer *layer_of(const struct trial *trial, size_t module);
const struct layer_outline *outline_of(const struct trial *trial, size_t module);
size_t module_with_id(const Gbts__Geometry *geometry, uint64_t id);
const Gbts__ModuleDesign *design_of(const Gbts__Geometry *geometry, size_t module);
const Gbts__Axis *axis_of(const struct trial *trial, size_t module, int axis);
double edge_of_channel(const Gbts__Axis *axis, uint32_t channel);
double mean_pitch(const Gbts__Axis *axis);
bool has_long_cells(const struct trial *trial, size_t module, int axis);
// What hit-error-scale is a share of.
double error_pitch(const struct trial *trial, size_t module, int axis);
// The part of the module's normal that lies along (x, y, z).
double normal_along(const Gbts__Geometry *geometry, size_t module, double x, double y, double z);
// Likewise, of one of its axes.
double axis_along(const Gbts__Geometry *geometry, size_t module, int axis, double x, double y, double z);
double local_of(const Gbts__Geometry *geometry, size_t module, int axis, const double *position);
void place_on_module(const struct trial *trial, size_t module, const double *local, double *position);
double shift_of(const struct trial *trial, size_t module, int axis);
// How often a wide module is cut along each axis, into patches.
uint32_t cuts_of(const struct trial *trial, size_t module);
// Of one of the patches that cutting the module that often along each axis gives.
struct box box_of(const struct trial *trial, size_t module, uint32_t cuts, uint32_t patch);
uint32_t bin_at(const Gbts__Layer *layer, double eta);

static inline void include(struct range *range, double value)
{
    *range = (struct range){fmin(range->min, value), fmax(range->max, value)};
}

static inline double angle_between(double from, double to)
{
    return remainder(to - from, 2 * M_PI);
}

static inline void cut_above(struct ruling *ruling, double value, double limit, double margin)
{
    ruling->refused |= !(value <= limit + margin);
    ruling->near |= fabs(value - limit) <= margin;
}

static inline bool choose_under(struct ruling *ruling, double value, double limit, double margin)
{
    ruling->torn |= fabs(value - limit) <= margin;
    return value < limit;
}

static inline bool is_doubtful(struct ruling ruling)
{
    return ruling.torn || (ruling.near && !ruling.refused);
}

static inline bool ruling_allows(struct ruling ruling, bool taken)
{
    return is_doubtful(ruling) || taken != ruling.refused;
}

// A point of a module, seen from the beam.
struct frame {
    size_t module;
    int axis;     // the lengthwise one, which runs least round the beam
    double slant; // how much it does so, over how much the other does
    double r, phi;
    struct range tau; // of the lines to it from the ends of the beam line
};

// By how much bending, scattering and drift may change a straight track's path: by a share of it, and by a length.
struct leeway {
    bool grazes; // some tracks run along the module
    double share, length;
};

struct frame frame_at(const struct trial *trial, size_t module, const double *position, struct ruling *ruling);
// How far a track moves along the lengthwise axis while it crosses the sensor. It has a sign.
double straight_path(const struct trial *trial, const struct frame *frame, double tau);
struct leeway leeway_at(const struct trial *trial, const struct frame *frame, struct ruling *ruling);
double longest_path(const struct trial *trial, const struct frame *frame, struct ruling *ruling);

enum {
    LINK_SECTORS = 64,
    BRIDGE_SECTORS = 16,
};

struct links {
    size_t bins;
    bool *given;              // by inner and outer bin
    bool *bridged, *searched; // first by sector
};

struct links links_make(const struct trial *trial);
void links_free(struct links *links);
// By outer bin.
const bool *bins_searched(const struct links *links, const struct traced_node *node);

// For the edges of one inner node.
struct pair_limits {
    double min_dr, max_z0, max_k, max_d0;
    double blur; // rad, from the hits' errors, and without a field from scattering
};

struct pair_limits pair_limits_of(const struct trial *trial, const struct traced_node *inner);
// For an outer node at a larger radius.
void judge_pair(struct ruling *ruling, const struct pair_limits *limits, const struct traced_node *inner,
                const struct traced_node *outer);

struct kink_errors {
    double eta_variance, phi_variance;
};

// Of a track with that tau and k, whose hits before and after that node lie so far from it in r.
struct kink_errors kink_errors_at(const struct trial *trial, const struct traced_node *node, double tau, double k,
                                  double before, double after);

// Fields are shares of that at the origin.
double enclosed_field(const Gbts__Geometry *geometry, double r, double z);
double strongest_field(const struct trial *trial);

struct deflection deflection_of(const struct trial *trial, const struct fitted *helix, double path);

double thin_sheet_share(double material);
void add_girth(const struct trial *trial, size_t module, struct box box, struct layer_outline *layer);
double modules_crossed(const struct trial *trial, const struct traced_node *node);
// With the scattering before its first hit.
struct fitted fit_at_beam(const struct trial *trial, const struct traced_track *track, struct ruling *ruling);

void cast_shadows(const struct trial *trial, size_t module, struct layer_outline *layer);
bool is_live(const struct layer_outline *layer, double along, double phi, struct ruling *ruling);

// What is added to the chi2 of a short track.
double short_track_terms(const struct trial *trial, const struct hit_list *hits, const struct fitted *fit,
                         const struct own_fit *own, struct ruling *ruling);

#endif
