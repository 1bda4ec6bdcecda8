#include "tests/service/daemon/telescope.h"

#include <math.h>
#include <stdlib.h>

#include "proto/cell_encoding.h"
#include "proto/module_table.h"
#include "proto/stored_file.h"
#include "tests/support/scratch.h"

enum {
    TRACK_STEP = 12, // channels between two tracks on the first layer
};

static Gbts__ModuleTable *make_table(void)
{
    static Gbts__Axis axis = GBTS__AXIS__INIT;
    axis.channels = TELESCOPE_CHANNELS;
    axis.pitch = TELESCOPE_PITCH;
    axis.first_edge = -TELESCOPE_PITCH * (TELESCOPE_CHANNELS + 1) / 2; // the middle channel's centre is 0
    static Gbts__ModuleDesign design = GBTS__MODULE_DESIGN__INIT, *designs[] = {&design};
    design.axis0 = design.axis1 = &axis;
    design.thickness = 0.15F;
    design.channel0_bits = design.channel1_bits = 9;
    design.activation_scale = 1.0F / 1024;

    static uint64_t id[TELESCOPE_MODULES];
    static uint32_t design_index[TELESCOPE_MODULES];
    static int32_t layer[TELESCOPE_MODULES];
    for (int i = 0; i < TELESCOPE_MODULES; i++) {
        id[i] = TELESCOPE_FIRST_ID + i;
        layer[i] = i < TELESCOPE_LAYERS ? i : -1;
    }
    static Gbts__ModuleTable table = GBTS__MODULE_TABLE__INIT;
    table.n_designs = 1;
    table.designs = designs;
    table.n_id = table.n_design = table.n_layer = TELESCOPE_MODULES;
    table.id = id;
    table.design = design_index;
    table.layer = layer;
    return &table;
}

static void add_layers(Gbts__Geometry *geometry)
{
    static Gbts__Layer storage[TELESCOPE_LAYERS], *layers[TELESCOPE_LAYERS];
    for (int i = 0; i < TELESCOPE_LAYERS; i++) {
        layers[i] = &storage[i];
        gbts__layer__init(layers[i]);
        layers[i]->first_bin = i;
        layers[i]->bin_count = 1;
        layers[i]->eta_min = -1;
        layers[i]->eta_bin_width = 2;
        layers[i]->material = 0.02F;
    }
    static uint32_t inner[] = {0, 1, 2}, outer[] = {1, 2, 3};
    geometry->n_layers = TELESCOPE_LAYERS;
    geometry->layers = layers;
    geometry->n_link_inner = geometry->n_link_outer = TELESCOPE_LAYERS - 1;
    geometry->link_inner = inner;
    geometry->link_outer = outer;
}

Gbts__Geometry *telescope_geometry(void)
{
    static Gbts__Geometry geometry = GBTS__GEOMETRY__INIT;
    if (geometry.modules)
        return &geometry;
    static float centre[3 * TELESCOPE_MODULES], axis_u[3 * TELESCOPE_MODULES], axis_v[3 * TELESCOPE_MODULES];
    for (int i = 0; i < TELESCOPE_MODULES; i++) {
        centre[3 * i] = (float)((i + 1) * TELESCOPE_SPACING);
        axis_u[3 * i + 1] = axis_v[3 * i + 2] = 1;
    }
    geometry.name = "telescope";
    geometry.field = 2;
    geometry.modules = make_table();
    geometry.n_centre = geometry.n_axis_u = geometry.n_axis_v = 3 * TELESCOPE_MODULES;
    geometry.centre = centre;
    geometry.axis_u = axis_u;
    geometry.axis_v = axis_v;
    add_layers(&geometry);
    return &geometry;
}

const char *telescope_write(uint64_t *version)
{
    static struct path path;
    path = scratch("telescope.gbts");
    struct failure failure;
    ASSERT_WORKS(geometry_write(path.text, telescope_geometry(), version, &failure));
    return path.text;
}

uint64_t telescope_fingerprint(void)
{
    return module_table_fingerprint(telescope_geometry()->modules);
}

const char *telescope_write_conditions(uint64_t module, uint64_t fingerprint, const char *label, uint64_t *version)
{
    float threshold = INFINITY, shift = 0;
    Gbts__Conditions conditions = GBTS__CONDITIONS__INIT;
    conditions.label = (char *)label;
    conditions.fingerprint = fingerprint;
    conditions.n_module = conditions.n_threshold = conditions.n_shift_u = conditions.n_shift_v = 1;
    conditions.module = &module;
    conditions.threshold = &threshold;
    conditions.shift_u = conditions.shift_v = &shift;
    static struct path path;
    path = scratch("conditions.gbts");
    struct failure failure;
    ASSERT_WORKS(conditions_write(path.text, &conditions, version, &failure));
    return path.text;
}

