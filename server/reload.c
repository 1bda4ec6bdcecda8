#include "server/reload.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "server/log.h"
#include "server/server.h"

// It keeps the last reference from the loop, since freeing device memory waits for the whole GPU.
struct retired {
    LIST_ENTRY(retired) link;
    uv_work_t work;
    struct loaded_detector *detector;
};

static void free_retired(struct retired *retired)
{
    if (retired)
        loaded_detector_release(retired->detector);
    free(retired);
}

// Clients encode by the module table, so another would have all their requests refused.
static bool load_detector(const struct server *server, struct retired *spare, struct failure *failure)
{
    const struct settings *settings = server->settings;
    spare->detector = detector_files_load(server->engine, settings->geometry, settings->conditions, failure);
    if (!spare->detector)
        return false;
    uint64_t served = server->detector->fingerprint;
    return spare->detector->fingerprint == served ||
           FAILED(failure,
                  "%s: its module table is %016" PRIx64 ", but clients encode for %016" PRIx64
                  "; another table takes a restart",
                  settings->geometry, spare->detector->fingerprint, served);
}

// Off the loop. server->detector changes only when this has ended.
static void load(uv_work_t *work)
{
    struct server *server = work->data;
    struct reload *reload = &server->reload;
    const char *keys = server->settings->allowed_keys;
    struct failure *failure = &reload->failure;
    reload->spare = calloc(1, sizeof *reload->spare);
    reload->loaded = (reload->spare || FAILED(failure, "there is not enough memory")) &&
                     (!keys || key_list_read(keys, &reload->keys, failure)) &&
                     load_detector(server, reload->spare, failure);
    if (reload->loaded)
        return;
    key_list_free(&reload->keys);
    free_retired(reload->spare);
}

static void put_in_service(struct server *server)
{
    struct reload *reload = &server->reload;
    struct loaded_detector *detector = reload->spare->detector;
    reload->spare->detector = server->detector;
    server->detector = detector;
    reload->succeeded = reload->ended;
    LIST_INSERT_HEAD(&reload->retired, reload->spare, link);
    key_list_free(&server->listener.access.allowed);
    server->listener.access.allowed = reload->keys;
    reload->keys = (struct key_list){0};
}

static void report_success(struct server *server)
{
    char text[128];
    snprintf(text, sizeof text, "geometry %016" PRIx64 ", conditions %016" PRIx64 ", %zu allowed keys",
             server->detector->geometry_version, server->detector->conditions_version,
             server->listener.access.allowed.count);
    server->metrics.reloads++;
    log_line(LOG_INFO, "reloaded: %s", text);
    control_answer(&server->control, server->reload.ended, true, text);
}

static void report_failure(struct server *server)
{
    const char *cause = server->reload.failure.message;
    server->metrics.failed_reloads++;
    log_line(LOG_ERROR, "nothing was reloaded, and the old files go on serving: %s", cause);
    control_answer(&server->control, server->reload.ended, false, cause);
}

static void start_if_wanted(struct server *server);

static void on_loaded(uv_work_t *work, int status)
{
    (void)status;
    struct server *server = work->data;
    server->reload.ended++;
    if (server->reload.loaded) {
        put_in_service(server);
        report_success(server);
    } else {
        report_failure(server);
    }
    start_if_wanted(server);
}

static void start_if_wanted(struct server *server)
{
    struct reload *reload = &server->reload;
    if (reload->started > reload->ended || reload->started == reload->wanted || server_is_stopping(server))
        return;
    reload->started++;
    reload->work.data = server;
    // It fails only for want of a function.
    uv_queue_work(&server->loop, &reload->work, load, on_loaded);
}

void reload_hold_signal(bool hold)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(hold ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
}

bool reload_is_owed(const struct reload *reload)
{
    return reload->succeeded < reload->wanted;
}

uint64_t reload_ask(struct server *server)
{
    server->reload.wanted = server->reload.started + 1;
    start_if_wanted(server);
    return server->reload.wanted;
}

static void release(uv_work_t *work)
{
    loaded_detector_release(((struct retired *)work->data)->detector);
}

static void on_released(uv_work_t *work, int status)
{
    (void)status;
    free(work->data);
}

void reload_sweep(struct server *server)
{
    for (struct retired *retired = LIST_FIRST(&server->reload.retired), *next; retired; retired = next) {
        next = LIST_NEXT(retired, link);
        if (retired->detector->references > 1)
            continue;
        LIST_REMOVE(retired, link);
        retired->work.data = retired;
        uv_queue_work(&server->loop, &retired->work, release, on_released);
    }
}

void reload_close(struct reload *reload)
{
    for (struct retired *retired = LIST_FIRST(&reload->retired), *next; retired; retired = next) {
        next = LIST_NEXT(retired, link);
        free_retired(retired);
    }
    LIST_INIT(&reload->retired);
}
