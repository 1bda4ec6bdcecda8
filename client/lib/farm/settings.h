// What enum gbts_client_setting sets. It is fixed once the client's thread has started.
#ifndef GBTS_CLIENT_LIB_FARM_SETTINGS_H
#define GBTS_CLIENT_LIB_FARM_SETTINGS_H

#include <stdint.h>

struct client_settings {
    int64_t connections, io_threads; // 0: they follow the load
    int64_t ping_ms, silence_ms, max_pending, reconnect_ms, tries, busy_tries;
};

#endif
