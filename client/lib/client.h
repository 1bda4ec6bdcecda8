// The inside of a client.
//
//     caller:  submit -> waiting --dispatch--> a server's sent list --reply, loss or time-out--> ended -> collect
//                           ^------------------ retry ---------'
//
// A submission is in one list at a time, and each sending has a new id, so no reply can end it twice.
// A caller that finds credit sends from its own thread. The client's one thread receives, pings and keeps time, and
// reads only headers: bodies are packed and unpacked by the callers, outside the lock.
#ifndef GBTS_CLIENT_LIB_CLIENT_H
#define GBTS_CLIENT_LIB_CLIENT_H

#include <pthread.h>
#include <sys/queue.h>
#include <unistd.h>

#include "client/lib/connection.h"
#include "client/lib/error.h"
#include "client/lib/versions.h"
#include "proto/protocol_version.h"

enum {
    HEADER_TAIL_BYTES = 24, // a packed request id, deadline and event count
};

// Times are milliseconds of the monotonic clock.
#define NEVER INT64_MAX

// A caller blocked in gbts_call.
struct waiter {
    pthread_cond_t woken;
    bool ended;
};

struct submission {
    TAILQ_ENTRY(submission) link;
    uint64_t id;
    int64_t deadline;
    int timeout_ms;
    // NULL once it has ended. One that timed out stays in its server's list, because it holds credit until answered.
    gbts_reply *reply;
    struct waiter *waiter; // NULL: it goes to gbts_collect
    bool is_inquiry;       // a ping or status, which goes to one given server and takes no credit
    uint32_t event_count;
    uint64_t refused_by, failed_on; // of server_bit
    struct buffer *body;            // kept until the end, so that it could be sent elsewhere
    size_t header_size;
    uint8_t header[]; // all but the id and the deadline, with room for those
};

TAILQ_HEAD(submission_list, submission);

// A connection, and what is known of the daemon at its end. Behind a load balancer, each may have another.
struct link {
    struct connection connection;
    uint64_t ping_id;    // 0: none is unanswered
    int64_t ping_time;   // of the next
    int64_t quiet_since; // the unanswered ping, or any later sign of life

    bool greeted;         // since it was opened
    struct outcome state; // by the daemon's last word
    struct versions versions;
    bool vouches; // this lasts through reconnections: see health.c
    struct versions vouched;
};

struct server {
    char *endpoint;
    bool is_fallback;
    struct link *links;
    unsigned next_link;
    bool open;
    bool answered;        // on every link, since it was opened
    bool overdue;         // a ping is late, though not yet by enough to drop the server
    int send_error;       // an errno value, for the client's thread to act on
    struct outcome state; // GBTS_OK: it may be given work
    int64_t reopen_time, reopen_ms;

    uint64_t max_frame_bytes; // from its last hello; 0 before the first
    uint32_t max_events, credit_window;
    uint32_t credit_used;
    struct submission_list inquiries; // not yet sent
    struct submission_list sent;
    const struct submission *suspect; // the one among those sent that has had a failed try

    uint32_t last_queue_us;
    double queue_us;  // the recent wait in its queue
    double allowance; // requests in flight: cut for BUSY and for suspects, and grown by one for each round of replies
    int64_t busy_until, busy_ms;
};

struct gbts_client {
    // Fixed once the thread has started.
    unsigned connection_count, io_threads;
    int64_t ping_ms, silence_ms, reconnect_ms;
    uint32_t tries, busy_tries;
    bool has_keys;
    struct connection_keys keys;
    size_t max_pending;
    struct server *servers;
    size_t server_count;
    void *context;
    struct pollfd *watched;
    pid_t process; // whose descriptors and thread these are
    int wake_fd, collect_fd;
    pthread_t thread;
    bool started;

    // Fixed once connected.
    atomic_bool connected;
    Gbts__ReplyBody *first_hello; // owns the table
    const Gbts__ModuleTable *table;
    uint64_t fingerprint;

    atomic_uint_least64_t largest_frame_bytes;

    // The lock guards all that follows, the servers and their sockets.
    pthread_mutex_t lock;
    pthread_cond_t server_changed, reply_ended;
    bool closed;
    uint64_t last_serial; // of requests and connections
    bool has_moved_on;    // to `newest`, by a reload or by gbts_server_accept
    struct versions newest;
    size_t next_server;
    size_t pending;
    struct submission_list waiting;
    STAILQ_HEAD(, gbts_reply) ended;
    int64_t next_expiry; // no submission is due before this
    int64_t wake_time;   // the thread sleeps no longer than this
};

