// The bins that a node may reach. A link into a barrel is left to bridges where a layer between its ends is whole. Any
// other is searched pair by pair. For three hits, bridges may jump any one layer into a barrel. Both kinds go on over
// modules that are off. Near vertices, all links are searched.
#include "tests/unit/engine/reference/reference.h"

#define OFF_PHI_MARGIN 0.06
#define OFF_ETA_MARGIN 0.05

enum {
    GAP_MARGIN = 2 // sectors
};

// By sector and bin: a module there is off, or on; a track through it need leave no hit.
struct maps {
    size_t bins;
    bool *off, *live, *gap;
    size_t *layer; // by bin
};

static void mark_patch(struct maps *maps, const Gbts__Layer *layer, struct box box, bool is_off)
{
    struct range eta = {INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++)
        include(&eta, asinh((corner & 1 ? box.z.min : box.z.max) / (corner & 2 ? box.r.min : box.r.max)));
    const double width = 2 * M_PI / LINK_SECTORS, reach = box.half_width + is_off * OFF_PHI_MARGIN + width / 2;
    size_t first = bin_at(layer, eta.min - is_off * OFF_ETA_MARGIN),
           last = bin_at(layer, eta.max + is_off * OFF_ETA_MARGIN);
    for (size_t sector = 0; sector < LINK_SECTORS; sector++)
        if (fabs(angle_between(box.phi, ((double)sector + 0.5) * width)) <= reach)
            for (size_t bin = first; bin <= last; bin++)
                (is_off ? maps->off : maps->live)[sector * maps->bins + bin] = true;
}

static struct maps maps_make(const struct trial *trial, size_t bins)
{
    const Gbts__Geometry *geometry = trial->geometry;
    struct maps maps = {bins, zeroed(LINK_SECTORS * bins, sizeof(bool)), zeroed(LINK_SECTORS * bins, sizeof(bool)),
                        zeroed(LINK_SECTORS * bins, sizeof(bool)), zeroed(bins, sizeof(size_t))};
    for (size_t i = 0; i < geometry->modules->n_id; i++)
        for (uint32_t cuts = layer_of(trial, i) ? cuts_of(trial, i) : 0, patch = 0; patch < cuts * cuts; patch++)
            mark_patch(&maps, layer_of(trial, i), box_of(trial, i, cuts, patch), is_off(trial, i));
    for (size_t i = 0; i < geometry->n_layers; i++) {
        size_t first = geometry->layers[i]->first_bin, last = first + geometry->layers[i]->bin_count - 1;
        for (size_t bin = first; bin <= last; bin++) {
            maps.layer[bin] = i;
            for (size_t sector = 0; sector < LINK_SECTORS; sector++) {
                bool gap = bin == first || bin == last || maps.off[sector * bins + bin];
                for (size_t near = sector + LINK_SECTORS - GAP_MARGIN; near <= sector + LINK_SECTORS + GAP_MARGIN;
                     near++)
                    gap |= !maps.live[near % LINK_SECTORS * bins + bin];
                maps.gap[sector * bins + bin] = gap;
            }
        }
    }
    return maps;
}

// All by inner and outer bin.
struct kinds {
    const bool *given;
    bool *direct;   // no layer lies between
    bool *searched; // first by sector
};

static bool is_in_barrel(const struct trial *trial, const struct maps *maps, size_t bin)
{
    return trial->geometry->layers[maps->layer[bin]]->type == GBTS__LAYER__TYPE__BARREL;
}

static void sort_link(const struct trial *trial, const struct maps *maps, struct kinds *kinds, size_t inner,
                      size_t outer)
{
    size_t bins = maps->bins, link = inner * bins + outer;
    bool is_direct = true, is_whole[LINK_SECTORS] = {0};
    for (size_t i = 0; i < trial->geometry->n_layers; i++) {
        const Gbts__Layer *layer = trial->geometry->layers[i];
        bool is_between = false, has_gap[LINK_SECTORS] = {0};
        for (size_t stop = layer->first_bin; stop < layer->first_bin + layer->bin_count; stop++) {
            if (i == maps->layer[inner] || i == maps->layer[outer] || !kinds->given[inner * bins + stop] ||
                !kinds->given[stop * bins + outer])
                continue;
            is_between = true;
            for (size_t sector = 0; sector < LINK_SECTORS; sector++)
                has_gap[sector] |= maps->gap[sector * bins + stop];
        }
        is_direct &= !is_between;
        for (size_t sector = 0; is_between && sector < LINK_SECTORS; sector++)
            is_whole[sector] |= !has_gap[sector];
    }
    kinds->direct[link] = is_direct;
    for (size_t sector = 0; sector < LINK_SECTORS; sector++)
        kinds->searched[sector * bins * bins + link] =
            trial->trace.round == ENGINE_ROUND_NEAR_VERTICES || !(is_in_barrel(trial, maps, outer) && is_whole[sector]);
}

