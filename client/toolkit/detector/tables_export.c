// Lays the text out by hand: a line for each thing that a person may want to change, and no digit that is not needed.
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

#include "client/toolkit/detector/layer_tables.h"
#include "client/toolkit/detector/tables_json.h"
#include "client/toolkit/files/module_id.h"
#include "proto/support/atomic_file.h"
#include "proto/support/escape.h"

const char *const layer_type_names[] = {"barrel", "end_cap", "inclined", NULL};
const char *const layer_width_names[] = {"channel1", "channel0", "larger", "diagonal", NULL};

enum {
    RANGES_PER_LINE = 6
};

static bool check_names(const Gbts__Geometry *geometry, struct failure *failure)
{
    if (!text_is_utf8(geometry->name))
        return FAILED(failure, "the geometry's name is not UTF-8, which JSON needs");
    for (size_t i = 0; i < geometry->n_layers; i++)
        if (!text_is_utf8(geometry->layers[i]->name) || geometry_find_layer(geometry, geometry->layers[i]->name) != i)
            return FAILED(failure, "the name of layer %zu is not UTF-8, or is not its own", i);
    return true;
}

static void write_text(FILE *file, const char *before, const char *text)
{
    yajl_gen writer = yajl_gen_alloc(NULL);
    const unsigned char *quoted = (const unsigned char *)"null"; // without memory; no reader takes it for a name
    size_t length;
    if (writer && yajl_gen_string(writer, (const unsigned char *)text, strlen(text)) == yajl_gen_status_ok)
        yajl_gen_get_buf(writer, &quoted, &length);
    fprintf(file, "%s%s", before, (const char *)quoted);
    if (writer)
        yajl_gen_free(writer);
}

// The shortest form that gives the same float back.
static void write_float(FILE *file, const char *before, float value)
{
    char text[32];
    for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if ((float)strtod(text, NULL) == value)
            break;
    }
    fprintf(file, "%s%s", before, text);
}

static void write_module(FILE *file, uint64_t id)
{
    struct module_numbers numbers = module_id_unpack(id);
    if (id != 0 && module_id_pack(numbers) == id && numbers.volume != 0)
        fprintf(file, "%u/%u/%u", numbers.volume, numbers.layer, numbers.module);
    else
        fprintf(file, "%" PRIu64, id);
}

static void write_modules(FILE *file, const Gbts__ModuleTable *table, int32_t layer)
{
    const char *separator = "";
    fputs(",\n      \"modules\": [", file);
    for (size_t last = 0; last < table->n_id; last++) {
        size_t first = last;
        if (table->layer[first] != layer)
            continue;
        while (last + 1 < table->n_id && table->layer[last + 1] == layer)
            last++;
        fprintf(file, "%s\"", separator);
        write_module(file, table->id[first]);
        if (last > first) {
            fputs("..", file);
            write_module(file, table->id[last]);
        }
        fputc('"', file);
        separator = ",\n                  ";
    }
    fputc(']', file);
}

static void write_tau_table(FILE *file, const Gbts__TauTable *table)
{
    write_float(file, ",\n      \"tau_table\": {\"width_step\": ", table->width_step);
    fputs(", \"rows\": [", file);
    for (size_t row = 0; row < table->n_tau_min; row++) {
        fputs(row == 0 ? "\n        " : row % RANGES_PER_LINE ? ", " : ",\n        ", file);
        write_float(file, "[", table->tau_min[row]);
        write_float(file, ", ", table->tau_max[row]);
        fputc(']', file);
    }
    fputs("]}", file);
}

static void write_layer(FILE *file, const Gbts__Geometry *geometry, size_t index)
{
    const Gbts__Layer *layer = geometry->layers[index];
    write_text(file, index ? ",\n    {\n      \"name\": " : "\n    {\n      \"name\": ", layer->name);
    fprintf(file, ",\n      \"type\": \"%s\"", layer_type_names[layer->type]);
    write_modules(file, geometry->modules, (int32_t)index);
    fprintf(file, ",\n      \"bins\": {\"count\": %" PRIu32, layer->bin_count);
    write_float(file, ", \"eta_min\": ", layer->eta_min);
    write_float(file, ", \"eta_width\": ", layer->eta_bin_width);
    write_float(file, "},\n      \"material\": ", layer->material);
    fprintf(file, ",\n      \"width\": \"%s\"", layer_width_names[layer->width]);
    if (layer->tau_table)
        write_tau_table(file, layer->tau_table);
    fputs("\n    }", file);
}

// Gives whether the two layers have any link.
static bool write_layer_link(FILE *file, const struct link_set *links, const Gbts__Layer *from, const Gbts__Layer *to,
                             bool is_first)
{
    size_t ranges = 0;
    for (uint32_t inner = 0; inner < from->bin_count; inner++) {
        const bool *linked = link_at(links, from->first_bin + inner, to->first_bin);
        for (uint32_t last = 0; last < to->bin_count; last++) {
            uint32_t first = last;
            if (!linked[first])
                continue;
            while (last + 1 < to->bin_count && linked[last + 1])
                last++;
            if (ranges == 0) {
                write_text(file, is_first ? "\n    {\"from\": " : ",\n    {\"from\": ", from->name);
                write_text(file, ", \"to\": ", to->name);
            }
            fputs(ranges == 0 ? ", \"bins\": [\n      " : ranges % RANGES_PER_LINE ? ", " : ",\n      ", file);
            fprintf(file, "[%" PRIu32 ", %" PRIu32 ", %" PRIu32 "]", inner, first, last);
            ranges++;
        }
    }
    if (ranges > 0)
        fputs("]}", file);
    return ranges > 0;
}

static void write_tables(FILE *file, const Gbts__Geometry *geometry, const struct link_set *links)
{
    fprintf(file, "{\n  \"format\": \"" TABLES_FORMAT "\",\n  \"version\": %d", TABLES_VERSION);
    write_text(file, ",\n  \"name\": ", geometry->name);
    write_float(file, ",\n  \"field\": ", geometry->field);
    fprintf(file, ",\n  \"module_count\": %zu,\n  \"layers\": [", geometry->modules->n_id);
    for (size_t i = 0; i < geometry->n_layers; i++)
        write_layer(file, geometry, i);
    fputs("\n  ],\n  \"links\": [", file);
    bool any = false;
    for (size_t from = 0; from < geometry->n_layers; from++)
        for (size_t to = 0; to < geometry->n_layers; to++)
            any |= write_layer_link(file, links, geometry->layers[from], geometry->layers[to], !any);
    fputs("\n  ]\n}\n", file);
}

bool tables_export(const char *path, const Gbts__Geometry *geometry, struct failure *failure)
{
    struct link_set links = {0};
    struct atomic_file file;
    bool opened = check_names(geometry, failure) && link_set_make(&links, geometry, true, failure) &&
                  atomic_file_open(&file, path, failure);
    if (opened)
        write_tables(file.stream, geometry, &links);
    free(links.linked);
    return opened && atomic_file_commit(&file, failure);
}
