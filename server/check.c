// --check: all that a start would read, with nothing bound and no device touched.
#include "server/log.h"
#include "server/server.h"

// Only an engine can check every value of a detector, and the smallest will do.
static struct engine *create_small_engine(const struct settings *settings, struct failure *failure)
{
    static const char *const resources[] = {"slots", "cpu-threads", "arena-mb", "input-mb", "output-mb"};
    struct engine_config config = settings->engine;
    config.backend = ENGINE_BACKEND_CPU;
    struct engine_error error;
    bool set = true;
    for (size_t i = 0; set && i < sizeof resources / sizeof *resources; i++)
        set = engine_config_set(&config, resources[i], 1, &error);
    struct engine *engine = set ? engine_create(&config, &error) : NULL;
    if (!engine)
        failure_set(failure, "%s", error.message);
    return engine;
}

static bool check_detector(const struct settings *settings, struct failure *failure)
{
    struct engine *engine = create_small_engine(settings, failure);
    if (!engine)
        return false;
    struct loaded_detector *detector = detector_files_load(engine, settings->geometry, settings->conditions, failure);
    bool loaded = detector != NULL;
    loaded_detector_release(detector);
    engine_destroy(engine);
    return loaded;
}

bool server_check_settings(const struct settings *settings, struct failure *failure)
{
    struct sockaddr_storage address;
    return listener_check(settings, failure) && control_check(settings->control, failure) &&
           failed_events_check(settings, failure) &&
           (!settings->http || http_parse_address(settings->http, &address, failure));
}

bool server_check(const struct settings *settings, struct failure *failure)
{
    // No failure: a build without CUDA may well check the files of a machine that has it.
    if (settings->backend == BACKEND_CUDA && !engine_has_cuda())
        log_line(LOG_WARNING, "the back end is cuda, which this gbtsd was built without: it would not start");
    return server_check_settings(settings, failure) && check_detector(settings, failure);
}
