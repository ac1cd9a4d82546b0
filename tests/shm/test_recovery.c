/* A producer that dies at a chosen step: the state is built by hand, then repaired. */
#include "shm/retention.h"
#include "tests/shm/lab.h"

#define LANE  4
#define LARGE 200000

struct scene {
    struct lab *lab;
    struct writer *writer;
    struct reader *reader;
};

/* One message has been sent and read. */
static struct scene set_scene(void **state)
{
    struct lab *lab = lab_open(state, 0);
    struct scene scene = { lab, lab_writer(lab, 0),
                           lab_reader(lab, 0, (struct reader_options){ 0 }) };
    assert_ok(lab_send(scene.writer, LANE, 10, 1));
    lab_expect(scene.reader, 10, 1);
    return scene;
}

static void bury_and_check_the_next_producer(struct scene scene, int lane)
{
    assert_ok(slots_close_producer(&scene.lab->channel, 0));
    assert_int_equal(lab_count_blocks(scene.lab, BLOCK_CLAIMED), 0);
    assert_int_equal(lab_count_blocks(scene.lab, BLOCK_EXTENT), 0);
    lab_expect_nothing(scene.reader);

    struct writer *next = lab_writer(scene.lab, 0);
    for (uint64_t key = 0; key < 2000; key++) {
        assert_ok(lab_send(next, lane, 200, key));
        assert_int_equal(lab_expect(scene.reader, 200, key).missed, 0);
    }

    /* Nothing stays in use but the block that each ring ends in. */
    unsigned in_use = 0;
    assert_ok(retention_release(&next->admission.census, KEEP_ALL_WANTED));
    for (struct block_scan scan = { 0 }; pool_next(&scene.lab->channel, &scan);)
        in_use += !pool_is_spare(&scene.lab->channel, scan.unit, scan.owner);
    assert_int_equal(in_use, lane == LANE ? 1 : 2);
}

static void a_record_that_was_not_committed_is_never_read(void **state)
{
    struct scene scene = set_scene(state);
    assert_ok(lab_draft(scene.writer, LANE, 5000, 2, &(struct draft){ 0 }));
    bury_and_check_the_next_producer(scene, LANE);
}

static void an_extent_that_was_not_committed_comes_back(void **state)
{
    struct scene scene = set_scene(state);
    assert_ok(lab_draft(scene.writer, LANE, LARGE, 2, &(struct draft){ 0 }));
    assert_int_equal(lab_count_blocks(scene.lab, BLOCK_EXTENT), 1);
    bury_and_check_the_next_producer(scene, LANE);
}

static void a_commit_that_was_not_counted_is_counted_and_delivered(void **state)
{
    struct scene scene = set_scene(state);
    struct ring *ring = channel_ring(&scene.lab->channel, LANE);
    assert_ok(lab_send(scene.writer, LANE, LARGE, 2));
    position_publish(&ring->tail, (struct position){ 1, 10 });

    assert_ok(slots_close_producer(&scene.lab->channel, 0));
    assert_int_equal(ring->tail.seq, 2);
    assert_int_equal(ring->tail.bytes, 10 + LARGE);
    lab_expect(scene.reader, LARGE, 2);
}

/* The first `steps` steps of tail_extend(), for a ring that exists or for a new one. */
static void extend_part_way(struct scene scene, uint32_t lane, int steps)
{
    struct channel *channel = &scene.lab->channel;
    struct tail *tail = &scene.writer->tails[lane];
    int unit = pool_claim(channel, 0, 1, 0);
    assert_true(unit > 0);
    if (steps > 0 && tail->at)
        channel->blocks[tail->unit].free_at = tail_position(tail).seq + 1;
    if (steps > 1)
        pool_assign(channel, unit, BLOCK_CHAIN, lane, tail_position(tail), BLOCK_STILL_OPEN);
    if (steps > 2 && tail->at)
        ((struct record *)tail->at)->word = record_word(0, unit, RECORD_LINK);
    if (steps > 3)
        channel_ring(channel, lane)->tail_unit = unit;
}

static void a_death_at_each_step_of_adding_a_block_is_repaired(void **state)
{
    for (uint32_t lane = LANE; lane <= LANE + 1; lane++) {
        for (int steps = 0; steps <= 4; steps++) {
            if (*state)
                lab_teardown(state);
            struct scene scene = set_scene(state);
            extend_part_way(scene, lane, steps);
            bury_and_check_the_next_producer(scene, (int)lane);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LAB_TEST(a_record_that_was_not_committed_is_never_read),
        LAB_TEST(an_extent_that_was_not_committed_comes_back),
        LAB_TEST(a_commit_that_was_not_counted_is_counted_and_delivered),
        LAB_TEST(a_death_at_each_step_of_adding_a_block_is_repaired),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
