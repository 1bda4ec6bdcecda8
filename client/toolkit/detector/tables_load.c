// The ranges here are the daemon's, so that tables which load can also be served.
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/detector/derive_steps.h"
#include "client/toolkit/detector/json_values.h"
#include "client/toolkit/detector/tables_json.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/byte_source.h"
#include "client/toolkit/files/module_id.h"
#include "proto/module_table.h"

#define MAX_TAU 1e6F

static bool replace_text(char **text, const char *with, struct failure *failure)
{
    char *copy = strdup(with);
    if (!copy)
        return FAILED(failure, OUT_OF_MEMORY);
    if (*text != protobuf_c_empty_string)
        free(*text);
    *text = copy;
    return true;
}

// "576460889742377216" or "8/2/1". Moves *text past it.
static bool parse_module(const char **text, uint64_t *id)
{
    uint64_t parts[3];
    int count = 0;
    for (char *end; count < 3 && (count == 0 || **text == '/'); *text = end) {
        const char *digits = *text + (count > 0);
        errno = 0;
        parts[count++] = strtoull(digits, &end, 10);
        if (!isdigit((unsigned char)*digits) || errno)
            return false;
    }
    *id = parts[0];
    if (count < 3)
        return count == 1;
    *id = module_id_pack((struct module_numbers){parts[0], parts[1], parts[2]});
    struct module_numbers kept = module_id_unpack(*id);
    return kept.volume == parts[0] && kept.layer == parts[1] && kept.module == parts[2];
}

static bool parse_module_range(const char *text, uint64_t ids[2])
{
    if (!parse_module(&text, &ids[0]))
        return false;
    ids[1] = ids[0];
    if (strncmp(text, "..", 2) != 0)
        return *text == '\0';
    text += 2;
    return parse_module(&text, &ids[1]) && *text == '\0' && ids[0] <= ids[1];
}

// Puts the modules in the geometry's last layer.
static bool load_module_range(const struct json_value *value, Gbts__Geometry *geometry, struct failure *failure)
{
    Gbts__ModuleTable *table = geometry->modules;
    const char *text = value_as_text(value);
    uint64_t ids[2];
    if (!text || !parse_module_range(text, ids))
        return value_refuse(value, "an entry of 'modules'",
                            "a text such as \"8/2/1\", \"8/2/1..8/2/224\" or \"17..42\"", failure);
    size_t first = module_table_find(table, ids[0]), last = module_table_find(table, ids[1]);
    if (first == MODULE_NOT_FOUND || last == MODULE_NOT_FOUND)
        return FAILED(failure, "'modules' has \"%s\", whose %s module is not in the geometry", text,
                      first == MODULE_NOT_FOUND ? "first" : "last");
    for (size_t i = first; i <= last; i++) {
        if (table->layer[i] >= 0)
            return FAILED(failure, "'modules' has \"%s\", of which one is already in the layer '%.60s'", text,
                          geometry->layers[table->layer[i]]->name);
        table->layer[i] = (int32_t)geometry->n_layers - 1;
    }
    return true;
}

static bool load_modules(const struct json_value *source, Gbts__Geometry *geometry, struct failure *failure)
{
    const struct json_value *list = value_member(source, "modules");
    bool ok = value_list(list, "'modules'", 1, geometry->modules->n_id, failure);
    for (size_t i = 0; ok && i < list->count; i++)
        ok = load_module_range(value_item(list, i), geometry, failure);
    return ok;
}

static bool load_bins(const struct json_value *bins, Gbts__Layer *layer, struct failure *failure)
{
    return value_object(bins, "'bins'", WORDS("count", "eta_min", "eta_width"), failure) &&
           value_whole(MEMBER(bins, "count"), 1, MAX_BINS, &layer->bin_count, failure) &&
           value_float(MEMBER(bins, "eta_min"), -20, 20, &layer->eta_min, failure) &&
           value_float(MEMBER(bins, "eta_width"), 1e-4F, 40, &layer->eta_bin_width, failure);
}

static bool load_tau_table(const struct json_value *source, Gbts__Layer *layer, struct failure *failure)
{
    if (!source || value_is(source, VALUE_NULL))
        return true;
    float step;
    const struct json_value *rows = value_member(source, "rows");
    if (!value_object(source, "'tau_table'", WORDS("width_step", "rows"), failure) ||
        !value_float(MEMBER(source, "width_step"), 1e-4F, 1000, &step, failure) ||
        !value_list(rows, "'rows'", 1, MAX_TAU_ROWS, failure))
        return false;
    Gbts__TauTable *table = layer_new_tau_table(layer, rows->count, step);
    if (!table)
        return FAILED(failure, OUT_OF_MEMORY);
    for (size_t i = 0; i < table->n_tau_min; i++) {
        const struct json_value *row = value_item(rows, i);
        if (!value_list(row, "it", 2, 2, failure) ||
            !value_float(value_item(row, 0), "the least |tau|", 0, MAX_TAU, &table->tau_min[i], failure) ||
            !value_float(value_item(row, 1), "the largest |tau|", 0, MAX_TAU, &table->tau_max[i], failure))
            return FAILED_IN(failure, "tau_table.rows[%zu]", i);
    }
    return true;
}

