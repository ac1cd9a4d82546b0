/* A producer that replaces the oldest message without a census, and all that must make it count. */
#include "tests/shm/lab.h"

enum { LANE = 4, LIMIT = 8, SIZE = 100 };

static const struct reader_options holding, leasing = { .is_leased = true, .manual_ack = true };

struct full {
    struct lab *lab;
    struct writer *writer;
    struct reader *stalled;
    uint64_t sent; /* which is the next key */
};

static struct full open_limited(void **state, int64_t max_messages, struct reader_options options)
{
    struct lab *lab = lab_open(state, .max_messages = max_messages, .max_bytes = 4096,
                               .when_full = LANEBUS_FULL_OLDEST);
    return (struct full){ lab, lab_untimed_writer(lab, 0), lab_reader(lab, 0, options), 0 };
}

/* Sends as lanebus_send() does. Returns whether that was by rotation. */
static bool rotates(struct full *f, size_t size)
{
    struct tail *tail = &f->writer->tails[LANE];
    if (!writer_rotates(f->writer, tail, size, 0)) {
        assert_ok(lab_send(f->writer, LANE, size, f->sent++));
        return false;
    }
    payload_fill(writer_draft_at(tail, size).payload, size, f->sent++);
    writer_finish_plain(f->writer, &f->writer->tickets, tail, tail->at, size);
    return true;
}

static void start_rotating(struct full *f)
{
    for (int sends = 0; !rotates(f, SIZE); sends++)
        assert_true(sends < 100);
}

static struct full open_rotating(void **state)
{
    struct full f = open_limited(state, LIMIT, holding);
    start_rotating(&f);
    return f;
}

static uint64_t evicted(const struct full *f)
{
    assert_int_equal(f->writer->admission.slot->evicted.pending, 0);
    return f->writer->admission.slot->evicted.counted;
}

/* Returns how many the reader has missed before them. */
static uint64_t expect_newest(const struct full *f, struct reader *reader, uint64_t count)
{
    uint64_t missed = 0;
    for (uint64_t key = f->sent - count; key < f->sent; key++)
        missed += lab_expect(reader, SIZE, key).missed;
    lab_expect_nothing(reader);
    return missed;
}

static void a_rotation_keeps_exactly_the_limit_past_links_and_trailers(void **state)
{
    enum { SENDS = 1000 };
    struct full f = open_rotating(state);
    unsigned rotations = 0;
    for (int i = 0; i < SENDS; i++) {
        if (i % 50 == 0)
            writer_set_hints(f.writer, LANEBUS_HINT_NO_TIME); /* the next record has a trailer */
        rotations += rotates(&f, SIZE);
        assert_int_equal(evicted(&f), f.sent - LIMIT);
    }
    assert_in_range(rotations, SENDS * 3 / 4, SENDS - 2 * SENDS / 50);
    assert_int_equal(expect_newest(&f, f.stalled, LIMIT), f.sent - LIMIT);
}

/* The other reader is ahead, so its streak leaves the rotation alone. */
static void a_rotation_ends_the_streak_of_a_reader_that_it_overtakes(void **state)
{
    struct full f = open_limited(state, LIMIT, holding);
    struct reader *ahead = lab_reader(f.lab, 1, holding);
    start_rotating(&f);
    lab_expect(ahead, SIZE, f.sent - LIMIT);
    assert_non_null(ahead->streak.at);
    assert_true(rotates(&f, SIZE) && rotates(&f, SIZE));
    assert_int_equal(expect_newest(&f, ahead, LIMIT), 1);
}

static void a_cursor_that_has_moved_has_made_room(void **state)
{
    struct full f = open_rotating(state);
    uint64_t before = evicted(&f);
    lab_expect(f.stalled, SIZE, f.sent - LIMIT);
    assert_false(rotates(&f, SIZE));
    assert_int_equal(evicted(&f), before);
    assert_int_equal(expect_newest(&f, f.stalled, LIMIT), 0);
}

