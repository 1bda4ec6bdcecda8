// gbtsctl ping: a line for each server that answers.
#include "client/cli/commands/commands.h"
#include "client/cli/commands/inquiry.h"
#include "client/cli/message.h"

static void describe(FILE *file, const struct answer *answer)
{
    write_escaped(file, answer->server);
    fprintf(file, " answered in %.3f ms: gbtsd ", answer->round_trip_ms);
    write_escaped(file, gbts_fact_text(answer->reply, "server_version"));
    fputs(", back end ", file);
    write_escaped(file, gbts_fact_text(answer->reply, "backend"));
    fputs(", geometry ", file);
    const char *name = gbts_fact_text(answer->reply, "geometry_name");
    write_escaped(file, *name ? name : gbts_fact_text(answer->reply, "geometry"));
    fputc('\n', file);
}

int command_ping(int argc, char **argv)
{
    static const struct inquiry inquiry = {
        .name = "ping",
        .description = "Checks that each server answers, and says how fast. The exit status is 3 if any does not.",
        .example = "gbtsctl ping --server tcp://127.0.0.1:5555",
        .ask = gbts_ping,
        .describe = describe,
    };
    return inquiry_run(&inquiry, argc, argv);
}
