// Every command that talks to a server takes keys, and says what is wrong with them.
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/keys.h"
#include "tests/service/client/fixture.h"
#include "tests/service/client/tcp_proxy.h"
#include "tests/support/command.h"

static struct key_files {
    char secret[PATH_MAX + 8], public_key[PATH_MAX + 8];
} server, node, stranger;
static struct test_daemon *locked;
static const char *endpoint;

#define KEYS(own, theirs) "--key", (own).secret, "--server-key", (theirs).public_key

static void make_keys(const char *role, struct key_files *files)
{
    char name[32], path[PATH_MAX];
    snprintf(name, sizeof name, "%s-%d", role, (int)getpid());
    test_scratch_path(name, path, sizeof path);
    GBTSCTL(0, "keygen", "-o", path);
    ASSERT_CONTAINS(GBTSCTL(1, "keygen", "-o", path).err, "never replaced");
    snprintf(files->secret, sizeof files->secret, "%s.secret", path);
    snprintf(files->public_key, sizeof files->public_key, "%s.public", path);
}

static void start(void)
{
    make_keys("server", &server);
    make_keys("node", &node);
    make_keys("stranger", &stranger);
    locked = test_daemon_start(fixture.geometry_path,
                               DAEMON_ARGUMENTS("--secret-key", server.secret, "--allowed-keys", node.public_key));
    endpoint = test_daemon_endpoint(locked);
}

static void stop(void)
{
    test_daemon_stop(locked);
}

START_TEST(a_listed_key_is_served)
{
    ASSERT_CONTAINS(GBTSCTL(0, "ping", "--server", endpoint, KEYS(node, server)).out, "answered");
    ASSERT_CONTAINS(GBTSCTL(0, "status", "--server", endpoint, KEYS(node, server)).out, "fingerprint");
    ASSERT_CONTAINS(GBTSCTL(0, "seed", "--server", endpoint, KEYS(node, server), fixture.event_paths[0]).out, "\n0,0,");
    ASSERT_CONTAINS(GBTSCTL(0, "cluster", "--server", endpoint, KEYS(node, server), fixture.event_paths[0]).out,
                    "\n0,");
    struct printed printed = GBTSCTL(0, "bench", "--server", endpoint, KEYS(node, server), "--clients", "1",
                                     "--warm-up", "0", "--rounds", "1", "--duration", "2", fixture.event_paths[0]);
    ASSERT_CONTAINS(printed.out, "events_per_second");
}
END_TEST

START_TEST(an_unlisted_key_is_named)
{
    struct key key;
    struct failure failure;
    char text[KEY_TEXT_BYTES];
    ck_assert(key_read_public(stranger.public_key, &key, &failure));
    key_to_text(key.bytes, text);
    struct printed printed = GBTSCTL(1, "seed", "--server", endpoint, KEYS(stranger, server), fixture.event_paths[0]);
    ASSERT_CONTAINS(printed.err, "refused the client's key");
    ASSERT_CONTAINS(printed.err, text);
    ck_assert_str_eq(printed.out, "");
}
END_TEST

START_TEST(missing_and_wrong_keys_are_explained)
{
    // It is a race whether libzmq itself tells.
    for (int turn = 0; turn < 10; turn++) {
        ASSERT_CONTAINS(GBTSCTL(1, "ping", "--server", endpoint, "--timeout", "20").err, "needs keys");
        ASSERT_CONTAINS(GBTSCTL(1, "ping", "--server", fixture.endpoint, "--timeout", "20", KEYS(node, server)).err,
                        "uses no keys");
    }
    ASSERT_CONTAINS(GBTSCTL(3, "ping", "--server", endpoint, "--timeout", "2", KEYS(node, stranger)).err,
                    "may be wrong");
    ASSERT_CONTAINS(GBTSCTL(2, "ping", "--server", endpoint, "--key", node.secret).err, "go together");
    ASSERT_CONTAINS(
        GBTSCTL(1, "ping", "--server", endpoint, "--key", node.public_key, "--server-key", server.public_key).err,
        "a secret key is needed");
}
END_TEST

static void *hang_up_and_vanish(void *listener)
{
    int peer = accept(*(int *)listener, NULL, NULL);
    close(*(int *)listener);
    close(peer);
    return NULL;
}

// Asking for its greeting must not hold up the tries after that.
START_TEST(a_server_that_vanishes_in_the_handshake_is_tried_again)
{
    char vanishing[64];
    int listener = tcp_listen_on_any_port(0, vanishing, sizeof vanishing);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, hang_up_and_vanish, &listener), 0);
    ASSERT_CONTAINS(GBTSCTL(3, "ping", "--server", vanishing, "--timeout", "3").err, "takes no connection");
    pthread_join(thread, NULL);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("gbtsctl with keys");
    TCase *group = fixture_case(suite, "keys");
    tcase_add_checked_fixture(group, start, stop);
    tcase_add_test(group, a_listed_key_is_served);
    tcase_add_test(group, an_unlisted_key_is_named);
    tcase_add_test(group, missing_and_wrong_keys_are_explained);
    tcase_add_test(group, a_server_that_vanishes_in_the_handshake_is_tried_again);
    return suite;
}
