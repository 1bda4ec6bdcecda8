// A track that leaves no hit in one layer needs an edge over it: a bridge. Trying all pairs that far apart would make
// several times the edges that there are. So each edge is extended over one layer, both ways, and only the few nodes
// near that line get a bridge to its end.
#ifndef GBTS_KERNELS_SEED_BRIDGES_H
#define GBTS_KERNELS_SEED_BRIDGES_H

#include "kernels/seed/connections.h"
#include "kernels/seed/edges.h"
#include "kernels/seed/slopes.h"

enum {
    // Among more nodes than this, one in line means nothing. It keeps the work linear in the edges.
    MAX_BRIDGE_WINDOW = 256,
    LINE_STEP = NODE_SLACK + 1, // nodes that are read at once
    MISFIT_STEPS = (1 << (32 - NODE_BITS)) - 2,
};

// A track that pays for a hole has little to spend on anything else, so its kink may take only this share of
// max-kink-chi2.
#define BRIDGE_KINK_SHARE 0.5F

// An edge's line beyond one of its ends. Distances are in r, away from the edge.
struct extension {
    struct node end;
    float way;                // 1 outward, -1 inward
    float tau, k;             // for each mm of distance
    float length;             // of the edge
    float tau_slack, k_slack; // for the largest kink
    float d0_slack;           // the largest d0, over the radii of the edge's two nodes
};

KERNEL_FN struct extension extension_of(const struct event *event, struct edge edge, uint32_t end, float way)
{
    const struct cuts *cuts = &event->cuts;
    const struct node node = event->buffers.nodes[end];
    const struct kink_model model = kink_model_at(event, edge, READ_WHOLE(&event->buffers.node_edges[end]));
    float scattering = model.scattering * square(edge.k) + model.fieldless_scattering;
    float leverage = 3 * square(edge.per_dr), length = 1 / edge.per_dr, per_r = 1 / model.r;
    float limit = BRIDGE_KINK_SHARE * cuts->physics.max_kink_chi2;
    struct extension line = {
        node,
        way,
        way * edge.tau,
        way * edge.k,
        length,
        sqrtf(limit * (scattering + model.error_along * leverage) * (1 + edge.tau * edge.tau)),
        sqrtf(limit * (scattering + model.error_across * leverage)) * per_r,
        (cuts->physics.d0_spread + PAIR_SIGMAS * cuts->beam_spread) * per_r / (model.r - way * length),
    };
    return line;
}

// Near the end, the hits' errors count and not the kink, so the slack stays that at the edge's own length.
KERNEL_FN float extension_z_slack(const struct extension *line, float distance)
{
    return line->tau_slack * max_float(distance, line->length);
}

KERNEL_FN float extension_phi_slack(const struct extension *line, float distance, float per_r)
{
    return line->k_slack * max_float(distance, line->length) +
           line->d0_slack * distance * (distance + line->length) * per_r;
}

// A bit for each of the first WORD_BITS links.
KERNEL_FN uint32_t extension_reaches(const struct event *event, const struct extension *line, struct span links)
{
    uint32_t reached = 0, count = min_u32(links.end - links.begin, WORD_BITS);
    uint32_t sector_bit = BRIDGE_BIN_BITS + (line->end.phi >> BRIDGE_SECTOR_SHIFT);
    float slope = line->way * line->tau, spread = fabsf(slope) + line->tau_slack;
    for (uint32_t i = count; i-- > 0;) {
        uint32_t link = event->detector.link_outer[links.begin + i];
        const struct bin_middle bin = event->buffers.bins[link & BRIDGE_BIN_MASK].middle;
        float dr = bin.r - line->end.r, miss = fabsf(line->end.z + slope * dr - bin.z);
        float slack = bin.half_height + spread * bin.half_depth + extension_z_slack(line, fabsf(dr));
        reached = 2 * reached + ((uint32_t)(miss <= slack) & link >> sector_bit);
    }
    return reached;
}

