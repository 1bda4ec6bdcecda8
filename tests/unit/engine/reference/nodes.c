// Hits to nodes.
#include "tests/unit/engine/reference/reference.h"

#define TAU_STEP (1.0 / 512)
#define TAU_MARGIN 2e-5 // of 1 + |tau|
#define ETA_MARGIN 1e-5

static const struct range any_tau = {0, INFINITY}, no_tau = {1, 0};

// Of the tracks from the beam line, the one whose path comes nearest to that. The path is monotonic in tau.
static double tau_with_path(const struct trial *trial, const struct frame *frame, double path)
{
    struct range tau = frame->tau;
    bool rises = straight_path(trial, frame, tau.max) > straight_path(trial, frame, tau.min);
    for (int step = 0; step < 40; step++) {
        double middle = (tau.min + tau.max) / 2;
        *((straight_path(trial, frame, middle) < path) == rises ? &tau.min : &tau.max) = middle;
    }
    return tau.min;
}

// In pitches. Unless the operator gave it, it grows with the layer's spread of lengths.
static double allowance(const struct trial *trial, size_t module, const char *name, double spreads)
{
    return setting(trial, name) + (is_given(trial, name) ? 0 : spreads * errors_of(trial, module).length_spread);
}

static struct range range_by_length(const struct trial *trial, const struct frame *frame, struct shape shape,
                                    struct ruling *ruling)
{
    const struct leeway leeway = leeway_at(trial, frame, ruling);
    if (leeway.grazes)
        return any_tau;
    double pitch = mean_pitch(axis_of(trial, frame->module, frame->axis));
    double least = shape.length - (2 + allowance(trial, frame->module, "width-excess", 1)) * pitch;
    double most = shape.length + allowance(trial, frame->module, "width-deficit", 3) * pitch;
    least = shape.may_be_long ? 0 : fmax(least * (1 - leeway.share) - leeway.length, 0);
    most = shape.may_be_short ? INFINITY : most * (1 + leeway.share) + leeway.length;

    struct range range = {INFINITY, -INFINITY};
    for (int way = -1; way <= 1; way += 2) {
        double first = way * straight_path(trial, frame, frame->tau.min);
        double last = way * straight_path(trial, frame, frame->tau.max);
        if (choose_under(ruling, fmax(first, last), least, 1e-6) || choose_under(ruling, most, fmin(first, last), 1e-6))
            continue;
        double a = tau_with_path(trial, frame, way * least), b = tau_with_path(trial, frame, way * most);
        include(&range, fabs(a));
        include(&range, fabs(b));
        if (a * b <= 0)
            include(&range, 0);
    }
    return range.min <= range.max ? range : no_tau;
}

static struct range range_by_table(const Gbts__Layer *layer, const struct hit *hit, struct ruling *ruling)
{
    const Gbts__TauTable *table = layer->tau_table;
    double rows = hit->width / table->width_step;
    size_t row = (size_t)fmin(rows, (double)table->n_tau_min - 1);
    choose_under(ruling, rows, round(rows), 1e-6 * rows);
    struct range range = {table->tau_min[row], table->tau_max[row]};
    if (range.min > range.max)
        return range;
    if (layer->type != GBTS__LAYER__TYPE__BARREL)
        return hit->shape.merged || hit->shape.may_be_short ? any_tau : range;
    return (struct range){hit->shape.merged ? 0 : range.min, hit->shape.may_be_short ? INFINITY : range.max};
}

// The |tau| that a hit's shape allows: empty for one that is dropped.
static struct range range_by_shape(const struct trial *trial, const struct hit *hit, struct ruling *ruling)
{
    const Gbts__Layer *layer = layer_of(trial, hit->module);
    const struct frame frame = frame_at(trial, hit->module, hit->position, ruling);
    if (hit->width == NO_LENGTH)
        return any_tau;
    if (layer->tau_table)
        return range_by_table(layer, hit, ruling);
    if (layer->type != GBTS__LAYER__TYPE__END_CAP)
        return range_by_length(trial, &frame, hit->shape, ruling);
    double widest = setting(trial, "end-cap-max-width") * mean_pitch(axis_of(trial, hit->module, frame.axis)) +
                    (is_given(trial, "end-cap-max-width") ? 0 : longest_path(trial, &frame, ruling));
    return choose_under(ruling, widest, hit->shape.length, 1e-6) ? no_tau : any_tau;
}

uint32_t bin_at(const Gbts__Layer *layer, double eta)
{
    return layer->first_bin +
           (uint32_t)fmin(fmax((eta - layer->eta_min) / layer->eta_bin_width, 0), layer->bin_count - 1);
}

