#include "server/admin/reload.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/core/log.h"

// A reference to an old detector, so that the loop never drops the last one: freeing device memory waits for the GPU.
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
static bool load_detector(const struct reload_setup *setup, struct retired *holder, struct failure *failure)
{
    const struct settings *settings = setup->settings;
    holder->detector = detector_files_load(setup->engine, settings->geometry, settings->conditions, failure);
    if (!holder->detector)
        return false;
    return holder->detector->fingerprint == setup->fingerprint ||
           FAILED(failure,
                  "%s: its module table is %016" PRIx64 ", but clients encode for %016" PRIx64
                  "; another table takes a restart",
                  settings->geometry, holder->detector->fingerprint, setup->fingerprint);
}

// On a thread of libuv's pool.
static void load(uv_work_t *work)
{
    struct reload *reload = work->data;
    const char *keys = reload->setup.settings->allowed_keys;
    struct failure *failure = &reload->failure;
    reload->holder = calloc(1, sizeof *reload->holder);
    reload->loaded = (reload->holder || FAILED(failure, "there is not enough memory")) &&
                     (!keys || key_list_read(keys, &reload->keys, failure)) &&
                     load_detector(&reload->setup, reload->holder, failure);
    if (reload->loaded)
        return;
    key_list_free(&reload->keys);
    free_retired(reload->holder);
}

static void put_in_service(struct reload *reload)
{
    const struct reload_setup *setup = &reload->setup;
    const struct loaded_detector *detector = reload->holder->detector;
    char text[128];
    snprintf(text, sizeof text, "geometry %016" PRIx64 ", conditions %016" PRIx64 ", %zu allowed keys",
             detector->geometry_version, detector->conditions_version, reload->keys.count);
    setup->swap(setup->context, &reload->holder->detector, &reload->keys);
    LIST_INSERT_HEAD(&reload->retired, reload->holder, link);
    key_list_free(&reload->keys);
    reload->succeeded = reload->ended;
    setup->counters->reloads++;
    log_line(LOG_INFO, "reloaded: %s", text);
    setup->report(setup->context, reload->ended, true, text);
}

static void report_failure(const struct reload *reload)
{
    const char *cause = reload->failure.message;
    reload->setup.counters->failed_reloads++;
    log_line(LOG_ERROR, "nothing was reloaded, and the old files go on serving: %s", cause);
    reload->setup.report(reload->setup.context, reload->ended, false, cause);
}

static void start_if_wanted(struct reload *reload);

static void on_loaded(uv_work_t *work, int status)
{
    (void)status;
    struct reload *reload = work->data;
    reload->ended++;
    if (reload->loaded)
        put_in_service(reload);
    else
        report_failure(reload);
    start_if_wanted(reload);
}

static void start_if_wanted(struct reload *reload)
{
    if (reload->started > reload->ended || reload->started == reload->wanted || reload->stopped)
        return;
    reload->started++;
    reload->work.data = reload;
    // This fails only for a NULL callback.
    uv_queue_work(reload->setup.loop, &reload->work, load, on_loaded);
}

bool reload_is_owed(const struct reload *reload)
{
    return reload->succeeded < reload->wanted;
}

uint64_t reload_ask(struct reload *reload)
{
    reload->wanted = reload->started + 1;
    start_if_wanted(reload);
    return reload->wanted;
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

void reload_sweep(struct reload *reload)
{
    for (struct retired *retired = LIST_FIRST(&reload->retired), *next; retired; retired = next) {
        next = LIST_NEXT(retired, link);
        if (retired->detector->references > 1)
            continue;
        LIST_REMOVE(retired, link);
        retired->work.data = retired;
        uv_queue_work(reload->setup.loop, &retired->work, release, on_released);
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
