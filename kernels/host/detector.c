// A detector's life. The host keeps its own copy of the tables, to say what is wrong with a refused cell.
#include <stdlib.h>

#include "kernels/error.h"
#include "kernels/host/detector_check.h"
#include "kernels/host/detector_tables.h"
#include "kernels/host/state.h"

static bool detector_build(struct engine_detector *detector, const struct engine_geometry *geometry,
                           const struct engine_conditions *conditions, struct engine_error *error)
{
    struct backend *backend = detector->engine->backend;
    size_t masked_count = conditions ? conditions->masked_count : 0;
    if (masked_count > INT32_MAX)
        return error_set(error, "the conditions mask %zu channels, which is too many", masked_count);
    detector->bytes = detector_lay_out(&detector->on_host, NULL, geometry, masked_count);
    detector->host_memory = calloc(1, detector->bytes);
    if (!detector->host_memory)
        return error_set(error, "out of memory");
    detector_lay_out(&detector->on_host, detector->host_memory, geometry, masked_count);
    if (!detector_fill(&detector->on_host, &detector->engine->physics, geometry, conditions, error))
        return false;
    const struct link_tables *links = &detector->links;
    if (!links_derive(&detector->on_host, geometry, detector->engine->physics.max_z0, &detector->links))
        return error_set(error, "out of memory");
    links_attach(&detector->on_host, links, links->memory);
    detector->on_device = detector->on_host;
    if (backend->shares_host_memory)
        return true;

    detector->device_memory = backend->allocate(backend, MEMORY_DEVICE, detector->bytes + links->bytes, error);
    if (!detector->device_memory)
        return false;
    detector->engine->device_bytes += detector->bytes + links->bytes;
    char *device_links = detector->device_memory + detector->bytes;
    detector_lay_out(&detector->on_device, detector->device_memory, geometry, masked_count);
    links_attach(&detector->on_device, links, device_links);
    return backend->upload(backend, detector->device_memory, detector->host_memory, detector->bytes, error) &&
           backend->upload(backend, device_links, links->memory, links->bytes, error);
}

struct engine_detector *engine_detector_create(struct engine *engine, const struct engine_geometry *geometry,
                                               const struct engine_conditions *conditions, struct engine_error *error)
{
    if (!geometry_is_sound(geometry, error))
        return NULL;
    struct engine_detector *detector = calloc(1, sizeof *detector);
    if (!detector) {
        error_print(error, "out of memory");
        return NULL;
    }
    detector->engine = engine;
    detector->densities = (struct densities){2, 2, 2, 2};
    if (detector_build(detector, geometry, conditions, error))
        return detector;
    engine_detector_destroy(detector);
    return NULL;
}

void engine_detector_destroy(struct engine_detector *detector)
{
    if (!detector)
        return;
    struct backend *backend = detector->engine->backend;
    if (detector->device_memory) {
        backend->release(backend, MEMORY_DEVICE, detector->device_memory);
        detector->engine->device_bytes -= detector->bytes + detector->links.bytes;
    }
    free(detector->links.memory);
    free(detector->host_memory);
    free(detector);
}
