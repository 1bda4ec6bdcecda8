// Takes requests off the socket, reads their headers and hands them to the core.
#ifndef GBTS_SERVER_TRANSPORT_INTAKE_H
#define GBTS_SERVER_TRANSPORT_INTAKE_H

#include "server/transport/connections.h"

// False when there is no request.
bool intake_next(struct listener *listener, struct connections *connections, struct core *core,
                 const struct service_terms *terms);

#endif
