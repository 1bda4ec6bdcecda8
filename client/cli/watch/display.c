#include "client/cli/watch/display.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "client/cli/message.h"
#include "client/cli/report.h"
#include "client/cli/terminal.h"

// A row that wrapped would spoil the count of lines to go back.
#define WRAPPING_OFF "\033[?7l"
#define WRAPPING_ON "\033[?7h"
#define CLEAR_BELOW "\r\033[J"

enum {
    TABLE_EXTRA_LINES = 3, // the heading, the total and the cursor's
    TIME_BYTES = 32,
};

static bool write_json(FILE *file, const char *time, const struct reading *reading)
{
    struct report report = {0};
    report_text(&report, "time", time);
    report_text(&report, "server", reading->server);
    if (reading->error) {
        report_text(&report, "error", reading->error);
        return report_write(&report, file, true);
    }
    report_flag(&report, "restarted", reading->has_restarted);
    report_number(&report, "seconds", reading->seconds);
    report_number(&report, "events_per_second", reading->rates[COUNTER_EVENTS]);
    report_number(&report, "failed_events_per_second", reading->rates[COUNTER_FAILED_EVENTS]);
    report_number(&report, "requests_per_second", reading->rates[COUNTER_REQUESTS]);
    report_number(&report, "refused_requests_per_second", reading->rates[COUNTER_REFUSED]);
    report_number(&report, "latency_mean_ms", reading_latency_ms(reading));
    report_number(&report, "queue_mean_ms", reading_wait_ms(reading));
    for (int i = 0; i < GAUGES; i++)
        report_number(&report, gauge_names[i], reading->gauges[i]);
    return report_write(&report, file, true);
}

static void write_figure(FILE *file, int width, double value)
{
    if (isnan(value))
        fprintf(file, " %*s", width, "-");
    else
        fprintf(file, " %*.*f", width, value == 0 || value >= 100 ? 0 : value >= 10 ? 1 : 2, value);
}

static void write_heading(FILE *file, int name_width)
{
    fprintf(file, "%-*s events/s failed/s refused/s latency_ms queue_ms queued busy\n", name_width, "server");
}

static void write_row(FILE *file, int name_width, const struct reading *reading)
{
    write_escaped(file, reading->server);
    fprintf(file, "%*s", name_width - (int)strlen(reading->server), "");
    if (reading->error) {
        fputs(" down: ", file);
        write_escaped(file, reading->error);
        fputc('\n', file);
        return;
    }
    write_figure(file, 8, reading->rates[COUNTER_EVENTS]);
    write_figure(file, 8, reading->rates[COUNTER_FAILED_EVENTS]);
    write_figure(file, 9, reading->rates[COUNTER_REFUSED]);
    write_figure(file, 10, reading_latency_ms(reading));
    write_figure(file, 8, reading_wait_ms(reading));
    fprintf(file, " %6.0f %2.0f/%.0f%s\n", reading->gauges[GAUGE_QUEUED_REQUESTS], reading->gauges[GAUGE_BUSY_SLOTS],
            reading->gauges[GAUGE_SLOTS], reading->has_restarted ? " restarted" : "");
}

static int widest_name(const struct reading *readings, size_t count)
{
    size_t width = strlen("server");
    for (size_t i = 0; i < count; i++)
        width = strlen(readings[i].server) > width ? strlen(readings[i].server) : width;
    return (int)width;
}

static void write_table(struct display *display, const struct reading *readings, size_t count)
{
    int width = widest_name(readings, count);
    if (display->table_lines > 0)
        fprintf(display->file, "\033[%zuA", display->table_lines);
    fputs(CLEAR_BELOW WRAPPING_OFF, display->file);
    write_heading(display->file, width);
    for (size_t i = 0; i < count; i++)
        write_row(display->file, width, &readings[i]);
    struct reading total = reading_total(readings, count);
    if (count > 1)
        write_row(display->file, width, &total);
    fputs(WRAPPING_ON, display->file);
    display->table_lines = 1 + count + (count > 1);
}

static void write_lines(struct display *display, const char *time, const struct reading *readings, size_t count)
{
    int width = widest_name(readings, count);
    if (!display->has_heading) {
        fprintf(display->file, "%-*s ", (int)strlen(time), "time");
        write_heading(display->file, width);
    }
    for (size_t i = 0; i < count; i++) {
        fprintf(display->file, "%s ", time);
        write_row(display->file, width, &readings[i]);
    }
    display->has_heading = true;
    display->table_lines = 0;
}

// In UTC, as ISO 8601 has it.
static void format_time(char text[TIME_BYTES])
{
    struct timespec now;
    struct tm parts = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    gmtime_r(&now.tv_sec, &parts);
    size_t length = strftime(text, TIME_BYTES, "%FT%T", &parts);
    snprintf(text + length, TIME_BYTES - length, ".%03ldZ", now.tv_nsec / 1000000);
}

bool display_is_table(const struct display *display, size_t servers)
{
    int descriptor = fileno(display->file);
    return !display->as_json && terminal_can_redraw(descriptor) &&
           servers + TABLE_EXTRA_LINES <= (size_t)terminal_size(descriptor).rows;
}

bool display_write(struct display *display, const struct reading *readings, size_t count)
{
    char time[TIME_BYTES];
    format_time(time);
    bool ok = true;
    if (display_is_table(display, count))
        write_table(display, readings, count);
    else if (!display->as_json)
        write_lines(display, time, readings, count);
    for (size_t i = 0; display->as_json && ok && i < count; i++)
        ok = write_json(display->file, time, &readings[i]);
    return fflush(display->file) == 0 && ok;
}
