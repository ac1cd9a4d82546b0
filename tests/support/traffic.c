#include "tests/support/traffic.h"

#include "tests/support/client.h"
#include "tests/support/random.h"
#include "tests/support/wait.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_MESSAGES = 1 << 20 };

static const int priorities[TRAFFIC_LANES] = { 0, 4, 9 };

/* IN_DOUBT stays when the producer is killed inside the send. */
enum outcome { IN_DOUBT, STORED, DISCARDED };

struct sender {
    _Alignas(64) _Atomic uint32_t begun;
    _Atomic uint32_t returned; /* the sends of all lower numbers are over */
    uint8_t outcome[MOST_MESSAGES];
};

struct account {
    _Alignas(64) atomic_bool attached;
    uint64_t missed;
    bool received[TRAFFIC_PRODUCERS][MOST_MESSAGES];
};

struct traffic {
    int64_t order;
    size_t largest;
    uint64_t seed;
    atomic_bool stop;
    struct sender senders[TRAFFIC_PRODUCERS];
    struct account accounts[TRAFFIC_CONSUMERS + 1]; /* visitors share the last; nobody reads it */
};

/* Starts every message; a seeded payload follows. */
struct stamp {
    uint32_t producer, number;
    int priority;
    uint32_t returned[TRAFFIC_PRODUCERS]; /* as it was before this send began */
};

struct role {
    struct traffic *traffic;
    int index;
    uint32_t quota;
    bool lossy, lingers;
};

struct traffic *traffic_create(struct lanebus *bus, const struct lanebus_settings *settings,
                               size_t largest, uint64_t seed)
{
    assert_ok(lanebus_channel_create(bus, CHANNEL, settings));
    struct traffic *traffic = shared_memory(sizeof(*traffic));
    traffic->order = settings_of(bus, CHANNEL).order;
    traffic->largest = largest;
    traffic->seed = seed;
    return traffic;
}

static uint64_t payload_key(const struct stamp *stamp)
{
    return (uint64_t)stamp->producer << 32 | stamp->number;
}

static void write_message(char *data, size_t size, const struct stamp *stamp)
{
    memcpy(data, stamp, sizeof(*stamp));
    payload_fill(data + sizeof(*stamp), size - sizeof(*stamp), payload_key(stamp));
}

static int send_message(struct lanebus_producer *out, char *buffer, size_t size,
                        const struct stamp *stamp)
{
    const struct lanebus_qos qos = { .priority = stamp->priority };
    if (stamp->number % 2) {
        write_message(buffer, size, stamp);
        return lanebus_send_with(out, buffer, size, &qos);
    }
    void *data;
    int result = lanebus_reserve(out, size, &qos, &data);
    if (result != 0)
        return result;
    write_message(data, size, stamp);
    return lanebus_commit(out, size);
}

static void produce(void *argument)
{
    const struct role *role = argument;
    struct traffic *traffic = role->traffic;
    struct sender *self = &traffic->senders[role->index];
    struct lanebus *bus = connect_bus();
    struct lanebus_producer *out = open_producer(bus, CHANNEL);
    char *buffer = malloc(traffic->largest);
    assert_non_null(buffer);

    while (self->begun < role->quota && !traffic->stop) {
        struct stamp stamp = { .producer = (uint32_t)role->index, .number = self->begun++ };
        uint64_t random = traffic->seed ^ payload_key(&stamp);
        size_t limit = random_below(&random, 64) ? 200 : traffic->largest;
        size_t size = sizeof(stamp) + random_below(&random, limit - sizeof(stamp) + 1);
        stamp.priority = priorities[random_below(&random, TRAFFIC_LANES)];
        for (int i = 0; i < TRAFFIC_PRODUCERS; i++)
            stamp.returned[i] = traffic->senders[i].returned;

        int result;
        while ((result = send_message(out, buffer, size, &stamp)) == -ENOBUFS)
            sched_yield();
        if (result != LANEBUS_DISCARDED)
            assert_ok(result);
        self->outcome[stamp.number] = result == 0 ? STORED : DISCARDED;
        self->returned = stamp.number + 1;
        /* On few cores, a producer that never blocks would finish before any consumer ran. */
        if (random_below(&random, 128) == 0)
            sched_yield();
    }
    while (role->lingers)
        pause();
    free(buffer);
    lanebus_close(&bus);
}

struct child *traffic_start_producer(struct traffic *traffic, int index, uint32_t quota)
{
    struct role role = { traffic, index, .quota = quota < MOST_MESSAGES ? quota : MOST_MESSAGES };
    return child_fork(produce, &role);
}

struct child *traffic_start_victim(struct traffic *traffic, int index)
{
    uint32_t quota = traffic->senders[index].begun + MOST_MESSAGES / TRAFFIC_VICTIMS;
    assert_true(quota <= MOST_MESSAGES);
    return child_fork(produce, &(struct role){ traffic, index, quota, .lingers = true });
}

uint32_t traffic_sent(const struct traffic *traffic, int index)
{
    return traffic->senders[index].returned;
}

void traffic_stop(struct traffic *traffic)
{
    traffic->stop = true;
}

