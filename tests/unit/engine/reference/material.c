// Scattering in modules that overlap, and before the first hit.
#include "tests/unit/engine/reference/reference.h"

double thin_sheet_share(double material)
{
    return pow(1 + 0.038 * log(material), 2);
}

void add_girth(const struct trial *trial, size_t module, struct box box, struct layer_outline *layer)
{
    struct range own = {INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++)
        include(&own, ((corner & 1 ? box.r.min : box.r.max) - layer->r) * layer->along_r +
                          ((corner & 2 ? box.z.min : box.z.max) - layer->z) * layer->along_z);
    double width = 1 / (own.max - own.min), row_length = (layer->last - layer->first) / GIRTH_ROWS;
    for (int axis = 0; axis < 2; axis++)
        width *= mean_pitch(axis_of(trial, module, axis)) * axis_of(trial, module, axis)->channels;
    for (int row = 0; row < GIRTH_ROWS; row++) {
        double from = (own.min - layer->first) / row_length - row, to = (own.max - layer->first) / row_length - row;
        layer->girth[row] += width * fmax(fmin(to, 1) - fmax(from, 0), 0);
    }
}

double modules_crossed(const struct trial *trial, const struct traced_node *node)
{
    const struct layer_outline *layer = outline_of(trial, node->module);
    double r = hypot(node->position[0], node->position[1]), girth = 0;
    double along = (r - layer->r) * layer->along_r + (node->z - layer->z) * layer->along_z;
    double place =
        fmin(fmax((along - layer->first) / (layer->last - layer->first) * GIRTH_ROWS, 0.5), GIRTH_ROWS - 0.5);
    for (int row = 0; row < GIRTH_ROWS; row++)
        girth += layer->girth[row] * fmax(1 - fabs(place - row - 0.5), 0);
    return fmax(girth / (2 * M_PI * r), 1);
}

// A kink there leaves the hits where they are, and so turns the track at the beam about that point.
static void add_kink(const struct trial *trial, struct fitted *fit, double r, double tau, double material)
{
    double path = sqrt(r * r - pow(fit->value[D0], 2));
    double variance = kink_variance(trial, fit->value[CURVATURE], material * thin_sheet_share(material));
    const double moves[2][PARAMETERS] = {{[PHI] = 1, [D0] = -path}, {[ETA] = 1, [Z0] = -path * hypot(1, tau)}};
    for (int i = 0; i < PARAMETERS; i++)
        for (int j = 0; j < PARAMETERS; j++)
            fit->covariance[i][j] += variance * (moves[0][i] * moves[0][j] + moves[1][i] * moves[1][j]);
}

struct fitted fit_at_beam(const struct trial *trial, const struct traced_track *track, struct ruling *ruling)
{
    const double margin = 0.02; // mm
    const Gbts__Geometry *geometry = trial->geometry;
    const struct traced_node *first = &trial->trace.nodes[track->hits.node[0]];
    struct fitted fit = track->fit;
    double z0 = fit.value[Z0], d0 = fabs(fit.value[D0]),
           tau = (first->z - z0) / sqrt(fmax(pow(first->r, 2) - d0 * d0, 1));
    if (geometry->beam_pipe && d0 < geometry->beam_pipe->radius)
        add_kink(trial, &fit, geometry->beam_pipe->radius, tau, geometry->beam_pipe->material * hypot(1, tau));
    for (size_t i = 0; i < geometry->n_layers; i++) {
        const struct layer_outline *layer = &trial->outlines[i];
        double facing = layer->along_z - tau * layer->along_r, along = (z0 + tau * layer->r - layer->z) / facing;
        double r = layer->r + along * layer->along_r;
        if (layer == outline_of(trial, first->module) || !(r > d0) || !choose_under(ruling, r, first->r, margin) ||
            choose_under(ruling, fmin(along - layer->first, layer->last - along), 0, margin))
            continue;
        double material =
            trial->calibration->material[i] > 0 ? trial->calibration->material[i] : geometry->layers[i]->material;
        add_kink(trial, &fit, r, tau, material * fmin(hypot(1, tau) / fabs(facing), 20));
    }
    return fit;
}
