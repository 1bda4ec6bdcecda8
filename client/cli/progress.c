#include "client/cli/progress.h"

#include <math.h>
#include <unistd.h>

#include "client/cli/clock.h"
#include "client/cli/message.h"
#include "client/cli/terminal.h"

// In seconds.
#define QUIET_START 0.5
#define REDRAW_INTERVAL 0.2

static void write_time_left(char *text, size_t size, double seconds)
{
    double whole = ceil(seconds), minutes = ceil(seconds / 60);
    if (whole < 60)
        snprintf(text, size, ", %.0f s left", whole);
    else if (whole < 3600)
        snprintf(text, size, ", %.0f min %02.0f s left", floor(whole / 60), fmod(whole, 60));
    else
        snprintf(text, size, ", %.0f h %02.0f min left", floor(minutes / 60), fmod(minutes, 60));
}

static void draw(const struct progress *progress, size_t done, double seconds)
{
    char share[64] = "", left[64] = "", line[256];
    double rate = (double)done / seconds;
    if (progress->total > 0 && done <= progress->total) {
        snprintf(share, sizeof share, " of %zu (%.0f%%)", progress->total,
                 floor(100 * (double)done / (double)progress->total));
        if (done > 0)
            write_time_left(left, sizeof left, (double)(progress->total - done) / rate);
    }
    int decimals = rate < 1 ? 2 : rate < 100 ? 1 : 0;
    snprintf(line, sizeof line, "%s: %zu%s, %.*f/s%s", progress->what, done, share, decimals, rate, left);
    message_transient(line);
}

void progress_begin(struct progress *progress, const char *what, size_t total)
{
    double now = monotonic_seconds();
    *progress = (struct progress){what, total, now, now + QUIET_START, terminal_can_redraw(STDERR_FILENO)};
}

void progress_step(struct progress *progress, size_t done)
{
    if (!progress->is_shown)
        return;
    double now = monotonic_seconds();
    if (now < progress->next_drawing)
        return;
    progress->next_drawing = now + REDRAW_INTERVAL;
    if (terminal_can_redraw(STDERR_FILENO)) // the job may have gone to the background
        draw(progress, done, now - progress->start);
}

void progress_end(struct progress *progress)
{
    if (progress->is_shown)
        message_clear_transient();
    progress->is_shown = false;
}
