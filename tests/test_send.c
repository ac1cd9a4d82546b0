/* The forms of sending, and the sizes that they carry. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/random.h"

#include <errno.h>
#include <string.h>

static void the_smallest_program_works(void **state)
{
    (void)state;
    struct lanebus *bus;
    struct lanebus_producer *out;
    struct lanebus_consumer *in;
    struct lanebus_message m;
    assert_ok(lanebus_connect(NULL, &bus));
    assert_ok(lanebus_consumer_open(bus, "imu", NULL, &in));
    assert_ok(lanebus_producer_open(bus, "imu", NULL, &out));
    assert_ok(lanebus_send(out, "hello", 5));

    struct lanebus_qos qos = lanebus_producer_qos(out);
    qos.priority = 9;
    assert_ok(lanebus_send_with(out, "stop", 4, &qos));

    assert_ok(lanebus_receive(in, &m, LANEBUS_FOREVER));
    assert_int_equal(m.size, 4);
    assert_memory_equal(m.data, "stop", 4);
    assert_ok(lanebus_receive(in, &m, 0));
    assert_int_equal(m.size, 5);
    assert_memory_equal(m.data, "hello", 5);
    assert_result(lanebus_receive(in, &m, 0), -EAGAIN);
    lanebus_close(&bus);
    assert_null(bus);
}

static void every_form_can_send_an_empty_payload(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    void *data;
    size_t stored;
    assert_ok(lanebus_send(ends.out, NULL, 0));
    assert_ok(lanebus_send_gather(ends.out, NULL, 0, NULL));
    assert_ok(lanebus_send_batch(ends.out, &(struct iovec){ NULL, 0 }, 1, NULL, &stored));
    assert_ok(lanebus_reserve(ends.out, 0, NULL, &data));
    assert_ok(lanebus_commit(ends.out, 0));
    expect_words(ends.in, "(empty) (empty) (empty) (empty)");
}

static void pass_one_payload(struct ends ends, size_t size)
{
    assert_ok(send_payload(ends.out, size, size));
    assert_int_equal((uintptr_t)expect_payload(ends.in, size, size).data % 16, 0);
}

static void every_size_up_to_a_quarter_arrives_whole_and_aligned(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    for (size_t size = 0; size < 1100; size++)
        pass_one_payload(ends, size);
    /* Around each power of two, where a record with its header stops fitting something. */
    for (size_t power = 2 * KIB; power <= 256 * KIB; power *= 2)
        for (size_t size = power - 200; size <= power + 20; size += 4)
            pass_one_payload(ends, size);
    for (size_t power = 512 * KIB; power <= 8 * MIB; power *= 2) {
        pass_one_payload(ends, power / 2 + 1);
        pass_one_payload(ends, power);
    }
}

static void four_messages_of_a_quarter_fill_a_channel_exactly(void **state)
{
    struct fixture *f = *state;
    static const int64_t capacities[] = { 4 * KIB, 100000, MIB, 32 * MIB };
    for (size_t i = 0; i < COUNT_OF(capacities); i++) {
        size_t quarter = (size_t)capacities[i] / 4;
        struct ends ends = open_ends(
            f->bus, SETTINGS(.max_bytes = capacities[i], .when_full = LANEBUS_FULL_REJECT));
        for (int round = 0; round < 3; round++) {
            for (uint64_t key = 0; key < 4; key++)
                assert_ok(send_payload(ends.out, quarter, key));
            assert_result(send_payload(ends.out, 1, 0), -ENOBUFS);
            for (uint64_t key = 0; key < 4; key++)
                expect_payload(ends.in, quarter, key);
        }
        assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    }
}

static void an_oversized_message_is_refused_in_every_form(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_bytes = 8000));
    static char bytes[2001];
    struct iovec halves[] = { { bytes, 1000 }, { bytes, 1001 } };
    struct iovec whole = { bytes, 2001 };
    void *data;
    size_t stored;
    send_words(ends.out, "before");
    assert_error(lanebus_send(ends.out, bytes, 2001), -EMSGSIZE, "2001", "2000", "max-bytes");
    assert_error(lanebus_send_gather(ends.out, halves, 2, NULL), -EMSGSIZE, "2001");
    assert_error(lanebus_send_batch(ends.out, &whole, 1, NULL, &stored), -EMSGSIZE, "2001");
    assert_error(lanebus_reserve(ends.out, 2001, NULL, &data), -EMSGSIZE, "2001");
    assert_result(lanebus_reserve(ends.out, SIZE_MAX, NULL, &data), -EMSGSIZE);
    send_words(ends.out, "after");
    expect_words(ends.in, "before after");
    assert_int_equal(lanebus_consumer_missed(ends.in), 0);
}

static void gather_joins_its_parts(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct iovec parts[] = { { "ga", 2 }, { NULL, 0 }, { "the", 3 }, { "r", 1 } };
    assert_ok(lanebus_send_gather(ends.out, parts, COUNT_OF(parts), QOS(.priority = 7)));
    assert_int_equal(expect_text(ends.in, "gather").priority, 7);
    expect_nothing(ends.in);
}

static void gather_refuses_parts_whose_sum_overflows(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct iovec parts[] = { { "a", SIZE_MAX }, { "bc", 2 } };
    assert_result(lanebus_send_gather(ends.out, parts, 2, NULL), -EMSGSIZE);
    expect_nothing(ends.in);
}

