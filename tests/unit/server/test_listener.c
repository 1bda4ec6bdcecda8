// The bound on what ZeroMQ holds for a loop that is too busy to take it.
#include <malloc.h>
#include <unistd.h>

#include "server/transport/listener.h"
#include "tests/support/process.h"

enum {
    CONNECTIONS = 3,
    REQUESTS = 12,
    MAX_FRAME_BYTES = 2 << 20,
    SLACK_BYTES = 1 << 20, // for ZeroMQ's sockets and buffers at both ends
};

static size_t allocated(void)
{
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

START_TEST(unread_requests_fill_the_stated_bound_and_no_more)
{
    static char body[2 * MAX_FRAME_BYTES];
    struct settings settings = {.io_threads = 2, .read_ahead = _i, .listen = {1, {"tcp://127.0.0.1:*"}}};
    struct listener listener = {0};
    struct failure failure;
    ASSERT_WORKS(listener_create(&listener, &settings, MAX_FRAME_BYTES, &failure) &&
                 listener_bind(&listener, &settings, &failure));
    size_t full = allocated() + CONNECTIONS * listener_bytes_per_connection(&settings, MAX_FRAME_BYTES);
    void *peers[CONNECTIONS];
    for (int i = 0; i < CONNECTIONS; i++) {
        peers[i] = zmq_socket(listener.context, ZMQ_DEALER);
        ck_assert_int_eq(zmq_connect(peers[i], listener.endpoints[0].name), 0);
        // The bodies are not copied, so all that is allocated is at the receiving end.
        for (int request = 0; request < REQUESTS; request++)
            ck_assert(zmq_send(peers[i], "header", 6, ZMQ_SNDMORE) > 0 &&
                      zmq_send_const(peers[i], body, sizeof body, 0) > 0);
    }
    while (allocated() < full)
        usleep(1000);
    usleep(200000);
    ck_assert_uint_le(allocated(), full + SLACK_BYTES);

    // The rest has only been waiting. With its routing id, a request has three frames.
    for (int frame = 0; frame < 3 * CONNECTIONS * REQUESTS; frame++)
        ck_assert_int_gt(zmq_recv(listener.socket, NULL, 0, 0), 0);
    for (int i = 0; i < CONNECTIONS; i++)
        zmq_close(peers[i]);
    listener_close(&listener);
}
END_TEST

Suite *test_suite(void)
{
    process_tell_skipped("the bound on requests that are on their way in");
    if (!process_memory_is_judged())
        return NULL;
    Suite *suite = suite_create("listener");
    tcase_add_loop_test(test_case(suite, "read-ahead"), unread_requests_fill_the_stated_bound_and_no_more, 1, 4);
    return suite;
}
