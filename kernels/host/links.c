// Sorts the geometry's links into two kinds, and adds to them.
//
// A link over a layer that is whole there serves only tracks that happen to leave no hit in it. If it ends in a barrel,
// where windows are wide, it is left to bridges. For seeds of three hits, bridges may jump any one layer into a barrel.
// All other links are searched pair by pair. Both kinds are carried on over the modules that are off.
//
// Displaced tracks take only steps: links to a layer in which a track may leave its next hit.
#include "kernels/host/links.h"

#include <stdlib.h>

#include "kernels/host/extent.h"
#include "kernels/host/next_layers.h"
#include "kernels/seed/buffers.h"

#define ALL_SECTORS UINT64_MAX
_Static_assert(LINK_SECTORS == 64, "a set of sectors is a word");

// rad. A track turns by less between two layers, and a node's sector is taken from the beam.
#define OFF_PHI_MARGIN 0.06F
#define OFF_ETA_MARGIN 0.05F

// Of a bin that is reached through the layer that `mark` stands for.
struct beyond {
    uint32_t mark;
    uint64_t gaps; // of that layer, on the way
};

struct linker {
    const struct detector *detector;
    uint32_t bin_count;
    const uint32_t *outer; // the geometry's links
    uint32_t *first;       // by inner bin, and one more
    bool *is_direct;       // by link: no other bin lies between
    uint64_t *searched;    // by link: the sectors in which no layer between is whole
    uint64_t *step;        // by link: those in which it is a step
    uint64_t *last;        // by bin: the sectors in which it may hold a track's last hit
    uint64_t *off, *live;  // by bin: the sectors that have a module that is off, or on
    uint64_t *dark;        // those that have one that is off, or none that is on
    uint64_t *next;        // by layer
    uint8_t *steps_before; // by bin: how many may lead to it, as far as a displaced track needs any
    struct beyond *beyond; // by bin

    // For one inner bin: the outer ones, each with the sectors in which it is linked.
    uint32_t reached[MAX_SEARCHES], reached_count;
    uint64_t *sectors; // by bin

    struct link_tables *tables;
    size_t capacity; // bytes
    uint32_t stored; // entries of link_outer
};

static void note_module(uint64_t *by_bin, const struct layer *layer, const struct extent *box, float margins)
{
    float r_min = max_float(box->r_min, 1e-3F), r_max = max_float(box->r_max, r_min);
    float lowest = eta_of(min_float(box->z_min / r_min, box->z_min / r_max)) - margins * OFF_ETA_MARGIN;
    float highest = eta_of(max_float(box->z_max / r_min, box->z_max / r_max)) + margins * OFF_ETA_MARGIN;
    float half_width = box->phi_half_width + margins * OFF_PHI_MARGIN;
    uint32_t width = azimuth_from_radians(min_float(half_width, 3));
    uint64_t sectors = half_width < 3 ? 0 : ALL_SECTORS;
    for (uint32_t sector = (box->phi - width) >> LINK_SECTOR_SHIFT;; sector = (sector + 1) % LINK_SECTORS) {
        sectors |= UINT64_C(1) << sector;
        if (sector == (box->phi + width) >> LINK_SECTOR_SHIFT)
            break;
    }
    for (uint32_t bin = layer_bin_at(layer, lowest); bin <= layer_bin_at(layer, highest); bin++)
        by_bin[bin] |= sectors;
}

static bool is_in_barrel(const struct linker *linker, uint32_t bin)
{
    return linker->detector->layers[linker->detector->bin_layer[bin]].type == ENGINE_LAYER_BARREL;
}

// The sectors in which a track through the bin's range of eta need leave no hit. A layer ends within its outer bins.
static uint64_t gaps_of(const struct linker *linker, uint32_t bin)
{
    const struct layer *layer = &linker->detector->layers[linker->detector->bin_layer[bin]];
    if (bin == layer->first_bin || bin + 1 == layer->first_bin + layer->bin_count)
        return ALL_SECTORS;
    uint64_t bare = ~linker->live[bin], beside = bare << 1 | bare >> 63 | bare >> 1 | bare << 63;
    return linker->off[bin] | bare | beside | beside << 1 | beside >> 63 | beside >> 1 | beside << 63;
}

