// Claims the event's part of the output buffer and fills it. That buffer is host memory, so neighbouring lanes write
// neighbouring values, and nothing is read back.
#ifndef GBTS_KERNELS_SEED_OUTPUT_H
#define GBTS_KERNELS_SEED_OUTPUT_H

#include "kernels/output_layout.h"
#include "kernels/seed/duplicates.h"
#include "kernels/seed/fit.h"
#include "kernels/seed/vertices.h"

// The value is worked out only if its column is wanted.
#define OUTPUT_PUT(column, index, value) ((column) ? (void)((column)[index] = (value)) : (void)0)

// For one block. It does nothing unless the stage is the last before the output.
KERNEL_FN void output_claim(const struct event *event, enum stage stage)
{
    struct tally *tally = event->tally;
    if (!event_ends_with(event, stage))
        return;
    if (event->wants.measurements)
        block_scan_array(event->buffers.tile_clusters, tally->tiles);
    if (lane_index() != 0)
        return;
    size_t bytes = output_lay_out(NULL, event->wants, event->input.cell_count, tally).bytes;
    tally->output_offset = batch_atomic_add(event->output.used, bytes);
    if (tally->output_offset + bytes > event->output.bytes)
        event_fail(event, stage, 0, FAILURE_OUTPUT_CAPACITY);
}

KERNEL_FN void merge_duplicates(const struct event *event, NO_SCRATCH)
{
    if (event->wants.seeds)
        survivors_place(event);
    if (!block_is_last(&event->tally->blocks_done[STAGE_MERGE]))
        return;
    // At the work limit, some survivors have no place.
    if (block_any(atomic_read_u64(&event->tally->verdict) != VERDICT_GOOD))
        return;
    if (event->wants.seeds)
        seeds_list(event);
    output_claim(event, STAGE_MERGE);
}

KERNEL_FN void find_vertices(const struct event *event, struct vertex_scratch *scratch)
{
    if (block_index() > 0)
        return;
    vertices_find(event, scratch);
    output_claim(event, STAGE_VERTICES);
}

// The index of a point's measurement, or of the caller's space point.
KERNEL_FN uint32_t output_source(const struct event *event, uint32_t id)
{
    if (event->input.point_count > 0)
        return id;
    uint32_t tile = last_at_or_under(event->buffers.tile_place, event->tally->tiles, id);
    return event->buffers.tile_clusters[tile] + id - event->buffers.tile_place[tile];
}

// One value of the lower triangle, in the order q/pT, phi, eta, z0, d0.
KERNEL_FN float output_covariance(const struct covariance *covariance, const struct cuts *cuts, uint32_t entry)
{
    const float scale = cuts->q_over_pt_per_curvature;
    if (scale == 0 && entry == 0) // no field
        return 1 / square(cuts->physics.min_pt);
    // clang-format off
    const float triangle[ENGINE_COVARIANCE_VALUES] = {
        covariance->curvature * scale * scale,
        covariance->phi_curvature * scale, covariance->phi,
        0,                                 0,                  covariance->eta,
        0,                                 0,                  covariance->z0_eta, covariance->z0,
        covariance->d0_curvature * scale,  covariance->d0_phi, 0,                  0,              covariance->d0,
    };
    // clang-format on
    return triangle[entry];
}

KERNEL_FN void output_seed(const struct event *event, const struct engine_seeds *out, uint32_t seed)
{
    const struct track *track = &event->buffers.tracks[event->buffers.seeds[seed].track];
    const struct parameters parameters = track->parameters;
    float quality = rank_quality(track->rank), d0 = track->d0, chi2 = track->chi2;
    uint32_t vertex = track->vertex, round = track->round;
    OUTPUT_PUT(out->quality, seed, quality);
    OUTPUT_PUT(out->q_over_pt, seed, parameters.curvature * event->cuts.q_over_pt_per_curvature);
    OUTPUT_PUT(out->phi, seed, azimuth_radians(parameters.phi));
    OUTPUT_PUT(out->eta, seed, parameters.eta);
    OUTPUT_PUT(out->z0, seed, parameters.z0);
    OUTPUT_PUT(out->d0, seed, d0);
    OUTPUT_PUT(out->chi2, seed, chi2);
    OUTPUT_PUT(out->vertex, seed, vertex);
    OUTPUT_PUT(out->round, seed, round);
}

