// Whether a server is given work, judged from what its daemons have said.
//
// Results must not change with the server that happens to get a request. So the versions of the first daemon to answer
// are approved, and any other is used only if it has approved versions. New ones are approved only by a reload of a
// daemon that is in use, which shows as a change on an unbroken connection, or by gbts_server_accept. After either, the
// older versions of a server that is down stay approved for that server alone.
#ifndef GBTS_CLIENT_LIB_FARM_HEALTH_H
#define GBTS_CLIENT_LIB_FARM_HEALTH_H

#include "client/lib/farm/server.h"

struct health {
    const struct server_list *servers;
    bool has_newest; // from the last reload or gbts_server_accept
    struct versions newest;
};

// Takes the state and the versions in a link's hello. Call health_review next.
void health_note_hello(struct health *health, struct server *server, struct link *link, const struct outcome *state,
                       struct versions versions);
// For a reply to anything but the link's own ping.
void health_note_reply(struct health *health, struct server *server, struct link *link,
                       const Gbts__ReplyHeader *header);
// Judges all servers anew, as each depends on the others.
void health_review(struct health *health);
// Before any work is sent: if only fallbacks have answered, their versions are approved.
void health_settle(struct health *health);
// Approves the versions of a server that was refused for them.
void health_accept(struct health *health, struct server *server);

#endif
