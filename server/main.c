#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "proto/support/descriptor_table.h"
#include "server/config/check.h"
#include "server/core/log.h"
#include "server/daemon.h"
#include "server/transport/frame_heap.h"

enum {
    EXPECTED_DESCRIPTORS = 8000
};

// Every client takes a descriptor or two, and the usual soft limit is 1,024.
static void allow_many_clients(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
        log_line(LOG_WARNING, "cannot raise the limit on open files: %s", strerror(errno));
    descriptor_table_reserve(EXPECTED_DESCRIPTORS);
}

// Otherwise a socket could get the number of a closed stream, and the log would be written into it.
static void fill_closed_streams(void)
{
    int file;
    while ((file = open("/dev/null", O_RDWR)) >= 0 && file <= STDERR_FILENO)
        continue;
    if (file >= 0)
        close(file);
}

static enum exit_status serve(const struct settings *settings)
{
    log_set_level((enum log_level)settings->log_level);
    fill_closed_streams();
    frame_heap_configure();
    allow_many_clients();
    // Neither a lost log nor a file past its size limit may end the daemon with requests unanswered.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return daemon_run(settings);
}

static bool check(const struct settings *settings, struct failure *failure)
{
    // No failure: a build without a back end may well check the files of a machine that has it.
    struct engine_backend_facts facts = engine_backend_facts(settings_backend(settings));
    if (!facts.is_built)
        log_line(LOG_WARNING, "the back end is %s, which this gbtsd was built without: it would not start", facts.name);
    return check_settings(settings, failure) && check_detector(settings, failure);
}

static int close_output(void)
{
    bool failed = ferror(stdout);
    if (fclose(stdout) == 0 && !failed)
        return 0;
    log_line(LOG_ERROR, "cannot write to standard output: %s", strerror(errno));
    return EXIT_CANNOT_START;
}

static int run(struct settings *settings, int argc, char **argv)
{
    struct failure failure;
    switch (settings_init(settings, &failure) ? settings_read_flags(settings, argc, argv, &failure) : FLAGS_BAD_FILE) {
    case FLAGS_SERVE:
        return serve(settings);
    case FLAGS_CHECK:
        if (!check(settings, &failure))
            break;
        puts("the settings and their files are good");
        return close_output();
    case FLAGS_HELP:
        settings_write_help(stdout);
        return close_output();
    case FLAGS_MANUAL:
        settings_write_manual(stdout);
        return close_output();
    case FLAGS_VERSION:
        printf("gbtsd %s\n", GBTS_VERSION);
        return close_output();
    case FLAGS_BAD_USAGE:
        log_line(LOG_ERROR, "%s (see 'gbtsd --help')", failure.message);
        return EXIT_USAGE;
    case FLAGS_BAD_FILE:
        break;
    }
    log_line(LOG_ERROR, "%s", failure.message);
    return EXIT_CANNOT_START;
}

int main(int argc, char **argv)
{
    // Linking with -Ofast makes a program flush tiny numbers to zero, which could change results. Threads inherit this.
    fesetenv(FE_DFL_ENV);
    daemon_hold_reload_signal(true);
    struct settings settings;
    int status = run(&settings, argc, argv);
    settings_free(&settings);
    return status;
}
