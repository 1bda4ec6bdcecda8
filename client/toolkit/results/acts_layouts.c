#include "client/toolkit/results/acts_layouts.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "client/toolkit/files/truth_data.h"
#include "client/toolkit/results/acts_parameters.h"
#include "client/toolkit/results/result_table.h"

enum {
    // The bits of local_key, which ACTS writes and reads as one raw byte.
    MEASURES_LOCAL0 = 2,
    MEASURES_LOCAL1 = 4,
};

static void write_hit_position(FILE *file, const struct acts_event *event, size_t hit)
{
    const struct seed_columns *seeds = &event->result->seeds;
    WRITE_FLOATS(file, seeds->hit_x[hit], seeds->hit_y[hit], seeds->hit_z[hit]);
}

bool acts_event_is_points(const struct acts_event *event)
{
    return event->input->is_points || (event->input->saved && event->input->saved->n_point_module);
}

bool acts_event_find_points(struct acts_event *event)
{
    size_t hits = event->result->seeds.n_hit_source;
    const uint32_t *source = event->result->seeds.hit_source;
    for (size_t hit = 0; hit < hits; hit++)
        if (source[hit] >= event->source_count)
            event->source_count = (size_t)source[hit] + 1;
    event->first_hit = calloc(event->source_count + 1, sizeof *event->first_hit);
    if (!event->first_hit)
        return false;
    for (size_t i = 0; i < event->source_count; i++)
        event->first_hit[i] = SIZE_MAX;
    for (size_t hit = hits; hit-- > 0;)
        event->first_hit[source[hit]] = hit;
    return true;
}

static uint64_t module_of(const struct acts_event *event, size_t source)
{
    if (!acts_event_is_points(event))
        return event->result->measurements.module[source];
    return event->input->saved ? event->input->saved->point_module[source] : event->input->points.items[source].module;
}

// A strip measures nothing along its length.
static int local_key(const struct acts_event *event, uint64_t module)
{
    struct compact_format format;
    if (!event->modules->find(event->modules->context, module, &format) ||
        (format.channels0 > 1) == (format.channels1 > 1))
        return MEASURES_LOCAL0 | MEASURES_LOCAL1;
    return format.channels0 > 1 ? MEASURES_LOCAL0 : MEASURES_LOCAL1;
}

// The five of local0, local1, phi, theta and time. As in ACTS, one that is not measured is 0.
static void write_bound(FILE *file, int key, float local0, float local1)
{
    WRITE_FLOATS(file, key & MEASURES_LOCAL0 ? local0 : 0);
    WRITE_FLOATS(file, key & MEASURES_LOCAL1 ? local1 : 0);
    fputs(",0,0,0", file);
}

void acts_write_measurements(FILE *file, const struct acts_event *event)
{
    fputs("measurement_id,geometry_id,local_key,local0,local1,phi,theta,time,var_local0,var_local1,var_phi,var_theta,"
          "var_time,global_x,global_y,global_z\n",
          file);
    const struct measurement_columns *found = &event->result->measurements;
    const float *var_u = event->position_errors ? found->position_var_u : found->var_u;
    const float *var_v = event->position_errors ? found->position_var_v : found->var_v;
    for (size_t i = 0; i < found->n_module; i++) {
        int key = local_key(event, found->module[i]);
        fprintf(file, "%zu,%" PRIu64 ",%c", i, found->module[i], key);
        write_bound(file, key, found->u[i], found->v[i]);
        write_bound(file, key, var_u[i], var_v[i]);
        WRITE_FLOATS(file, found->x[i], found->y[i], found->z[i]);
        fputc('\n', file);
    }
}

void acts_write_hit_map(FILE *file, const struct acts_event *event)
{
    (void)event;
    fputs("measurement_id,hit_id\n", file);
}

void acts_write_cells(FILE *file, const struct acts_event *event)
{
    const struct event_cells *cells = &event->input->cells;
    const uint32_t *start = event->result->measurements.cell_start;
    const uint32_t *index = event->result->measurements.cell_index;
    fputs("geometry_id,measurement_id,channel0,channel1,timestamp,value\n", file);
    for (size_t i = 0; i < event->result->measurements.n_module; i++)
        for (const uint32_t *cell = index + start[i]; cell < index + start[i + 1]; cell++)
            fprintf(file, "%" PRIu64 ",%zu,%" PRIu32 ",%" PRIu32 ",0,%.9g\n", cells->module[*cell], i,
                    cells->channel0[*cell], cells->channel1[*cell], cells->activation[*cell]);
}

