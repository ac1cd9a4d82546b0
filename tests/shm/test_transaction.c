/* A transaction that stops in each of its phases: what readers see, and what a repair makes of it.
 */
#include "shm/transaction.h"
#include "tests/shm/lab.h"

enum { USED_LANE = 4, NEW_LANE = 2, LARGE = 200000, PARTS = 60 };

struct scene {
    struct lab *lab;
    struct writer *writer;
    struct reader *reader;
    struct transaction transaction;
};

/* The parts fill several blocks in two lanes, and some need an extent. */
static unsigned lane_of(unsigned part)
{
    return part % 2 ? NEW_LANE : USED_LANE;
}

static size_t size_of(unsigned part)
{
    return part % 25 == 2 ? LARGE : 6000;
}

/* One plain message has been sent and read, and the transaction has its first `parts`. */
static void write_parts(void **state, struct scene *scene, unsigned parts)
{
    if (*state)
        lab_teardown(state);
    scene->lab = lab_open(state, .order = LANEBUS_ORDER_FIFO);
    scene->writer = lab_writer(scene->lab, 0);
    scene->reader = lab_reader(scene->lab, 0, (struct reader_options){ 0 });
    assert_ok(lab_send(scene->writer, USED_LANE, 10, 0));
    lab_expect(scene->reader, 10, 0);

    struct position amounts[LANES] = { 0 };
    for (unsigned part = 0; part < PARTS; part++)
        position_add(&amounts[lane_of(part)], (struct position){ 1, size_of(part) });
    assert_ok(writer_admit_all(scene->writer, amounts));
    transaction_start(&scene->transaction, scene->writer);
    for (unsigned part = 0; part < parts; part++) {
        struct draft draft;
        assert_ok(writer_begin(scene->writer, lane_of(part), size_of(part), &draft));
        payload_fill(draft.payload, size_of(part), part);
        transaction_add(&scene->transaction, &draft, writer_clock(scene->writer), 0);
    }
    lab_expect_nothing(scene->reader);
}

static void expect_parts(struct reader *reader)
{
    for (unsigned part = 0; part < PARTS; part++)
        assert_int_equal(lab_expect(reader, size_of(part), part).missed, 0);
    lab_expect_nothing(reader);
}

static void expect_both_lanes_to_work(const struct scene *scene, struct writer *writer)
{
    for (unsigned key = 0; key < 200; key++) {
        assert_ok(lab_send(writer, (int)lane_of(key), 3000, key));
        assert_int_equal(lab_expect(scene->reader, 3000, key).missed, 0);
    }
    lab_expect_nothing(scene->reader);
}

static void bury(const struct scene *scene)
{
    assert_ok(slots_close_producer(&scene->lab->channel, 0));
    assert_int_equal(lab_count_blocks(scene->lab, BLOCK_CLAIMED), 0);
}

static uint64_t whole_count(const struct scene *scene, enum transaction_phase phase)
{
    struct position tails[LANES];
    transaction_whole_tails(&scene->lab->channel.slots[0], phase, tails);
    return tails[USED_LANE].seq + tails[NEW_LANE].seq;
}

static void a_death_after_any_number_of_parts_leaves_nothing(void **state)
{
    for (unsigned parts = 0; parts <= PARTS; parts++) {
        struct scene scene;
        write_parts(state, &scene, parts);
        bury(&scene);
        assert_int_equal(lab_count_blocks(scene.lab, BLOCK_EXTENT), 0);
        lab_expect_nothing(scene.reader);
        expect_both_lanes_to_work(&scene, lab_writer(scene.lab, 0));
    }
}

static void a_writer_goes_on_after_it_undoes_any_number_of_parts(void **state)
{
    for (unsigned parts = 0; parts <= PARTS; parts++) {
        struct scene scene;
        write_parts(state, &scene, parts);
        transaction_undo(&scene.transaction);
        assert_int_equal(lab_count_blocks(scene.lab, BLOCK_EXTENT), 0);
        lab_expect_nothing(scene.reader);
        expect_both_lanes_to_work(&scene, scene.writer);
    }
}

static void only_the_journal_sees_a_prepared_transaction(void **state)
{
    struct scene scene;
    write_parts(state, &scene, PARTS);
    assert_int_equal(whole_count(&scene, TRANSACTION_PREPARED), 1);
    transaction_prepare(&scene.transaction);
    assert_int_equal(whole_count(&scene, TRANSACTION_PREPARED), 1 + PARTS);
    assert_int_equal(whole_count(&scene, TRANSACTION_COMMITTED), 1);
    lab_expect_nothing(scene.reader);

    assert_ok(lab_send(lab_writer(scene.lab, 1), USED_LANE, 20, 1));
    lab_expect(scene.reader, 20, 1);
    transaction_commit(&scene.transaction);
    assert_int_equal(whole_count(&scene, TRANSACTION_COMMITTED), 1 + PARTS);
    expect_parts(scene.reader);
}

static void a_death_after_the_prepare_delivers_all(void **state)
{
    struct scene scene;
    write_parts(state, &scene, PARTS);
    transaction_prepare(&scene.transaction);
    struct reader *latecomer = lab_reader(scene.lab, 1, (struct reader_options){ 0 });
    bury(&scene);
    expect_parts(scene.reader);
    expect_parts(latecomer);
    expect_both_lanes_to_work(&scene, lab_writer(scene.lab, 0));
}

/* The first store of transaction_commit(), and `steps` more: a gate and a count for each lane. */
static void commit_part_way(struct scene *scene, int steps)
{
    struct producer_slot *slot = &scene->lab->channel.slots[0];
    transaction_prepare(&scene->transaction);
    slot->transaction += TRANSACTION_COMMITTED - TRANSACTION_PREPARED;
    for (unsigned lane = NEW_LANE; lane <= USED_LANE; lane += USED_LANE - NEW_LANE) {
        if (steps-- > 0)
            scene->transaction.gates[lane]->word &= ~(uint64_t)RECORD_GATED;
        if (steps-- > 0)
            position_publish(&slot->rings[lane].tail,
                             position_load(&scene->transaction.counts[lane]));
    }
}

static void a_death_at_each_step_of_the_commit_delivers_all_before_or_after_the_repair(void **state)
{
    for (int steps = 0; steps <= 4; steps++) {
        struct scene scene;
        write_parts(state, &scene, PARTS);
        struct reader *slow = lab_reader(scene.lab, 1, (struct reader_options){ 0 });
        commit_part_way(&scene, steps);
        struct reader *latecomer = lab_reader(scene.lab, 2, (struct reader_options){ 0 });
        expect_parts(scene.reader);
        lab_expect_nothing(latecomer);

        bury(&scene);
        expect_parts(slow);
        lab_expect_nothing(latecomer);
        expect_both_lanes_to_work(&scene, lab_writer(scene.lab, 0));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LAB_TEST(a_death_after_any_number_of_parts_leaves_nothing),
        LAB_TEST(a_writer_goes_on_after_it_undoes_any_number_of_parts),
        LAB_TEST(only_the_journal_sees_a_prepared_transaction),
        LAB_TEST(a_death_after_the_prepare_delivers_all),
        LAB_TEST(a_death_at_each_step_of_the_commit_delivers_all_before_or_after_the_repair),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
