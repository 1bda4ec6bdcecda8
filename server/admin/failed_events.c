#include "server/admin/failed_events.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

#include "proto/dense.h"
#include "proto/event_file.h"
#include "proto/support/escape.h"
#include "server/core/log.h"
#include "server/transport/event_view.h"

#define NAME_START "failed-"

enum {
    MAX_WAITING = 64,
    MAX_WAITING_BYTES = 128 << 20, // an empty list takes an event of any size
    BLOCK_BYTES = 4096,            // files count in whole blocks, so the budget bounds their number too
    MEASURE_MS = 1000,             // how soon the folder is measured again, at the earliest
};

// A packed EventFile.
struct copy {
    STAILQ_ENTRY(copy) link;
    size_t size;
    uint8_t bytes[];
};

struct failed_events {
    const char *folder;
    uint64_t budget;
    struct counters *counters;
    pthread_t thread;

    pthread_mutex_t lock; // of the next four
    STAILQ_HEAD(, copy) waiting;
    size_t held, held_bytes; // with those that are being made or written
    bool finished;
    pthread_cond_t changed;

    // The thread's own.
    uint64_t used, next_measurement, next_number;
};

static uint64_t in_whole_blocks(uint64_t bytes)
{
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

// Earlier runs, other daemons and the operator all change the folder.
static bool measure_folder(struct failed_events *saver, struct failure *failure)
{
    if (uv_hrtime() < saver->next_measurement)
        return true;
    DIR *folder = opendir(saver->folder);
    if (!folder)
        return FAILED(failure, "%s: %s", saver->folder, strerror(errno));
    saver->used = 0;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, NAME_START, strlen(NAME_START)) == 0 &&
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            saver->used += in_whole_blocks((uint64_t)status.st_size);
    closedir(folder);
    saver->next_measurement = uv_hrtime() + MEASURE_MS * NANOSECONDS_PER_MS;
    return true;
}

// Daemons in containers can share a folder and a process id. An exclusive PATH.claim reserves the name.
static bool claim_name(struct failed_events *saver, char path[PATH_MAX], char claim[PATH_MAX], struct failure *failure)
{
    char date[32];
    struct tm now;
    strftime(date, sizeof date, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &now));
    for (;;) {
        if (snprintf(path, PATH_MAX, "%s/" NAME_START "%s-%d-%" PRIu64 ".gbts", saver->folder, date, (int)getpid(),
                     saver->next_number++) >= PATH_MAX ||
            snprintf(claim, PATH_MAX, "%s.claim", path) >= PATH_MAX)
            return FAILED(failure, "%s", strerror(ENAMETOOLONG));
        int file = open(claim, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
        if (file < 0 && errno == EEXIST)
            continue;
        if (file < 0)
            return FAILED(failure, "%s: %s", saver->folder, strerror(errno));
        close(file);
        if (access(path, F_OK) != 0)
            return true;
        unlink(claim);
    }
}

static bool write_file(struct failed_events *saver, const Gbts__EventFile *file, struct failure *failure)
{
    if (!measure_folder(saver, failure))
        return false;
    uint64_t bytes = in_whole_blocks(event_file_size(file));
    if (saver->used + bytes > saver->budget)
        return FAILED(failure, "%s would pass failed-events-mb", saver->folder);
    char path[PATH_MAX], claim[PATH_MAX];
    if (!claim_name(saver, path, claim, failure))
        return false;
    bool written = event_file_write(path, file, failure);
    unlink(claim);
    if (!written)
        return false;
    saver->used += bytes;
    log_limited(LOG_INFO, "event %" PRIu64 " was saved as %s", file->events[0]->event_id, path);
    return true;
}

static void write_copy(struct failed_events *saver, const struct copy *copy)
{
    struct failure failure = {"there is not enough memory"};
    Gbts__EventFile *file = gbts__event_file__unpack(NULL, copy->size, copy->bytes);
    if (file && write_file(saver, file, &failure)) {
        saver->counters->saved_events++;
    } else {
        log_limited(LOG_WARNING, "a failed event was not saved: %s", failure.message);
        saver->counters->unsaved_events++;
    }
    if (file)
        gbts__event_file__free_unpacked(file, NULL);
}

// NULL once it has been finished and nothing waits.
static struct copy *take_copy(struct failed_events *saver)
{
    pthread_mutex_lock(&saver->lock);
    while (STAILQ_EMPTY(&saver->waiting) && !saver->finished)
        pthread_cond_wait(&saver->changed, &saver->lock);
    struct copy *copy = STAILQ_FIRST(&saver->waiting);
    if (copy)
        STAILQ_REMOVE_HEAD(&saver->waiting, link);
    pthread_mutex_unlock(&saver->lock);
    return copy;
}