// NULL for none, since protobuf-c frees no empty column.
static void *column(size_t count, size_t size)
{
    void *values = count > 0 ? calloc(count, size) : NULL;
    if (count > 0 && !values)
        abort();
    return values;
}

static Gbts__Event *new_event(uint64_t id, uint64_t first_module, size_t runs, uint32_t run_length)
{
    Gbts__Event *event = column(1, sizeof *event);
    gbts__event__init(event);
    event->event_id = id;
    runs = run_length > 0 ? runs : 0;
    event->n_run_module = event->n_run_length = runs;
    event->run_module = column(runs, sizeof(uint64_t));
    event->run_length = column(runs, sizeof(uint32_t));
    for (size_t i = 0; i < runs; i++) {
        event->run_module[i] = first_module + i;
        event->run_length[i] = run_length;
    }
    size_t cells = event->n_channel0 = event->n_channel1 = event->n_activation = runs * run_length;
    event->channel0 = column(cells, sizeof(uint32_t));
    event->channel1 = column(cells, sizeof(uint32_t));
    event->activation = column(cells, sizeof(float));
    for (size_t i = 0; i < cells; i++)
        event->activation[i] = 1;
    return event;
}

Gbts__Event *event_of_tracks(uint64_t id, unsigned tracks)
{
    Gbts__Event *event = new_event(id, TELESCOPE_FIRST_ID, TELESCOPE_LAYERS, tracks);
    for (size_t i = 0; i < event->n_channel0; i++) {
        int layer = (int)(i / tracks), track = (int)(i % tracks);
        int offset = (track - TELESCOPE_MAX_TRACKS / 2) * TRACK_STEP * (layer + 1);
        event->channel0[i] = event->channel1[i] = TELESCOPE_CHANNELS / 2 + offset;
    }
    return event;
}

Gbts__Event *event_of_noise(uint64_t id, unsigned cells)
{
    Gbts__Event *event = new_event(id, TELESCOPE_SPARE_ID, 1, cells);
    for (size_t i = 0; i < event->n_channel0; i++) {
        event->channel0[i] = 2 * i % TELESCOPE_CHANNELS;
        event->channel1[i] = 2 * i / TELESCOPE_CHANNELS * 2;
    }
    return event;
}

Gbts__Event *event_of_burst(uint64_t id, unsigned cells_per_layer)
{
    Gbts__Event *event = new_event(id, TELESCOPE_FIRST_ID, TELESCOPE_LAYERS, cells_per_layer);
    for (size_t i = 0; i < event->n_channel0; i++) {
        uint32_t place = i % cells_per_layer;
        event->channel0[i] = TELESCOPE_CHANNELS / 2 - 12 + place % 13 * 2;
        event->channel1[i] = place / 13 * 3; // too far apart to be joined
    }
    return event;
}

static void drop_exact_form(Gbts__Event *event)
{
    free(event->channel0);
    free(event->channel1);
    free(event->activation);
    event->channel0 = event->channel1 = NULL;
    event->activation = NULL;
    event->n_channel0 = event->n_channel1 = event->n_activation = 0;
}

void event_make_compact(Gbts__Event *event)
{
    struct compact_format format = compact_format_of(telescope_geometry()->modules->designs[0]);
    event->n_compact = event->n_channel0;
    event->compact = column(event->n_compact, sizeof(uint32_t));
    bool fit = true;
    for (size_t i = 0; i < event->n_compact; i++) {
        struct cell cell = {event->channel0[i], event->channel1[i], event->activation[i]};
        fit &= compact_encode(&format, cell, &event->compact[i]) == CELL_FITS;
    }
    ck_assert(fit);
    drop_exact_form(event);
}

void event_make_points(Gbts__Event *event)
{
    size_t count = event->n_point_module = event->n_point_x = event->n_point_y = event->n_point_z = event->n_channel0;
    event->point_module = column(count, sizeof(uint64_t));
    event->point_x = column(count, sizeof(float));
    event->point_y = column(count, sizeof(float));
    event->point_z = column(count, sizeof(float));
    for (size_t i = 0; i < count; i++) {
        event->point_module[i] = event->run_module[i / event->run_length[0]];
        event->point_x[i] = (float)((double)(event->point_module[i] - TELESCOPE_FIRST_ID + 1) * TELESCOPE_SPACING);
        event->point_y[i] = (float)((event->channel0[i] - TELESCOPE_CHANNELS / 2.0) * TELESCOPE_PITCH);
        event->point_z[i] = (float)((event->channel1[i] - TELESCOPE_CHANNELS / 2.0) * TELESCOPE_PITCH);
    }
    drop_exact_form(event);
    event->n_run_module = event->n_run_length = 0;
}

void event_free(Gbts__Event *event)
{
    gbts__event__free_unpacked(event, NULL);
}