// Takes one layer between at a time, as a bin's links are in order of their outer bins.
static void sort_links(struct linker *linker, uint32_t bin)
{
    const uint32_t *outer = linker->outer, *layer_of = linker->detector->bin_layer;
    const struct span links = {linker->first[bin], linker->first[bin + 1]};
    for (uint32_t link = links.begin; link < links.end; link++) {
        linker->is_direct[link] = true;
        linker->searched[link] = ALL_SECTORS;
    }
    for (uint32_t step = links.begin; step < links.end;) {
        uint32_t layer = layer_of[outer[step]], mark = step + 1;
        for (; step < links.end && layer_of[outer[step]] == layer; step++) {
            uint32_t middle = outer[step];
            uint64_t gaps = gaps_of(linker, middle);
            for (uint32_t next = linker->first[middle]; next < linker->first[middle + 1]; next++) {
                struct beyond *beyond = &linker->beyond[outer[next]];
                *beyond = (struct beyond){mark, gaps | (beyond->mark == mark ? beyond->gaps : 0)};
            }
        }
        for (uint32_t link = links.begin; link < links.end && layer != layer_of[bin]; link++) {
            if (linker->beyond[outer[link]].mark == mark && layer_of[outer[link]] != layer) {
                linker->is_direct[link] = false;
                if (is_in_barrel(linker, outer[link]))
                    linker->searched[link] &= linker->beyond[outer[link]].gaps;
            }
        }
    }
}

static void find_steps(struct linker *linker, float max_z0)
{
    const uint32_t *first = linker->first, *outer = linker->outer;
    for (uint32_t bin = 0; bin < linker->bin_count; bin++)
        linker->dark[bin] = linker->off[bin] | ~linker->live[bin];
    for (uint32_t bin = 0; bin < linker->bin_count; bin++) {
        linker->last[bin] = next_layers_find(linker->detector, bin, max_z0, linker->dark, linker->next);
        for (uint32_t link = first[bin]; link < first[bin + 1]; link++)
            linker->step[link] = linker->next[linker->detector->bin_layer[outer[link]]];
    }
    for (uint32_t steps = 0; steps + 2 < MIN_DISPLACED_HITS; steps++)
        for (uint32_t bin = 0; bin < linker->bin_count; bin++)
            for (uint32_t link = first[bin]; linker->steps_before[bin] >= steps && link < first[bin + 1]; link++)
                if (linker->step[link])
                    linker->steps_before[outer[link]] = (uint8_t)(steps + 1);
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
            if (linker->is_direct[next] && linker->outer[next] != bin && is_in_barrel(linker, linker->outer[next]))
                reach(linker, linker->outer[next], ALL_SECTORS);
    }
}

// By all of the geometry's links, or by each in the sectors that `by_link` gives it.
static void reach_from(struct linker *linker, uint32_t bin, const uint64_t *by_link, bool over_any_layer)
{
    while (linker->reached_count > 0)
        linker->sectors[linker->reached[--linker->reached_count]] = 0;
    for (uint32_t link = linker->first[bin]; link < linker->first[bin + 1]; link++)
        reach(linker, linker->outer[link], by_link ? by_link[link] : ALL_SECTORS);
    if (over_any_layer)
        jump_missed_layers(linker, bin);
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t i = 0; i < linker->reached_count; i++) {
            uint32_t missed = linker->reached[i];
            uint64_t sectors = linker->sectors[missed] & linker->off[missed];
            for (uint32_t next = linker->first[missed]; sectors && next < linker->first[missed + 1]; next++)
                grew |= linker->outer[next] != bin &&
                        reach(linker, linker->outer[next], by_link ? sectors & by_link[next] : sectors);
        }
    }
}

// Returns link_outer, with room for that many more, or NULL.
static uint32_t *make_room(struct linker *linker, size_t more)
{
    struct link_tables *tables = linker->tables;
    size_t most = tables->outer_offset + (linker->stored + more) * sizeof(uint32_t);
    if (most > linker->capacity) {
        char *memory = realloc(tables->memory, linker->capacity = 2 * most);
        if (!memory)
            return NULL;
        tables->memory = memory;
    }
    return (uint32_t *)(tables->memory + tables->outer_offset);
}

