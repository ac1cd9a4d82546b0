/* A consumer's streak, and each of the things that must end it. */
#include "tests/shm/lab.h"

enum { LANE = 4, HIGHER = 5, BATCH = 64 };

struct stream {
    struct lab *lab;
    struct writer *writer;
    struct reader *reader;
};

/* Its blocks have 4 KiB. */
static struct stream open_stream(void **state, enum lanebus_when_full when_full)
{
    struct lab *lab =
        lab_open(state, .max_messages = 256, .max_bytes = 64 << 10, .when_full = when_full);
    return (struct stream){ lab, lab_untimed_writer(lab, 0),
                            lab_reader(lab, 0, (struct reader_options){ 0 }) };
}

static void send_keys(struct writer *writer, int lane, size_t size, uint64_t first, uint64_t count)
{
    for (uint64_t key = first; key < first + count; key++)
        assert_ok(lab_send(writer, lane, size, key));
}

/* Leaves the writer's ring idle, and pinned by the reader. */
static void exchange(struct writer *writer, int lane, struct reader *reader)
{
    assert_ok(lab_send(writer, lane, 8, 0));
    lab_expect(reader, 8, 0);
}

static struct lanebus_message expect_in_streak(struct reader *reader, size_t size, uint64_t key)
{
    struct lanebus_message message = { 0 };
    assert_true(reader_next_in_streak(reader, &message));
    assert_int_equal(message.size, size);
    assert_true(payload_matches(message.data, size, key));
    return message;
}

static void expect_batch(struct reader *reader, size_t size, uint64_t first, size_t count)
{
    struct lanebus_message messages[BATCH];
    assert_int_equal(streak_take_batch(&reader->streak, &reader->merge, messages, BATCH), count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(messages[i].size, size);
        assert_true(payload_matches(messages[i].data, size, first + i));
    }
}

static void expect_open_but_halted(struct reader *reader)
{
    assert_non_null(reader->streak.at);
    assert_false(reader_next_in_streak(reader, &(struct lanebus_message){ 0 }));
    expect_batch(reader, 0, 0, 0);
    assert_false(reader_stays_empty(reader));
}

static void expect_cursor(const struct stream *stream, uint64_t seq, uint64_t bytes)
{
    struct position cursor = position_load(channel_cursor(&stream->lab->channel, 0, LANE));
    assert_int_equal(cursor.seq, seq);
    assert_int_equal(cursor.bytes, bytes);
}

static void a_streak_runs_to_the_end_of_its_block_and_starts_again_in_the_next(void **state)
{
    struct stream s = open_stream(state, LANEBUS_FULL_BLOCK);
    uint64_t sent = 0;
    for (; lab_count_blocks(s.lab, BLOCK_CHAIN) < 2; sent++)
        assert_ok(lab_send(s.writer, LANE, 100, sent));
    send_keys(s.writer, LANE, 100, sent, 1);

    lab_expect(s.reader, 100, 0);
    expect_batch(s.reader, 100, 1, sent - 2);
    expect_open_but_halted(s.reader);
    assert_int_equal(lab_expect(s.reader, 100, sent - 1).missed, 0);
    expect_in_streak(s.reader, 100, sent);
    expect_cursor(&s, sent + 1, (sent + 1) * 100);
    assert_true(reader_stays_empty(s.reader));
}

/* The word after a record has to lie in its block too. */
static void a_stray_record_that_fills_the_rest_of_the_block_is_an_error(void **state)
{
    struct stream s = open_stream(state, LANEBUS_FULL_BLOCK);
    exchange(s.writer, LANE, s.reader);
    const struct tail *tail = &s.writer->tails[LANE];
    struct record *record = (struct record *)tail->at;
    record->ticket = s.writer->tickets.next;
    size_t rest = tail->end - tail->at - sizeof *record;
    record->word =
        record_word(rest - sizeof(struct record_times), 0, RECORD_MESSAGE | RECORD_TIMES);
    ((struct record_times *)tail->end)[-1].expiry = NEVER;
    expect_open_but_halted(s.reader);
    record->word = record_word(rest, 0, RECORD_MESSAGE);
    expect_open_but_halted(s.reader);
    assert_error(lab_receive(s.reader, &(struct lanebus_message){ 0 }), -EBADMSG, "past its block");
}

