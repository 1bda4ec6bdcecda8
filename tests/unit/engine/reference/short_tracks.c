// What a short track pays: for its clusters' shapes, for the layers where it has no hit, for the odds
// that chance made it, and for starting far out.
#include "tests/unit/engine/reference/reference.h"

#define END_ALLOWANCE 3.0 // mm: so near a layer's end, a track may have passed it by
#define MARGIN 0.02       // mm

static double shape_term(const struct trial *trial, const struct traced_node *node, const struct sighting *sighting,
                         struct ruling *ruling)
{
    const struct shape *shape = &node->shape;
    double residual = sighting->length_residual;
    if (shape->length == NO_LENGTH || has_long_cells(trial, node->module, shape->axis) ||
        (shape->may_be_long && shape->may_be_short) ||
        ((shape->may_be_long || shape->may_be_short) && choose_under(ruling, 0, residual, 1e-3) == shape->may_be_long))
        return 0;
    double variance = 1.5 * sighting->length_variance + pow(errors_of(trial, node->module).length_spread, 2);
    double by_chance = pow(50 * sighting->length_per_z0, 2); // collisions spread by 50 mm
    return fmin(residual * residual / variance, 8) - 1 - log((variance + by_chance) / variance);
}

static double hole_terms(const struct trial *trial, const struct hit_list *hits, const struct fitted *fit,
                         struct ruling *ruling)
{
    const struct traced_node *nodes = trial->trace.nodes, *first = &nodes[hits->node[0]],
                             *last = &nodes[hits->node[hits->count - 1]];
    double tau = (last->z - first->z) / (last->r - first->r), z0 = fit->value[Z0];
    int before_last = 0, beyond = 0;
    for (size_t i = 0; i < trial->geometry->n_layers; i++) {
        const struct layer_outline *layer = &trial->outlines[i];
        bool has_hit = false;
        for (uint32_t k = 0; k < hits->count; k++)
            has_hit |= outline_of(trial, nodes[hits->node[k]].module) == layer;
        double along = (z0 + tau * layer->r - layer->z) / (layer->along_z - tau * layer->along_r);
        double r = layer->r + along * layer->along_r;
        double inside = fmin(along - layer->first, layer->last - along);
        if (has_hit || !(r > 0) || choose_under(ruling, inside, END_ALLOWANCE, MARGIN))
            continue;
        double turn = fit->value[CURVATURE] / 2 * (r - first->r), phi = first->phi + atan(turn);
        double reach = r * hypot(1, turn);
        phi = atan2(trial->options.beam_y + reach * sin(phi), trial->options.beam_x + reach * cos(phi));
        if (!is_live(layer, along, phi, ruling))
            continue;
        if (choose_under(ruling, r, last->r, MARGIN))
            before_last++;
        else
            beyond = 1;
    }
    double sum = before_last * setting(trial, "hole-chi2") + beyond * setting(trial, "stop-chi2");
    return sum + (sum > 0 && hits->count > 3 ? 4 : 0);
}

// Of the nodes in its bin, for each unit of phi and of tau.
static double density_at(const struct trial *trial, const struct traced_node *node)
{
    double count = 0;
    for (uint32_t i = 0; i < trial->trace.node_count; i++)
        count += trial->trace.nodes[i].bin == node->bin;
    return count / (2 * M_PI * layer_of(trial, node->module)->eta_bin_width * hypot(1, node->z / node->r));
}

// It holds the density of such hits by chance against that of a track's.
static double chance_term(const struct trial *trial, const struct hit_list *hits, const struct fitted *fit,
                          const struct own_fit *own)
{
    const struct traced_node *nodes = trial->trace.nodes;
    double curvatures = trial->geometry->field != 0 ? 2 * floor_curvature(trial) : 2.5;
    const struct start start = start_of(trial, fit);
    double log_tracks = log(density_at(trial, &nodes[hits->node[0]]) / (start.z0_range * curvatures));
    double log_chance = (hits->count - 2) * log(2 * M_PI);
    for (uint32_t i = 0; i < hits->count; i++)
        log_chance += log(density_at(trial, &nodes[hits->node[i]]) / pow(nodes[hits->node[i]].r, 2));
    return fmax(
        2 * (log_chance - log_tracks) + own->log_volume + log(start.d0_variance) + 17 + 10.0 * (hits->count - 3), -8);
}

double short_track_terms(const struct trial *trial, const struct hit_list *hits, const struct fitted *fit,
                         const struct own_fit *own, struct ruling *ruling)
{
    double sum = (trial->trace.round == ENGINE_ROUND_DISPLACED ? 0 : hole_terms(trial, hits, fit, ruling)) +
                 chance_term(trial, hits, fit, own) + 3 * pow(fit->value[Z0] / setting(trial, "max-z0"), 2);
    for (uint32_t i = 0; i < hits->count; i++)
        sum += shape_term(trial, &trial->trace.nodes[hits->node[i]], &own->sightings[i], ruling);
    return sum;
}
