// Servers that are given by a host name. This program is its own resolver, and asks no name server.
#include <dlfcn.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/service/client/fixture.h"

static const struct {
    const char *name, *ipv4, *ipv6, *listen;
} hosts[] = {
    {"four.test", "127.0.0.1", NULL, "tcp://127.0.0.1:*"},
    {"six.test", NULL, "::1", "tcp://[::1]:*"},
    {"both.test", "127.0.0.1", "::1", "tcp://127.0.0.1:*"},
    {"both.test", "127.0.0.1", "::1", "tcp://[::1]:*"},
};

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the system's names are reserved ones
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found)
{
    struct addrinfo numeric = hints ? *hints : (struct addrinfo){0};
    numeric.ai_flags |= AI_NUMERICHOST;
    for (size_t i = 0; name && i < COUNT_OF(hosts); i++)
        if (strcmp(name, hosts[i].name) == 0)
            name = !hosts[i].ipv4 || (hosts[i].ipv6 && numeric.ai_family == AF_INET6) ? hosts[i].ipv6 : hosts[i].ipv4;
    __typeof__(getaddrinfo) *resolve;
    *(void **)&resolve = dlsym(RTLD_NEXT, "getaddrinfo");
    return resolve(name, service, &numeric, found);
}

START_TEST(a_name_leads_to_its_daemon_in_either_family)
{
    struct test_daemon *daemon = fixture_start_daemon(fixture.geometry_path, hosts[_i].listen);
    char bound[64], named[64];
    snprintf(bound, sizeof bound, "%s", test_daemon_endpoint(daemon));
    snprintf(named, sizeof named, "tcp://%s%s", hosts[_i].name, strrchr(bound, ':'));
    gbts_client *client = fixture_connect(named);
    fixture_assert_served_by(client, 0, 1);

    test_daemon_stop(daemon);
    fixture_await_state(client, 0, GBTS_ERROR_NO_SERVER);
    daemon = fixture_start_daemon(fixture.geometry_path, bound);
    fixture_assert_served_by(client, 0, 1);
    gbts_client_destroy(client);
    test_daemon_stop(daemon);
}

static bool has_ipv6_loopback(void)
{
    const struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    int probe = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return false;
    bool bound = bind(probe, (const struct sockaddr *)&address, sizeof address) == 0;
    close(probe);
    return bound;
}

Suite *test_suite(void)
{
    if (!has_ipv6_loopback()) {
        test_skip("host names with IPv6 addresses", "this machine has no ::1");
        return NULL;
    }
    Suite *suite = suite_create("host names");
    tcase_add_loop_test(fixture_case(suite, "names"), a_name_leads_to_its_daemon_in_either_family, 0, COUNT_OF(hosts));
    return suite;
}
