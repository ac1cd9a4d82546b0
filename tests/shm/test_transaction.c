/* A transaction that stops in each of its phases: what readers see, and what a repair makes
 * of it. */
#include <signal.h>
#include <unistd.h>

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

static void write_one_lane(struct transaction *transaction, struct writer *writer, unsigned count)
{
    assert_ok(writer_admit_all(writer, (struct position[LANES]){ [USED_LANE] = { count, 0 } }));
    transaction_start(transaction, writer);
    while (count--) {
        struct draft draft;
        assert_ok(writer_begin(writer, USED_LANE, 0, &draft));
        transaction_add(transaction, &draft, writer_clock(writer), 0);
    }
}

/* The transaction takes all the room. Returns a rival. */
static struct writer *fill_channel(void **state, struct scene *scene)
{
    scene->lab = lab_open(state, .max_messages = PARTS, .when_full = LANEBUS_FULL_BLOCK);
    scene->writer = lab_writer(scene->lab, 0);
    scene->reader = lab_reader(scene->lab, 0, (struct reader_options){ 0 });
    struct writer *rival = lab_writer(scene->lab, 1);
    write_one_lane(&scene->transaction, scene->writer, PARTS);
    return rival;
}

static void expect_to_be_woken_by(void (*end)(struct transaction *), struct scene *scene,
                                  struct writer *rival)
{
    struct event *room = &scene->lab->channel.signals->room.direct;
    event_prepare(room);
    assert_result(writer_admit(rival, USED_LANE, 0), -EAGAIN);
    end(&scene->transaction);
    assert_ok(writer_admit(rival, USED_LANE, 0));
    assert_false(event_has_sleeper(room));
}

static void an_undo_wakes_a_producer_that_waits_for_its_room(void **state)
{
    struct scene scene;
    expect_to_be_woken_by(transaction_undo, &scene, fill_channel(state, &scene));
}

static void a_commit_that_was_read_before_it_ended_wakes_a_producer_too(void **state)
{
    struct scene scene;
    struct writer *rival = fill_channel(state, &scene);
    commit_part_way(&scene, 0);
    for (unsigned part = 0; part < PARTS; part++)
        lab_expect(scene.reader, 0, 0);
    expect_to_be_woken_by(transaction_commit, &scene, rival);
}

enum { INTERRUPTIONS = 200 };

static struct scene interrupted;
static volatile sig_atomic_t interruptions;

/* Wherever the census is, one transaction comes and goes, and the next begins. */
static void replace_transaction(int number)
{
    (void)number;
    if (interruptions == INTERRUPTIONS)
        return;
    transaction_prepare(&interrupted.transaction);
    transaction_commit(&interrupted.transaction);
    lab_expect(interrupted.reader, 0, 0);
    write_one_lane(&interrupted.transaction, interrupted.writer, 1);
    interruptions++;
}

static void a_census_counts_nothing_that_came_and_went_while_it_ran(void **state)
{
    struct lab *lab = lab_open(state, .order = LANEBUS_ORDER_FIFO);
    interrupted.writer = lab_writer(lab, 0);
    interrupted.reader = lab_reader(lab, 0, (struct reader_options){ 0 });
    struct census *census = &lab_writer(lab, 1)->admission.census;
    write_one_lane(&interrupted.transaction, interrupted.writer, 1);

    uint64_t most = 0;
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = replace_transaction }, NULL);
    ualarm(100, 100);
    while (interruptions < INTERRUPTIONS && census_take(census) == 0)
        most = MAX(most, census->total.seq);
    ualarm(0, 0);
    assert_int_equal(interruptions, INTERRUPTIONS);
    assert_int_equal(most, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LAB_TEST(a_death_after_any_number_of_parts_leaves_nothing),
        LAB_TEST(a_writer_goes_on_after_it_undoes_any_number_of_parts),
        LAB_TEST(only_the_journal_sees_a_prepared_transaction),
        LAB_TEST(a_death_after_the_prepare_delivers_all),
        LAB_TEST(a_death_at_each_step_of_the_commit_delivers_all_before_or_after_the_repair),
        LAB_TEST(an_undo_wakes_a_producer_that_waits_for_its_room),
        LAB_TEST(a_commit_that_was_read_before_it_ended_wakes_a_producer_too),
        LAB_TEST(a_census_counts_nothing_that_came_and_went_while_it_ran),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
