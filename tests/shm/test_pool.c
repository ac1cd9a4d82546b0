/* The block pool: first fit, merging and splitting, floors and pins. */
#include "tests/shm/lab.h"

static int claim(struct lab *lab, uint32_t span)
{
    return pool_claim(&lab->channel, 0, span, 0);
}

static void neighbours_merge_and_the_rest_splits_off(void **state)
{
    struct lab *lab = lab_open(state, 0);
    assert_result(claim(lab, 2), 0);
    assert_result(claim(lab, 3), 2);
    assert_result(claim(lab, 1), 5);
    pool_free(&lab->channel, 0);
    pool_free(&lab->channel, 2);
    assert_result(claim(lab, 4), 0);
    assert_result(claim(lab, 2), 6);
    assert_result(claim(lab, 1), 4);
    assert_int_equal(pool_backed_units(&lab->channel), 8);
}

static void a_block_is_reused_only_past_its_floor_and_without_a_pin(void **state)
{
    struct lab *lab = lab_open(state, 0);
    struct channel *channel = &lab->channel;
    assert_ok(slots_open_producer(channel, 0));
    assert_ok(slots_open_consumer(channel, 0));
    _Atomic uint32_t *pin = &channel->consumers[0].pins[3];
    assert_result(claim(lab, 1), 0);
    pool_assign(channel, 0, BLOCK_CHAIN, 4, (struct position){ 0 }, 10);
    uint64_t owner = channel->blocks[0].owner;

    channel_ring(channel, 4)->floor = 9;
    assert_result(claim(lab, 1), 1);
    assert_true(pool_pin(channel, pin, 0, owner));
    channel_ring(channel, 4)->floor = 10;
    assert_result(claim(lab, 1), 2);
    pool_unpin(pin);
    assert_false(pool_pin(channel, pin, 0, owner));
    assert_result(claim(lab, 1), 0);
}

#define MODEL_UNITS 512

static int first_fit(const bool used[MODEL_UNITS], uint32_t span)
{
    for (uint32_t unit = 0, run = 0; unit < MODEL_UNITS; unit++) {
        run = used[unit] ? 0 : run + 1;
        if (run == span)
            return (int)(unit + 1 - span);
    }
    fail_with("the model is too small");
}

static void random_claims_and_frees_follow_first_fit(void **state)
{
    struct lab *lab = lab_open(state, .max_bytes = 64 << 10, .max_messages = 64);
    uint64_t random = test_seed();
    bool used[MODEL_UNITS] = { 0 };
    struct {
        uint32_t unit, span;
    } held[24] = { 0 };

    for (int step = 0; step < 20000; step++) {
        size_t i = random_below(&random, COUNT_OF(held));
        bool claims = held[i].span == 0;
        if (claims) {
            held[i].span = 1 + random_below(&random, 9);
            held[i].unit = first_fit(used, held[i].span);
            assert_result(claim(lab, held[i].span), held[i].unit);
        } else {
            pool_free(&lab->channel, held[i].unit);
        }
        for (uint32_t unit = 0; unit < held[i].span; unit++)
            used[held[i].unit + unit] = claims;
        held[i].span *= claims;
    }
}

static void the_largest_message_fits_while_every_consumer_holds_one(void **state)
{
    enum { CONSUMERS = 28, LARGEST = 1 << 20 };
    struct lab *lab =
        lab_open(state, .max_bytes = INT64_C(4) * LARGEST, .max_messages = 4,
                 .max_consumers = CONSUMERS, .max_producers = 1, .when_full = LANEBUS_FULL_OLDEST);
    lab->channel.geometry.near_size = lab->channel.geometry.arena_offset + UINT64_C(8) * LARGEST;
    struct writer *writer = lab_writer(lab, 0);
    struct lanebus_message held[CONSUMERS];
    for (uint32_t i = 0; i < CONSUMERS; i++) {
        struct reader *reader = lab_reader(lab, i, (struct reader_options){ 0 });
        assert_ok(lab_send(writer, 4, LARGEST, i));
        held[i] = lab_expect(reader, LARGEST, i);
    }
    for (uint64_t key = 100; key < 120; key++)
        assert_ok(lab_send(writer, 4, LARGEST, key));

    assert_non_null(lab->channel.far);
    for (uint32_t i = 0; i < CONSUMERS; i++)
        assert_true(payload_matches(held[i].data, LARGEST, i));
}

static void a_short_commit_gives_back_the_rest_of_its_extent(void **state)
{
    struct lab *lab = lab_open(state, 0);
    struct writer *writer = lab_writer(lab, 0);
    struct reader *reader = lab_reader(lab, 0, (struct reader_options){ 0 });
    const size_t unit = channel_unit_size(&lab->channel), sizes[] = { 0, 10, unit, unit + 1 };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct draft draft;
        assert_ok(lab_draft(writer, 4, 100 * unit, 0, &draft));
        payload_fill(draft.payload, sizes[i], i);
        writer_finish(writer, &draft, sizes[i], 0, 0);
    }
    uint32_t in_use = 0;
    for (struct block_scan scan = { 0 }; pool_next(&lab->channel, &scan);)
        in_use += block_kind(scan.owner) == BLOCK_FREE ? 0 : block_span(scan.owner);
    assert_int_equal(in_use, 1 + CHAIN_SPAN_MAX + 2);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        lab_expect(reader, sizes[i], i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LAB_TEST(neighbours_merge_and_the_rest_splits_off),
        LAB_TEST(a_block_is_reused_only_past_its_floor_and_without_a_pin),
        LAB_TEST(random_claims_and_frees_follow_first_fit),
        LAB_TEST(the_largest_message_fits_while_every_consumer_holds_one),
        LAB_TEST(a_short_commit_gives_back_the_rest_of_its_extent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