static void a_batch_stops_at_the_first_message_that_is_not_stored(void **state)
{
    struct fixture *f = *state;
    struct ends ends =
        open_ends(f->bus, SETTINGS(.max_messages = 5, .when_full = LANEBUS_FULL_NEWEST));
    struct iovec batch[] = { { "a", 1 }, { "b", 1 }, { "c", 1 }, { "d", 1 } };
    size_t stored = 99;
    assert_ok(lanebus_send_batch(ends.out, batch, 0, NULL, &stored));
    assert_int_equal(stored, 0);
    assert_ok(lanebus_send_batch(ends.out, batch, 3, NULL, &stored));
    assert_int_equal(stored, 3);
    assert_result(lanebus_send_batch(ends.out, batch, 4, NULL, &stored), LANEBUS_DISCARDED);
    assert_int_equal(stored, 2);
    expect_words(ends.in, "a b c a b");
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.discarded, 1);
}

static void a_reservation_is_invisible_until_committed(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    void *data;
    assert_ok(lanebus_reserve(ends.out, 100, QOS(.priority = 2), &data));
    assert_int_equal((uintptr_t)data % 16, 0);
    payload_fill(data, 100, 1);
    expect_nothing(ends.in);
    assert_ok(lanebus_commit(ends.out, 100));
    assert_int_equal(expect_payload(ends.in, 100, 1).priority, 2);
}

static void what_a_commit_or_abort_leaves_out_never_shows(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    void *data;
    for (size_t size = 64; size <= 4 * MIB; size *= 4) {
        assert_ok(lanebus_reserve(ends.out, size, NULL, &data));
        memset(data, 0xff, size);
        payload_fill(data, 5, size);
        assert_ok(lanebus_commit(ends.out, 5));
        assert_int_equal(stat_of(f->bus, CHANNEL).bytes, 5);
        expect_payload(ends.in, 5, size);
        expect_nothing(ends.in);

        assert_ok(lanebus_reserve(ends.out, size, NULL, &data));
        memset(data, 0xff, size);
        lanebus_abort(ends.out);
        expect_nothing(ends.in);
        send_words(ends.out, "next");
        expect_words(ends.in, "next");
    }
    assert_int_equal(lanebus_consumer_missed(ends.in), 0);
}

static void aborting_or_closing_gives_the_room_back(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(
        f->bus, SETTINGS(.max_messages = 1, .max_bytes = MIB, .when_full = LANEBUS_FULL_REJECT));
    void *data;
    for (int i = 0; i < 200; i++) {
        assert_ok(lanebus_reserve(ends.out, MIB / 4, NULL, &data));
        lanebus_abort(ends.out);
        assert_ok(lanebus_reserve(ends.out, MIB / 4, NULL, &data));
        lanebus_producer_close(&ends.out);
        ends.out = open_producer(f->bus, CHANNEL);
    }
    send_words(ends.out, "only");
    assert_result(lanebus_reserve(ends.out, 1, NULL, &data), -ENOBUFS);
    expect_words(ends.in, "only");
}

static void an_open_reservation_makes_its_own_producer_busy(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct iovec part = { "x", 1 };
    void *data, *second;
    size_t stored;
    send_words(ends.out, "first");
    assert_ok(lanebus_reserve(ends.out, 4, NULL, &data));
    memcpy(data, "mine", sizeof(uint32_t));
    assert_error(lanebus_send(ends.out, "x", 1), -EBUSY, "reserv");
    assert_result(lanebus_send_gather(ends.out, &part, 1, NULL), -EBUSY);
    assert_result(lanebus_send_batch(ends.out, &part, 1, NULL, &stored), -EBUSY);
    assert_result(lanebus_reserve(ends.out, 1, NULL, &second), -EBUSY);
    send_words(open_producer(f->bus, CHANNEL), "other");
    expect_words(ends.in, "first other");
    assert_ok(lanebus_commit(ends.out, 4));
    expect_words(ends.in, "mine");
}

static void a_commit_needs_a_reservation_that_covers_it(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    void *data;
    assert_error(lanebus_commit(ends.out, 0), -EINVAL, "reserv");
    assert_ok(lanebus_reserve(ends.out, 40, NULL, &data));
    assert_error(lanebus_commit(ends.out, 41), -EINVAL, "41", "40");
    lanebus_abort(ends.out);
    lanebus_abort(ends.out);
    send_words(ends.out, "next");
    expect_words(ends.in, "next");
}

static void a_message_outlives_its_producer_and_its_connection(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    struct lanebus *other = connect_bus();
    send_words(open_producer(other, CHANNEL), "last words");
    lanebus_close(&other);
    wait_until(stat_of(f->bus, CHANNEL).producers == 0);
    expect_words(in, "last words");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(the_smallest_program_works),
        BUS_TEST(every_form_can_send_an_empty_payload),
        BUS_TEST(every_size_up_to_a_quarter_arrives_whole_and_aligned),
        BUS_TEST(four_messages_of_a_quarter_fill_a_channel_exactly),
        BUS_TEST(an_oversized_message_is_refused_in_every_form),
        BUS_TEST(gather_joins_its_parts),
        BUS_TEST(gather_refuses_parts_whose_sum_overflows),
        BUS_TEST(a_batch_stops_at_the_first_message_that_is_not_stored),
        BUS_TEST(a_reservation_is_invisible_until_committed),
        BUS_TEST(what_a_commit_or_abort_leaves_out_never_shows),
        BUS_TEST(aborting_or_closing_gives_the_room_back),
        BUS_TEST(an_open_reservation_makes_its_own_producer_busy),
        BUS_TEST(a_commit_needs_a_reservation_that_covers_it),
        BUS_TEST(a_message_outlives_its_producer_and_its_connection),
    };
    return run_on_default_loop(tests);
}
