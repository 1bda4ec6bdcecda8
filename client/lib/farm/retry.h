// Whether a request that got no result is sent again. Both calls give true when it must be. Otherwise its reply is
// ready for the caller.
#ifndef GBTS_CLIENT_LIB_FARM_RETRY_H
#define GBTS_CLIENT_LIB_FARM_RETRY_H

#include "client/lib/farm/server.h"
#include "client/lib/farm/settings.h"

bool retry_after_reply(const struct client_settings *settings, const struct server_list *servers,
                       const struct server *server, struct submission *submission, const Gbts__ReplyHeader *header,
                       struct frames *frames);
// After a failure of the server that the submission may have caused.
bool retry_after_failure(const struct client_settings *settings, const struct server *server,
                         struct submission *submission, const struct outcome *cause);

#endif
