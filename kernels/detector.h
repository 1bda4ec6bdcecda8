// The detector as the kernels read it.
#ifndef GBTS_KERNELS_DETECTOR_H
#define GBTS_KERNELS_DETECTOR_H

#include "kernels/device/math.h"
#include "kernels/engine.h"

// mm. Coordinates beyond it are refused, which keeps every product in the kernels finite.
#define MAX_COORDINATE 1e5F

COMMON_FN bool position_is_sound(float x, float y, float z)
{
    return fabsf(x) <= MAX_COORDINATE && fabsf(y) <= MAX_COORDINATE && fabsf(z) <= MAX_COORDINATE;
}

// A cell's key orders it within its module. No design uses channel 0xffff, so keys one apart are in the same row.
#define KEY_ROW 0x10000U
#define MAX_CHANNELS 0xffffU

struct design {
    alignas(16) double first_edge[2];
    double pitch[2];
    uint32_t channels[2];
    uint32_t edge_table[2]; // index into edges, or NONE for a uniform pitch
    float rim[2][2];        // by axis, the lowest and the highest edge
};

// What reading a module's cells takes.
struct readout {
    alignas(16) uint16_t channels[2];
    uint8_t code_bits, channel0_bits; // of the compact form
    bool has_masks, has_pitch_table;
    float activation_scale, threshold;
};

// It repeats some of its design and its layer, which saves a kernel a load that would have to wait for this one.
struct module {
    struct readout readout;
    float centre[3];
    uint32_t layer; // or NONE
    float axis_u[3], shift_u;
    float axis_v[3], shift_v;
    float mean_pitch[2], thickness;
    uint32_t design;
    uint32_t first_masked, masked_count; // in masked_keys, rising
    float error_pitch[2];                // what hit-error-scale is a share of: see LONG_CELL_DEPTH
};

// A cell is long if the sensor's thickness is under this share of its pitch. Tracks then mostly stay within one cell,
// so charge sharing gains nothing on pitch / sqrt(12), and a cluster's length says nothing.
#define LONG_CELL_DEPTH 0.5F

// A box in cylindrical coordinates.
struct extent {
    uint32_t phi; // the azimuth of its middle
    float phi_half_width, r_min, r_max, z_min, z_max;
};

struct layer {
    alignas(16) uint32_t first_bin;
    uint32_t bin_count;
    float eta_min, bins_per_eta;
    uint32_t type, width; // enum engine_layer_type, enum engine_width
    uint32_t first_tau_row, tau_rows;
    float tau_width_step;
    float material;                  // as the geometry has it: the stages use layer_errors
    float pitch_across, pitch_along; // its modules' error_pitch on average, round the beam and at a right angle to that
    // In the r-z plane it lies where normal . (r, z) = depth, and normal x (r, z) is within this range.
    float normal_r, normal_z, depth, along_min, along_max;
};

// What a calibration may change of a layer. proto/detector.proto explains them.
struct layer_errors {
    alignas(16) float across;
    float along, material, length_spread;
};

// A layer's surface is cut into cells, with a bit for each in which a track need leave no hit.
enum {
    BLIND_ROWS = 128, // from along_min to along_max
    BLIND_SECTOR_SHIFT = 24,
    BLIND_SECTORS = 1 << (32 - BLIND_SECTOR_SHIFT),
    BLIND_WORDS = BLIND_ROWS * BLIND_SECTORS / 32,
};

// A layer is cut into this many rows from along_min to along_max, for the width of its modules all round the beam.
enum {
    GIRTH_ROWS = 16
};

// A bin's links differ with the inner node's sector in phi, since they jump the modules that are off.
enum {
    LINK_SECTOR_SHIFT = 26,
    LINK_SECTORS = 1 << (32 - LINK_SECTOR_SHIFT),
};

struct tau_row {
    float min, max;
};

// A slot of the hash table from module ids to indices.
struct module_slot {
    alignas(16) uint64_t id;
    uint32_t index; // NONE: the slot is free
};

// As shares of the field at the origin.
struct field_point {
    alignas(16) float br;
    float bz;
    float enclosed; // the mean of Bz over the disk of that radius
};

struct field_map {
    const struct field_point *points; // r runs fastest. NULL in a uniform field
    uint32_t r_count, z_count;
    float per_r_step, per_z_step, z_min;
};

