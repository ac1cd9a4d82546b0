/* Damage that could keep a loop going: each case is built by hand, and must end in an error. */
#include <unistd.h>

#include "tests/shm/lab.h"

#define LANE     4
#define DEADLINE 60 /* seconds for the whole program, since the fault is a hang */

static struct reader *plain_reader(struct lab *lab)
{
    return lab_reader(lab, 0, (struct reader_options){ 0 });
}

/* With many idle rings, a reader looks ahead in the one that has a message. */
static void a_link_back_to_its_own_block_is_an_error(void **state)
{
    struct lab *lab = lab_open(state, .order = LANEBUS_ORDER_FIFO);
    struct writer *writer = lab_writer(lab, 0);
    struct reader *reader = plain_reader(lab);
    for (int lane = 0; lane < LANES - 1; lane++) {
        assert_ok(lab_send(writer, lane, 10, 1));
        lab_expect(reader, 10, 1);
    }
    const struct tail *tail = &writer->tails[LANES - 1];
    assert_ok(lab_send(writer, LANES - 1, 10, 2));
    ((struct record *)tail->at)->word = record_word(0, tail->unit, RECORD_LINK);

    lab_expect(reader, 10, 2);
    assert_error(lab_receive(reader, &(struct lanebus_message){ 0 }), -EBADMSG, "circle");
}

static void a_ring_whose_count_would_wrap_is_an_error(void **state)
{
    struct lab *lab = lab_open(state, 0);
    struct writer *writer = lab_writer(lab, 0);
    struct reader *reader = plain_reader(lab);
    assert_ok(lab_send(writer, LANE, 10, 1));
    assert_ok(lab_send(writer, LANE, 10, 2));
    lab->channel.blocks[writer->tails[LANE].unit].first.seq = UINT64_MAX - 1;
    channel_ring(&lab->channel, LANE)->floor = UINT64_MAX - 1;
    assert_error(lab_receive(reader, &(struct lanebus_message){ 0 }), -EBADMSG, "missing");
}

static void an_impossible_count_is_an_error_and_not_a_full_channel(void **state)
{
    struct lab *lab = lab_open(state, 0);
    struct writer *writer = lab_writer(lab, 0);
    plain_reader(lab);
    assert_ok(lab_send(writer, LANE, 10, 1));
    channel_ring(&lab->channel, LANE)->tail.seq = UINT64_C(1) << 30;
    assert_error(lab_send(lab_writer(lab, 1), LANE, 10, 2), -EBADMSG, "more messages");
}

static void a_block_of_an_impossible_length_is_an_error(void **state)
{
    struct lab *lab = lab_open(state, 0);
    assert_int_equal(pool_claim(&lab->channel, 0, 1, 0), 0);
    const uint64_t owners[] = { BLOCK_CLAIMED, BLOCK_FREE | 2 << 2 };
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        lab->channel.blocks[0].owner = owners[i];
        assert_error(pool_claim(&lab->channel, 0, 1, 0), -EBADMSG, "no length, or ends past");
    }
}

/* The ring is in no census, so it seems that its producer has always just taken the room. */
static void a_ring_that_was_never_announced_fails_a_transaction(void **state)
{
    struct lab *lab = lab_open(state, .max_messages = 10);
    struct writer *writer = lab_writer(lab, 0);
    lab_writer(lab, 1);
    plain_reader(lab);
    const struct position amounts[LANES] = { [LANE] = { 1, 10 } };
    assert_ok(writer_admit_all(writer, amounts));
    lab->channel.slots[1].lanes = 1;
    lab->channel.slots[1].rings[0].tail.seq = 10;
    assert_error(writer_admit_all(writer, amounts), -EBADMSG, "never settle");
}

/* The daemon passes on the times that it finds in a dead letter or a journal. */
static void any_send_time_is_carried(void **state)
{
    struct lab *lab = lab_open(state, .order = LANEBUS_ORDER_ANY);
    struct writer *writer = lab_writer(lab, 0);
    struct reader *reader = plain_reader(lab);
    const int64_t times[] = { INT64_MAX, INT64_MIN, INT64_MAX };
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        struct draft draft;
        assert_ok(lab_draft(writer, LANE, 10, i, &draft));
        writer_finish(writer, &draft, 10, times[i], 0);
        assert_int_equal(lab_expect(reader, 10, i).time_ns, times[i]);
    }
}

static void a_rouse_is_seen_by_a_sleeper_whose_mark_was_cleared(void **state)
{
    (void)state;
    struct event event = { 0 };
    uint32_t cleared = event_prepare(&event) & ~(uint32_t)EVENT_SLEEPER;
    event.word = cleared;
    event_rouse(&event);
    assert_false(event_sleep(&event, cleared, NEVER));
}

static void a_bound_is_applied_to_the_value_that_is_used(void **state)
{
    (void)state;
    _Atomic uint32_t changing = 1;
    assert_int_equal(MIN(atomic_fetch_add(&changing, 100), 10), 1);
    assert_int_equal(MAX(10, atomic_fetch_sub(&changing, 100)), 101);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LAB_TEST(a_link_back_to_its_own_block_is_an_error),
        LAB_TEST(a_ring_whose_count_would_wrap_is_an_error),
        LAB_TEST(an_impossible_count_is_an_error_and_not_a_full_channel),
        LAB_TEST(a_block_of_an_impossible_length_is_an_error),
        LAB_TEST(a_ring_that_was_never_announced_fails_a_transaction),
        LAB_TEST(any_send_time_is_carried),
        cmocka_unit_test(a_rouse_is_seen_by_a_sleeper_whose_mark_was_cleared),
        cmocka_unit_test(a_bound_is_applied_to_the_value_that_is_used),
    };
    alarm(DEADLINE);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
