// protobuf-c is the judge of what is read and written in place.
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/simulator/random.h"
#include "proto/in_place.h"
#include "proto/service.pb-c.h"
#include "tests/support/runner.h"

enum {
    RESULTS = 3,
    VALUES = 8,
    BYTES = 4096,
};

struct sample {
    Gbts__ReplyBody body;
    Gbts__EventResult results[RESULTS], *pointers[RESULTS];
    Gbts__Counts counts[RESULTS];
    Gbts__Seeds seeds[RESULTS];
    Gbts__Measurements measurements[RESULTS];
};

static uint64_t modules[VALUES] = {1, UINT64_MAX, 3, 4, 5, 6, 7, 8};
static uint32_t integers[VALUES] = {9, 8, 7, UINT32_MAX, 5, 4, 3, 2};
static float floats[VALUES] = {0.5F, -1, 2, 3, 4, 5, 6, 7};

static uint32_t some_number(struct random *random)
{
    return (uint32_t)(random_bits(random) >> 32) >> random_bits(random) % 32;
}

// Numbers of every length put the columns behind every alignment.
static const ProtobufCMessage *make_sample(struct sample *sample, struct random *random)
{
    gbts__reply_body__init(&sample->body);
    sample->body.results = sample->pointers;
    sample->body.n_results = RESULTS;
    for (size_t i = 0; i < RESULTS; i++) {
        Gbts__EventResult *result = sample->pointers[i] = &sample->results[i];
        gbts__event_result__init(result);
        gbts__counts__init(result->counts = &sample->counts[i]);
        gbts__seeds__init(result->seeds = &sample->seeds[i]);
        gbts__measurements__init(result->measurements = &sample->measurements[i]);
        result->event_id = some_number(random);
        result->code = GBTS__CODE__OK;
        result->counts->cells = some_number(random);
        result->seeds->count = some_number(random);
        result->seeds->hit_count = some_number(random);
#define FILL(message, name, values) (message)->name = (values), (message)->n_##name = random_bits(random) % VALUES
        FILL(result->seeds, quality, floats);
        FILL(result->seeds, round, integers); // its tag takes two bytes
        FILL(result->measurements, module, modules);
        FILL(result->measurements, u, floats);
    }
    return &sample->body.base;
}

static void *read_body(const uint8_t *bytes, size_t size, bool takes_unaligned)
{
    static alignas(8) char space[4 * BYTES];
    return in_place_read(&gbts__reply_body__descriptor, bytes, size,
                         (struct in_place_space){space, sizeof space, takes_unaligned});
}

static void assert_same(const ProtobufCMessage *left, const ProtobufCMessage *right)
{
    uint8_t bytes[2][BYTES];
    ck_assert(left && right);
    size_t size = protobuf_c_message_pack(left, bytes[0]);
    ck_assert(protobuf_c_message_pack(right, bytes[1]) == size && memcmp(bytes[0], bytes[1], size) == 0);
}

static void assert_unpacks_as(const uint8_t *bytes, size_t size, const ProtobufCMessage *message)
{
    ProtobufCMessage *unpacked = protobuf_c_message_unpack(&gbts__reply_body__descriptor, NULL, size, bytes);
    assert_same(unpacked, message);
    protobuf_c_message_free_unpacked(unpacked, NULL);
}

START_TEST(what_is_written_is_protobuf_with_aligned_columns)
{
    struct random random = {1};
    for (size_t i = 0; i < 500; i++) {
        struct sample sample;
        const ProtobufCMessage *message = make_sample(&sample, &random);
        alignas(8) uint8_t bytes[BYTES];
        size_t start = i % 8, end = in_place_write(message, bytes, start);
        ck_assert_uint_eq(in_place_write(message, NULL, start), end);
        assert_unpacks_as(bytes + start, end - start, message);
        const Gbts__ReplyBody *body = read_body(bytes + start, end - start, false);
        assert_same((const ProtobufCMessage *)body, message);
        const uint8_t *column = (const uint8_t *)body->results[0]->seeds->quality;
        ck_assert(!column || (column > bytes && column < bytes + end));
    }
}
END_TEST

START_TEST(unaligned_columns_are_read_only_by_who_takes_them)
{
    struct sample sample;
    const ProtobufCMessage *message = make_sample(&sample, &(struct random){2});
    sample.measurements[0].n_u = 1;
    alignas(8) uint8_t bytes[BYTES];
    size_t size = in_place_write(message, bytes + 1, 0);
    ck_assert_ptr_null(read_body(bytes + 1, size, false));
    assert_same(read_body(bytes + 1, size, true), message);
    alignas(8) char space[sizeof(Gbts__ReplyBody) + 64];
    ck_assert_ptr_null(
        in_place_read(message->descriptor, bytes + 1, size, (struct in_place_space){space, sizeof space, true}));
}
END_TEST

START_TEST(damaged_bytes_are_read_as_protobuf_c_reads_them_or_not_at_all)
{
    struct random random = {3};
    size_t read = 0, tries = 20000;
    for (size_t i = 0; i < tries; i++) {
        struct sample sample;
        uint8_t whole[BYTES];
        size_t size = protobuf_c_message_pack(make_sample(&sample, &random), whole);
        whole[random_bits(&random) % size] ^= (uint8_t)(1 << random_bits(&random) % 8);
        size -= i % 4 == 0 ? random_bits(&random) % size : 0;
        uint8_t *bytes = memcpy(malloc(size), whole, size); // so that the sanitizer knows its end
        const ProtobufCMessage *message = read_body(bytes, size, true);
        if (message)
            assert_unpacks_as(bytes, size, message);
        read += message != NULL;
        free(bytes);
    }
    ck_assert(read > tries / 10 && read < tries - tries / 10);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("protobuf in place");
    TCase *group = test_case(suite, "in place");
    tcase_add_test(group, what_is_written_is_protobuf_with_aligned_columns);
    tcase_add_test(group, unaligned_columns_are_read_only_by_who_takes_them);
    tcase_add_test(group, damaged_bytes_are_read_as_protobuf_c_reads_them_or_not_at_all);
    return suite;
}
