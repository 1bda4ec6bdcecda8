// If bin a is linked to b and b to c, a track that leaves no hit in b needs a link from a to c. Such a link adds many
// edges, so it is made only where it can be used: in the sectors where b has a module that is off, and for requests
// that take three hits. For longer tracks, the geometry has its own links over one missed layer.
#include "kernels/host/links.h"

#include <stdlib.h>

#include "kernels/seed/buffers.h"

#define ALL_SECTORS UINT64_MAX
_Static_assert(LINK_SECTORS == 64, "a set of sectors is a word");

// rad. A track turns by less between two layers, and a node's sector is taken from the beam.
#define OFF_PHI_MARGIN 0.06F
#define OFF_ETA_MARGIN 0.05F

struct linker {
    uint32_t bin_count;
    const uint32_t *outer; // the geometry's links
    uint32_t *first;       // by inner bin, and one more
    bool *is_direct;       // by link: no other bin lies between
    uint64_t *off;         // by bin: the sectors that have a module that is off

    // For one inner bin: the outer ones, each with the sectors in which it is linked.
    uint32_t reached[MAX_SEARCHES], reached_count;
    uint64_t *sectors; // by bin

    struct link_tables *tables;
    size_t capacity;
};

static void note_off_module(struct linker *linker, const struct layer *layer, const struct extent *box)
{
    float r_min = max_float(box->r_min, 1e-3F), r_max = max_float(box->r_max, r_min);
    float lowest = eta_of(min_float(box->z_min / r_min, box->z_min / r_max)) - OFF_ETA_MARGIN;
    float highest = eta_of(max_float(box->z_max / r_min, box->z_max / r_max)) + OFF_ETA_MARGIN;
    uint32_t width = azimuth_from_radians(min_float(box->phi_half_width + OFF_PHI_MARGIN, 3));
    uint64_t sectors = box->phi_half_width + OFF_PHI_MARGIN < 3 ? 0 : ALL_SECTORS;
    for (uint32_t sector = (box->phi - width) >> LINK_SECTOR_SHIFT;; sector = (sector + 1) % LINK_SECTORS) {
        sectors |= UINT64_C(1) << sector;
        if (sector == (box->phi + width) >> LINK_SECTOR_SHIFT)
            break;
    }
    for (uint32_t bin = layer_bin_at(layer, lowest); bin <= layer_bin_at(layer, highest); bin++)
        linker->off[bin] |= sectors;
}

static void find_direct_links(struct linker *linker, uint32_t bin)
{
    uint64_t *is_two_steps_away = linker->sectors;
    for (uint32_t link = linker->first[bin]; link < linker->first[bin + 1]; link++) {
        uint32_t middle = linker->outer[link];
        for (uint32_t next = linker->first[middle]; middle != bin && next < linker->first[middle + 1]; next++)
            is_two_steps_away[linker->outer[next]] |= linker->outer[next] != middle;
    }
    for (uint32_t link = linker->first[bin]; link < linker->first[bin + 1]; link++)
        linker->is_direct[link] = !is_two_steps_away[linker->outer[link]];
    memset(is_two_steps_away, 0, linker->bin_count * sizeof *is_two_steps_away);
}

// Returns whether that is new. The furthest jumps come last, and are left out if a bin would have too many links.
static bool reach(struct linker *linker, uint32_t bin, uint64_t sectors)
{
    uint64_t before = linker->sectors[bin];
    if (!(sectors & ~before) || (!before && linker->reached_count == MAX_SEARCHES))
        return false;
    if (!before)
        linker->reached[linker->reached_count++] = bin;
    linker->sectors[bin] |= sectors;
    return true;
}

static void jump_missed_layers(struct linker *linker, uint32_t bin)
{
    for (uint32_t link = linker->first[bin]; link < linker->first[bin + 1]; link++) {
        uint32_t missed = linker->outer[link];
        for (uint32_t next = linker->first[missed]; linker->is_direct[link] && next < linker->first[missed + 1]; next++)
            if (linker->is_direct[next] && linker->outer[next] != bin)
                reach(linker, linker->outer[next], ALL_SECTORS);
    }
}