/* As after a purge whose daemon has halted before it announced that. */
static void a_floor_that_has_moved_has_made_room_and_is_not_lowered(void **state)
{
    struct full f = open_rotating(state);
    uint64_t before = evicted(&f);
    channel_ring(&f.lab->channel, LANE)->floor += 3;
    assert_false(rotates(&f, SIZE));
    assert_int_equal(evicted(&f), before);
    expect_newest(&f, f.stalled, LIMIT - 2);
}

static void a_rotation_drops_only_what_the_limit_of_bytes_needs(void **state)
{
    static const struct {
        size_t size;
        uint64_t dropped;
    } steps[] = { { 196, 1 } /* to the last byte */, { 101, 2 }, { 99, 0 }, { 100, 1 } };
    struct full f = open_limited(state, 1000, holding);
    start_rotating(&f);
    assert_int_equal(evicted(&f), f.sent - 4096 / SIZE);
    unsigned rotations = 0;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        uint64_t before = evicted(&f);
        rotations += rotates(&f, steps[i].size);
        assert_int_equal(evicted(&f) - before, steps[i].dropped);
    }
    assert_int_equal(rotations, COUNT_OF(steps));
}

static void bytes_that_a_rotation_has_used_are_in_no_budget(void **state)
{
    struct full f = open_limited(state, 1000, holding);
    start_rotating(&f);
    assert_true(rotates(&f, SIZE + 4096 % SIZE));
    uint64_t before = evicted(&f);
    assert_ok(lab_send(f.writer, LANE + 1, 1, 0));
    assert_int_equal(evicted(&f), before + 1);
}

static void a_message_that_is_too_large_drops_nothing(void **state)
{
    struct full f = open_rotating(state);
    size_t largest = f.lab->channel.geometry.max_message_size;
    assert_false(writer_rotates(f.writer, &f.writer->tails[LANE], largest + 1, 0));
    assert_true(rotates(&f, largest));
}

static void an_aborted_reservation_leaves_its_room_to_the_next_send(void **state)
{
    struct full f = open_rotating(state);
    struct draft draft;
    assert_ok(lab_draft(f.writer, LANE, SIZE, 0, &draft));
    writer_abandon(f.writer, &draft);
    uint64_t before = evicted(&f);
    rotates(&f, SIZE);
    assert_int_equal(evicted(&f), before);
    expect_newest(&f, f.stalled, LIMIT);
}

static void nothing_rotates_while_another_lane_stores_a_message(void **state)
{
    struct full f = open_limited(state, 1000, holding);
    start_rotating(&f);
    assert_ok(lab_send(f.writer, LANE + 1, 4096 % SIZE, 0));
    assert_false(rotates(&f, SIZE));
    uint64_t before = evicted(&f);
    assert_false(rotates(&f, SIZE + 1));
    assert_int_equal(evicted(&f), before + 2);
}

static void a_second_producer_ends_a_rotation_for_as_long_as_it_stays(void **state)
{
    struct full f = open_rotating(state);
    lab_writer(f.lab, 1);
    for (int i = 0; i < LIMIT; i++)
        assert_false(rotates(&f, SIZE));
    assert_ok(slots_close_producer(&f.lab->channel, 1));
    start_rotating(&f);
    expect_newest(&f, f.stalled, LIMIT);
}

static void expect_rejection(struct full *f)
{
    assert_false(writer_rotates(f->writer, &f->writer->tails[LANE], SIZE, 0));
    assert_result(lab_send(f->writer, LANE, SIZE, 0), -ENOBUFS);
}

static void set_policy(struct lab *lab, enum lanebus_when_full when_full)
{
    lab->settings.when_full = when_full;
    slots_set_live(&lab->channel, &lab->settings);
}

static void a_new_policy_ends_a_rotation_even_if_a_commit_meets_it_first(void **state)
{
    struct full f = open_rotating(state);
    set_policy(f.lab, LANEBUS_FULL_REJECT);
    expect_rejection(&f);

    struct draft draft;
    set_policy(f.lab, LANEBUS_FULL_OLDEST);
    start_rotating(&f);
    assert_ok(lab_draft(f.writer, LANE, SIZE, 0, &draft));
    set_policy(f.lab, LANEBUS_FULL_REJECT);
    writer_refresh(f.writer, false);
    writer_finish(f.writer, &draft, SIZE, 0, 0);
    tickets_renew(&f.writer->tickets, f.writer->admission.epoch); /* opens the gate */
    expect_rejection(&f);
}