void acts_write_seeds(FILE *file, const struct acts_event *event)
{
    const struct seed_columns *seeds = &event->result->seeds;
    const uint32_t *start = seeds->hit_start, *source = seeds->hit_source;
    fputs("seed_id,particleId,pT,eta,phi,bX,bY,bZ,mX,mY,mZ,tX,tY,tZ,good/duplicate/fake,vertexZ,quality,Hits_ID\n",
          file);
    for (size_t seed = 0; seed < event->result->seeds.n_quality; seed++) {
        fprintf(file, "%zu,", seed);
        WRITE_FLOATS(file, (float)(1 / (MEV_PER_GEV * fabsf(acts_q_over_pt(seeds, seed)))));
        WRITE_FLOATS(file, seeds->eta[seed], seeds->phi[seed]);
        const size_t three[] = {start[seed], ((size_t)start[seed] + start[seed + 1]) / 2, start[seed + 1] - 1};
        for (size_t i = 0; i < COUNT_OF(three); i++)
            write_hit_position(file, event, three[i]);
        fputc(',', file);
        WRITE_FLOATS(file, seeds->z0[seed], seeds->quality[seed]);
        fputs(",\"[", file);
        for (size_t hit = start[seed]; hit < start[seed + 1]; hit++)
            fprintf(file, "%" PRIu64 ",", result_source_id(event->input, source[hit]));
        fputs("]\"\n", file);
    }
}

static void write_seed_parameters(FILE *file, const struct acts_event *event, size_t seed)
{
    const struct acts_parameters track = acts_parameters_of(&event->result->seeds, seed);
    fprintf(file, "%zu", seed);
    for (size_t i = 0; i < ACTS_PARAMETERS; i++)
        fprintf(file, ",%.9g", track.values[i]);
    for (size_t i = 0; i < ACTS_PARAMETERS; i++)
        fprintf(file, ",%.9g", track.covariance[i][i]);
    for (size_t i = 0; i < ACTS_PARAMETERS; i++)
        for (size_t j = 0; j < ACTS_PARAMETERS; j++)
            if (i != j)
                fprintf(file, ",%.9g", track.covariance[i][j]);
    fputc('\n', file);
}

void acts_write_parameters(FILE *file, const struct acts_event *event)
{
    static const char *const names[ACTS_PARAMETERS] = {"d0", "z0", "phi", "theta", "qop"};
    fputs("trackId,d0,z0,phi,theta,qop,var_d0,var_z0,var_phi,var_theta,var_qop", file);
    for (size_t i = 0; i < ACTS_PARAMETERS; i++)
        for (size_t j = 0; j < ACTS_PARAMETERS; j++)
            if (i != j)
                fprintf(file, ",cov_%s%s", names[i], names[j]);
    fputc('\n', file);
    for (size_t seed = 0; seed < event->result->seeds.n_quality; seed++)
        write_seed_parameters(file, event, seed);
}

void acts_write_origins(FILE *file, const struct acts_event *event)
{
    const struct seed_columns *seeds = &event->result->seeds;
    fputs("seed_id,vertex_id,round\n", file);
    for (size_t seed = 0; seed < seeds->n_quality; seed++) {
        fprintf(file, "%zu", seed);
        write_vertex_id(file, seeds->vertex ? seeds->vertex[seed] : UINT32_MAX);
        fprintf(file, ",%" PRIu32 "\n", seeds->round ? seeds->round[seed] : 0);
    }
}

void acts_write_points(FILE *file, const struct acts_event *event)
{
    fputs("measurement_id_1,measurement_id_2,geometry_id_1,geometry_id_2,x,y,z,t,var_r,var_z\n", file);
    for (size_t i = 0; i < event->source_count; i++) {
        if (event->first_hit[i] == SIZE_MAX)
            continue;
        // All ones and 0 are how ACTS says that there is no second measurement.
        fprintf(file, "%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",0", result_source_id(event->input, i), UINT64_MAX,
                module_of(event, i));
        write_hit_position(file, event, event->first_hit[i]);
        fputs(",nan,nan,nan\n", file);
    }
}

void acts_write_points_for_reader(FILE *file, const struct acts_event *event)
{
    const struct seed_columns *seeds = &event->result->seeds;
    static const char *const strip_vectors[] = {"topStripDirection", "bottomStripDirection", "stripCenterDistance",
                                                "topStripCenterPosition"};
    fputs("measurement_id,sp_x,sp_y,sp_z,sp_radius,sp_covr,sp_covz,sp_topHalfStripLength,sp_bottomHalfStripLength",
          file);
    for (size_t i = 0; i < 3 * COUNT_OF(strip_vectors); i++)
        fprintf(file, ",sp_%s_%zu", strip_vectors[i / 3], i % 3);
    fputc('\n', file);
    for (size_t i = 0; i < event->source_count; i++) {
        size_t hit = event->first_hit[i];
        if (hit == SIZE_MAX)
            continue;
        fprintf(file, "%" PRIu64, result_source_id(event->input, i));
        write_hit_position(file, event, hit);
        WRITE_FLOATS(file, hypotf(seeds->hit_x[hit], seeds->hit_y[hit]));
        for (size_t unknown = 0; unknown < 4 + 3 * COUNT_OF(strip_vectors); unknown++)
            fputs(",nan", file);
        fputc('\n', file);
    }
}