static inline int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

// A forked child has none of the client's threads, and its copy of the lock may be held for ever.
static inline bool client_is_orphan(const gbts_client *client)
{
    return client->started && client->process != getpid();
}

static inline bool server_is_foreign(const struct server *server)
{
    return server->state.code == GBTS_ERROR_MODULE_TABLE || server->state.code == GBTS_ERROR_PHYSICS;
}

// For a set of servers. Beyond 64 they share bits, which can only make a request give up sooner or spare less.
static inline uint64_t server_bit(const gbts_client *client, const struct server *server)
{
    return UINT64_C(1) << (size_t)(server - client->servers) % 64;
}

// clock.c
int64_t clock_now(void);
int64_t clock_deadline(int timeout_ms);
// Doubles *ms, which starts at 0, and gives a random wait from half of it to all: clients must not act in step.
int64_t clock_back_off(int64_t *ms, int64_t first_ms, int64_t longest_ms);
// False once the deadline has passed.
bool clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline);

// loop.c
void *loop_run(void *client);
void loop_wake(gbts_client *client);

// Everything below needs the lock.

// dispatch.c
// Takes ownership of a submission. `server` is that of an inquiry, else NULL.
void dispatch_add(gbts_client *client, struct submission *submission, struct server *server);
// Sends all that can be sent now.
void dispatch_run(gbts_client *client);
// Ends the waiting submissions that no server would take, after a server's hello.
void dispatch_review(gbts_client *client);
void dispatch_expire(gbts_client *client, int64_t now);
void dispatch_take_reply(gbts_client *client, struct server *server, const Gbts__ReplyHeader *header,
                         struct frames *frames);
// Takes back all that a dropped server had, to send it again or to end it.
void dispatch_recall(gbts_client *client, struct server *server, const struct outcome *cause);
void dispatch_close(gbts_client *client);

// server.c
// Returns 0 or an errno value.
int server_open(gbts_client *client, struct server *server);
void server_close(gbts_client *client, struct server *server);
// Reads what has come, and pings, drops or reopens as time demands. Returns when it next needs a turn.
int64_t server_turn(gbts_client *client, struct server *server, int64_t now);

// hello.c
// Sets the server's limits from the reply to a ping, and takes the module table if the client has none. Both of these
// give the state of the daemon that replied.
struct outcome hello_take(gbts_client *client, struct server *server, const Gbts__ReplyHeader *header, zmq_msg_t *body);
struct outcome hello_refusal(const struct server *server, const Gbts__ReplyHeader *header);

// health.c
void health_take_hello(gbts_client *client, struct server *server, struct link *link, const Gbts__ReplyHeader *header,
                       zmq_msg_t *body);
// For a reply to anything but the link's own ping.
void health_note_reply(gbts_client *client, struct server *server, struct link *link, const Gbts__ReplyHeader *header);
// Judges all servers anew, as each depends on the others.
void health_review(gbts_client *client);
// Before any work is sent: if only fallbacks have answered, their versions hold.
void health_settle(gbts_client *client);

// balance.c
// NULL when the submission must wait.
struct server *balance_choose(gbts_client *client, const struct submission *submission, int64_t now);
struct link *balance_choose_link(const gbts_client *client, struct server *server, const struct submission *submission);
bool balance_has_room(const gbts_client *client, int64_t now);
// Whether a server that is up could take it, once it has room.
bool balance_has_taker(const gbts_client *client, const struct submission *submission);
bool balance_fits(const struct server *server, const struct submission *submission);
void balance_note_suspect(struct server *server, const struct submission *suspect);
// While the request still counts in credit_used.
void balance_note_reply(struct server *server, const Gbts__ReplyHeader *header, int64_t now);
void balance_note_ping(struct server *server);
void balance_forget(struct server *server);

// retry.c
// Both give true when the submission must be sent again. Otherwise its reply is ready for the caller.
bool retry_after_reply(gbts_client *client, struct server *server, struct submission *submission,
                       const Gbts__ReplyHeader *header, struct frames *frames);
// After a failure of the server that the submission may have caused.
bool retry_after_harm(gbts_client *client, struct server *server, struct submission *submission,
                      const struct outcome *cause);

#endif