struct detector {
    uint32_t module_count, layer_count, bin_count;
    uint32_t slot_mask; // the table has slot_mask + 1 slots, at most half of them used
    float field, beam_spread;
    bool has_only_disks;
    float max_tau, min_dr; // the steepest track that the layers can see, and its least step between two disks
    GLOBAL_POINTER(const struct module_slot) slots;
    GLOBAL_POINTER(const uint64_t) module_id;
    GLOBAL_POINTER(const struct module) modules;
    GLOBAL_POINTER(const struct extent) extents; // by module, round the z axis
    GLOBAL_POINTER(const struct design) designs;
    GLOBAL_POINTER(const double) edges;
    GLOBAL_POINTER(const uint32_t) masked_keys;
    GLOBAL_POINTER(const struct layer) layers;
    GLOBAL_POINTER(const struct tau_row) tau_rows;
    GLOBAL_POINTER(const uint32_t) bin_layer;
    GLOBAL_POINTER(const struct layer_errors) layer_errors;
    GLOBAL_POINTER(const uint32_t) blind;    // by layer, BLIND_WORDS each
    GLOBAL_POINTER(const struct span) links; // by inner bin and sector, a part of link_outer
    // By bin, outward and then inward: the bins that a bridge may go to, each under a bit for every sixteenth of the
    // turn in which it may.
    GLOBAL_POINTER(const struct span) bridge_links;
    GLOBAL_POINTER(const uint32_t) link_outer;
    struct field_map field_map;
    GLOBAL_POINTER(const float) girths; // by layer, GIRTH_ROWS each
    float strongest_field;              // the largest `enclosed` out to the layers, or 1
    bool has_mixed_pitches;             // the layers' differ too much for one to stand for its neighbours
    struct engine_beam_pipe beam_pipe;
};

// Such a detector takes costlier code, which a back end may keep apart.
COMMON_FN bool detector_is_uneven(const struct detector *detector)
{
    return detector->field_map.points || detector->has_mixed_pitches;
}

// The slot that holds the id, or else the free one where it belongs.
COMMON_FN uint32_t module_slot_of(const struct module_slot *slots, uint32_t slot_mask, uint64_t id)
{
    // Ids are bit fields that differ anywhere in the word, so fold before and after multiplying.
    uint64_t hash = (id ^ id >> 29) * 0x9e3779b97f4a7c15U;
    uint32_t slot = (uint32_t)(hash >> 32) & slot_mask;
    while (slots[slot].index != NONE && slots[slot].id != id)
        slot = (slot + 1) & slot_mask;
    return slot;
}

// NONE for an unknown id.
COMMON_FN uint32_t module_index_of(const struct detector *detector, uint64_t id)
{
    return detector->slots[module_slot_of(detector->slots, detector->slot_mask, id)].index;
}

COMMON_FN bool module_is_off(const struct module *module)
{
    return module->readout.threshold > FLT_MAX;
}

COMMON_FN uint32_t blind_row(const struct layer *layer, float along)
{
    return (uint32_t)clamp_float((along - layer->along_min) / (layer->along_max - layer->along_min) * BLIND_ROWS, 0,
                                 BLIND_ROWS - 1);
}

// The layer's bin that holds this eta, or else the nearest.
COMMON_FN uint32_t layer_bin_at(const struct layer *layer, float eta)
{
    return layer->first_bin +
           (uint32_t)clamp_float((eta - layer->eta_min) * layer->bins_per_eta, 0, (float)(layer->bin_count - 1));
}

COMMON_FN uint32_t cell_key(uint32_t channel0, uint32_t channel1)
{
    return channel1 * KEY_ROW + channel0;
}

COMMON_FN uint32_t key_channel(uint32_t key, int axis)
{
    return axis ? key / KEY_ROW : key % KEY_ROW;
}

// The lower edge of a channel; one past the last gives the module's upper edge.
COMMON_FN double cell_edge(const double *edges, const struct design *design, int axis, uint32_t channel)
{
    if (design->edge_table[axis] != NONE)
        return edges[design->edge_table[axis] + channel];
    return design->first_edge[axis] + design->pitch[axis] * channel;
}

#endif