static void a_streak_follows_a_changing_size_singly_and_in_a_batch(void **state)
{
    static const size_t sizes[] = { 8, 8, 9, 0, 0, 16, 17, 300, 8 };
    enum { COUNT = COUNT_OF(sizes) };
    struct stream s = open_stream(state, LANEBUS_FULL_BLOCK);
    exchange(s.writer, LANE, s.reader);
    for (size_t key = 0; key < (size_t)2 * COUNT; key++)
        send_keys(s.writer, LANE, sizes[key % COUNT], key, 1);

    uint64_t bytes = 8;
    for (size_t i = 0; i < COUNT; i++) {
        expect_in_streak(s.reader, sizes[i], i);
        expect_cursor(&s, 2 + i, bytes += sizes[i]);
    }
    struct lanebus_message batch[BATCH];
    assert_int_equal(streak_take_batch(&s.reader->streak, &s.reader->merge, batch, BATCH), COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(batch[i].size, sizes[i]);
        assert_true(payload_matches(batch[i].data, sizes[i], COUNT + i));
        bytes += sizes[i];
    }
    expect_cursor(&s, 1 + 2 * COUNT, bytes);
}

static void send_at(struct writer *writer, uint64_t key, int64_t now, int64_t ttl_ms)
{
    struct draft draft;
    assert_ok(lab_draft(writer, LANE, 8, key, &draft));
    writer_finish(writer, &draft, 8, now, ttl_ms);
}

/* Its 16 bytes end with `claimed`, the size of its properties. */
static void send_with_properties(struct writer *writer, uint64_t key, uint16_t claimed)
{
    struct draft draft;
    assert_ok(lab_draft(writer, LANE, 16, key, &draft));
    payload_fill(draft.payload, 8, key);
    memcpy((char *)draft.payload + 16 - sizeof claimed, &claimed, sizeof claimed);
    draft.flags = RECORD_PROPERTIES;
    writer_finish(writer, &draft, 16, 0, 0);
}

static void a_time_is_passed_on_also_past_the_streak_and_a_ttl_is_not(void **state)
{
    struct stream s = open_stream(state, LANEBUS_FULL_BLOCK);
    for (uint64_t key = 0; key < 6; key++)
        send_at(s.writer, key, key < 2 ? 111 : 222, key % 2 ? 0 : LANEBUS_TTL_MAX_MS);
    lab_expect(s.reader, 8, 0);
    for (uint64_t key = 1; key < 5; key++) {
        struct lanebus_message message = expect_in_streak(s.reader, 8, key);
        assert_int_equal(message.time_ns, key < 2 ? 111 : 222);
        assert_int_equal(message.expiry_ns == NEVER, key % 2);
    }
    expect_cursor(&s, 5, 40);

    struct lanebus_message last;
    assert_ok(reader_next(s.reader, &last, false));
    assert_int_equal(last.time_ns, 222);
    assert_int_equal(last.expiry_ns, NEVER);
}

static void a_streak_leaves_an_expired_message_to_be_counted(void **state)
{
    struct stream s = open_stream(state, LANEBUS_FULL_BLOCK);
    exchange(s.writer, LANE, s.reader);
    send_at(s.writer, 1, 0, -1);
    send_at(s.writer, 2, 0, 0);
    expect_open_but_halted(s.reader);
    assert_int_equal(lab_expect(s.reader, 8, 2).missed, 1);
}

static void properties_belong_to_one_message_and_must_fit_in_it(void **state)
{
    struct stream s = open_stream(state, LANEBUS_FULL_BLOCK);
    send_with_properties(s.writer, 0, 6);
    send_keys(s.writer, LANE, 8, 1, 1);
    send_with_properties(s.writer, 2, 6);
    send_keys(s.writer, LANE, 16, 3, 1);
    send_with_properties(s.writer, 4, 15);
    assert_int_equal(lab_expect(s.reader, 8, 0).properties_size, 6);
    assert_int_equal(expect_in_streak(s.reader, 8, 1).properties_size, 0);
    assert_int_equal(expect_in_streak(s.reader, 8, 2).properties_size, 6);
    assert_int_equal(expect_in_streak(s.reader, 16, 3).properties_size, 0);
    expect_cursor(&s, 4, 56);
    expect_open_but_halted(s.reader);
    assert_result(lab_receive(s.reader, &(struct lanebus_message){ 0 }), -EBADMSG);
}

