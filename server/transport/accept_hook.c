#include "server/transport/accept_hook.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "server/config/address.h"
#include "server/core/log.h"

enum {
    PAUSE_US = 10000
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // of the next two
static struct accept_hook installed;
static int spare = -1; // held back, so that a connection can be turned away when no other descriptor is left

static void take_spare(void)
{
    if (spare < 0)
        spare = eventfd(0, EFD_CLOEXEC);
}

void accept_hook_set(struct accept_hook hook)
{
    pthread_mutex_lock(&lock);
    installed = hook;
    take_spare();
    pthread_mutex_unlock(&lock);
}

static void turn_away(int socket, const char *cause)
{
    if (installed.counters)
        installed.counters->refused_connections++;
    log_turned_away(address_of_peer(socket).text, "%s", cause);
    close(socket);
}

// False when a connection may still be waiting.
static bool turn_away_next(int listener, int shortage)
{
    pthread_mutex_lock(&lock);
    if (spare >= 0)
        close(spare);
    spare = -1;
    int socket = accept(listener, NULL, NULL);
    bool done = socket >= 0 || errno == EAGAIN;
    if (socket >= 0)
        turn_away(socket, strerror(shortage));
    take_spare();
    pthread_mutex_unlock(&lock);
    return done;
}

static bool admit(int listener, int *socket)
{
    struct failure failure;
    pthread_mutex_lock(&lock);
    bool admitted = !installed.admit || installed.admit(installed.context, listener, socket, &failure);
    if (!admitted)
        turn_away(*socket, failure.message);
    pthread_mutex_unlock(&lock);
    return admitted;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
int accept4(int listener, struct sockaddr *address, socklen_t *size, int flags)
{
    int socket = accept(listener, address, size), error = errno;
    if (socket < 0 && error != EMFILE && error != ENFILE && error != ENOBUFS && error != ENOMEM)
        return -1;
    if (socket >= 0 && admit(listener, &socket)) {
        fcntl(socket, F_SETFD, flags & SOCK_CLOEXEC ? FD_CLOEXEC : 0);
        fcntl(socket, F_SETFL, flags & SOCK_NONBLOCK ? O_NONBLOCK : 0);
        return socket;
    }
    if (socket < 0 && !turn_away_next(listener, error)) {
        log_limited(LOG_ERROR, "cannot take a connection, and pausing: %s", strerror(error));
        usleep(PAUSE_US);
    }
    // With this error, each of the three libraries just waits for the next connection.
    errno = EAGAIN;
    return -1;
}
