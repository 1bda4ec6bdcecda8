// What only the SYCL back end can get wrong: its choice of device, that device's arithmetic, and exceptions.
#include <limits.h>

#include "kernels/device/backend.h"
#include "kernels/settings.h"
#include "tests/service/daemon/daemon_fixture.h"
#include "tests/support/command.h"

static char detectors[PATH_MAX], cells[PATH_MAX];

static void expect_no_start(const char *flag, const char *value, const char *cause)
{
    expect_run("gbtsd",
               DAEMON_ARGUMENTS("--geometry", telescope_write(NULL), "--listen", "tcp://127.0.0.1:*", "--backend",
                                "sycl", flag, value),
               1, "the SYCL back end cannot run: ", cause);
}

START_TEST(auto_takes_no_cpu_for_a_gpu)
{
    ck_assert_int_eq(setenv("CUDA_VISIBLE_DEVICES", "", 1), 0);
    ck_assert_int_eq(setenv("ONEAPI_DEVICE_SELECTOR", "*:cpu", 1), 0);
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--backend", "auto"));
    ASSERT_CONTAINS(test_daemon_log(fixture.daemon), "FALLING BACK ON THE CPU");
    ASSERT_CONTAINS(test_daemon_log(fixture.daemon), "The SYCL back end cannot run: ");
    ASSERT_CONTAINS(test_daemon_log(fixture.daemon), "sees 0 GPUs");
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(a_missing_device_is_named)
{
    expect_no_start("--device", "200", "device is 200, but it sees ");
}
END_TEST

// The runtime passes these options to the device's own compiler.
static const struct {
    const char *options, *cause;
} spoilers[] = {
    {"-cl-denorms-are-zero", "in single precision it flushes denormals to zero"},
    {"-cl-fast-relaxed-math", "in single precision it "},
    {"-no-such-option", "SYCL could not use "},
};

START_TEST(a_device_that_computes_otherwise_or_cannot_compile_is_refused)
{
    ck_assert_int_eq(setenv("SYCL_PROGRAM_COMPILE_OPTIONS", spoilers[_i].options, 1), 0);
    expect_no_start(NULL, NULL, spoilers[_i].cause);
}
END_TEST

START_TEST(failures_come_back_as_errors)
{
    struct engine_error error;
    struct backend *backend = sycl_backend_open(&(struct resources){.batch_events = 1}, &error);
    EXPECT(backend, "%s", error.message);
    ck_assert_ptr_null(backend->allocate(backend, MEMORY_DEVICE, (size_t)1 << 50, &error));
    ASSERT_CONTAINS(error.message, "SYCL could not allocate 1073741824 MiB of device memory: ");
    char *memory = backend->allocate(backend, MEMORY_DEVICE, 128, &error);
    EXPECT(memory, "%s", error.message);

    // SYCL throws at a copy from nowhere.
    ck_assert(!backend->upload(backend, memory, NULL, 128, &error));
    ASSERT_CONTAINS(error.message, "SYCL could not copy: ");
    struct backend_queue *queue = backend->queue_open(backend, NULL, memory, &error);
    EXPECT(queue, "%s", error.message);
    struct pass pass = {.transfers = &(struct transfer){.bytes = 128}, .transfer_count = 1};
    ck_assert(!backend->queue_run(queue, &pass, &error));
    ASSERT_CONTAINS(error.message, "SYCL could not run the stages: ");
    backend->queue_close(queue);
    backend->release(backend, MEMORY_DEVICE, memory);
    backend->close(backend);
}
END_TEST

enum {
    OUTPUTS = 4
};

static void serve_event_21000(const char *backend, const char *geometry, struct path outputs[OUTPUTS])
{
    for (int i = 0; i < OUTPUTS; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s-%d.csv", backend, i);
        outputs[i] = scratch(name);
    }
    struct test_daemon *daemon =
        test_daemon_start(geometry, DAEMON_ARGUMENTS("--backend", backend, "--http", "127.0.0.1:*"));
    const char *server = test_daemon_endpoint(daemon);
    GBTSCTL(0, "seed", "--server", server, "--covariance", "--measurements", "--all-measurements", outputs[0].text,
            "-o", outputs[1].text, cells);
    GBTSCTL(0, "seed", "--server", server, "--compact", "--min-pt", "500", "--near-vertices", "2", "--max-d0", "10",
            "--vertices", outputs[2].text, "-o", outputs[3].text, cells);
    ck_assert_double_gt(test_daemon_metric(daemon, "gbts_compute_seconds_sum"), 0);
    test_daemon_stop(daemon);
}

START_TEST(event_21000_has_the_same_bytes_as_on_the_cpu)
{
    struct path geometry = scratch("trackml.geometry"), wanted[OUTPUTS], got[OUTPUTS];
    GBTSCTL(0, "geometry", detectors, "-o", geometry.text);
    serve_event_21000("cpu", geometry.text, wanted);
    serve_event_21000("sycl", geometry.text, got);
    for (int i = 0; i < OUTPUTS; i++) {
        struct sheet sheet = sheet_read(got[i].text);
        ck_assert_uint_gt(sheet.rows, 10);
        sheet_free(&sheet);
        assert_same_bytes(got[i].text, wanted[i].text);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("SYCL");
    TCase *group = test_case(suite, "SYCL");
    tcase_add_test(group, auto_takes_no_cpu_for_a_gpu);
    tcase_add_test(group, a_missing_device_is_named);
    tcase_add_loop_test(group, a_device_that_computes_otherwise_or_cannot_compile_is_refused, 0, COUNT_OF(spoilers));
    tcase_add_test(group, failures_come_back_as_errors);
    if (test_data_path("trackml/detectors.csv.gz", detectors, sizeof detectors) &&
        test_data_path("trackml/event000021000-cells.csv.gz", cells, sizeof cells))
        tcase_add_test(group, event_21000_has_the_same_bytes_as_on_the_cpu);
    else
        test_skip("TrackML's event 21000 on SYCL", "GBTS_TEST_DATA does not hold it");
    return suite;
}
