// How the limit on open files is shared, so that no crowd at one socket can starve another socket, a reload or the
// saving of events. Both functions go by the limit as it is now, and are safe from any thread.
#ifndef GBTS_SERVER_CONFIG_DESCRIPTORS_H
#define GBTS_SERVER_CONFIG_DESCRIPTORS_H

#include "server/config/settings.h"

enum {
    MAX_ADMIN_CONNECTIONS = 512
};

// The most connections that HTTP may have open, and likewise the control socket.
unsigned descriptors_for_admin(void);
// Clients get only descriptors below this number. The system hands out the lowest free one, so the rest stay for
// others.
int descriptors_client_ceiling(const struct settings *settings);

#endif
