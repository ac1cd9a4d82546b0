/* Merging and limits in states that a stress run rarely reaches, and rings that are damaged. */
#include "tests/shm/lab.h"

static const struct reader_options holding;

static void order_holds_while_the_ticket_counter_wraps(void **state)
{
    struct lab *lab = lab_open(state, .order = LANEBUS_ORDER_FIFO);
    lab->channel.signals->tickets = (uint64_t)-4096;
    struct writer *writers[] = { lab_writer(lab, 0), lab_writer(lab, 1) };
    struct reader *reader = lab_reader(lab, 0, holding);
    for (int key = 0; key < 100; key++)
        assert_ok(lab_send(writers[key % 2], key % 10, 8, key));
    assert_true(lab->channel.signals->tickets < UINT32_MAX);
    for (int key = 0; key < 100; key++)
        assert_int_not_equal(lab_expect(reader, 8, key).serial, 0);
}

/* As when a producer needs the blocks, which it announces to nobody. */
static void a_lossy_reader_skips_to_floors_that_rose_in_all_its_rings(void **state)
{
    struct lab *lab = lab_open(state, .order = LANEBUS_ORDER_FIFO);
    struct writer *writer = lab_writer(lab, 0);
    struct reader *reader = lab_reader(lab, 0, (struct reader_options){ .lossy = true });
    for (int key = 0; key < 6; key++)
        assert_ok(lab_send(writer, key % 2, 8, key));
    lab_expect(reader, 8, 0);
    channel_ring(&lab->channel, 0)->floor = channel_ring(&lab->channel, 1)->floor = 2;
    assert_int_equal(lab_expect(reader, 8, 4).missed, 3);
    lab_expect(reader, 8, 5);
}

static void a_backlog_that_was_vouched_for_still_yields_to_a_higher_lane(void **state)
{
    enum { WRITERS = 8 };
    struct lab *lab = lab_open(state, 0);
    struct reader *reader = lab_reader(lab, 0, holding);
    struct writer *writers[WRITERS];
    for (uint32_t i = 0; i < WRITERS; i++) {
        writers[i] = lab_writer(lab, i);
        for (int lane = 4; lane <= 5; lane++) {
            assert_ok(lab_send(writers[i], lane, 8, i));
            lab_expect(reader, 8, i);
        }
    }
    for (uint64_t key = 0; key < 50; key++)
        assert_ok(lab_send(writers[0], 4, 8, key));
    lab_expect(reader, 8, 0);
    assert_int_equal(reader->taken->vouched, 51);

    assert_ok(lab_send(writers[3], 4, 8, 100));
    assert_ok(lab_send(writers[0], 4, 8, 101));
    assert_ok(lab_send(writers[2], 5, 8, 200));
    lab_expect(reader, 8, 200);
    for (uint64_t key = 1; key < 50; key++)
        lab_expect(reader, 8, key);
    lab_expect(reader, 8, 100);
    lab_expect(reader, 8, 101);
}

static void an_idle_producers_budget_takes_no_room_and_cannot_overfill(void **state)
{
    struct lab *lab = lab_open(state, .max_messages = 100, .when_full = LANEBUS_FULL_REJECT);
    struct writer *idle = lab_writer(lab, 0), *busy = lab_writer(lab, 1);
    lab_reader(lab, 0, holding);
    assert_ok(lab_send(idle, 4, 8, 0));
    assert_true(idle->admission.slot->claim.seq > 1);
    for (int i = 1; i < 100; i++)
        assert_ok(lab_send(busy, 4, 8, 0));
    assert_result(lab_send(busy, 4, 8, 0), -ENOBUFS);
    assert_result(lab_send(idle, 4, 8, 0), -ENOBUFS);
}

static void a_claim_from_a_future_epoch_counts_for_nothing(void **state)
{
    struct lab *lab = lab_open(state, .max_messages = 100, .when_full = LANEBUS_FULL_REJECT);
    struct writer *idle = lab_writer(lab, 0), *busy = lab_writer(lab, 1);
    lab_reader(lab, 0, holding);
    assert_ok(lab_send(idle, 4, 8, 0));
    idle->admission.slot->claim_epoch = UINT64_MAX;
    for (int i = 1; i < 100; i++)
        assert_ok(lab_send(busy, 4, 8, 0));
}

static void a_cursor_caught_between_its_two_stores_hides_no_bytes(void **state)
{
    struct lab *lab = lab_open(state, .max_bytes = 4096, .when_full = LANEBUS_FULL_REJECT);
    struct writer *writer = lab_writer(lab, 0);
    lab_reader(lab, 0, holding);
    lab_reader(lab, 1, holding);
    for (int i = 0; i < 4; i++)
        assert_ok(lab_send(writer, 4, 1024, 0));
    channel_cursor(&lab->channel, 0, 4)->bytes = 1024;
    assert_result(lab_send(writer, 4, 1024, 0), -ENOBUFS);
}

