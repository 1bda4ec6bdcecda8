// Each searched edge is extended both ways, and tried against every node. A node near that line is offered a bridge to
// the edge's end. The inner node of the two keeps its best few offers, which must then pass the cuts of any edge.
#include "tests/unit/engine/reference/reference.h"

#define MISFIT_MARGIN 5e-5
#define MARGIN 1e-5 // relative

enum {
    KEPT = 4,
    MISFIT_STEPS = 126
};

// Offers rank by their misfit in whole steps, and then by their outer nodes. Rounding leaves a range of ranks.
struct offer {
    uint32_t outer;
    uint64_t least_rank, most_rank;
    bool is_doubtful;
};

struct offers {
    size_t count;
    struct offer *list;
};

static uint64_t rank_of_offer(double misfit, uint32_t outer)
{
    return (uint64_t)fmax(misfit * MISFIT_STEPS, 0) << 32 | outer;
}

static void offer(struct offers *offers, uint32_t outer, double misfit, struct ruling ruling)
{
    offers->list = realloc(offers->list, (offers->count + 1) * sizeof *offers->list);
    EXPECT(offers->list, "out of memory");
    offers->list[offers->count++] = (struct offer){outer, rank_of_offer(misfit - MISFIT_MARGIN, outer),
                                                   rank_of_offer(misfit + MISFIT_MARGIN, outer), is_doubtful(ruling)};
}

// The slope must lie in the middle three fifths of what the node's shape allows, unless that range is open.
static void judge_shape(const struct trial *trial, const struct traced_node *node, double tau, struct ruling *ruling)
{
    if (node->tau_max >= setting(trial, "max-tau"))
        return;
    double rim = (node->tau_max - node->tau_min) / 5;
    if (node->tau_min > 0)
        cut_above(ruling, node->tau_min + rim, tau, MARGIN * tau);
    cut_above(ruling, tau, node->tau_max - rim, MARGIN * tau);
}

static void extend(const struct trial *trial, const struct links *links, const struct traced_edge *edge, bool outward,
                   struct offers *by_inner)
{
    const struct traced_node *nodes = trial->trace.nodes;
    uint32_t end_index = outward ? edge->outer : edge->inner;
    const struct traced_node *end = &nodes[end_index], *start = &nodes[outward ? edge->inner : edge->outer];
    // The largest kink that would connect it to an edge like itself.
    double length = fabs(end->r - start->r), limit = setting(trial, "max-kink-chi2") / 2;
    const struct kink_errors errors = kink_errors_at(trial, end, edge->tau, edge->k, length, length);
    double tau_slack = sqrt(limit * errors.eta_variance) * hypot(1, edge->tau);
    double k_slack = sqrt(limit * errors.phi_variance) / end->r;
    double max_d0 = setting(trial, "d0-spread") + 3 * trial->calibration->beam_spread;
    struct ruling by_shapes = {0};
    judge_shape(trial, start, fabs(edge->tau), &by_shapes);
    judge_shape(trial, end, fabs(edge->tau), &by_shapes);
    const bool *is_bridged =
        links->bridged + (size_t)(end->phi / (2 * M_PI) * BRIDGE_SECTORS) * links->bins * links->bins;
    for (uint32_t i = 0; i < trial->trace.node_count; i++) {
        const struct traced_node *node = &nodes[i], *inner = outward ? end : node, *outer = outward ? node : end;
        double distance = outer->r - inner->r, dr = node->r - end->r, lever = fmax(distance, length);
        if (distance <= 0 || !is_bridged[inner->bin * links->bins + outer->bin])
            continue;
        // A d0 adds d0 / r to phi, and the edge's k has taken up the straight line through its own two values of that.
        double by_d0 = fabs(1 / node->r - 1 / end->r - (1 / end->r - 1 / start->r) / (end->r - start->r) * dr);
        double z_miss = (node->z - end->z - edge->tau * dr) / (tau_slack * lever);
        double phi_miss = (angle_between(end->phi, node->phi) - edge->k * dr) / (k_slack * lever + max_d0 * by_d0);
        double misfit = z_miss * z_miss + phi_miss * phi_miss, tau = fabs(node->z - end->z) / distance;
        struct ruling ruling = by_shapes;
        cut_above(&ruling, misfit, 1, MISFIT_MARGIN);
        cut_above(&ruling, node->tau_min, tau, MARGIN * tau);
        cut_above(&ruling, tau, node->tau_max, MARGIN * tau);
        if (!ruling.refused)
            offer(&by_inner[outward ? end_index : i], outward ? i : end_index, misfit, ruling);
    }
}

// Whether the ranks that are kept may all be better than that one, or else surely are. A rank counts once.
static bool is_beaten(const struct offers *offers, uint64_t rank, bool surely)
{
    uint64_t better[KEPT];
    size_t count = 0;
    for (const struct offer *other = offers->list; other < offers->list + offers->count; other++) {
        if (surely && (other->is_doubtful || other->least_rank != other->most_rank))
            continue;
        for (int side = 0; side < 2 && count < KEPT; side++) {
            uint64_t own = side ? other->most_rank : other->least_rank;
            bool is_new = own < rank;
            for (size_t i = 0; i < count; i++)
                is_new &= better[i] != own;
            if (is_new)
                better[count++] = own;
        }
    }
    return count == KEPT;
}

static struct ruling judge_offers(const struct offers *offers, uint32_t outer)
{
    bool may = false, must = false;
    for (size_t i = 0; i < offers->count; i++) {
        const struct offer *own = &offers->list[i];
        may |= own->outer == outer && !is_beaten(offers, own->least_rank, true);
        must |= own->outer == outer && !own->is_doubtful && !is_beaten(offers, own->most_rank, false);
    }
    return (struct ruling){.refused = !may, .near = !must};
}

void check_bridges(const struct trial *trial, struct coverage *seen)
{
    const struct trace *trace = &trial->trace;
    struct links links = links_make(trial);
    size_t count = trace->node_count;
    struct offers *by_inner = zeroed(count, sizeof *by_inner);
    bool *searched = zeroed(count * count, sizeof(bool)), *bridged = zeroed(count * count, sizeof(bool));
    for (const struct traced_edge *edge = trace->edges; edge < trace->edges + trace->edge_count; edge++) {
        (edge->is_bridge ? bridged : searched)[edge->inner * count + edge->outer] = true;
        seen->items += edge->is_bridge;
        for (int outward = 0; outward < 2 && !edge->is_bridge; outward++)
            extend(trial, &links, edge, outward, by_inner);
    }
    for (size_t inner = 0; inner < count; inner++) {
        const struct pair_limits limits = pair_limits_of(trial, &trace->nodes[inner]);
        for (uint32_t outer = 0; outer < count; outer++) {
            struct ruling ruling = judge_offers(&by_inner[inner], outer);
            ruling.refused |= searched[inner * count + outer];
            if (!ruling.refused)
                judge_pair(&ruling, &limits, &trace->nodes[inner], &trace->nodes[outer]);
            EXPECT(ruling_allows(ruling, bridged[inner * count + outer]), "nodes %zu and %u should %s a bridge", inner,
                   outer, ruling.refused ? "not have" : "have");
            seen->doubtful += is_doubtful(ruling);
        }
        seen->special += is_beaten(&by_inner[inner], UINT64_MAX, true);
        free(by_inner[inner].list);
    }
    free(searched);
    free(bridged);
    free(by_inner);
    links_free(&links);
}
