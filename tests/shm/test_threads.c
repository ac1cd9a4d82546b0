/* Writers and readers on threads over one mapping, which lets ThreadSanitizer see every access.
 * They sleep without spinning, so a lost wake-up shows as a missed deadline. */
#include <pthread.h>
#include <string.h>

#include "libclient/wait.h"
#include "shm/subscription.h"
#include "tests/shm/lab.h"

#define WRITERS  3
#define READERS  3 /* the last is lossy */
#define MESSAGES 6000
#define PATIENCE (20 * NS_PER_S)

/* Leads each payload. `after` is what each writer had finished when this send began. */
struct stamp {
    uint32_t number, after[WRITERS];
};

struct run {
    struct lab *lab;
    _Atomic uint32_t finished[WRITERS];
};

struct peer {
    struct run *run;
    struct writer *writer;
    struct reader *reader;
    uint64_t random;
    uint32_t index;
    int priority;
    size_t size;
    struct lanebus_message message;
    pthread_t thread;
};

static int wait_for(struct bell *bell, wait_attempt *attempt, struct peer *peer)
{
    struct waiter waiter = { .bell = bell,
                             .interrupter = &(struct interrupter){ 0 },
                             .spin = LANEBUS_SPIN_NEVER };
    int64_t deadline = deadline_after(PATIENCE);
    int r = attempt(peer, NULL);
    r = r == -EAGAIN ? waiter_wait(&waiter, deadline, attempt, peer) : r;
    check(clock_ns(CLOCK_MONOTONIC) < deadline, "a wake-up was lost");
    return r;
}

static int try_admit(void *context, int64_t *look_by)
{
    (void)look_by;
    struct peer *peer = context;
    return writer_admit(peer->writer, peer->priority, peer->size);
}

static void *write_all(void *context)
{
    struct peer *peer = context;
    struct writer *writer = peer->writer;
    for (struct stamp stamp = { 1, { 0 } }; stamp.number <= MESSAGES; stamp.number++) {
        for (int i = 0; i < WRITERS; i++)
            stamp.after[i] = load_acquire(&peer->run->finished[i]);
        peer->priority = (int)random_below(&peer->random, 7);
        peer->size = sizeof stamp + random_below(&peer->random, stamp.number % 16 ? 200 : 12000);
        int r = wait_for(&writer->signals->room, try_admit, peer);
        if (r == LANEBUS_DISCARDED) {
            writer_count_unsent(writer, r);
        } else {
            struct draft draft;
            assert_ok(r);
            assert_ok(writer_begin(writer, peer->priority, peer->size, &draft));
            payload_fill(mempcpy(draft.payload, &stamp, sizeof stamp), peer->size - sizeof stamp,
                         stamp.number);
            writer_finish(writer, &draft, peer->size, writer_clock(writer), 0);
            writer_notify(writer, draft.tail);
        }
        store_release(&peer->run->finished[peer->index], stamp.number);
    }
    return NULL;
}

static int try_receive(void *context, int64_t *look_by)
{
    (void)look_by;
    struct peer *peer = context;
    return lab_receive(peer->reader, &peer->message);
}

static void *read_all(void *context)
{
    struct peer *peer = context;
    const struct lanebus_settings *settings = &peer->run->lab->settings;
    const struct lanebus_message *message = &peer->message;
    uint32_t too_late[LANES][WRITERS] = { 0 }; /* numbers up to this may no longer come */
    uint64_t received = 0;
    int r;
    while ((r = wait_for(&peer->reader->merge.signals->message, try_receive, peer)) == 0) {
        const struct stamp *stamp = message->data;
        uint32_t *limits = too_late[settings->order == LANEBUS_ORDER_FIFO ? 0 : message->priority];
        check(stamp->number > limits[message->sender], "a message was repeated or came too late");
        for (int i = 0; i < WRITERS && settings->order != LANEBUS_ORDER_ANY; i++)
            limits[i] = MAX(limits[i], stamp->after[i]);
        limits[message->sender] = stamp->number;
        reader_notify(peer->reader);
        check(payload_matches(stamp + 1, message->size - sizeof *stamp, stamp->number), "torn");
        received++;
    }
    assert_result(r, -EIDRM);

    uint64_t missed = subscription_missed(peer->reader->channel, peer->reader->slot);
    check(received + missed == (uint64_t)WRITERS * MESSAGES, "the counts do not add up");
    check(!missed || settings->when_full != LANEBUS_FULL_BLOCK || peer->reader->options.lossy,
          "lost");
    return NULL;
}

static void run_threads(void **state, int64_t order, int64_t when_full, uint64_t *random)
{
    if (*state)
        lab_teardown(state);
    struct run run = { .lab = lab_open(state, .order = order, .when_full = when_full,
                                       .max_messages = 200, .max_bytes = 64 << 10, .history = 5,
                                       .max_producers = WRITERS) };
    struct peer peers[WRITERS + READERS];
    for (uint32_t i = 0; i < COUNT_OF(peers); i++) {
        peers[i] = (struct peer){ .run = &run, .random = random_next(random), .index = i };
        if (i < WRITERS)
            peers[i].writer = lab_writer(run.lab, i);
        else
            peers[i].reader = lab_reader(
                run.lab, i - WRITERS, (struct reader_options){ .lossy = i + 1 == COUNT_OF(peers) });
    }
    for (struct peer *peer = peers; peer < peers + COUNT_OF(peers); peer++)
        assert_ok(pthread_create(&peer->thread, NULL, peer->writer ? write_all : read_all, peer));
    for (uint32_t i = 0; i < COUNT_OF(peers); i++) {
        if (i == WRITERS)
            slots_mark_deleted(&run.lab->channel);
        assert_ok(pthread_join(peers[i].thread, NULL));
    }
}

static void nothing_is_lost_repeated_torn_or_reordered_under_any_order_and_policy(void **state)
{
    uint64_t random = test_seed();
    for (int64_t order = LANEBUS_ORDER_PRIORITY; order <= LANEBUS_ORDER_ANY; order++)
        for (int64_t policy = LANEBUS_FULL_BLOCK; policy <= LANEBUS_FULL_NEWEST; policy++)
            run_threads(state, order, policy, &random);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LAB_TEST(nothing_is_lost_repeated_torn_or_reordered_under_any_order_and_policy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
