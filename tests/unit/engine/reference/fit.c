// The fit, as one generalised least-squares solve in each plane. The hits' departures from a helix through three
// of them are correlated by the kinks at the hits further in.
#include "tests/unit/engine/reference/matrix.h"
#include "tests/unit/engine/reference/reference.h"

#define VALUE_MARGIN 0.03       // of a standard deviation
#define COVARIANCE_MARGIN 0.003 // of the product of two
#define FIELDLESS_CURVATURE_VARIANCE 1e-24

// It leaves (x, y) in that direction. Without curvature it is a line.
struct circle {
    double x, y, direction, curvature;
};

// The circle's point that is nearest to another.
struct foot {
    double path, direction;
    double left; // how far the other point lies to the left of it
};

static struct circle circle_through(const struct traced_node *a, const struct traced_node *b,
                                    const struct traced_node *c, bool bends)
{
    double turn = atan2(c->y - b->y, c->x - b->x) - atan2(b->y - a->y, b->x - a->x);
    double chord = hypot(c->x - a->x, c->y - a->y), curvature = bends ? 2 * sin(turn) / chord : 0;
    return (struct circle){a->x, a->y, atan2(c->y - a->y, c->x - a->x) - asin(curvature * chord / 2), curvature};
}

static struct foot foot_of(struct circle circle, double x, double y)
{
    double ahead = (x - circle.x) * cos(circle.direction) + (y - circle.y) * sin(circle.direction);
    double left = (y - circle.y) * cos(circle.direction) - (x - circle.x) * sin(circle.direction);
    if (circle.curvature == 0)
        return (struct foot){ahead, circle.direction, left};
    double radius = 1 / circle.curvature, turn = atan(ahead / (radius - left));
    return (struct foot){radius * turn, circle.direction + turn,
                         radius - copysign(hypot(ahead, radius - left), radius)};
}

// What one plane's fit needs of each hit.
struct plane {
    double departure[TRACE_MAX_HITS], variance[TRACE_MAX_HITS], kink[TRACE_MAX_HITS];
    double deflection[TRACE_MAX_HITS]; // by a field map, for each unit of curvature
};

struct solution {
    struct matrix value, covariance;
    double chi2, log_volume;
};

// For the offset and slope at the beam, and with three unknowns the curvature too. Paths start at the beam.
static struct solution solve(const struct plane *plane, const double *path, int hits, int unknowns)
{
    struct matrix design = {.rows = hits, .columns = unknowns}, errors = {.rows = hits, .columns = hits};
    struct matrix measured = {.rows = hits, .columns = 1};
    for (int i = 0; i < hits; i++) {
        design.at[i][0] = 1;
        design.at[i][1] = path[i];
        design.at[i][2] = path[i] * path[i] / 2 + plane->deflection[i];
        measured.at[i][0] = plane->departure[i];
        errors.at[i][i] = plane->variance[i];
        for (int j = 0; j < hits; j++)
            for (int k = 0; k < i && k < j; k++)
                errors.at[i][j] += plane->kink[k] * (path[i] - path[k]) * (path[j] - path[k]);
    }
    struct matrix weight = inverse(errors), weighted = product(transposed(design), weight);
    struct solution solution = {.covariance = inverse(product(weighted, design))};
    solution.value = product(solution.covariance, product(weighted, measured));
    struct matrix residual = plus(measured, -1, product(design, solution.value));
    solution.chi2 = product(transposed(residual), product(weight, residual)).at[0][0];
    solution.log_volume = log_determinant(errors) - log_determinant(solution.covariance);
    return solution;
}

// The variance of a hit along a direction, from its errors in the module's plane.
static double variance_along(const struct trial *trial, const struct traced_node *node, double length_residual,
                             const double *crossed, const double *direction)
{
    double variance = 0, scale = setting(trial, "hit-error-scale") * (node->shape.merged ? 3 : 1);
    for (int axis = 0; axis < 2; axis++) {
        // A cluster of the wrong length has its centre off by half of the excess.
        bool has_moved =
            axis == node->shape.axis && node->shape.length != NO_LENGTH && !has_long_cells(trial, node->module, axis);
        double moved =
            has_moved ? fmax(fabs(length_residual) - 0.7, 0) / 2 * mean_pitch(axis_of(trial, node->module, axis)) : 0;
        bool gains = trial->geometry->field_map && !has_long_cells(trial, node->module, axis) &&
                     !is_given(trial, "hit-error-scale");
        double error = scale * sqrt((gains ? 1 - fmin(crossed[axis], 1) / 2 : 1) / 12);
        double share = axis_along(trial->geometry, node->module, axis, direction[0], direction[1], direction[2]);
        variance += pow(hypot(error * error_pitch(trial, node->module, axis), moved) * share, 2);
    }
    return fmax(variance, 1e-8);
}