// The spans come first in the tables: those of the three tables of searched links, and then those of each set's
// bridges.
static size_t searched_offset(size_t bin_count, enum link_set set)
{
    return set >= LINKS_DISPLACED ? (set - LINKS_OF_THREE_HITS) * bin_count * LINK_SECTORS : 0;
}

static size_t bridges_offset(size_t bin_count, enum link_set set)
{
    return searched_offset(bin_count, LINK_SETS) + 2 * bin_count * set;
}

// Neighbouring sectors with the same links share them.
static bool store_searched(struct linker *linker, uint32_t bin, enum link_set set)
{
    reach_from(linker, bin,
               set == LINKS_USUAL       ? linker->searched
               : set == LINKS_DISPLACED ? linker->step
                                        : NULL,
               false);
    uint64_t changes = 1;
    for (uint32_t i = 0; i < linker->reached_count; i++) {
        uint64_t *sectors = &linker->sectors[linker->reached[i]];
        if (set == LINKS_DISPLACED)
            *sectors &= linker->steps_before[bin] + 2 >= MIN_DISPLACED_HITS ? linker->last[linker->reached[i]] : 0;
        changes |= *sectors ^ *sectors << 1;
    }
    uint32_t *outer = make_room(linker, (size_t)__builtin_popcountll(changes) * linker->reached_count);
    if (!outer)
        return false;
    struct span *spans = (struct span *)linker->tables->memory + searched_offset(linker->bin_count, set);
    struct span span = {0, linker->stored};
    for (uint32_t sector = 0; sector < LINK_SECTORS; sector++) {
        if (changes >> sector & 1) {
            span.begin = span.end;
            for (uint32_t i = 0; i < linker->reached_count; i++)
                if (linker->sectors[linker->reached[i]] >> sector & 1)
                    outer[span.end++] = linker->reached[i];
        }
        spans[(size_t)bin * LINK_SECTORS + sector] = span;
    }
    linker->stored = span.end;
    return true;
}

static struct span *bridge_spans(const struct linker *linker, enum link_set set)
{
    return (struct span *)linker->tables->memory + bridges_offset(linker->bin_count, set);
}

static uint32_t bridge_link(uint32_t bin, uint64_t sectors)
{
    for (uint32_t sector = 0; sector < LINK_SECTORS; sector++)
        bin |= (uint32_t)(sectors >> sector & 1)
               << (BRIDGE_BIN_BITS + (sector << LINK_SECTOR_SHIFT >> BRIDGE_SECTOR_SHIFT));
    return bin;
}

// All that the bin is linked to, less what is searched in every sector. For displaced tracks, all its steps.
static bool store_outward_bridges(struct linker *linker, uint32_t bin, enum link_set set)
{
    reach_from(linker, bin, set == LINKS_DISPLACED ? linker->step : NULL, set == LINKS_OF_THREE_HITS);
    uint32_t *outer = make_room(linker, linker->reached_count), count = linker->reached_count;
    if (!outer)
        return false;
    struct span span = {linker->stored, linker->stored};
    for (uint32_t i = 0; i < count; i++)
        outer[span.begin + i] = bridge_link(linker->reached[i], linker->sectors[linker->reached[i]]);
    reach_from(linker, bin, linker->searched, false);
    for (uint32_t i = span.begin; i < span.begin + count; i++)
        if (set == LINKS_DISPLACED || linker->sectors[outer[i] & BRIDGE_BIN_MASK] != ALL_SECTORS)
            outer[span.end++] = outer[i];
    bridge_spans(linker, set)[2 * (size_t)bin] = span;
    linker->stored = span.end;
    return true;
}

static bool store_bridges(struct linker *linker, enum link_set set)
{
    uint32_t first = linker->stored;
    for (uint32_t bin = 0; bin < linker->bin_count; bin++)
        if (!store_outward_bridges(linker, bin, set))
            return false;
    // The inward ones are the same, sorted by their outer bins.
    uint32_t end = linker->stored, *outer = make_room(linker, end - first);
    if (!outer)
        return false;
    struct span *spans = bridge_spans(linker, set);
    for (uint32_t link = first; link < end; link++)
        spans[2 * (size_t)(outer[link] & BRIDGE_BIN_MASK) + 1].end++;
    for (size_t bin = 0; bin < linker->bin_count; bin++) {
        uint32_t count = spans[2 * bin + 1].end;
        spans[2 * bin + 1] = (struct span){linker->stored, linker->stored};
        linker->stored += count;
    }
    for (size_t bin = 0; bin < linker->bin_count; bin++)
        for (uint32_t link = spans[2 * bin].begin; link < spans[2 * bin].end; link++)
            outer[spans[2 * (size_t)(outer[link] & BRIDGE_BIN_MASK) + 1].end++] =
                (outer[link] & ~BRIDGE_BIN_MASK) | (uint32_t)bin;
    return true;
}

