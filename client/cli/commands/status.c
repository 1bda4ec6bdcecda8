// gbtsctl status: all that each server says of itself.
#include "client/cli/commands/commands.h"
#include "client/cli/commands/inquiry.h"

int command_status(int argc, char **argv)
{
    static const struct inquiry inquiry = {
        .name = "status",
        .description =
            "Shows what each server runs, its limits and its counters. The exit status is 3 if any does not\n"
            "answer. With --watch it shows what has happened since the last report, in a table that is\n"
            "redrawn on a terminal.",
        .example = "gbtsctl status --server tcp://127.0.0.1:5555 --watch --count 3",
        .ask = gbts_status,
        .can_watch = true,
    };
    return inquiry_run(&inquiry, argc, argv);
}