KERNEL_FN void output_seeds(const struct event *event, const struct engine_seeds *out)
{
    const struct buffers *buffers = &event->buffers;
    // The grid's last blocks are the likeliest to have no hits to write.
    for (uint32_t seed = (block_count() - 1 - block_index()) * lane_count() + lane_index(); seed <= out->count;
         seed += block_count() * lane_count()) {
        OUTPUT_PUT(out->hit_start, seed, buffers->hit_start[seed]);
        if (seed < out->count)
            output_seed(event, out, seed);
    }
    if (out->covariance)
        FOR_EACH_GRID_ITEM(value, out->count * ENGINE_COVARIANCE_VALUES) {
            const struct track *track = &buffers->tracks[buffers->seeds[value / ENGINE_COVARIANCE_VALUES].track];
            const struct covariance covariance = covariance_at_beam(event, track);
            OUTPUT_PUT(out->covariance, value,
                       output_covariance(&covariance, &event->cuts, value % ENGINE_COVARIANCE_VALUES));
        }
}

KERNEL_FN void output_residuals(const struct event *event, const struct engine_seeds *out, uint32_t hit,
                                const struct track *track, uint32_t node)
{
    const struct helix helix = helix_through(event, track->node, track->hit_count);
    const struct hit_view view = fit_residuals(event, &helix, track, node);
    const struct hit_traits traits = event->buffers.hits[node].traits;
    OUTPUT_PUT(out->hit_layer, hit, view.layer);
    OUTPUT_PUT(out->hit_path, hit, view.path - helix_point_near(&helix, 0, 0).path);
    OUTPUT_PUT(out->hit_residual_across, hit, view.offset);
    OUTPUT_PUT(out->hit_residual_along, hit, view.rise);
    OUTPUT_PUT(out->hit_variance_across, hit, view.offset_variance);
    OUTPUT_PUT(out->hit_variance_along, hit, view.rise_variance);
    OUTPUT_PUT(out->hit_scattering, hit, view.kink_variance);
    bool tells = view.has_shape && !traits.may_be_long && !traits.may_be_short;
    OUTPUT_PUT(out->hit_length_residual, hit, tells ? view.length_residual : float_from_bits(0x7fc00000U));
}

KERNEL_FN void output_hits(const struct event *event, const struct engine_seeds *out)
{
    const struct buffers *buffers = &event->buffers;
    FOR_EACH_GRID_ITEM(hit, out->hit_count) {
        uint32_t index = last_at_or_under(buffers->hit_start, out->count, hit);
        struct seed seed = buffers->seeds[index];
        uint32_t node = buffers->tracks[seed.track].node[nth_bit(seed.hits, hit - buffers->hit_start[index])];
        uint32_t id = buffers->node_point[node];
        const struct point point = event->buffers.points[id];
        OUTPUT_PUT(out->hit_x, hit, point.x);
        OUTPUT_PUT(out->hit_y, hit, point.y);
        OUTPUT_PUT(out->hit_z, hit, point.z);
        OUTPUT_PUT(out->hit_source, hit, output_source(event, id));
        if (event->wants.columns & COLUMNS_FROM_TO(hit_layer, hit_length_residual))
            output_residuals(event, out, hit, &buffers->tracks[seed.track], node);
    }
}

