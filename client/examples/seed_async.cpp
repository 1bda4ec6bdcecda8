// Seeds events from many threads through one client, as a framework would. No thread waits for a daemon while it has
// events to prepare, and an event that fails costs no other.
//
//     seed_async tcp://127.0.0.1:5555 cells.csv...
#include <gbts.h>

#include <atomic>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "cells.h"

using Client = std::unique_ptr<gbts_client, decltype(&gbts_client_destroy)>;
using Request = std::unique_ptr<gbts_request, decltype(&gbts_request_destroy)>;
using Reply = std::unique_ptr<gbts_reply, decltype(&gbts_reply_destroy)>;

constexpr int connect_ms = 5000, reply_ms = 30000, worker_count = 4;

class Error : public std::runtime_error
{
  public:
    Error(int code, const char *cause) : std::runtime_error(*cause ? cause : gbts_strerror(code)), error(code)
    {
    }

    // docs/c-api.md says which codes are worth sending again.
    int code() const
    {
        return error;
    }

  private:
    int error;
};

static void check(int code, const char *cause = "")
{
    if (code != GBTS_OK)
        throw Error(code, cause);
}

// One for the whole process. seed() is safe from any thread, and each future gets its reply or an Error.
class Seeder
{
  public:
    explicit Seeder(const char *endpoint)
    {
        gbts_client *made;
        check(gbts_client_create(&made));
        client.reset(made);
        check(gbts_client_add_server(made, endpoint));
        char cause[GBTS_MESSAGE_BYTES];
        check(gbts_connect(made, connect_ms, cause, sizeof cause), cause);
        collector = std::thread(&Seeder::collect, this);
    }

    ~Seeder()
    {
        gbts_disconnect(client.get()); // ends what is unanswered, and then the collector
        collector.join();
    }

    // Does not wait. The cells are free on return.
    std::future<Reply> seed(uint64_t id, const cells &event)
    {
        gbts_request *made;
        check(gbts_request_create(client.get(), GBTS_SEED, &made));
        Request request(made, gbts_request_destroy);
        check(gbts_request_add_cells(made, id, GBTS_EXACT, event.count, event.module, event.channel0, event.channel1,
                                     event.activation));
        auto promise = std::make_unique<std::promise<Reply>>();
        auto future = promise->get_future();
        check(gbts_submit(client.get(), made, reply_ms, promise.get()));
        promise.release(); // NOLINT(bugprone-unused-return-value): it comes back as the reply's tag, exactly once
        return future;
    }

  private:
    // A framework with callbacks would call them here, in place of keeping the promise.
    void collect()
    {
        for (gbts_reply *ended; gbts_collect(client.get(), GBTS_FOREVER, &ended) == GBTS_OK;) {
            Reply reply(ended, gbts_reply_destroy);
            std::unique_ptr<std::promise<Reply>> promise(static_cast<std::promise<Reply> *>(gbts_reply_tag(ended)));
            if (int code = gbts_reply_code(ended); code != GBTS_OK)
                promise->set_exception(std::make_exception_ptr(Error(code, gbts_reply_message(ended))));
            else
                promise->set_value(std::move(reply));
        }
    }

    Client client{nullptr, gbts_client_destroy};
    std::thread collector;
};

static std::future<Reply> start_event(Seeder &seeder, uint64_t id, const std::string &path)
try {
    std::unique_ptr<cells, decltype(&free)> event(read_cells(path.c_str()), free);
    if (!event)
        throw std::runtime_error("the event was not sent");
    return seeder.seed(id, *event);
} catch (const std::exception &) {
    std::promise<Reply> failed;
    failed.set_exception(std::current_exception());
    return failed.get_future();
}

static std::vector<std::future<Reply>> start_events(Seeder &seeder, const std::vector<std::string> &paths)
{
    std::vector<std::future<Reply>> replies(paths.size());
    std::atomic<size_t> next{0};
    std::future<void> workers[worker_count];
    for (auto &worker : workers)
        worker = std::async(std::launch::async, [&] {
            for (size_t i; (i = next++) < paths.size();)
                replies[i] = start_event(seeder, i, paths[i]);
        });
    for (auto &worker : workers)
        worker.get();
    return replies;
}

static void print_seeds(const gbts_result *result, size_t &seed_id)
{
    const uint32_t *start = gbts_result_integers(result, GBTS_SEED_HIT_START, nullptr);
    auto at = [&](gbts_float_column column, size_t hit) { return gbts_result_floats(result, column, nullptr)[hit]; };
    for (size_t seed = 0; seed < gbts_result_count(result, GBTS_COUNT_SEEDS); seed++, seed_id++)
        for (size_t hit = start[seed]; hit < start[seed + 1]; hit++)
            printf("%" PRIu64 ",%zu,%.9g,%.9g,%.9g\n", gbts_result_event_id(result), seed_id, at(GBTS_HIT_X, hit),
                   at(GBTS_HIT_Y, hit), at(GBTS_HIT_Z, hit));
}

int main(int argc, char **argv)
try {
    if (argc < 3) {
        fputs("usage: seed_async ENDPOINT CELLS.csv...\n", stderr);
        return 2;
    }
    Seeder seeder(argv[1]);
    std::vector<std::string> paths(argv + 2, argv + argc);
    auto replies = start_events(seeder, paths);

    bool failed = false;
    puts("event,seed_id,x,y,z");
    for (size_t i = 0, seed_id = 0; i < paths.size(); i++) {
        try {
            print_seeds(gbts_reply_event(replies[i].get().get(), 0), seed_id);
        } catch (const std::exception &error) {
            fprintf(stderr, "%s: %s\n", paths[i].c_str(), error.what());
            failed = true;
        }
    }
    return failed || fflush(stdout) != 0 || ferror(stdout);
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return 1;
}
