#include "tests/stops/aftermath.h"

#include <inttypes.h>

static const int lanes[] = { LOW_LANE, MIDDLE_LANE, HIGH_LANE };

void check_side_channel(struct lanebus *bus)
{
    struct lanebus_consumer *consumer =
        open_consumer_with(bus, SIDE_CHANNEL, CONSUMER_OPTIONS(.lossy = 1));
    struct lanebus_producer *producer = open_producer(bus, SIDE_CHANNEL);
    for (struct lanebus_message message; lanebus_receive(consumer, &message, 0) == 0;)
        assert_true(message.history);
    send_words(producer, "again");
    expect_words(consumer, "again");
    assert_ok(lanebus_channel_delete(bus, SIDE_CHANNEL));
    lanebus_producer_close(&producer);
    lanebus_consumer_close(&consumer);
}

/* Its consumer takes the witness's slot, and so cannot clear what the victim left in its own. */
static void send_in_each_lane(struct lanebus *bus, const struct scene *scene,
                              struct lanebus_producer *producer, size_t size, uint64_t count)
{
    struct lanebus_consumer *consumer = open_named(bus, scene->subscription);
    for (size_t lane = 0; lane < COUNT_OF(lanes); lane++) {
        assert_ok(lanebus_producer_set_priority(producer, lanes[lane]));
        for (uint64_t key = 0; key < count; key++) {
            assert_ok(send_payload(producer, size, key));
            struct lanebus_message message = expect_payload(consumer, size, key);
            assert_ok(lanebus_ack(consumer, &message));
        }
    }
    lanebus_consumer_close(&consumer);
}

/* Goes on in the slot's old blocks, where a new consumer must find the end. Then leaves each ring
 * in a block of one unit, however long the old one was. */
static struct lanebus_producer *take_over_slot(struct lanebus *bus, const struct scene *scene)
{
    struct lanebus_producer *producer = open_producer(bus, CHANNEL);
    assert_ok(lanebus_producer_set_pipelined(producer, true));
    send_in_each_lane(bus, scene, producer, 1, 2);
    send_in_each_lane(bus, scene, producer, UNIT / 8 - 1, 4 * 8 + 1);
    return producer;
}

static void check_units_in_use(struct lanebus *bus, uint64_t least, uint64_t most)
{
    uint64_t units = stat_of(bus, CHANNEL).memory_in_use / UNIT;
    check(units >= least && units <= most,
          "%" PRIu64 " units of memory are in use, not %" PRIu64 " to %" PRIu64, units, least,
          most);
}

void check_slots_and_memory(struct lanebus *bus, const struct scene *scene)
{
    assert_ok(lanebus_channel_set(
        bus, CHANNEL, SETTINGS(.stated = LANEBUS_SET_HISTORY | LANEBUS_SET_ACK_TIMEOUT)));
    struct lanebus_producer *producers[PRODUCERS_MAX];
    for (size_t i = 0; i < COUNT_OF(producers); i++) {
        producers[i] = take_over_slot(bus, scene);
        if (i == 0 && scene->actor_units) /* its slot is next, and sends there would hide a leak */
            check_units_in_use(bus, COUNT_OF(lanes), COUNT_OF(lanes) + scene->actor_units);
    }
    size_t rings = COUNT_OF(producers) * COUNT_OF(lanes);
    check_units_in_use(bus, rings, rings);

    /* The last of these has the slot of the actor's first consumer. */
    struct lanebus_consumer *heirs[SLEEPERS_MAX + 3] = { 0 };
    size_t count = 2 + scene->has_laggard + scene->sleepers;
    for (size_t i = 0; i < count; i++)
        heirs[i] = open_named(bus, scene->subscription);
    send_words(producers[0], "heir");
    expect_words(heirs[count - 1], "heir");
    for (size_t i = 0; i < count; i++)
        lanebus_consumer_close(&heirs[i]);
    for (size_t i = 0; i < COUNT_OF(producers); i++)
        lanebus_producer_close(&producers[i]);
}

void check_nothing_is_left(const struct fixture *fixture)
{
    assert_ok(lanebus_channel_delete(fixture->bus, CHANNEL));
    assert_int_equal(fixture_shm_objects(fixture), 0);
    assert_int_equal(fixture_ledgers(fixture), 0);
    assert_int_equal(fixture_journals(fixture), 0);
    wait_until(fixture_bells(fixture) == 0);
}