static void a_cursor_caught_at_a_floor_that_a_peer_has_raised_hides_no_bytes(void **state)
{
    struct lab *lab = lab_open(state, .max_bytes = 4096, .when_full = LANEBUS_FULL_REJECT);
    struct writer *writer = lab_writer(lab, 0);
    struct reader *readers[] = { lab_reader(lab, 0, holding), lab_reader(lab, 1, holding) };
    for (int i = 0; i < 4; i++)
        assert_ok(lab_send(writer, 4, 1024, 0));
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        lab_expect(readers[i], 1024, 0);
    channel_ring(&lab->channel, 4)->floor = 1;
    channel_cursor(&lab->channel, 0, 4)->bytes = 4096; /* with a batch of three */
    assert_ok(lab_send(writer, 4, 1024, 0));
    assert_result(lab_send(writer, 4, 1024, 0), -ENOBUFS);
}

static void an_aborted_alarm_leaves_its_reserved_room_to_no_other_lane(void **state)
{
    struct lab *lab =
        lab_open(state, .max_messages = 1, .reserve = 1, .when_full = LANEBUS_FULL_REJECT);
    struct writer *writer = lab_writer(lab, 0);
    struct draft draft;
    lab_reader(lab, 0, holding);
    assert_ok(lab_send(writer, 4, 8, 0));
    assert_ok(lab_draft(writer, ALARM_LANE, 8, 0, &draft));
    writer_abandon(writer, &draft);
    assert_result(lab_send(writer, 4, 8, 0), -ENOBUFS);
}

static void a_waiting_reader_notices_that_its_block_was_reused(void **state)
{
    struct lab *lab = lab_open(state, .max_messages = 4, .when_full = LANEBUS_FULL_OLDEST);
    struct writer *writer = lab_writer(lab, 0);
    assert_result(lab_send(writer, 4, 8, 0), LANEBUS_UNHEARD);
    lab_reader(lab, 0, holding);
    assert_ok(lab_send(writer, 4, 8, 0));
    struct reader *late = lab_reader(lab, 1, holding); /* it waits in a block without a pin */
    lab_expect_nothing(late);

    for (uint64_t key = 0; key < 10000; key++)
        assert_ok(lab_send(writer, 4, 64, key));
    assert_int_equal(lab_expect(late, 64, 9996).missed, 9996);
}

static void expect_damage(void **state, uint64_t word, const char *cause)
{
    if (*state)
        lab_teardown(state);
    struct lab *lab = lab_open(state, 0);
    struct writer *writer = lab_writer(lab, 0);
    struct reader *reader = lab_reader(lab, 0, holding);
    assert_ok(lab_send(writer, 4, 8, 0));
    lab_expect(reader, 8, 0);
    ((struct record *)writer->tails[4].at)->word = word;
    assert_error(lab_receive(reader, &(struct lanebus_message){ 0 }), -EBADMSG, "damaged", cause);
    assert_result(lab_receive(reader, &(struct lanebus_message){ 0 }), -EBADMSG);
}

static void a_damaged_record_is_an_error(void **state)
{
    expect_damage(state, record_word(1 << 20, 0, RECORD_MESSAGE), "past its block");
    expect_damage(state, record_word(8, 0, 0), "no known kind");
    expect_damage(state, record_word(0, 0, RECORD_LINK), "circle");
    expect_damage(state, record_word(0, 5000, RECORD_LINK), "missing");
    expect_damage(state, record_word(8, 5000, RECORD_MESSAGE | RECORD_EXTENT), "past the arena");
    expect_damage(state, record_word(8, 0, RECORD_MESSAGE | RECORD_EXTENT), "another owner");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LAB_TEST(order_holds_while_the_ticket_counter_wraps),
        LAB_TEST(a_lossy_reader_skips_to_floors_that_rose_in_all_its_rings),
        LAB_TEST(a_backlog_that_was_vouched_for_still_yields_to_a_higher_lane),
        LAB_TEST(an_idle_producers_budget_takes_no_room_and_cannot_overfill),
        LAB_TEST(a_claim_from_a_future_epoch_counts_for_nothing),
        LAB_TEST(a_cursor_caught_between_its_two_stores_hides_no_bytes),
        LAB_TEST(a_cursor_caught_at_a_floor_that_a_peer_has_raised_hides_no_bytes),
        LAB_TEST(an_aborted_alarm_leaves_its_reserved_room_to_no_other_lane),
        LAB_TEST(a_waiting_reader_notices_that_its_block_was_reused),
        LAB_TEST(a_damaged_record_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
