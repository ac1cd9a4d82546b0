#include "tests/wrap/age.h"

#include "shm/lease.h"
#include "shm/pool.h"
#include "tests/support/client.h"
#include "tests/support/memory.h"
#include "tests/support/traffic.h"

#include <string.h>

enum { SLOTS = TRAFFIC_PRODUCERS, PEERS = 16, MOST_COUNTERS = 1024 };

/* It is the bits of a word from `step` up. */
struct counter {
    const char *name;
    _Atomic uint32_t *narrow;
    _Atomic uint64_t *wide;
    uint64_t step, start;
};

static struct channel *channel;
static struct age age;
static struct counter counters[MOST_COUNTERS];
static size_t counter_count;

static void watch(struct counter counter)
{
    assert_true(counter_count < MOST_COUNTERS);
    counters[counter_count++] = counter;
}

/* By adding, since the daemon's threads may change the word meanwhile. */
static void age_narrow(const char *name, _Atomic uint32_t *word, uint32_t step)
{
    uint32_t start = (uint32_t)-age.distance * step;
    *word += start - *word / step * step;
    watch((struct counter){ name, .narrow = word, .step = step, .start = start });
}

static void age_wide(const char *name, _Atomic uint64_t *word, uint64_t step, uint64_t limit)
{
    uint64_t start = limit - age.distance * step;
    *word += start - *word / step * step;
    watch((struct counter){ name, .wide = word, .step = step, .start = start });
}

static void age_count(const char *name, _Atomic uint64_t *word)
{
    age_wide(name, word, 1, age.others);
}

static void age_ring(uint32_t number)
{
    struct ring *ring = channel_ring(channel, number);
    struct position before = position_load(&ring->tail);
    age_wide("tail.seq", &ring->tail.seq, 1, age.messages);
    age_wide("tail.bytes", &ring->tail.bytes, 1, age.bytes);
    age_wide("floor", &ring->floor, 1, age.messages);
    age_wide("durable", &ring->durable, 1, age.messages);
    struct block *block = &channel->blocks[ring->tail_unit];
    block->first.seq += ring->tail.seq - before.seq;
    block->first.bytes += ring->tail.bytes - before.bytes;
}

/* With empty messages, so that no block starts further back than the counts allow. */
static void make_rings(struct lanebus *bus)
{
    struct lanebus_producer *out[SLOTS];
    struct lanebus_consumer *in = open_consumer(bus, CHANNEL);
    for (int slot = 0; slot < SLOTS; slot++) {
        out[slot] = open_producer(bus, CHANNEL);
        for (int lane = 0; lane < LANES; lane++) {
            assert_ok(send_text(out[slot], "",
                                QOS(.priority = lane, .delivery_mode = LANEBUS_TRANSIENT)));
            expect_text(in, "");
        }
    }
    expect_nothing(in);
    channel = memory_of(open_producer(bus, CHANNEL));
    for (int slot = 0; slot < SLOTS; slot++)
        lanebus_producer_close(&out[slot]);
    lanebus_consumer_close(&in);
    wait_until(stat_of(bus, CHANNEL).producers == 1 && stat_of(bus, CHANNEL).consumers == 0);
}

void age_create(struct fixture *fixture, const struct lanebus_settings *settings, struct age wanted)
{
    age = wanted;
    counter_count = 0;
    assert_ok(lanebus_channel_create(fixture->bus, CHANNEL, settings));
    make_rings(fixture->bus);
    fixture_kill_daemon(fixture);
    for (uint32_t ring = 0; ring < SLOTS * LANES; ring++)
        age_ring(ring);
    for (struct block_scan scan = { 0 }; pool_next(channel, &scan);)
        age_wide("owner", &channel->blocks[scan.unit].owner, UINT64_C(1) << 32, 0);
    age_wide("discarded", &channel->header->discarded, 1, age.messages);
    fixture_start_daemon(fixture);
}

static void age_bell(struct bell *bell, const char *direct, const char *polled)
{
    age_narrow("fencing", &bell->fencing.word, FENCING_GENERATION);
    age_narrow(direct, &bell->direct.word, EVENT_GENERATION);
    age_narrow("relayed", &bell->relayed.word, EVENT_GENERATION);
    age_narrow(polled, &bell->polled, 2u << LANES);
    age_narrow("crowd", &bell->crowd, 1u << 16);
}

static void age_signals(struct channel_signals *signals)
{
    age_count("epoch", &signals->epoch);
    age_count("tickets", &signals->tickets);
    age_count("roster", &signals->roster);
    age_count("lease_moves", &signals->lease_moves);
    age_bell(&signals->message, "message.direct", "message.polled");
    age_bell(&signals->room, "room.direct", "room.polled");
    age_narrow("signals.durable", &signals->durable.word, EVENT_GENERATION);
    for (int i = 0; i < SENDERS_MAX; i++)
        age_narrow("blocks.event", &signals->blocks[i].event.word, EVENT_GENERATION);
}

static void age_producer(uint32_t index)
{
    struct producer_slot *slot = &channel->slots[index];
    age_count("unheard", &slot->unheard);
    age_count("rejected", &slot->rejected);
    age_count("evicted", &slot->evicted.counted);
    age_count("slot.expired", &slot->expired.counted);
    age_wide("transaction", &slot->transaction, TRANSACTION_PHASES, age.others);
    age_narrow("producer_arms", &channel->producer_arms[index].word, 2u << LANES);
}

static void age_consumer(uint32_t index)
{
    struct subscription *subscription = &channel->subscriptions[index];
    age_wide("missed", &subscription->missed, 1, age.messages);
    age_wide("told", &subscription->told, 1, age.messages);
    age_count("subscription.expired", &subscription->expired);
    age_count("skipped", &subscription->skipped);
    age_count("returns", &subscription->returns);
    age_narrow("consumer_arms", &channel->consumer_arms[index].word, 2u << LANES);
}

void age_counters(void)
{
    age_count("purged", &channel->header->purged);
    age_count("dead_lettered", &channel->header->dead_lettered);
    age_signals(channel->signals);
    for (uint32_t slot = 0; slot < SLOTS; slot++)
        age_producer(slot);
    for (uint32_t slot = 0; channel->geometry.confirm && slot < SLOTS; slot++)
        age_count("failures", &channel->failures[slot].count);
    for (uint32_t slot = 0; slot < PEERS; slot++)
        age_consumer(slot);
    for (uint32_t index = 0; index < LEASE_GROUP; index++)
        age_wide("leases", &channel->leases[index].word, UINT64_C(1) << 32, 0);
}

static bool has_passed(const struct counter *counter)
{
    uint64_t moved = counter->wide ? *counter->wide - counter->start
                                   : (uint32_t)(*counter->narrow - counter->start);
    return moved / counter->step >= age.distance;
}

void assert_passed_at(const char *const names[], const char *file, int line)
{
    for (; *names; names++) {
        size_t i = 0;
        while (i < counter_count &&
               (strcmp(counters[i].name, *names) != 0 || !has_passed(&counters[i])))
            i++;
        if (i == counter_count)
            fail_at(file, line, "the test did not take %s past its limit", *names);
    }
}
