// The lists that a submission passes through, and the one way in which each ends.
//
//     submit -> waiting --dispatch--> a server's sent list --reply, loss or time-out--> ended -> collect
//                  ^------------------ retry ---------'
//
// A submission is in one list at a time, and each sending has a new id, so no reply can end it twice.
#ifndef GBTS_CLIENT_LIB_FARM_DISPATCH_H
#define GBTS_CLIENT_LIB_FARM_DISPATCH_H

#include "client/lib/farm/server.h"
#include "client/lib/farm/settings.h"

struct dispatcher {
    const struct client_settings *settings;
    struct server_list *servers;
    uint64_t last_serial; // of requests and connections
    struct submission_list waiting;
    int64_t next_expiry; // no submission is due before this

    struct watch watches[WATCHERS];
    int64_t wake_time;         // the client's thread sleeps no longer than this
    pthread_cond_t *caller_on; // NULL, or what the caller that sleeps in its watch would else have waited for

    STAILQ_HEAD(, gbts_reply) ended; // for gbts_collect
    int collect_fd;                  // an eventfd that is readable while there are any
    pthread_cond_t reply_ended;
};

// Takes ownership of a submission. `server` is that of an inquiry, else NULL.
void dispatch_add(struct dispatcher *dispatcher, struct submission *submission, struct server *server);
// The client's thread takes a turn soon.
void dispatch_wake_thread(const struct dispatcher *dispatcher);
// Sends all that can be sent now.
void dispatch_run(struct dispatcher *dispatcher);
// Ends the waiting submissions that no server would take, after a server's hello.
void dispatch_review(struct dispatcher *dispatcher);
void dispatch_expire(struct dispatcher *dispatcher, int64_t now);
void dispatch_take_reply(struct dispatcher *dispatcher, struct server *server, const Gbts__ReplyHeader *header,
                         struct frames *frames);
// Takes back all that a dropped server had, to send it again or to end it.
void dispatch_recall(struct dispatcher *dispatcher, struct server *server, const struct outcome *cause);
void dispatch_close(struct dispatcher *dispatcher);

#endif