// Returns whether any is new.
static bool reach_all(size_t bins, const bool *row, size_t own_bin, bool *reached)
{
    bool grew = false;
    for (size_t bin = 0; bin < bins; bin++)
        if (row[bin] && bin != own_bin && !reached[bin])
            grew = reached[bin] = true;
    return grew;
}

static void jump_off_modules(const struct maps *maps, size_t sector, const bool *links, size_t own_bin, bool *reached)
{
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t missed = 0; missed < maps->bins; missed++)
            if (reached[missed] && maps->off[sector * maps->bins + missed])
                grew |= reach_all(maps->bins, links + missed * maps->bins, own_bin, reached);
    }
}

static void link_bin(const struct trial *trial, const struct maps *maps, const struct kinds *kinds, size_t bin,
                     struct links *links)
{
    size_t bins = maps->bins;
    bool *nearby = memcpy(zeroed(bins, 1), kinds->given + bin * bins, bins), *reached = zeroed(bins, 1);
    bool *sometimes_unsearched = zeroed(bins, 1);
    for (size_t missed = 0; missed < bins && trial->options.min_hits == 3; missed++)
        for (size_t outer = 0; kinds->direct[bin * bins + missed] && outer < bins; outer++)
            nearby[outer] |= kinds->direct[missed * bins + outer] && outer != bin && is_in_barrel(trial, maps, outer);
    for (size_t sector = 0; sector < LINK_SECTORS; sector++) {
        const bool *own = kinds->searched + sector * bins * bins;
        bool *searched = memcpy(links->searched + (sector * bins + bin) * bins, own + bin * bins, bins);
        jump_off_modules(maps, sector, own, bin, searched);
        jump_off_modules(maps, sector, kinds->given, bin, memcpy(reached, nearby, bins));
        for (size_t outer = 0; outer < bins; outer++) {
            links->bridged[(sector * BRIDGE_SECTORS / LINK_SECTORS * bins + bin) * bins + outer] |= reached[outer];
            sometimes_unsearched[outer] |= !searched[outer];
        }
    }
    for (size_t sector = 0; sector < BRIDGE_SECTORS; sector++)
        for (size_t outer = 0; outer < bins; outer++)
            links->bridged[(sector * bins + bin) * bins + outer] &= sometimes_unsearched[outer];
    free(nearby);
    free(reached);
    free(sometimes_unsearched);
}

struct links links_make(const struct trial *trial)
{
    const Gbts__Geometry *geometry = trial->geometry;
    size_t bins = 0;
    for (size_t i = 0; i < geometry->n_layers; i++)
        bins += geometry->layers[i]->bin_count;
    struct links links = {bins, zeroed(bins * bins, sizeof(bool)), zeroed(BRIDGE_SECTORS * bins * bins, sizeof(bool)),
                          zeroed(LINK_SECTORS * bins * bins, sizeof(bool))};
    for (size_t i = 0; i < geometry->n_link_inner; i++)
        links.given[geometry->link_inner[i] * bins + geometry->link_outer[i]] = true;
    struct maps maps = maps_make(trial, bins);
    struct kinds kinds = {links.given, zeroed(bins * bins, sizeof(bool)),
                          zeroed(LINK_SECTORS * bins * bins, sizeof(bool))};
    for (size_t i = 0; i < geometry->n_link_inner; i++)
        sort_link(trial, &maps, &kinds, geometry->link_inner[i], geometry->link_outer[i]);
    for (size_t bin = 0; bin < bins; bin++)
        link_bin(trial, &maps, &kinds, bin, &links);
    free(kinds.direct);
    free(kinds.searched);
    free(maps.off);
    free(maps.live);
    free(maps.gap);
    free(maps.layer);
    return links;
}

void links_free(struct links *links)
{
    free(links->given);
    free(links->bridged);
    free(links->searched);
}

const bool *bins_searched(const struct links *links, const struct traced_node *node)
{
    size_t sector = (size_t)(node->phi / (2 * M_PI) * LINK_SECTORS);
    return links->searched + (sector * links->bins + node->bin) * links->bins;
}