// All but its path and its departure in z.
static struct sighting sight(const struct trial *trial, const struct traced_node *node, struct foot foot,
                             double curvature, double tau)
{
    const Gbts__Geometry *geometry = trial->geometry;
    double x = cos(foot.direction), y = sin(foot.direction);
    int axis = node->shape.axis;
    // A grazing track gets a bound.
    double per_facing = fmin(1 / fabs(normal_along(geometry, node->module, x, y, tau)), 20);
    double pitch = mean_pitch(axis_of(trial, node->module, axis));
    double depth = design_of(geometry, node->module)->thickness / pitch;
    double pitches[2]; // that the track crosses
    for (int i = 0; i < 2; i++)
        pitches[i] = design_of(geometry, node->module)->thickness / mean_pitch(axis_of(trial, node->module, i)) *
                     per_facing * fabs(axis_along(geometry, node->module, i, x, y, tau));
    double crossed = pitches[axis];
    double drift = MAX_DRIFT * depth * axis_along(geometry, node->module, axis, -y, x, 0);
    double residual = node->shape.length / pitch - (crossed + 1);
    double material = fmin(hypot(1, tau) * per_facing, 20); // for each radiation length of the layer
    if (geometry->field_map)
        material *= thin_sheet_share(material * errors_of(trial, node->module).material) * modules_crossed(trial, node);
    return (struct sighting){
        .across = foot.left,
        .variance_across = variance_along(trial, node, residual, pitches, (double[]){-y, x, 0}),
        .variance_along = variance_along(trial, node, residual, pitches, (double[]){-tau * x, -tau * y, 1}),
        .scattering = kink_variance(trial, curvature, material),
        .length_residual = residual,
        .length_variance = 2.0 / 12 + pow(PATH_TOLERANCE * crossed / 2, 2) + pow(drift / 2, 2),
        .length_per_z0 = depth * per_facing * per_facing / node->r,
    };
}

// The parameter that one of a plane's unknowns gives, and by what factor.
struct target {
    enum parameter parameter;
    double scale;
};

static void place(struct fitted *fit, const struct solution *solution, const struct target *targets, int count)
{
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++)
            fit->covariance[targets[i].parameter][targets[j].parameter] =
                solution->covariance.at[i][j] * targets[i].scale * targets[j].scale;
    fit->chi2 += solution->chi2;
}

// The curvature at the origin of the track that goes through the helix's three hits.
static double curvature_at_origin(const struct trial *trial, const struct fitted *helix, const double path[3])
{
    double field = 1; // twice the second divided difference of the offset that a unit of curvature gives
    for (int i = 0; i < 3; i++)
        field += 2 * deflection_of(trial, helix, path[i]).across / (path[i] - path[(i + 1) % 3]) /
                 (path[i] - path[(i + 2) % 3]);
    return helix->value[CURVATURE] / copysign(fmax(fabs(field), 0.1), field);
}

// With the variance of scattering multiplied by that factor.
static struct own_fit fit_with(const struct trial *trial, const struct hit_list *hits, double factor)
{
    const struct traced_node *nodes = trial->trace.nodes;
    int count = (int)hits->count;
    bool bends = trial->geometry->field != 0;
    const struct traced_node *first = &nodes[hits->node[0]], *last = &nodes[hits->node[count - 1]];
    struct circle circle = circle_through(first, &nodes[hits->node[count / 2]], last, bends);
    struct foot beam = foot_of(circle, 0, 0);
    double tau = (last->z - first->z) / foot_of(circle, last->x, last->y).path, z0 = first->z + tau * beam.path;