// Of the position along one of the module's axes.
KERNEL_FN float position_variance(const struct event *event, const struct module *module, const struct point *point,
                                  int axis)
{
    float variance = square(event->cuts.physics.hit_error_scale * module->error_pitch[axis]) / 12;
    if (module->layer == NONE)
        return variance;
    const struct layer_errors errors = event->detector.layer_errors[module->layer];
    return variance + square(module_frame_at(event, point).axis == axis ? errors.along : errors.across);
}

KERNEL_FN void output_measurements(const struct event *event, const struct engine_measurements *out)
{
    const struct buffers *buffers = &event->buffers;
    FOR_EACH_GRID_ITEM(index, out->count) {
        uint32_t tile = last_at_or_under(buffers->tile_clusters, event->tally->tiles, index);
        uint32_t id = buffers->tile_place[tile] + index - buffers->tile_clusters[tile];
        const struct point point = buffers->points[id];
        const struct measurement measurement = buffers->measurements[id];
        const struct module *module = &event->detector.modules[point.traits.module];
        OUTPUT_PUT(out->module, index, event->detector.module_id[point.traits.module]);
        OUTPUT_PUT(out->cells, index, measurement.cells);
        OUTPUT_PUT(out->u, index, measurement.u);
        OUTPUT_PUT(out->v, index, measurement.v);
        OUTPUT_PUT(out->var_u, index, measurement.var_u);
        OUTPUT_PUT(out->var_v, index, measurement.var_v);
        OUTPUT_PUT(out->width, index, measurement.width);
        // The point itself may have become that of a joined cluster.
        OUTPUT_PUT(out->x, index, module_coordinate(module, 0, measurement.u, measurement.v));
        OUTPUT_PUT(out->y, index, module_coordinate(module, 1, measurement.u, measurement.v));
        OUTPUT_PUT(out->z, index, module_coordinate(module, 2, measurement.u, measurement.v));
        OUTPUT_PUT(out->position_var_u, index, position_variance(event, module, &point, 0));
        OUTPUT_PUT(out->position_var_v, index, position_variance(event, module, &point, 1));
    }
    if (out->cell_label)
        FOR_EACH_GRID_ITEM(cell, event->input.cell_count) {
            uint32_t id = buffers->cell_point[cell];
            OUTPUT_PUT(out->cell_label, cell, id == NONE ? ENGINE_NO_CLUSTER : output_source(event, id));
        }
}

KERNEL_FN void output_vertices(const struct event *event, const struct engine_vertices *out)
{
    FOR_EACH_GRID_ITEM(index, out->count) {
        const struct vertex vertex = event->buffers.vertices[index];
        out->z[index] = vertex.z;
        out->sigma_z[index] = vertex.sigma_z;
        out->seeds[index] = vertex.seeds;
        out->sum_pt2[index] = vertex.sum_pt2;
    }
}

typedef uint64_t __attribute__((may_alias)) any_word;

// It runs for a failed event too: the host learns of the failure from the tally.
KERNEL_FN void write_output(const struct event *event, NO_SCRATCH)
{
    struct tally *tally = event->tally;
    if (tally->verdict == VERDICT_GOOD && !event_only_counts(event)) {
        const struct output_layout layout =
            output_lay_out(event->output.base + tally->output_offset, event->wants, event->input.cell_count, tally);
        if (event->wants.seeds) {
            output_seeds(event, &layout.seeds);
            output_hits(event, &layout.seeds);
            output_vertices(event, &layout.vertices);
        }
        if (event->wants.measurements)
            output_measurements(event, &layout.measurements);
    }
    if (!block_is_last(&tally->blocks_done[STAGE_OUTPUT]))
        return;
    if (lane_index() == 0)
        tally->done_ns = clock_ns();
    block_barrier(); // the tally is complete
    FOR_EACH_LANE_ITEM(word, (uint32_t)(sizeof *tally / sizeof(uint64_t)))
        ((any_word *)event->output.tally)[word] = ((const any_word *)tally)[word];
}

#endif
