// Which server gets a submission.
#ifndef GBTS_CLIENT_LIB_FARM_BALANCE_H
#define GBTS_CLIENT_LIB_FARM_BALANCE_H

#include "client/lib/farm/server.h"

// NULL when the submission must wait.
struct server *balance_choose(struct server_list *servers, const struct submission *submission, int64_t now);
struct link *balance_choose_link(struct server *server, const struct submission *submission);
// Whether, with this one sent, the server should get one more connection.
bool balance_wants_link(const struct server *server, const struct submission *submission);
// Whether any submission could be sent now.
bool balance_has_credit(const struct server_list *servers, int64_t now);
// Whether a server that is up could take it, once it has credit.
bool balance_has_candidate(const struct server_list *servers, const struct submission *submission);
bool balance_fits(const struct server *server, const struct submission *submission);

void balance_note_suspect(struct server *server, const struct submission *suspect);
// While the request still counts in credit_used.
void balance_note_reply(struct server *server, const Gbts__ReplyHeader *header, int64_t now);
void balance_note_ping(struct server *server);
void balance_forget(struct server *server);

#endif