// A node keeps the least offers that it gets, each once. Their order of arrival does not matter.
KERNEL_FN void bridge_offer(const struct event *event, uint32_t node, uint32_t offer)
{
    uint32_t *least = event->buffers.bridge_offers[node].least;
    // Among heavy ions a node gets hundreds, nearly all in vain.
    if (offer >= atomic_read_u32(&least[MAX_BRIDGES - 1]))
        return;
    for (uint32_t place = 0; place < MAX_BRIDGES && offer != NONE; place++) {
        uint32_t held = atomic_min_u32(&least[place], offer);
        if (held == NONE && place == 0)
            event->buffers.offered_nodes[atomic_next(&event->tally->offered_nodes)] = node;
        offer = held == offer ? NONE : max_u32(held, offer);
    }
}

// For a node that is in line in z.
KERNEL_FN void extension_try(const struct event *event, const struct extension *line, uint32_t end, uint32_t index)
{
    const struct node node = event->buffers.nodes[index];
    float distance = line->way * (node.r - line->end.r);
    float z_miss = (node.z - line->end.z - line->tau * distance) / extension_z_slack(line, distance);
    float phi_miss = (azimuth_radians(node.phi - line->end.phi) - line->k * distance) /
                     extension_phi_slack(line, distance, 1 / node.r);
    float misfit = z_miss * z_miss + phi_miss * phi_miss, rise = fabsf(node.z - line->end.z);
    const struct tau_row shape = tau_range_unpack(node.tau_range);
    if (misfit <= 1 && distance > 0 && rise >= shape.min * distance && rise <= shape.max * distance)
        bridge_offer(event, line->way > 0 ? end : index,
                     (uint32_t)(misfit * MISFIT_STEPS) << NODE_BITS | (line->way > 0 ? index : end));
}

// A bit for each of up to WORD_BITS nodes that is in line in z.
KERNEL_FN uint32_t nodes_in_line(const struct extension *line, const struct node *nodes, uint32_t count)
{
    uint32_t in_line = 0;
    NOT_UNROLLED
    for (uint32_t step = divide_up(count, LINE_STEP); step-- > 0;) {
        for (uint32_t i = LINE_STEP; i-- > 0;) {
            const struct node node = nodes[step * LINE_STEP + i];
            float distance = line->way * (node.r - line->end.r);
            float miss = fabsf(node.z - line->end.z - line->tau * distance);
            in_line = 2 * in_line + (miss <= extension_z_slack(line, distance));
        }
    }
    return in_line & low_bits(count);
}

KERNEL_FN void extension_search(const struct event *event, const struct extension *line, uint32_t end,
                                uint32_t bin_index, uint32_t *debt)
{
    const struct bin *bin = &event->buffers.bins[bin_index];
    float middle = line->way * (bin->middle.r - line->end.r), depth = bin->middle.half_depth;
    float slack = fabsf(line->k) * depth + extension_phi_slack(line, middle + depth, 1 / bin->r_min);
    uint32_t phi = line->end.phi + azimuth_from_radians(clamp_float(line->k * middle, -3, 3));
    struct window window = window_round(event, bin_index, phi, slack);
    if (window.end - window.begin > MAX_BRIDGE_WINDOW) {
        atomic_next(&event->tally->counts.neighbour_cap_hits);
        return;
    }
    if (!work_borrow(event, STAGE_OFFERS, debt, window.end - window.begin))
        return;
    while (window.begin < window.end) {
        const struct span nodes = window_take(&window);
        for (uint32_t in_line = nodes_in_line(line, event->buffers.nodes + nodes.begin, nodes.end - nodes.begin);
             in_line; in_line &= in_line - 1)
            extension_try(event, line, end, nodes.begin + nth_bit(in_line, 0));
    }
}

