/* What a message says of itself: its id, its time and its sender. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <unistd.h>

static struct lanebus_message pass_message(struct ends ends)
{
    send_words(ends.out, "x");
    return expect_text(ends.in, "x");
}

static void now_reads_the_monotonic_clock(void **state)
{
    (void)state;
    int64_t before = time_on(CLOCK_MONOTONIC);
    int64_t now = lanebus_now();
    assert_in_range(now, before, time_on(CLOCK_MONOTONIC));
}

static void serials_rise_with_each_send_whatever_the_lane(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    uint64_t previous = 0;
    for (int i = 0; i < 30; i++) {
        if (i == 15)
            open_producer(f->bus, CHANNEL); /* a lone producer may count in another way */
        assert_ok(lanebus_producer_set_priority(ends.out, i * 7 % LANEBUS_LANES));
        struct lanebus_message m = pass_message(ends);
        assert_true(m.serial > previous);
        assert_int_equal(m.sender, lanebus_producer_id(ends.out));
        previous = m.serial;
    }
}

static void no_two_producers_of_a_bus_share_an_id(void **state)
{
    struct fixture *f = *state;
    uint64_t ids[12];
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        struct lanebus_producer *out = open_producer(f->bus, i % 2 ? "odd" : "even");
        assert_string_equal(lanebus_producer_channel(out), i % 2 ? "odd" : "even");
        ids[i] = lanebus_producer_id(out);
        for (size_t earlier = 0; earlier < i; earlier++)
            assert_int_not_equal(ids[earlier], ids[i]);
        if (i < 8)
            lanebus_producer_close(&out);
    }
}

static void send_and_leave(void *id)
{
    struct lanebus *bus = connect_bus();
    struct lanebus_producer *out = open_producer(bus, CHANNEL);
    *(uint64_t *)id = lanebus_producer_id(out);
    send_words(out, "x");
    lanebus_close(&bus);
}

static void a_message_names_its_sender_after_others_took_its_place(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    struct child *senders[3];
    uint64_t *ids = shared_memory(COUNT_OF(senders) * sizeof(*ids));
    for (size_t i = 0; i < COUNT_OF(senders); i++) {
        senders[i] = child_fork(send_and_leave, &ids[i]);
        assert_int_equal(child_wait(senders[i]), 0);
        wait_until(stat_of(f->bus, CHANNEL).producers == 0);
    }
    for (size_t i = 0; i < COUNT_OF(senders); i++) {
        struct lanebus_message m = expect_text(in, "x");
        assert_int_equal(m.sender, ids[i]);
        assert_int_equal(m.sender_pid, senders[i]->pid);
        assert_int_equal(m.sender_uid, geteuid());
    }
}

static void the_time_is_coarse_unless_a_precise_one_is_asked_for(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    int64_t before = time_on(CLOCK_REALTIME_COARSE);
    int64_t sent = pass_message(ends).time_ns;
    assert_in_range(sent, before, time_on(CLOCK_REALTIME_COARSE));

    assert_ok(lanebus_producer_set_hints(ends.out, LANEBUS_HINT_PRECISE_TIME));
    before = time_on(CLOCK_REALTIME);
    sent = pass_message(ends).time_ns;
    assert_in_range(sent, before, time_on(CLOCK_REALTIME));
}

static void hints_turn_the_id_and_the_time_off_and_on_again(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    static const unsigned choices[] = { LANEBUS_HINT_NO_ID, LANEBUS_HINT_NO_TIME,
                                        LANEBUS_HINT_NO_ID | LANEBUS_HINT_NO_TIME, 0 };
    assert_int_equal(lanebus_producer_hints(ends.out), 0);
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        assert_ok(lanebus_producer_set_hints(ends.out, choices[i]));
        assert_int_equal(lanebus_producer_hints(ends.out), choices[i]);
        struct lanebus_message m = pass_message(ends);
        assert_int_equal(m.serial == 0, (choices[i] & LANEBUS_HINT_NO_ID) != 0);
        assert_int_equal(m.time_ns == 0, (choices[i] & LANEBUS_HINT_NO_TIME) != 0);
        assert_int_equal(m.sender, lanebus_producer_id(ends.out));
    }
}

static void an_unknown_hint_is_refused(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    assert_error(lanebus_producer_set_hints(out, 1U << 20), -EINVAL, "hint");
    assert_int_equal(lanebus_producer_hints(out), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(now_reads_the_monotonic_clock),
        BUS_TEST(serials_rise_with_each_send_whatever_the_lane),
        BUS_TEST(no_two_producers_of_a_bus_share_an_id),
        BUS_TEST(a_message_names_its_sender_after_others_took_its_place),
        BUS_TEST(the_time_is_coarse_unless_a_precise_one_is_asked_for),
        BUS_TEST(hints_turn_the_id_and_the_time_off_and_on_again),
        BUS_TEST(an_unknown_hint_is_refused),
    };
    return run_on_default_loop(tests);
}