static bool load_layer(const struct json_value *source, Gbts__Geometry *geometry, struct failure *failure)
{
    const char *name;
    if (!value_object(source, "it", WORDS("name", "type", "modules", "bins", "material", "width", "tau_table"),
                      failure) ||
        !value_text(MEMBER(source, "name"), &name, failure))
        return false;
    if (geometry_find_layer(geometry, name) != NO_LAYER)
        return FAILED(failure, "an earlier layer has the same name");
    Gbts__Layer *layer = stored_message_create(&gbts__layer__descriptor);
    if (!layer)
        return FAILED(failure, OUT_OF_MEMORY);
    layer->first_bin = geometry_bin_count(geometry);
    geometry->layers[geometry->n_layers++] = layer;
    uint32_t type, width;
    if (!value_choice(MEMBER(source, "type"), layer_type_names, &type, failure) ||
        !value_choice(MEMBER(source, "width"), layer_width_names, &width, failure))
        return false;
    layer->type = (Gbts__Layer__Type)type;
    layer->width = (Gbts__Layer__Width)width;
    return replace_text(&layer->name, name, failure) && load_modules(source, geometry, failure) &&
           load_bins(value_member(source, "bins"), layer, failure) &&
           value_float(MEMBER(source, "material"), 0, 1, &layer->material, failure) &&
           load_tau_table(value_member(source, "tau_table"), layer, failure);
}

static bool load_layers(const struct json_value *list, Gbts__Geometry *geometry, struct failure *failure)
{
    if (!value_list(list, "'layers'", 1, MAX_LAYERS, failure))
        return false;
    while (geometry->n_layers > 0)
        gbts__layer__free_unpacked(geometry->layers[--geometry->n_layers], NULL);
    free(geometry->layers);
    geometry->layers = calloc(list->count, sizeof(Gbts__Layer *));
    if (!geometry->layers)
        return FAILED(failure, OUT_OF_MEMORY);
    for (size_t i = 0; i < geometry->modules->n_id; i++)
        geometry->modules->layer[i] = -1;
    for (size_t i = 0; i < list->count; i++) {
        const struct json_value *source = value_item(list, i);
        const char *name = value_as_text(value_member(source, "name"));
        if (!load_layer(source, geometry, failure))
            return FAILED_IN(failure, "layers[%zu] (%.60s)", i, name ? name : "no name");
    }
    return true;
}

// Tables of another detector with the same module ids would otherwise pass.
static bool check_fit(const Gbts__Layer *layer, const struct outline *outline, struct failure *failure)
{
    double eta_max = layer_eta_max(layer);
    if (eta_max < outline->eta.low || layer->eta_min > outline->eta.high)
        return FAILED(failure, "its bins cover eta from %.2f to %.2f, but its modules lie from %.2f to %.2f",
                      layer->eta_min, eta_max, outline->eta.low, outline->eta.high);
    // An inclined layer has no rule for widths, so any layer may be called so.
    if (layer->type != outline->type && layer->type != GBTS__LAYER__TYPE__OTHER &&
        outline->type != GBTS__LAYER__TYPE__OTHER)
        return FAILED(failure, "its type is %s, but its first module stands as in the type %s",
                      layer_type_names[layer->type], layer_type_names[outline->type]);
    return true;
}

static const Gbts__Layer *named_layer(const struct json_value *value, const char *key, const Gbts__Geometry *geometry,
                                      struct failure *failure)
{
    size_t index = value_is(value, VALUE_TEXT) ? geometry_find_layer(geometry, value_as_text(value)) : NO_LAYER;
    if (index != NO_LAYER)
        return geometry->layers[index];
    value_refuse(value, key, "the name of a layer", failure);
    return NULL;
}

static void link_range(const struct link_set *links, uint32_t inner, uint32_t first, uint32_t last)
{
    for (uint32_t outer = first; outer <= last; outer++)
        *link_at(links, inner, outer) = true;
}

static bool load_bin_range(const struct json_value *range, const Gbts__Layer *from, const Gbts__Layer *to,
                           const struct link_set *links, struct failure *failure)
{
    uint32_t inner, first, last;
    if (!value_list(range, "it", 3, 3, failure) ||
        !value_whole(value_item(range, 0), "the bin of 'from'", 0, from->bin_count - 1, &inner, failure) ||
        !value_whole(value_item(range, 1), "the first bin of 'to'", 0, to->bin_count - 1, &first, failure) ||
        !value_whole(value_item(range, 2), "the last bin of 'to'", first, to->bin_count - 1, &last, failure))
        return false;
    link_range(links, from->first_bin + inner, to->first_bin + first, to->first_bin + last);
    return true;
}