static void a_lone_worker_ends_a_rotation_with_its_first_lease(void **state)
{
    struct full f = open_limited(state, LIMIT, leasing);
    start_rotating(&f);
    lab_expect(f.stalled, SIZE, f.sent - LIMIT);
    assert_false(rotates(&f, SIZE));
    expect_newest(&f, f.stalled, LIMIT - 1);
}

static void leases_that_another_subscription_takes_count_as_stored(void **state)
{
    enum { HELD = 3 };
    struct full f = open_limited(state, LIMIT, holding);
    struct reader *worker = lab_reader(f.lab, 1, leasing);
    while (evicted(&f) < 2)
        rotates(&f, SIZE);
    for (uint64_t i = 0; i < HELD; i++)
        lab_expect(worker, SIZE, f.sent - LIMIT + i);
    for (int i = 0; i < HELD; i++)
        rotates(&f, SIZE);
    expect_newest(&f, f.stalled, LIMIT - HELD);
}

static void expect_damage(void **state, uint64_t word, const char *cause)
{
    if (*state)
        lab_teardown(state);
    struct full f = open_rotating(state);
    ((struct record *)f.writer->admission.rotation.front->at)->word = word;
    assert_false(writer_rotates(f.writer, &f.writer->tails[LANE], SIZE, 0));
    assert_error(lab_send(f.writer, LANE, SIZE, 0), -EBADMSG, cause);
}

static void a_stray_word_at_the_front_is_an_error(void **state)
{
    expect_damage(state, 0, "does not hold");
    expect_damage(state, record_word(UINT32_MAX, 0, RECORD_MESSAGE), "past its block");
    expect_damage(state, record_word(SIZE, 0, 0), "no known kind");
    expect_damage(state, record_word(0, 5000, RECORD_LINK), "missing");
}

static void a_stray_size_at_the_front_cannot_lead_out_of_the_block(void **state)
{
    struct full f = open_rotating(state);
    const struct walker *front = f.writer->admission.rotation.front;
    size_t rest = front->end - front->at - sizeof(struct record);
    ((struct record *)front->at)->word = record_word(rest, 0, RECORD_MESSAGE);
    channel_ring(&f.lab->channel, LANE)->tail.bytes += rest;
    assert_false(writer_rotates(f.writer, &f.writer->tails[LANE], SIZE, 0));
    assert_error(lab_send(f.writer, LANE, SIZE, 0), -EBADMSG, "past its block");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LAB_TEST(a_rotation_keeps_exactly_the_limit_past_links_and_trailers),
        LAB_TEST(a_rotation_ends_the_streak_of_a_reader_that_it_overtakes),
        LAB_TEST(a_cursor_that_has_moved_has_made_room),
        LAB_TEST(a_floor_that_has_moved_has_made_room_and_is_not_lowered),
        LAB_TEST(a_rotation_drops_only_what_the_limit_of_bytes_needs),
        LAB_TEST(bytes_that_a_rotation_has_used_are_in_no_budget),
        LAB_TEST(a_message_that_is_too_large_drops_nothing),
        LAB_TEST(an_aborted_reservation_leaves_its_room_to_the_next_send),
        LAB_TEST(nothing_rotates_while_another_lane_stores_a_message),
        LAB_TEST(a_second_producer_ends_a_rotation_for_as_long_as_it_stays),
        LAB_TEST(a_new_policy_ends_a_rotation_even_if_a_commit_meets_it_first),
        LAB_TEST(a_lone_worker_ends_a_rotation_with_its_first_lease),
        LAB_TEST(leases_that_another_subscription_takes_count_as_stored),
        LAB_TEST(a_stray_word_at_the_front_is_an_error),
        LAB_TEST(a_stray_size_at_the_front_cannot_lead_out_of_the_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
