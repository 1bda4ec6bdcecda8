// Which back ends there are, and which of them this build has.
#include <string.h>

#include "kernels/error.h"
#include "kernels/host/state.h"

// CUDA and HIP are one source compiled in two ways, so a build has at most one of them.
static backend_opener *const openers[ENGINE_BACKEND_COUNT] = {
#if defined(WITH_CUDA)
    [ENGINE_BACKEND_CUDA] = gpu_backend_open,
#elif defined(WITH_HIP)
    [ENGINE_BACKEND_HIP] = gpu_backend_open,
#endif
#ifdef WITH_SYCL
    [ENGINE_BACKEND_SYCL] = sycl_backend_open,
#endif
    [ENGINE_BACKEND_CPU] = cpu_backend_open,
};

struct engine_backend_facts engine_backend_facts(enum engine_backend backend)
{
    static const char *const names[ENGINE_BACKEND_COUNT][2] = {
        [ENGINE_BACKEND_CUDA] = {"cuda", "CUDA"},
        [ENGINE_BACKEND_HIP] = {"hip", "HIP"},
        [ENGINE_BACKEND_SYCL] = {"sycl", "SYCL"},
        [ENGINE_BACKEND_CPU] = {"cpu", "CPU"},
    };
    return (struct engine_backend_facts){names[backend][0], names[backend][1], openers[backend] != NULL};
}

bool engine_backend_find(const char *name, enum engine_backend *backend, struct engine_error *error)
{
    for (*backend = 0; *backend < ENGINE_BACKEND_COUNT; ++*backend)
        if (strcmp(engine_backend_facts(*backend).name, name) == 0)
            return true;
    return error_set(error, "the back end must be one of " ENGINE_BACKEND_NAMES);
}

struct engine *engine_create(const struct engine_config *config, struct engine_error *error)
{
    if (openers[config->backend])
        return engine_create_on(config, openers[config->backend], error);
    error_print(error, "this program was built without the %s back end", engine_backend_facts(config->backend).title);
    return NULL;
}