static void a_message_with_its_own_time_waits_for_a_rival_and_a_higher_lane(void **state)
{
    struct stream s = open_stream(state, LANEBUS_FULL_BLOCK);
    struct writer *rival = lab_untimed_writer(s.lab, 1);
    exchange(s.writer, HIGHER, s.reader);
    for (uint64_t key = 0; key < 6; key++)
        send_at(key == 4 ? rival : s.writer, key, 1 + (int64_t)key, 0);
    lab_expect(s.reader, 8, 0);
    expect_in_streak(s.reader, 8, 1);
    send_keys(s.writer, HIGHER, 8, 100, 1);
    expect_open_but_halted(s.reader);
    lab_expect(s.reader, 8, 100);
    lab_expect(s.reader, 8, 2);
    expect_in_streak(s.reader, 8, 3);
    expect_open_but_halted(s.reader);
    lab_expect(s.reader, 8, 4);
}

/* Keys 1 to 4, and 5 to 7. */
static void expect_a_batch_and_then_the_long_way(struct reader *reader)
{
    expect_batch(reader, 8, 1, 4);
    expect_open_but_halted(reader);
    for (uint64_t key = 5; key < 8; key++)
        lab_expect(reader, 8, key);
}

static void a_streak_ends_at_the_ticket_of_a_waiting_rival(void **state)
{
    struct stream s = open_stream(state, LANEBUS_FULL_BLOCK);
    struct writer *rival = lab_untimed_writer(s.lab, 1);
    send_keys(s.writer, LANE, 8, 0, 5);
    send_keys(rival, LANE, 8, 5, 1);
    send_keys(s.writer, LANE, 8, 6, 2);
    lab_expect(s.reader, 8, 0);
    expect_a_batch_and_then_the_long_way(s.reader);
}

/* The first message beyond them has the very next ticket. */
static void a_streak_takes_no_more_than_was_vouched_for_against_an_idle_rival(void **state)
{
    struct stream s = open_stream(state, LANEBUS_FULL_BLOCK);
    struct writer *rival = lab_untimed_writer(s.lab, 1);
    exchange(rival, LANE, s.reader);
    exchange(s.writer, LANE, s.reader);
    send_keys(s.writer, LANE, 8, 0, 5);
    lab_expect(s.reader, 8, 0);

    send_keys(s.writer, LANE, 8, 5, 1);
    send_keys(rival, LANE, 8, 6, 1);
    send_keys(s.writer, LANE, 8, 7, 1);
    expect_a_batch_and_then_the_long_way(s.reader);
}

static void a_higher_lane_a_new_ring_and_a_drop_each_halt_a_streak(void **state)
{
    struct stream s = open_stream(state, LANEBUS_FULL_OLDEST);
    exchange(s.writer, HIGHER, s.reader);
    send_keys(s.writer, LANE, 8, 0, 10);
    lab_expect(s.reader, 8, 0);
    for (int lane = HIGHER; lane <= HIGHER + 1; lane++) {
        uint64_t next = 1 + 2 * (lane - HIGHER);
        expect_in_streak(s.reader, 8, next);
        send_keys(s.writer, lane, 8, 100, 1);
        expect_open_but_halted(s.reader);
        lab_expect(s.reader, 8, 100);
        lab_expect(s.reader, 8, next + 1);
    }
    send_keys(s.writer, LANE, 8, 10, 252);
    expect_open_but_halted(s.reader);
    assert_int_equal(lab_expect(s.reader, 8, 6).missed, 1);
}

/* Floods a higher lane whose ring the reader has found idle, and then returns the word that the
 * reader waits at. The drops go unannounced, as if their producer had halted each time. */
