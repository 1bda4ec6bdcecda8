// gbtsctl: picks the command that the first argument names.
#include <signal.h>
#include <string.h>

#include "client/cli/commands/commands.h"
#include "client/cli/message.h"
#include "client/cli/options.h"
#include "client/cli/output.h"
#include "client/toolkit/files/warning.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"geometry", command_geometry, "make the geometry file that gbtsd serves"},
    {"conditions", command_conditions, "make a file of thresholds, shifts and masked channels"},
    {"calibrate", command_calibrate, "measure the beam, hit errors, material and bad channels from events"},
    {"simulate", command_simulate, "make events, with their truth"},
    {"convert", command_convert, "make event files, which load faster than CSV"},
    {"keygen", command_keygen, "make a pair of keys for a server or a client"},
    {"ping", command_ping, "check that servers answer"},
    {"status", command_status, "show what servers run, and their counters"},
    {"reload", command_reload, "have a daemon on this machine read its files again"},
    {"seed", command_seed, "get the track seeds of events"},
    {"cluster", command_cluster, "get the clusters of events"},
    {"validate", command_validate, "score seeds against the truth"},
    {"show", command_show, "draw an event with its seeds, or a detector, as SVG"},
    {"bench", command_bench, "measure rate and latency through the socket"},
};

static void print_commands(FILE *file)
{
    fputs("Usage: gbtsctl COMMAND [OPTION...] [ARGUMENT...]\n\nCommands:\n", file);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(file, "  %-11s  %s\n", commands[i].name, commands[i].summary);
    fputs("\n'gbtsctl COMMAND --help' explains one, and 'gbtsctl --version' prints the version.\n"
          "Exit status: 0 done, 1 bad input or a failed event, 2 usage, 3 no server.\n",
          file);
}

static void print_warning(const char *text)
{
    message_note("warning: %s", text);
}

int main(int argc, char **argv)
{
    // Messages are put together piece by piece, and should still leave in one write.
    setvbuf(stderr, NULL, _IOLBF, 0);
    signal(SIGXFSZ, SIG_IGN); // a file size limit is then a write error, which leaves no part behind
    toolkit_set_warning_handler(print_warning);
    if (argc < 2) {
        print_commands(stderr);
        return EXIT_USAGE;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);

    struct output output;
    output_open(&output, NULL);
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        print_commands(output.file);
    } else if (strcmp(argv[1], "--version") == 0) {
        fputs("gbtsctl " GBTS_VERSION "\n", output.file);
    } else {
        message_error("unknown command '%s'; 'gbtsctl --help' lists them", argv[1]);
        return EXIT_USAGE;
    }
    return output_close(&output) ? EXIT_DONE : EXIT_BAD_INPUT;
}
