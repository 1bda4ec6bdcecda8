// The bins that a node may reach: by the geometry's links, over one missed layer, and over modules that are off.
#include "tests/unit/engine/reference/reference.h"

#define OFF_PHI_MARGIN 0.06
#define OFF_ETA_MARGIN 0.05

static void mark_off_module(struct links *links, const Gbts__Layer *layer, struct box box)
{
    struct range eta = {INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++)
        include(&eta, asinh((corner & 1 ? box.z.min : box.z.max) / (corner & 2 ? box.r.min : box.r.max)));
    const double width = 2 * M_PI / LINK_SECTORS;
    for (size_t sector = 0; sector < LINK_SECTORS; sector++) {
        if (fabs(angle_between(box.phi, ((double)sector + 0.5) * width)) > box.half_width + OFF_PHI_MARGIN + width / 2)
            continue;
        for (size_t bin = bin_at(layer, eta.min - OFF_ETA_MARGIN); bin <= bin_at(layer, eta.max + OFF_ETA_MARGIN);
             bin++)
            links->off[sector * links->bins + bin] = true;
    }
}

struct links links_make(const struct trial *trial)
{
    const Gbts__Geometry *geometry = trial->geometry;
    size_t bins = 0;
    for (size_t i = 0; i < geometry->n_layers; i++)
        bins += geometry->layers[i]->bin_count;
    struct links links = {bins, zeroed(bins * bins, 1), zeroed(bins * bins, 1), zeroed(LINK_SECTORS * bins, 1)};
    for (size_t i = 0; i < geometry->n_link_inner; i++)
        links.given[geometry->link_inner[i] * bins + geometry->link_outer[i]] = true;
    for (size_t i = 0; i < geometry->n_link_inner; i++) {
        size_t inner = geometry->link_inner[i], outer = geometry->link_outer[i];
        bool has_stop = false;
        for (size_t stop = 0; stop < bins; stop++)
            has_stop |=
                stop != inner && stop != outer && links.given[inner * bins + stop] && links.given[stop * bins + outer];
        links.direct[inner * bins + outer] = !has_stop;
    }
    for (size_t i = 0; i < geometry->modules->n_id; i++)
        if (layer_of(trial, i) && is_off(trial, i))
            mark_off_module(&links, layer_of(trial, i), box_of(trial, i, 1, 0));
    return links;
}

void links_free(struct links *links)
{
    free(links->given);
    free(links->direct);
    free(links->off);
}

// Returns whether any is new.
static bool reach_all(const struct links *links, const bool *row, size_t own_bin, bool *reached)
{
    bool grew = false;
    for (size_t bin = 0; bin < links->bins; bin++)
        if (row[bin] && bin != own_bin && !reached[bin])
            grew = reached[bin] = true;
    return grew;
}

bool *bins_reached(const struct trial *trial, const struct links *links, const struct traced_node *node)
{
    size_t bins = links->bins, sector = (size_t)(node->phi / (2 * M_PI) * LINK_SECTORS);
    bool *reached = memcpy(zeroed(bins, 1), links->given + node->bin * bins, bins);
    for (size_t missed = 0; missed < bins && trial->options.min_hits == 3; missed++)
        if (links->direct[node->bin * bins + missed])
            reach_all(links, links->direct + missed * bins, node->bin, reached);
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t missed = 0; missed < bins; missed++)
            if (reached[missed] && links->off[sector * bins + missed])
                grew |= reach_all(links, links->given + missed * bins, node->bin, reached);
    }
    return reached;
}
