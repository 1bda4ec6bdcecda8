#include "client/toolkit/detector/beam_pipe.h"

#include "client/toolkit/detector/outline.h"
#include "client/toolkit/files/array.h"

// Of the innermost module's radius. The first layer of a tracker is built as near to the pipe as it can be.
#define RADIUS_SHARE 0.7

static double innermost_radius(const Gbts__Geometry *geometry)
{
    double least = INFINITY;
    for (size_t i = 0; i < geometry->modules->n_id; i++) {
        const struct plane plane = module_plane(geometry, i);
        struct outline outline = outline_facing(&plane);
        outline_include(&outline, &plane);
        least = geometry->modules->layer[i] >= 0 ? fmin(least, outline.r.low) : least;
    }
    return least;
}

bool beam_pipe_set(Gbts__Geometry *geometry, double material, double radius, struct failure *failure)
{
    const Gbts__BeamPipe *old = geometry->beam_pipe;
    if (isnan(material))
        material = old ? old->material : USUAL_BEAM_PIPE;
    if (radius == 0 && old)
        radius = old->radius;
    gbts__beam_pipe__free_unpacked(geometry->beam_pipe, NULL);
    geometry->beam_pipe = NULL;
    if (material == 0)
        return true;
    double room = innermost_radius(geometry);
    if (!isfinite(room) || radius >= room)
        return FAILED(failure, "a beam pipe must lie inside the seeding layers, which start at r = %.1f mm", room);
    geometry->beam_pipe = stored_message_create(&gbts__beam_pipe__descriptor);
    if (!geometry->beam_pipe)
        return FAILED(failure, OUT_OF_MEMORY);
    geometry->beam_pipe->radius = (float)(radius > 0 ? radius : RADIUS_SHARE * room);
    geometry->beam_pipe->material = (float)material;
    return true;
}