static bool reserve_memory(struct failed_events *saver, size_t size)
{
    pthread_mutex_lock(&saver->lock);
    bool fits = !saver->finished && saver->held < MAX_WAITING &&
                (saver->held == 0 || saver->held_bytes + size <= MAX_WAITING_BYTES);
    saver->held += fits;
    saver->held_bytes += fits ? size : 0;
    pthread_mutex_unlock(&saver->lock);
    return fits;
}

static void release_memory(struct failed_events *saver, size_t size)
{
    pthread_mutex_lock(&saver->lock);
    saver->held--;
    saver->held_bytes -= size;
    pthread_mutex_unlock(&saver->lock);
}

static void *write_copies(void *data)
{
    struct failed_events *saver = data;
    for (struct copy *copy; (copy = take_copy(saver)); free(copy)) {
        write_copy(saver, copy);
        release_memory(saver, copy->size);
    }
    return NULL;
}

static bool enqueue_copy(struct failed_events *saver, const Gbts__EventFile *file)
{
    size_t size = gbts__event_file__get_packed_size(file);
    if (!reserve_memory(saver, size))
        return false;
    struct copy *copy = malloc(sizeof *copy + size);
    if (!copy) {
        release_memory(saver, size);
        return false;
    }
    copy->size = gbts__event_file__pack(file, copy->bytes);
    pthread_mutex_lock(&saver->lock);
    STAILQ_INSERT_TAIL(&saver->waiting, copy, link);
    pthread_cond_signal(&saver->changed);
    pthread_mutex_unlock(&saver->lock);
    return true;
}

// A dense event is saved in the compact form, which every release reads. One that has none stays as it is.
static bool enqueue_as_compact(struct failed_events *saver, const Gbts__EventFile *file)
{
    Gbts__Event *event = file->events[0];
    struct dense_column column;
    struct failure failure;
    if (event->n_dense == 0 || event->n_compact > 0 || !dense_open(&column, event->dense, event->n_dense, &failure))
        return enqueue_copy(saver, file);
    size_t size = ((size_t)column.cells + 1) * sizeof *event->compact;
    if (size > MAX_WAITING_BYTES || !reserve_memory(saver, size))
        return false;
    event->compact = malloc(size);
    if (event->compact && dense_decode(column, event->compact, &failure)) {
        event->n_compact = column.cells;
        event->n_dense = 0;
    }
    bool is_enqueued = event->compact && enqueue_copy(saver, file);
    free(event->compact);
    release_memory(saver, size);
    return is_enqueued;
}

void failed_events_keep(void *context, const struct request *request, const struct engine_event *event,
                        uint64_t event_id, const char *cause)
{
    struct failed_events *saver = context;
    if (!saver)
        return;
    Gbts__Event message = event_as_message(event, event_id), *events[] = {&message};
    struct options_message options;
    Gbts__Versions versions = request->versions;
    Gbts__EventFile file = GBTS__EVENT_FILE__INIT;
    file.fingerprint = request->detector->fingerprint;
    file.call = request->call;
    file.options = options_as_message(&options, request);
    char note[ESCAPED_SIZE(OUTCOME_MESSAGE_BYTES)];
    file.note = escape_to_utf8(cause, note, sizeof note);
    file.n_events = 1;
    file.events = events;
    file.versions = &versions;
    saver->counters->unsaved_events += !enqueue_as_compact(saver, &file);
}

bool failed_events_start(struct failed_events **saver, const struct settings *settings, struct counters *counters,
                         struct failure *failure)
{
    if (!settings->failed_events)
        return true;
    struct failed_events *made = malloc(sizeof *made);
    if (!made)
        return FAILED(failure, "there is not enough memory to save failed events");
    *made = (struct failed_events){
        .folder = settings->failed_events,
        .budget = (uint64_t)settings->failed_events_mb << 20,
        .counters = counters,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .waiting = STAILQ_HEAD_INITIALIZER(made->waiting),
        .changed = PTHREAD_COND_INITIALIZER,
    };
    int error = pthread_create(&made->thread, NULL, write_copies, made);
    if (error) {
        free(made);
        return FAILED(failure, "cannot start the thread that saves failed events: %s", strerror(error));
    }
    pthread_setname_np(made->thread, "gbtsd-saver");
    *saver = made;
    return true;
}

void failed_events_finish(struct failed_events *saver)
{
    if (!saver || saver->finished)
        return;
    pthread_mutex_lock(&saver->lock);
    saver->finished = true;
    pthread_cond_signal(&saver->changed);
    pthread_mutex_unlock(&saver->lock);
    pthread_join(saver->thread, NULL);
}

void failed_events_free(struct failed_events *saver)
{
    failed_events_finish(saver);
    free(saver);
}
