#include "tests/service/daemon/bare_socket.h"

#include <netinet/in.h>
#include <stdio.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/support/runner.h"

int bare_connect(const char *where)
{
    const char *port = strstr(where, "127.0.0.1:");
    struct sockaddr_in internet = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    if (port)
        internet.sin_port = htons((uint16_t)strtoul(strchr(port, ':') + 1, NULL, 10));
    else
        snprintf(local.sun_path, sizeof local.sun_path, "%s", where + (strstr(where, "ipc://") ? strlen("ipc://") : 0));
    int made = socket(port ? AF_INET : AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(port ? connect(made, (struct sockaddr *)&internet, sizeof internet)
                          : connect(made, (struct sockaddr *)&local, sizeof local),
                     0);
    return made;
}

static void send_all(int socket, const void *bytes, size_t size)
{
    ck_assert_int_eq(send(socket, bytes, size, MSG_NOSIGNAL), size);
}

// As ZMTP 3.0 (RFC 23) has it.
void bare_start_frame(int socket, size_t size)
{
    uint8_t greeting[64] = {0xff, [9] = 0x7f, 3, 0, 'N', 'U', 'L', 'L'}, answer[sizeof greeting + 1];
    static const char ready[] = "\4\34\5READY\13Socket-Type\0\0\0\6DEALER";
    const uint8_t long_frame = 2;
    uint64_t length = htobe64(size);
    send_all(socket, greeting, sizeof greeting);
    ck_assert_int_eq(recv(socket, answer, sizeof answer, MSG_WAITALL), sizeof answer);
    send_all(socket, ready, sizeof ready - 1);
    send_all(socket, &long_frame, sizeof long_frame);
    send_all(socket, &length, sizeof length);
}

void bare_wait_for_end(int socket)
{
    for (char bytes[256]; read(socket, bytes, sizeof bytes) > 0;)
        continue;
}

void bare_wait_for_log(int socket, struct test_daemon *daemon, const char *fate)
{
    struct sockaddr_in address = {0};
    ck_assert_int_eq(getsockname(socket, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    char line[256];
    if (address.sin_family == AF_INET)
        snprintf(line, sizeof line, "from 127.0.0.1:%u was %s", ntohs(address.sin_port), fate);
    else
        snprintf(line, sizeof line, "from process %d was %s", (int)getpid(), fate);
    test_daemon_wait_for_log(daemon, line);
}