static void check_place(const struct trial *trial, const struct traced_node *node)
{
    double x = node->position[0] - trial->options.beam_x, y = node->position[1] - trial->options.beam_y;
    double r = hypot(x, y), eta = asinh(node->position[2] / r);
    const Gbts__Layer *layer = layer_of(trial, node->module);
    EXPECT_NEAR(node->x, x, 1e-7 * r);
    EXPECT_NEAR(node->y, y, 1e-7 * r);
    EXPECT_NEAR(node->z, node->position[2], 0);
    EXPECT_NEAR(node->r, r, 3e-7 * r);
    EXPECT_NEAR(angle_between(node->phi, atan2(y, x)), 0, 3e-7);
    EXPECT(node->bin >= bin_at(layer, eta - ETA_MARGIN) && node->bin <= bin_at(layer, eta + ETA_MARGIN),
           "hit %u is in bin %u, not %u", node->source, node->bin, bin_at(layer, eta));
}

// node is NULL if the engine made none.
static void check_hit(const struct trial *trial, size_t index, const struct traced_node *node, struct coverage *seen)
{
    const struct hit *hit = &trial->hits[index];
    struct ruling ruling = hit->ruling;
    struct range tau = hit->pieces > 0 ? range_by_shape(trial, hit, &ruling) : no_tau;
    tau.max = fmin(tau.max, setting(trial, "max-tau"));
    cut_above(&ruling, tau.min, tau.max, 1e-5);
    EXPECT(ruling_allows(ruling, node), "hit %zu of %u pieces and width %g is wrongly %s", index, hit->pieces,
           hit->width, node ? "kept" : "dropped");
    seen->items++;
    seen->doubtful += is_doubtful(ruling);
    seen->special += hit->pieces > 0 && ruling.refused;
    if (!node || is_doubtful(ruling))
        return;
    EXPECT(node->module == hit->module, "hit %zu has another's node", index);
    check_place(trial, node);
    // Both ends are rounded outward.
    EXPECT_NEAR(node->tau_min, tau.min - TAU_STEP / 2, TAU_STEP / 2 + TAU_MARGIN * (1 + tau.min));
    EXPECT_NEAR(node->tau_max, tau.max + TAU_STEP / 2, TAU_STEP / 2 + TAU_MARGIN * (1 + tau.max));
}

void check_nodes(const struct trial *trial, struct coverage *seen)
{
    const struct traced_node *nodes = trial->trace.nodes;
    uint32_t *node_of = zeroed(trial->hit_count, sizeof *node_of); // counted from 1
    ck_assert_uint_eq(trial->result.counts.nodes, trial->trace.node_count);
    for (uint32_t i = 0; i < trial->trace.node_count; i++) {
        EXPECT(nodes[i].source < trial->hit_count && !node_of[nodes[i].source], "node %u has no hit of its own", i);
        node_of[nodes[i].source] = i + 1;
        EXPECT(i == 0 || nodes[i - 1].bin < nodes[i].bin ||
                   (nodes[i - 1].bin == nodes[i].bin && nodes[i - 1].phi <= nodes[i].phi),
               "node %u is out of order", i);
    }
    for (size_t i = 0; i < trial->hit_count; i++)
        check_hit(trial, i, node_of[i] ? &nodes[node_of[i] - 1] : NULL, seen);
    free(node_of);
}

static void check_shape(const struct hit *hit, const struct traced_node *node)
{
    const struct shape *got = &node->shape, *wanted = &hit->shape;
    EXPECT(hit->pieces > 0, "measurement %u is a lesser piece, but has a node", node->source);
    EXPECT(got->axis == wanted->axis && got->merged == wanted->merged && got->may_be_long == wanted->may_be_long &&
               got->may_be_short == wanted->may_be_short,
           "hit %u has the traits %d%d%d%d, not %d%d%d%d", node->source, got->axis, got->merged, got->may_be_long,
           got->may_be_short, wanted->axis, wanted->merged, wanted->may_be_long, wanted->may_be_short);
    EXPECT_NEAR(got->length, wanted->length, 1e-6 * fabs(wanted->length));
    double rounding = hit->pieces > 1 ? 3e-7 * (node->r + fabs(node->z)) : 0;
    for (int i = 0; i < 3; i++)
        EXPECT_NEAR(node->position[i], hit->position[i], rounding);
}

void check_hits(const struct trial *trial, struct coverage *seen)
{
    size_t joined = 0, doubtful = 0;
    for (size_t i = 0; i < trial->hit_count; i++) {
        joined += trial->hits[i].pieces > 1 ? trial->hits[i].pieces - 1 : 0;
        doubtful += trial->hits[i].ruling.torn;
    }
    for (uint32_t i = 0; i < trial->trace.node_count; i++) {
        const struct hit *hit = &trial->hits[trial->trace.nodes[i].source];
        if (!hit->ruling.torn)
            check_shape(hit, &trial->trace.nodes[i]);
        seen->special += hit->pieces > 2;
    }
    EXPECT_NEAR(trial->result.counts.joined_clusters, (double)joined, (double)doubtful);
    seen->items += trial->trace.node_count;
    seen->doubtful += doubtful;
}
