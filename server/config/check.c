#include "server/config/check.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "proto/keys.h"
#include "server/config/address.h"
#include "server/config/detector_files.h"

static bool check_endpoint(const struct settings *settings, const char *name, struct failure *failure)
{
    const char *address = endpoint_address(name), *path = endpoint_path(name);
    if (!address && !path)
        return FAILED(failure, "an endpoint is tcp://ADDRESS:PORT or ipc://PATH");
    if (address ? !address_check_port(address, failure) : !socket_path_check(path, failure))
        return false;
    return !endpoint_is_remote(name) || settings->secret_key || settings->allow_open_network ||
           FAILED(failure, "it is not a loopback address such as 127.0.0.1 (names do not count), and anyone who can "
                           "reach it would be served. Set secret-key and allowed-keys or, on a network that you trust, "
                           "allow-open-network");
}

static bool check_addresses(const struct settings *settings, struct failure *failure)
{
    for (size_t i = 0; i < settings->listen.count; i++)
        if (!check_endpoint(settings, settings->listen.items[i], failure))
            return FAILED_IN(failure, "cannot listen on %s", settings->listen.items[i]);
    if (settings->control && !socket_path_check(settings->control, failure))
        return FAILED_IN(failure, "cannot make the control socket %s", settings->control);
    struct sockaddr_storage address;
    return !settings->http || address_parse(settings->http, &address, failure) ||
           FAILED_IN(failure, "cannot serve HTTP on %s", settings->http);
}

static bool check_keys(const struct settings *settings, struct failure *failure)
{
    if (!settings->secret_key != !settings->allowed_keys)
        return FAILED(failure, "secret-key and allowed-keys go together: set both or neither");
    struct key_pair own;
    struct key_list allowed = {0};
    bool readable = !settings->secret_key || (key_read_secret(settings->secret_key, &own, failure) &&
                                              key_list_read(settings->allowed_keys, &allowed, failure));
    explicit_bzero(&own, sizeof own);
    key_list_free(&allowed);
    return readable;
}

static bool check_failed_events_folder(const char *path, struct failure *failure)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool usable = (folder >= 0 && access(path, W_OK | X_OK) == 0) ||
                  FAILED(failure, "cannot save failed events in %s: %s", path, strerror(errno));
    if (folder >= 0)
        close(folder);
    return usable;
}

bool check_settings(const struct settings *settings, struct failure *failure)
{
    return check_addresses(settings, failure) && check_keys(settings, failure) &&
           (!settings->failed_events || check_failed_events_folder(settings->failed_events, failure));
}

// Only an engine can check every value of a detector, and the smallest will do.
static struct engine *create_small_engine(const struct settings *settings, struct failure *failure)
{
    static const char *const resources[] = {"slots", "cpu-threads", "arena-mb", "input-mb", "output-mb"};
    struct engine_config config = settings->engine;
    config.backend = ENGINE_BACKEND_CPU;
    struct engine_error error;
    bool set = true;
    for (size_t i = 0; set && i < COUNT_OF(resources); i++)
        set = engine_config_set(&config, resources[i], 1, &error);
    struct engine *engine = set ? engine_create(&config, &error) : NULL;
    if (!engine)
        failure_set(failure, "%s", error.message);
    return engine;
}

bool check_detector(const struct settings *settings, struct failure *failure)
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
