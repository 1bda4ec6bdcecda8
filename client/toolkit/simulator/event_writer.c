// A simulated event as the four files of the TrackML layout. Hit ids count from 1.
#include <inttypes.h>
#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/module_id.h"
#include "client/toolkit/files/path.h"
#include "client/toolkit/simulator/simulator.h"
#include "proto/support/atomic_file.h"
#include "proto/support/count_of.h"

struct source {
    const struct simulated_event *event;
    uint32_t *particle_hits; // by particle id
};

// Nine digits give back the very same float.
static void write_cells(FILE *file, const struct source *source)
{
    const struct event_cells *cells = &source->event->cells;
    fputs("hit_id,ch0,ch1,value\n", file);
    for (size_t i = 0; i < cells->count; i++)
        fprintf(file, "%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",%.9g\n", source->event->cell_hit[i] + 1, cells->channel0[i],
                cells->channel1[i], cells->activation[i]);
}

// Where three numbers cannot give back a module's id, a further column holds it whole.
static void write_hits(FILE *file, const struct source *source)
{
    const struct truth *truth = &source->event->truth;
    bool whole_ids = false;
    for (size_t i = 0; i < truth->hit_count; i++)
        whole_ids |= module_id_pack(module_id_unpack(truth->hits[i].module)) != truth->hits[i].module;
    fprintf(file, "hit_id,x,y,z,volume_id,layer_id,module_id%s\n", whole_ids ? ",geometry_id" : "");
    for (size_t i = 0; i < truth->hit_count; i++) {
        const struct truth_hit *hit = &truth->hits[i];
        struct module_numbers numbers = module_id_unpack(hit->module);
        fprintf(file, "%zu,%.4f,%.4f,%.4f,%u,%u,%u", i + 1, hit->position[0], hit->position[1], hit->position[2],
                numbers.volume, numbers.layer, numbers.module);
        if (whole_ids)
            fprintf(file, ",%" PRIu64, hit->module);
        fputc('\n', file);
    }
}

static void write_truth(FILE *file, const struct source *source)
{
    const struct truth *truth = &source->event->truth;
    fputs("hit_id,particle_id,tx,ty,tz\n", file);
    for (size_t i = 0; i < truth->hit_count; i++) {
        const double *point = truth->hits[i].true_point;
        fprintf(file, "%zu,%" PRIu64 ",%.4f,%.4f,%.4f\n", i + 1, truth->hits[i].particle, point[0], point[1], point[2]);
    }
}

static void write_particles(FILE *file, const struct source *source)
{
    const struct truth *truth = &source->event->truth;
    fputs("particle_id,particle_type,vx,vy,vz,px,py,pz,q,nhits\n", file);
    for (size_t i = 0; i < truth->particle_count; i++) {
        const struct truth_particle *particle = &truth->particles[i];
        const double *vertex = particle->vertex, *momentum = particle->momentum;
        fprintf(file, "%" PRIu64 ",%d,%.4f,%.4f,%.4f,%.7g,%.7g,%.7g,%d,%" PRIu32 "\n", particle->id, particle->type,
                vertex[0], vertex[1], vertex[2], momentum[0] / MEV_PER_GEV, momentum[1] / MEV_PER_GEV,
                momentum[2] / MEV_PER_GEV, particle->charge, source->particle_hits[particle->id]);
    }
}

// The cells come last: readers look for them first, and then find the rest in place.
static const struct {
    const char *name;
    void (*write)(FILE *file, const struct source *source);
} parts[] = {{"particles", write_particles}, {"truth", write_truth}, {"hits", write_hits}, {"cells", write_cells}};

bool simulated_event_write(const struct simulated_event *event, const char *prefix, struct failure *failure)
{
    struct source source = {event, calloc(event->truth.particle_count + 1, sizeof(uint32_t))};
    if (!source.particle_hits)
        return FAILED(failure, OUT_OF_MEMORY);
    for (size_t i = 0; i < event->truth.hit_count; i++)
        source.particle_hits[event->truth.hits[i].particle]++;
    struct atomic_file files[COUNT_OF(parts)];
    char path[PATH_MAX];
    size_t count = 0;
    for (; count < COUNT_OF(parts); count++) {
        if (!path_format(path, failure, "%s-%s.csv", prefix, parts[count].name) ||
            !atomic_file_open(&files[count], path, failure))
            break;
        parts[count].write(files[count].stream, &source);
    }
    free(source.particle_hits);
    return atomic_files_finish(files, count, count == COUNT_OF(parts), failure);
}
