// gbtsctl status --watch: polls servers, and reports what each has done since the poll before.
#ifndef GBTS_CLIENT_CLI_WATCH_WATCH_H
#define GBTS_CLIENT_CLI_WATCH_WATCH_H

#include "client/cli/remote/session.h"

struct watch {
    double interval; // seconds
    uint64_t count;  // of reports; 0: no end
    bool as_json;
};

// Returns the exit status. SIGINT and SIGTERM end the process with status 0.
int watch_run(const struct watch *watch, const struct session_options *session);

#endif