/* For each lane and producer, the lowest number that may still arrive. */
typedef uint32_t frontier_t[LANEBUS_LANES][TRAFFIC_PRODUCERS];

static struct stamp check_message(int64_t order, frontier_t frontier,
                                  const struct lanebus_message *message)
{
    struct stamp stamp;
    assert_true(message->size >= sizeof(stamp));
    memcpy(&stamp, message->data, sizeof(stamp));
    check(stamp.producer < TRAFFIC_PRODUCERS && stamp.priority == message->priority &&
              payload_matches((const char *)message->data + sizeof(stamp),
                              message->size - sizeof(stamp), payload_key(&stamp)),
          "a message of %zu bytes is torn", message->size);

    uint32_t *lowest = frontier[order == LANEBUS_ORDER_FIFO ? 0 : stamp.priority];
    check(stamp.number >= lowest[stamp.producer],
          "message %u of producer %u came again, or after one that was sent later", stamp.number,
          stamp.producer);
    for (int i = 0; order != LANEBUS_ORDER_ANY && i < TRAFFIC_PRODUCERS; i++)
        if (lowest[i] < stamp.returned[i])
            lowest[i] = stamp.returned[i];
    lowest[stamp.producer] = stamp.number + 1;
    return stamp;
}

static struct lanebus_consumer *own_consumer;

static void on_settle(int signal)
{
    (void)signal;
    lanebus_consumer_interrupt(own_consumer);
}

static void consume(void *argument)
{
    const struct role *role = argument;
    struct account *account = &role->traffic->accounts[role->index];
    struct lanebus *bus = connect_bus();
    own_consumer = open_consumer_with(bus, CHANNEL, CONSUMER_OPTIONS(.lossy = role->lossy));
    assert_system(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_settle }, NULL));
    account->attached = true;

    frontier_t frontier = { 0 };
    struct lanebus_message batch[8];
    size_t capacity = role->index % 2 ? COUNT_OF(batch) : 1;
    uint64_t reported = 0;
    int64_t timeout = LANEBUS_FOREVER;
    int count;
    while ((count = lanebus_receive_batch(own_consumer, batch, capacity, timeout)) != -EAGAIN) {
        if (count == -EINTR)
            timeout = 0;
        else
            check(count > 0, "receive returned %d: %s", count, lanebus_last_error());
        for (int i = 0; i < count; i++) {
            struct stamp stamp = check_message(role->traffic->order, frontier, &batch[i]);
            reported += batch[i].missed;
            account->received[stamp.producer][stamp.number] = true;
        }
    }
    assert_int_equal(timeout, 0);
    account->missed = lanebus_consumer_missed(own_consumer);
    assert_in_range(reported, 0, account->missed);
    lanebus_close(&bus);
}

struct child *traffic_start_consumer(struct traffic *traffic, int index, bool lossy)
{
    struct child *child = child_fork(consume, &(struct role){ traffic, index, .lossy = lossy });
    wait_until(traffic->accounts[index].attached);
    return child;
}

struct child *traffic_start_visitor(struct traffic *traffic)
{
    return child_fork(consume, &(struct role){ traffic, .index = TRAFFIC_CONSUMERS });
}

uint64_t traffic_settle(struct traffic *traffic, int index, struct child *consumer)
{
    const struct account *account = &traffic->accounts[index];
    uint64_t received = 0, absent = 0, absent_in_doubt = 0;
    child_signal(consumer, SIGUSR1);
    assert_int_equal(child_wait(consumer), 0);
    for (int producer = 0; producer < TRAFFIC_PRODUCERS; producer++) {
        const struct sender *sender = &traffic->senders[producer];
        for (uint32_t number = 0, end = sender->begun; number < end; number++) {
            if (account->received[producer][number]) {
                check(sender->outcome[number] != DISCARDED, "a discarded message arrived");
                received++;
            } else if (sender->outcome[number] == IN_DOUBT) {
                absent_in_doubt++;
            } else {
                absent++;
            }
        }
    }
    assert_true(received > 0);
    check(account->missed >= absent && account->missed <= absent + absent_in_doubt,
          "consumer %d counts %" PRIu64 " as missed, but lacks %" PRIu64 " and %" PRIu64
          " in doubt; it received %" PRIu64,
          index, account->missed, absent, absent_in_doubt, received);
    return account->missed;
}

uint64_t traffic_run(struct traffic *traffic, uint32_t quota)
{
    enum { LOSSY = TRAFFIC_CONSUMERS - 1 };
    struct child *consumers[TRAFFIC_CONSUMERS], *producers[TRAFFIC_PRODUCERS];
    for (int i = 0; i < TRAFFIC_CONSUMERS; i++)
        consumers[i] = traffic_start_consumer(traffic, i, i == LOSSY);
    for (int i = 0; i < TRAFFIC_PRODUCERS; i++)
        producers[i] = traffic_start_producer(traffic, i, quota);
    for (int i = 0; i < TRAFFIC_PRODUCERS; i++)
        assert_int_equal(child_wait(producers[i]), 0);
    uint64_t missed = 0;
    for (int i = 0; i < LOSSY; i++)
        missed += traffic_settle(traffic, i, consumers[i]);
    traffic_settle(traffic, LOSSY, consumers[LOSSY]);
    return missed;
}