static void jump_off_modules(struct linker *linker, uint32_t bin)
{
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t i = 0; i < linker->reached_count; i++) {
            uint32_t missed = linker->reached[i];
            uint64_t sectors = linker->sectors[missed] & linker->off[missed];
            for (uint32_t next = linker->first[missed]; sectors && next < linker->first[missed + 1]; next++)
                grew |= linker->outer[next] != bin && reach(linker, linker->outer[next], sectors);
        }
    }
}

// Neighbouring sectors with the same links share them.
static bool store_links(struct linker *linker, size_t row)
{
    struct link_tables *tables = linker->tables;
    uint64_t changes = 1;
    for (uint32_t i = 0; i < linker->reached_count; i++)
        changes |= linker->sectors[linker->reached[i]] ^ linker->sectors[linker->reached[i]] << 1;
    size_t most = tables->bytes + (size_t)__builtin_popcountll(changes) * linker->reached_count * sizeof(uint32_t);
    if (most > linker->capacity) {
        char *memory = realloc(tables->memory, linker->capacity = 2 * most);
        if (!memory)
            return false;
        tables->memory = memory;
    }
    uint32_t *outer = (uint32_t *)(tables->memory + tables->outer_offset);
    struct span span = {0, (uint32_t)((tables->bytes - tables->outer_offset) / sizeof *outer)};
    for (uint32_t sector = 0; sector < LINK_SECTORS; sector++) {
        if (changes >> sector & 1) {
            span.begin = span.end;
            for (uint32_t i = 0; i < linker->reached_count; i++)
                if (linker->sectors[linker->reached[i]] >> sector & 1)
                    outer[span.end++] = linker->reached[i];
        }
        ((struct span *)tables->memory)[row * LINK_SECTORS + sector] = span;
    }
    tables->bytes = tables->outer_offset + span.end * sizeof *outer;
    return true;
}

static bool link_bins(struct linker *linker, const struct detector *detector, const struct engine_geometry *geometry)
{
    for (uint32_t bin = 0, link = 0; bin <= linker->bin_count; bin++) {
        linker->first[bin] = link;
        while (link < geometry->link_count && geometry->link_inner[link] == bin)
            link++;
    }
    for (uint32_t i = 0; i < detector->module_count; i++)
        if (detector->modules[i].layer != NONE && module_is_off(&detector->modules[i]))
            note_off_module(linker, &detector->layers[detector->modules[i].layer], &detector->extents[i]);
    for (uint32_t bin = 0; bin < linker->bin_count; bin++)
        find_direct_links(linker, bin);
    for (uint32_t row = 0; row < 2 * linker->bin_count; row++) {
        uint32_t bin = row % linker->bin_count;
        for (uint32_t link = linker->first[bin]; link < linker->first[bin + 1]; link++)
            reach(linker, linker->outer[link], ALL_SECTORS);
        if (row >= linker->bin_count)
            jump_missed_layers(linker, bin);
        jump_off_modules(linker, bin);
        if (!store_links(linker, row))
            return false;
        while (linker->reached_count > 0)
            linker->sectors[linker->reached[--linker->reached_count]] = 0;
    }
    return true;
}

bool links_derive(const struct detector *detector, const struct engine_geometry *geometry, struct link_tables *tables)
{
    size_t bins = detector->bin_count, span_bytes = (2 * bins * LINK_SECTORS + 1) * sizeof(struct span);
    *tables = (struct link_tables){calloc(1, span_bytes), span_bytes, span_bytes};
    struct linker linker = {
        .bin_count = detector->bin_count,
        .outer = geometry->link_outer,
        .first = calloc(bins + 1, sizeof *linker.first),
        .is_direct = calloc(geometry->link_count + 1, sizeof *linker.is_direct),
        .off = calloc(bins + 1, sizeof *linker.off),
        .sectors = calloc(bins + 1, sizeof *linker.sectors),
        .tables = tables,
        .capacity = span_bytes,
    };
    bool done = tables->memory && linker.first && linker.is_direct && linker.off && linker.sectors &&
                link_bins(&linker, detector, geometry);
    free(linker.first);
    free(linker.is_direct);
    free(linker.off);
    free(linker.sectors);
    return done;
}
