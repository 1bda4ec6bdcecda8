#include "server/config/address.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <uv.h>

#include "proto/support/port.h"

#define PATH_BYTES sizeof(((struct sockaddr_un *)NULL)->sun_path)

bool address_check_port(const char *text, struct failure *failure)
{
    return ends_in_port(text) ||
           FAILED(failure, "it must end in :PORT, with a port up to %d, or * for a free one", UINT16_MAX);
}

bool address_parse(const char *text, struct sockaddr_storage *address, struct failure *failure)
{
    if (!address_check_port(text, failure))
        return false;
    const char *colon = strrchr(text, ':');
    int port = (int)strtoul(colon + 1, NULL, 10);
    bool bracketed = *text == '[' && colon[-1] == ']';
    char host[128];
    int length = snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * bracketed, text + bracketed);
    if (length < (int)sizeof host && (bracketed ? uv_ip6_addr(host, port, (struct sockaddr_in6 *)address)
                                                : uv_ip4_addr(host, port, (struct sockaddr_in *)address)) == 0)
        return true;
    return FAILED(failure, "its address must be a number, such as 127.0.0.1 or [::1]");
}

static bool is_loopback(const char *text)
{
    struct sockaddr_storage address;
    struct failure ignored;
    if (!address_parse(text, &address, &ignored))
        return strncmp(text, "lo:", 3) == 0 && strrchr(text, ':') == text + 2;
    if (address.ss_family == AF_INET)
        return ntohl(((struct sockaddr_in *)&address)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    const struct in6_addr *host = &((struct sockaddr_in6 *)&address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(host) || (IN6_IS_ADDR_V4MAPPED(host) && host->s6_addr[12] == IN_LOOPBACKNET);
}

struct peer_address address_of_peer(int socket)
{
    struct peer_address peer = {"an unknown address"};
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    struct ucred process;
    char host[64], port[8];
    if (getpeername(socket, (struct sockaddr *)&address, &size) != 0)
        return peer;
    if (address.ss_family == AF_UNIX) {
        if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &process, &(socklen_t){sizeof process}) == 0)
            snprintf(peer.text, sizeof peer.text, "process %d", (int)process.pid);
    } else if (getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                           NI_NUMERICHOST | NI_NUMERICSERV) == 0) {
        snprintf(peer.text, sizeof peer.text, address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    }
    return peer;
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

const char *endpoint_address(const char *endpoint)
{
    return after(endpoint, "tcp://");
}

const char *endpoint_path(const char *endpoint)
{
    return after(endpoint, "ipc://");
}

bool endpoint_is_remote(const char *endpoint)
{
    const char *address = endpoint_address(endpoint);
    return address && !is_loopback(address);
}

bool socket_path_check(const char *path, struct failure *failure)
{
    if (!*path || strchr("*@", *path) || strlen(path) >= PATH_BYTES)
        return FAILED(failure, "it must name a file, in fewer than %zu bytes", PATH_BYTES);
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISSOCK(status.st_mode))
        return FAILED(failure, "there is already a file there that is not a socket");
    return true;
}

// Binding removes whatever lies at the path, be it a live daemon's socket or somebody's file. The lock file is never
// removed, or two daemons could each lock a file of that name.
bool socket_path_claim(const char *path, int *lock_file, struct failure *failure)
{
    if (!socket_path_check(path, failure))
        return false;
    char lock_path[PATH_BYTES + sizeof ".lock"];
    snprintf(lock_path, sizeof lock_path, "%s.lock", path);
    int file = open(lock_path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (file < 0)
        return FAILED(failure, "cannot open %s: %s", lock_path, strerror(errno));
    if (flock(file, LOCK_EX | LOCK_NB) != 0) {
        failure_set(failure, "cannot lock %s: %s", lock_path,
                    errno == EWOULDBLOCK ? "another daemon is listening there" : strerror(errno));
        close(file);
        return false;
    }
    *lock_file = file;
    return true;
}