KERNEL_FN void edge_extend(const struct event *event, uint32_t edge, bool inward, uint32_t *debt)
{
    uint32_t end = inward ? event->buffers.edge_inner[edge] : event->buffers.edges[edge].outer;
    struct span links = bridge_links_of(event, event->buffers.node_bin[end], inward);
    const struct extension line = extension_of(event, event->buffers.edges[edge], end, inward ? -1 : 1);
    for (; links.begin < links.end; links.begin += WORD_BITS) {
        for (uint32_t reached = extension_reaches(event, &line, links); reached; reached &= reached - 1) {
            uint32_t link = event->detector.link_outer[links.begin + nth_bit(reached, 0)];
            extension_search(event, &line, end, link & BRIDGE_BIN_MASK, debt);
        }
    }
}

KERNEL_FN void offer_bridges(const struct event *event, NO_SCRATCH)
{
    uint32_t debt = 0, count = event->tally->extensions;
    FOR_EACH_UNEVEN_GRID_ITEM(entry, count) {
        uint32_t listed = event->buffers.extensions[entry];
        NOT_UNROLLED
        for (uint32_t ways = stop_is_asked(event->stop) ? 0 : listed % 4; ways; ways &= ways - 1)
            edge_extend(event, listed / 4, nth_bit(ways, 0), &debt);
    }
    work_settle(event, STAGE_OFFERS, debt);
}

// A bit for each offer that passes the cuts of any edge, and is not one already.
KERNEL_FN uint32_t bridges_choose(const struct event *event, uint32_t node, const struct inner_node *inner,
                                  const struct bridge_offers *offers)
{
    const struct node_edges outgoing = event->buffers.node_edges[node];
    uint32_t chosen = 0;
    for (uint32_t i = 0; i < MAX_BRIDGES; i++) {
        if (offers->least[i] == NONE || outgoing.edge_count + i >= 1U << ORDINAL_BITS)
            break;
        uint32_t outer = offers->least[i] & NODE_MASK;
        const struct node far = event->buffers.nodes[outer];
        bool is_good = pair_passes(pair_cuts_of(event), inner, far) && pair_is_on_aim(event, inner->node, node, far);
        for (uint32_t before = 0; before < i; before++)
            is_good &= (offers->least[before] & NODE_MASK) != outer;
        chosen |= (uint32_t)is_good << i;
    }
    for (uint32_t ordinal = 0, count = chosen ? outgoing.edge_count : 0; ordinal < count; ordinal++) {
        uint32_t outer = event->buffers.edge_outer[outgoing.first_edge + ordinal];
        for (uint32_t i = 0; i < MAX_BRIDGES; i++)
            chosen &= ~((uint32_t)((offers->least[i] & NODE_MASK) == outer) << i);
    }
    return chosen;
}

KERNEL_FN void build_bridges(const struct event *event, NO_SCRATCH)
{
    const struct buffers *buffers = &event->buffers;
    uint32_t count = event->tally->offered_nodes;
    FOR_EACH_UNEVEN_GRID_ITEM(entry, count) {
        uint32_t node = buffers->offered_nodes[entry];
        const struct bridge_offers offers = buffers->bridge_offers[node];
        const struct inner_node inner = inner_node_of(event, node);
        uint32_t chosen = bridges_choose(event, node, &inner, &offers);
        uint32_t edge = chosen ? edges_claim(event, STAGE_BRIDGES, count_bits(chosen)) : NONE;
        if (edge == NONE)
            continue;
        buffers->node_edges[node].bridges = edge << BRIDGE_COUNT_BITS | count_bits(chosen);
        for (; chosen; chosen &= chosen - 1, edge++) {
            buffers->edge_inner[edge] = node;
            uint32_t outer = buffers->bridge_offers[node].least[nth_bit(chosen, 0)] & NODE_MASK;
            edge_store(buffers, edge, inner.node, buffers->node_bin[node], buffers->nodes[outer], outer);
        }
    }
}

#endif