    struct own_fit own = {0};
    struct plane bending = {0}, rising = {0};
    double path[TRACE_MAX_HITS] = {0};
    for (int i = 0; i < count; i++)
        path[i] = foot_of(circle, nodes[hits->node[i]].x, nodes[hits->node[i]].y).path - beam.path;
    const struct fitted helix = {.value = {circle.curvature, beam.direction, asinh(tau), z0, -beam.left}};
    double curvature = curvature_at_origin(trial, &helix, (double[]){path[0], path[count / 2], path[count - 1]});
    for (int i = 0; i < count; i++) {
        const struct traced_node *node = &nodes[hits->node[i]];
        const struct errors errors = errors_of(trial, node->module);
        const struct foot foot = foot_of(circle, node->x, node->y);
        struct sighting *sighting = &own.sightings[i];
        *sighting = sight(trial, node, foot, curvature, tau);
        sighting->path = path[i];
        sighting->deflection = deflection_of(trial, &helix, path[i]);
        sighting->along = node->z - z0 - tau * path[i];
        bending.departure[i] = sighting->across - circle.curvature * sighting->deflection.across;
        bending.deflection[i] = sighting->deflection.across;
        bending.variance[i] = sighting->variance_across + pow(errors.across, 2);
        bending.kink[i] = factor * errors.material * sighting->scattering;
        rising.departure[i] = sighting->along - curvature * sighting->deflection.along;
        rising.variance[i] = sighting->variance_along + pow(errors.along, 2) * (1 + tau * tau);
        rising.kink[i] = bending.kink[i] * (1 + tau * tau);
    }
    struct solution across = solve(&bending, path, count, 2 + bends), along = solve(&rising, path, count, 2);
    tau += along.value.at[1][0];
    own.fit = (struct fitted){.value = {[CURVATURE] = bends ? circle.curvature + across.value.at[2][0] : 0,
                                        [PHI] = beam.direction + across.value.at[1][0],
                                        [ETA] = asinh(tau),
                                        [Z0] = z0 + along.value.at[0][0],
                                        [D0] = across.value.at[0][0] - beam.left},
                              .covariance[CURVATURE][CURVATURE] = FIELDLESS_CURVATURE_VARIANCE};
    place(&own.fit, &across, (struct target[]){{D0, 1}, {PHI, 1}, {CURVATURE, 1}}, 2 + bends);
    place(&own.fit, &along, (struct target[]){{Z0, 1}, {ETA, 1 / hypot(1, tau)}}, 2);
    own.log_volume = across.log_volume + along.log_volume;
    return own;
}

// Without a field, the momentum is halved up to three times, for as long as that makes the hits more likely.
struct own_fit fit_hits(const struct trial *trial, const struct hit_list *hits)
{
    struct own_fit best = fit_with(trial, hits, 1);
    struct ruling ruling = {0};
    for (int halvings = 1; halvings <= 3 && trial->geometry->field == 0; halvings++) {
        struct own_fit slower = fit_with(trial, hits, pow(4, halvings));
        if (!choose_under(&ruling, slower.fit.chi2 + slower.log_volume, best.fit.chi2 + best.log_volume, 0.01))
            break;
        best = slower;
    }
    best.ruling = ruling;
    return best;
}

double fit_margin(const struct fitted *fit, int parameter)
{
    return VALUE_MARGIN * sqrt(fit->covariance[parameter][parameter]);
}

static void expect_same_fit(const struct fitted *got, const struct fitted *wanted)
{
    for (int i = 0; i < PARAMETERS; i++) {
        double error = i == PHI ? angle_between(wanted->value[i], got->value[i]) : got->value[i] - wanted->value[i];
        EXPECT(fabs(error) <= fit_margin(wanted, i), "parameter %d is %g off %g, where %g is allowed", i, error,
               wanted->value[i], fit_margin(wanted, i));
        for (int j = 0; j < PARAMETERS; j++)
            EXPECT_NEAR(got->covariance[i][j], wanted->covariance[i][j],
                        COVARIANCE_MARGIN * sqrt(wanted->covariance[i][i] * wanted->covariance[j][j]));
    }
    EXPECT_NEAR(sqrt(got->chi2), sqrt(wanted->chi2), VALUE_MARGIN + COVARIANCE_MARGIN * sqrt(wanted->chi2));
}

void check_fits(const struct trial *trial, struct coverage *seen)
{
    for (uint32_t i = 0; i < trial->trace.track_count; i++) {
        const struct traced_track *track = &trial->trace.tracks[i];
        const struct own_fit own = fit_hits(trial, &track->hits);
        if (!own.ruling.torn)
            expect_same_fit(&track->fit, &own.fit);
        seen->doubtful += own.ruling.torn;
        bool merged = false;
        for (uint32_t k = 0; k < track->hits.count; k++)
            merged |= trial->trace.nodes[track->hits.node[k]].shape.merged;
        seen->items++;
        seen->special += merged;
    }
}
