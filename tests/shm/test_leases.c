/* Leases: the race for a cursor, a halt at each step of it, and workers on threads. */
#include <pthread.h>
#include <sched.h>

#include "shm/subscription.h"
#include "tests/shm/lab.h"

#define RING 4

static const struct reader_options worker_options = { .is_shared = true,
                                                      .is_leased = true,
                                                      .manual_ack = true };

static struct lab *open_queue(void **state, int64_t max_messages)
{
    struct lab *lab = lab_open(state, .max_messages = max_messages, .max_bytes = 64 << 10,
                               .max_deliveries = 1000000, .max_producers = 2);
    assert_ok(slots_open_subscription(&lab->channel, 0, &(struct lanebus_failure){ 0 }));
    subscription_join(&lab->channel, 0, SUBSCRIPTION_HOLDS | SUBSCRIPTION_LEASED);
    return lab;
}

/* Leaves the lease of message 0 as it is just before its worker confirms it. */
static struct lease *halt_after_moving_the_cursor(struct lab *lab, struct reader *worker)
{
    struct lease *lease = &lab->channel.leases[(uint32_t)lab_expect(worker, 8, 0).receipt - 1];
    assert_true(lease_change(lease, lease->word, LEASE_TAKING));
    return lease;
}

static void the_next_worker_confirms_the_lease_that_the_cursor_names(void **state)
{
    struct lab *lab = open_queue(state, 10);
    struct writer *writer = lab_writer(lab, 0);
    struct reader *halted = lab_reader(lab, 0, worker_options),
                  *next = lab_reader(lab, 1, worker_options);
    assert_ok(lab_send(writer, RING, 8, 0));
    assert_ok(lab_send(writer, RING, 8, 1));
    struct lease *lease = halt_after_moving_the_cursor(lab, halted);
    lab_expect(next, 8, 1);
    assert_int_equal(lease_state(lease->word), LEASE_HELD);
}

static void a_lease_that_lost_the_race_is_never_confirmed(void **state)
{
    struct lab *lab = open_queue(state, 10);
    struct writer *writer = lab_writer(lab, 0);
    struct reader *halted = lab_reader(lab, 0, worker_options),
                  *winner = lab_reader(lab, 1, worker_options);
    assert_ok(lab_send(writer, RING, 8, 0));
    assert_ok(lab_send(writer, RING, 8, 1));
    struct lease *lease = halt_after_moving_the_cursor(lab, halted);
    channel_cursor(&lab->channel, 0, RING)->seq = cursor_word(0, 0); /* as if before that move */

    lab_expect(winner, 8, 0);
    assert_ok(census_take(&writer->admission.census));
    assert_int_equal(writer->admission.census.total.seq, 2);
    assert_ok(worker_ack_all(&winner->worker));
    assert_ok(census_take(&writer->admission.census));
    assert_int_equal(writer->admission.census.total.seq, 1);
    lab_expect(winner, 8, 1);
    assert_int_equal(lease_state(lease->word), LEASE_TAKING);
}

static void a_cursor_keeps_its_place_when_its_count_outgrows_its_bits(void **state)
{
    (void)state;
    for (uint64_t floor = CURSOR_SEQ_MASK - 2; floor < CURSOR_SEQ_MASK + 3; floor++) {
        for (int64_t distance = -100000; distance <= 100000; distance += 50000) {
            uint64_t word = cursor_word(floor + distance, 16384);
            assert_int_equal(cursor_seq(word, floor), floor + distance);
            assert_int_equal(cursor_taker(word), 16384);
        }
    }
}

#define WORKERS 3
#define JOBS    30000

struct shift {
    struct lab *lab;
    _Atomic uint32_t acknowledged;
    _Atomic uint8_t times[JOBS];
    int64_t deadline;
};

struct hand {
    struct shift *shift;
    struct reader *reader;
    uint64_t random;
    pthread_t thread;
};

static bool goes_on(struct shift *shift)
{
    check(clock_ns(CLOCK_MONOTONIC) < shift->deadline, "a job was lost");
    return shift->acknowledged < JOBS;
}

static void *work(void *context)
{
    struct hand *hand = context;
    struct worker *worker = &hand->reader->worker;
    while (goes_on(hand->shift)) {
        struct lanebus_message job;
        int r = lab_receive(hand->reader, &job);
        if (r == -EAGAIN) {
            sched_yield();
            continue;
        }
        assert_ok(r);
        uint32_t number;
        memcpy(&number, job.data, sizeof number);
        check(payload_matches((const char *)job.data + sizeof number, job.size - sizeof number,
                              number),
              "torn");
        if (random_below(&hand->random, 10) == 0) {
            worker_give_back(worker, job.receipt);
        } else if (worker_ack(worker, job.receipt) == 0) {
            check(hand->shift->times[number]++ == 0, "job %u was acknowledged twice", number);
            hand->shift->acknowledged++;
        }
    }
    return NULL;
}

/* As a daemon for which every lease is late. */
static void revoke_all(struct channel *channel)
{
    for (struct lease_scan scan = { 0 }; lease_next(channel, &scan);)
        if (lease_state(scan.word) == LEASE_HELD)
            lease_revoke(channel, scan.lease, scan.word, &(uint32_t){ 0 });
}

static void jobs_that_are_given_back_and_revoked_are_acknowledged_exactly_once(void **state)
{
    static struct shift shift;
    shift.lab = open_queue(state, 100);
    shift.deadline = deadline_after(60 * NS_PER_S);
    uint64_t random = test_seed();
    struct writer *writer = lab_writer(shift.lab, 0);
    struct hand hands[WORKERS];
    for (uint32_t i = 0; i < WORKERS; i++)
        hands[i] = (struct hand){ &shift, lab_reader(shift.lab, i, worker_options),
                                  random_next(&random), 0 };
    for (uint32_t i = 0; i < WORKERS; i++)
        assert_ok(pthread_create(&hands[i].thread, NULL, work, &hands[i]));

    for (uint32_t number = 0; number < JOBS && goes_on(&shift);) {
        size_t size = random_below(&random, number % 32 ? 300 : 12000);
        unsigned lane = random_below(&random, 3);
        struct draft draft;
        if (random_below(&random, 8) == 0)
            revoke_all(&shift.lab->channel);
        if (writer_admit(writer, lane, sizeof number + size) == -EAGAIN) {
            sched_yield();
            continue;
        }
        assert_ok(writer_begin(writer, lane, sizeof number + size, &draft));
        payload_fill(mempcpy(draft.payload, &number, sizeof number), size, number);
        writer_finish(writer, &draft, draft.size, 0, 0);
        number++;
    }
    for (uint32_t i = 0; i < WORKERS; i++)
        assert_ok(pthread_join(hands[i].thread, NULL));
    assert_ok(census_take(&writer->admission.census));
    assert_int_equal(writer->admission.census.total.seq, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LAB_TEST(the_next_worker_confirms_the_lease_that_the_cursor_names),
        LAB_TEST(a_lease_that_lost_the_race_is_never_confirmed),
        cmocka_unit_test(a_cursor_keeps_its_place_when_its_count_outgrows_its_bits),
        LAB_TEST(jobs_that_are_given_back_and_revoked_are_acknowledged_exactly_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
