#include "tests/service/client/chaos.h"

#include <signal.h>

static void start_daemon(struct chaos *chaos, int number)
{
    struct chaos_host *host = &chaos->hosts[number];
    if (!host->proxy)
        network_enter(number);
    const char *listen = host->proxy ? fixture_numbered_endpoint((size_t)number) : network_endpoint(number);
    host->daemon =
        test_daemon_start(fixture.geometry_path, DAEMON_ARGUMENTS("--backend", "cpu", "--listen", listen, "--drain-ms",
                                                                  "100", host->proxy ? NULL : "--allow-open-network"));
    if (!host->proxy)
        network_leave();
}

void chaos_start(struct chaos *chaos, uint64_t seed, bool in_namespaces)
{
    *chaos = (struct chaos){.random = {seed}};
    if (in_namespaces)
        network_create();
    for (int i = 0; i < NETWORK_HOSTS; i++) {
        chaos->hosts[i].proxy = in_namespaces ? NULL : tcp_proxy_start(fixture_numbered_endpoint((size_t)i));
        start_daemon(chaos, i);
    }
}

const char *chaos_endpoint(const struct chaos *chaos, int host)
{
    return chaos->hosts[host].proxy ? tcp_proxy_endpoint(chaos->hosts[host].proxy) : network_endpoint(host);
}

static void cut(struct chaos *chaos, int number, bool is_cut)
{
    if (chaos->hosts[number].proxy)
        tcp_proxy_cut(chaos->hosts[number].proxy, is_cut);
    else
        network_cut(number, is_cut);
}

static enum fault choose_fault(struct chaos *chaos)
{
    for (enum fault fault = FAULT_KILL; fault < FAULTS; fault++)
        if (chaos->counts[fault] == 0)
            return fault;
    return (enum fault)(FAULT_KILL + random_bits(&chaos->random) % (FAULTS - FAULT_KILL));
}

void chaos_strike(struct chaos *chaos)
{
    int number = (int)(random_bits(&chaos->random) % NETWORK_HOSTS);
    for (int i = 0; i < NETWORK_HOSTS && chaos->hosts[number].fault != FAULT_NONE; i++)
        number = (number + 1) % NETWORK_HOSTS;
    struct chaos_host *host = &chaos->hosts[number];
    if (host->fault != FAULT_NONE)
        return;
    host->fault = choose_fault(chaos);
    host->mend_time = fixture_now_ms() + random_between(&chaos->random, 0, 2 * CHAOS_SILENCE_MS);
    chaos->counts[host->fault]++;
    static const int signals[] = {[FAULT_KILL] = SIGKILL, [FAULT_DRAIN] = SIGTERM, [FAULT_STOP] = SIGSTOP};
    if (host->fault < FAULT_CUT)
        test_daemon_signal(host->daemon, signals[host->fault]);
    else
        cut(chaos, number, true);
}

static void restart(struct chaos *chaos, int number, int status)
{
    struct test_daemon *daemon = chaos->hosts[number].daemon;
    ck_assert_msg(test_daemon_wait(daemon) == status, "gbtsd ended badly:\n%.3000s", test_daemon_log(daemon));
    test_daemon_stop(daemon);
    start_daemon(chaos, number);
}

static void mend(struct chaos *chaos, int number)
{
    enum {
        KILLED = 128 + SIGKILL
    };
    struct chaos_host *host = &chaos->hosts[number];
    if (host->fault == FAULT_KILL || host->fault == FAULT_DRAIN)
        restart(chaos, number, host->fault == FAULT_KILL ? KILLED : 0);
    if (host->fault == FAULT_STOP)
        test_daemon_signal(host->daemon, SIGCONT);
    if (host->fault == FAULT_CUT_AND_RESET && host->proxy) {
        tcp_proxy_reset(host->proxy);
    } else if (host->fault == FAULT_CUT_AND_RESET) {
        test_daemon_signal(host->daemon, SIGKILL);
        restart(chaos, number, KILLED);
    }
    if (host->fault >= FAULT_CUT)
        cut(chaos, number, false);
    host->fault = FAULT_NONE;
}

void chaos_mend(struct chaos *chaos, bool all)
{
    for (int i = 0; i < NETWORK_HOSTS; i++)
        if (chaos->hosts[i].fault != FAULT_NONE && (all || fixture_now_ms() >= chaos->hosts[i].mend_time))
            mend(chaos, i);
}

void chaos_stop(struct chaos *chaos)
{
    for (int i = 0; i < NETWORK_HOSTS; i++) {
        test_daemon_stop(chaos->hosts[i].daemon);
        if (chaos->hosts[i].proxy)
            tcp_proxy_stop(chaos->hosts[i].proxy);
    }
}