static _Atomic uint64_t *flood_the_watched_ring(const struct stream *s, struct reader *reader)
{
    send_keys(s->writer, LANE, 8, 0, 3);
    lab_expect(reader, 8, 0);
    expect_in_streak(reader, 8, 1);
    struct record *watched = (struct record *)s->writer->tails[HIGHER].at;
    uint64_t last_drop = s->lab->channel.signals->last_drop;
    for (uint64_t key = 0; key < 10000; key++)
        assert_ok(lab_send(s->writer, HIGHER, 100, key));
    s->lab->channel.signals->last_drop = last_drop;
    return &watched->word;
}

static void a_watch_on_an_unpinned_ring_notices_that_its_block_was_reused(void **state)
{
    struct stream s = open_stream(state, LANEBUS_FULL_OLDEST);
    send_keys(s.writer, HIGHER, 8, 0, 1);
    struct reader *late = lab_reader(s.lab, 1, (struct reader_options){ 0 });
    const struct walker *idle = &late->merge.sources[HIGHER].walker;
    _Atomic uint64_t *word = flood_the_watched_ring(&s, late);
    assert_int_not_equal(s.lab->channel.blocks[idle->unit].owner, idle->owner);
    *word = 0; /* as a later payload may be */
    expect_open_but_halted(late);
}

static void a_watch_on_a_pinned_ring_needs_only_its_next_word(void **state)
{
    struct stream s = open_stream(state, LANEBUS_FULL_OLDEST);
    exchange(s.writer, HIGHER, s.reader);
    const struct walker *idle = &s.reader->merge.sources[HIGHER].walker;
    flood_the_watched_ring(&s, s.reader);
    assert_int_equal(s.reader->merge.watch_count, 1);
    assert_int_equal(s.lab->channel.blocks[idle->unit].owner, idle->owner);
    expect_open_but_halted(s.reader);
}

static void a_drained_reader_sees_an_old_ring_a_new_ring_and_a_deletion(void **state)
{
    struct stream s = open_stream(state, LANEBUS_FULL_BLOCK);
    struct reader *lossy = lab_reader(s.lab, 1, (struct reader_options){ .lossy = true });
    const int lanes[] = { LANE, LANE, LANE - 1 };
    for (size_t i = 0; i < COUNT_OF(lanes); i++) {
        lab_expect_nothing(lossy);
        assert_true(reader_stays_empty(lossy));
        exchange(s.writer, lanes[i], lossy);
        assert_false(reader_stays_empty(lossy));
    }
    lab_expect_nothing(lossy);
    s.lab->channel.header->deleted = true;
    channel_announce(&s.lab->channel);
    for (int i = 0; i < 2; i++)
        assert_result(lab_receive(lossy, &(struct lanebus_message){ 0 }), -EIDRM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LAB_TEST(a_streak_runs_to_the_end_of_its_block_and_starts_again_in_the_next),
        LAB_TEST(a_stray_record_that_fills_the_rest_of_the_block_is_an_error),
        LAB_TEST(a_streak_follows_a_changing_size_singly_and_in_a_batch),
        LAB_TEST(a_time_is_passed_on_also_past_the_streak_and_a_ttl_is_not),
        LAB_TEST(a_streak_leaves_an_expired_message_to_be_counted),
        LAB_TEST(properties_belong_to_one_message_and_must_fit_in_it),
        LAB_TEST(a_message_with_its_own_time_waits_for_a_rival_and_a_higher_lane),
        LAB_TEST(a_streak_ends_at_the_ticket_of_a_waiting_rival),
        LAB_TEST(a_streak_takes_no_more_than_was_vouched_for_against_an_idle_rival),
        LAB_TEST(a_higher_lane_a_new_ring_and_a_drop_each_halt_a_streak),
        LAB_TEST(a_watch_on_an_unpinned_ring_notices_that_its_block_was_reused),
        LAB_TEST(a_watch_on_a_pinned_ring_needs_only_its_next_word),
        LAB_TEST(a_drained_reader_sees_an_old_ring_a_new_ring_and_a_deletion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