static bool load_link(const struct json_value *source, const Gbts__Geometry *geometry, const struct link_set *links,
                      struct failure *failure)
{
    if (!value_object(source, "it", WORDS("from", "to", "bins"), failure))
        return false;
    const Gbts__Layer *from = named_layer(MEMBER(source, "from"), geometry, failure);
    const Gbts__Layer *to = from ? named_layer(MEMBER(source, "to"), geometry, failure) : NULL;
    if (!to)
        return false;
    const struct json_value *bins = value_member(source, "bins");
    if (value_is_word(bins, "all")) {
        for (uint32_t inner = 0; inner < from->bin_count; inner++)
            link_range(links, from->first_bin + inner, to->first_bin, to->first_bin + to->bin_count - 1);
        return true;
    }
    if (!value_is(bins, VALUE_LIST))
        return value_refuse(bins, "'bins'", "a list, or \"all\"", failure);
    for (size_t i = 0; i < bins->count; i++)
        if (!load_bin_range(value_item(bins, i), from, to, links, failure))
            return FAILED_IN(failure, "from '%.60s' to '%.60s', bins[%zu]", from->name, to->name, i);
    return true;
}

// The geometry comes with derived links.
static bool load_links(const struct json_value *list, Gbts__Geometry *geometry, size_t *missing,
                       struct failure *failure)
{
    if (!value_is(list, VALUE_LIST))
        return value_refuse(list, "'links'", "a list, or \"derive\"", failure);
    struct link_set links;
    bool ok = link_set_make(&links, geometry, false, failure);
    for (size_t i = 0; ok && i < list->count; i++)
        ok = load_link(value_item(list, i), geometry, &links, failure) || FAILED_IN(failure, "links[%zu]", i);
    for (size_t i = 0; ok && i < geometry->n_link_inner; i++)
        *missing += !*link_at(&links, geometry->link_inner[i], geometry->link_outer[i]);
    ok = ok && link_set_store(&links, geometry, failure);
    free(links.linked);
    return ok;
}

static bool fit_and_link(const struct json_value *links, const struct derivation *settings, Gbts__Geometry *geometry,
                         size_t *missing, struct failure *failure)
{
    struct outline *outlines = geometry_outlines(geometry);
    bool ok = outlines || FAILED(failure, OUT_OF_MEMORY);
    for (size_t i = 0; ok && i < geometry->n_layers; i++)
        ok = check_fit(geometry->layers[i], &outlines[i], failure) ||
             FAILED_IN(failure, "layers[%zu] (%.60s)", i, geometry->layers[i]->name);
    ok = ok && derive_links(settings, outlines, geometry, failure) &&
         (value_is_word(links, "derive") || load_links(links, geometry, missing, failure));
    free(outlines);
    return ok;
}

// The version comes before the keys, since a newer one may have others.
static bool load_head(const struct json_value *root, Gbts__Geometry *geometry, struct failure *failure)
{
    uint32_t version, modules;
    const char *name;
    if (!value_is_word(value_member(root, "format"), TABLES_FORMAT))
        return value_refuse(MEMBER(root, "format"), "\"" TABLES_FORMAT "\"", failure);
    if (!value_whole(MEMBER(root, "version"), 1, UINT32_MAX, &version, failure))
        return false;
    if (version > TABLES_VERSION)
        return FAILED(failure, "it has version %u, but this gbtsctl reads only up to %d", version, TABLES_VERSION);
    if (!value_object(root, "it", WORDS("format", "version", "name", "field", "module_count", "layers", "links"),
                      failure) ||
        !value_text(MEMBER(root, "name"), &name, failure) ||
        !value_float(MEMBER(root, "field"), -MAX_FIELD, MAX_FIELD, &geometry->field, failure) ||
        !value_whole(MEMBER(root, "module_count"), 1, UINT32_MAX, &modules, failure))
        return false;
    if (field_is_too_weak(geometry->field))
        return FAILED(failure, "'field' is %g, but must be 0 or have a size of at least %g tesla", geometry->field,
                      MIN_FIELD);
    if (modules != geometry->modules->n_id)
        return FAILED(failure, "'module_count' is %u, but the geometry has %zu modules", modules,
                      geometry->modules->n_id);
    return replace_text(&geometry->name, name, failure);
}

struct loading {
    const struct derivation *settings;
    Gbts__Geometry *geometry;
    size_t missing;
};

static bool take_root(const struct json_value *root, const size_t *indices, void *context, struct failure *failure)
{
    (void)indices;
    struct loading *loading = context;
    Gbts__Geometry *geometry = loading->geometry;
    return load_head(root, geometry, failure) && load_layers(value_member(root, "layers"), geometry, failure) &&
           fit_and_link(value_member(root, "links"), loading->settings, geometry, &loading->missing, failure);
}

bool tables_load(const char *path, const struct derivation *settings, Gbts__Geometry *geometry, size_t *missing,
                 struct failure *failure)
{
    static const struct json_part parts[] = {{"", take_root}, {0}};
    struct loading loading = {settings, geometry, 0};
    bool ok = json_scan(byte_source_open(path, failure), parts, &loading, failure);
    *missing = loading.missing;
    return ok || FAILED_IN(failure, "%s", input_name(path));
}
