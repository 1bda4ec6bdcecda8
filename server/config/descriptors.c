#include "server/config/descriptors.h"

#include <sys/param.h>
#include <unistd.h>

enum {
    MIN_ADMIN_CONNECTIONS = 2,
    MIN_FILES = 4,
    MAX_FILES = 128,
};

unsigned descriptors_for_admin(void)
{
    return (unsigned)MAX(MIN_ADMIN_CONNECTIONS, MIN(getdtablesize() / 32, MAX_ADMIN_CONNECTIONS));
}

int descriptors_client_ceiling(const struct settings *settings)
{
    int limit = getdtablesize(), files = MAX(MIN_FILES, MIN(limit / 32, MAX_FILES));
    int admin_sockets = (settings->http != NULL) + (settings->control != NULL);
    // Such a socket takes one connection more before it drops its oldest.
    return MAX(0, limit - files - admin_sockets * ((int)descriptors_for_admin() + 1));
}