static bool link_bins(struct linker *linker, const struct engine_geometry *geometry, float max_z0)
{
    const struct detector *detector = linker->detector;
    for (uint32_t bin = 0, link = 0; bin <= linker->bin_count; bin++) {
        linker->first[bin] = link;
        while (link < geometry->link_count && geometry->link_inner[link] == bin)
            link++;
    }
    for (uint32_t i = 0; i < detector->module_count; i++) {
        const struct module *module = &detector->modules[i];
        bool is_off = module_is_off(module);
        uint32_t cuts = module->layer != NONE ? extent_cuts(&detector->extents[i]) : 0;
        for (uint32_t patch = 0; patch < cuts * cuts; patch++) {
            const struct extent box = extent_of_patch(detector, module, cuts, patch);
            note_module(is_off ? linker->off : linker->live, &detector->layers[module->layer], &box, is_off);
        }
    }
    for (uint32_t bin = 0; bin < linker->bin_count; bin++)
        sort_links(linker, bin);
    find_steps(linker, max_z0);
    for (uint32_t bin = 0; bin < linker->bin_count; bin++)
        if (!store_searched(linker, bin, LINKS_USUAL) || !store_searched(linker, bin, LINKS_DISPLACED) ||
            !store_searched(linker, bin, LINKS_NEAR_VERTICES))
            return false;
    for (enum link_set set = 0; set <= LINKS_DISPLACED; set++)
        if (!store_bridges(linker, set))
            return false;
    return true;
}

void links_attach(struct detector *detector, const struct link_tables *tables, const char *memory)
{
    detector->links = (const struct span *)memory;
    detector->bridge_links = detector->links + bridges_offset(detector->bin_count, LINKS_USUAL);
    detector->link_outer = (const uint32_t *)(memory + tables->outer_offset);
}

void links_choose(struct detector *detector, enum link_set set)
{
    detector->bridge_links = detector->links + bridges_offset(detector->bin_count, set);
    detector->links += searched_offset(detector->bin_count, set);
}

bool links_derive(const struct detector *detector, const struct engine_geometry *geometry, float max_z0,
                  struct link_tables *tables)
{
    size_t bins = detector->bin_count, span_bytes = (bridges_offset(bins, LINK_SETS) + 1) * sizeof(struct span);
    size_t links = geometry->link_count;
    uint64_t *sets = calloc(5 * bins + 2 * links + detector->layer_count + 1, sizeof *sets);
    *tables = (struct link_tables){calloc(1, span_bytes), span_bytes, span_bytes};
    struct linker linker = {
        .detector = detector,
        .bin_count = detector->bin_count,
        .outer = geometry->link_outer,
        .first = calloc(bins + 1, sizeof *linker.first),
        .is_direct = calloc(geometry->link_count + 1, sizeof *linker.is_direct),
        .steps_before = calloc(bins + 1, sizeof *linker.steps_before),
        .beyond = calloc(bins + 1, sizeof *linker.beyond),
        .tables = tables,
        .capacity = span_bytes,
    };
    bool done = tables->memory && sets && linker.first && linker.is_direct && linker.steps_before && linker.beyond;
    if (done) {
        linker.off = sets;
        linker.live = sets + bins;
        linker.dark = sets + 2 * bins;
        linker.last = sets + 3 * bins;
        linker.sectors = sets + 4 * bins;
        linker.searched = sets + 5 * bins;
        linker.step = linker.searched + links;
        linker.next = linker.step + links;
        done = link_bins(&linker, geometry, max_z0);
    }
    tables->bytes += linker.stored * sizeof(uint32_t);
    free(sets);
    free(linker.steps_before);
    free(linker.beyond);
    free(linker.first);
    free(linker.is_direct);
    return done;
}
