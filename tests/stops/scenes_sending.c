/* Scenes in which the actor is a producer. */
#include "libclient/producer.h"
#include "tests/stops/board.h"
#include "tests/stops/peers.h"
#include "tests/support/wait.h"

static struct lanebus_producer *open_patient_producer(struct lanebus *bus)
{
    struct lanebus_producer *producer = open_producer(bus, CHANNEL);
    assert_ok(lanebus_producer_set_timeout(producer, LANEBUS_FOREVER));
    return producer;
}

/* So the actor's first new block follows another, and does not begin a ring. */
static void leave_used_rings(struct lanebus *bus)
{
    struct lanebus_producer *producer = open_producer(bus, CHANNEL);
    for (unsigned i = 0; i < 6; i++)
        assert_ok(book_send(producer, mixed_parcel(i)));
    lanebus_producer_close(&producer);
    peers_drain();
    assert_true(peers_are_alone(bus));
}

static void send_every_size(struct lanebus *bus)
{
    struct lanebus_producer *producer = open_patient_producer(bus);
    for (unsigned i = 0; i < 90; i++) {
        assert_ok(book_send(producer, mixed_parcel(i)));
        if (i % 6 == 5)
            cue(peers_exchange);
    }
}

static void commit_less_than_reserved(struct lanebus *bus)
{
    static const size_t sizes[] = { UNIT + 1, SMALL, LARGE, MEDIUM };
    struct lanebus_producer *producer = open_patient_producer(bus);
    for (unsigned i = 0; i < 8; i++) {
        void *data;
        assert_ok(lanebus_reserve(producer, LARGE, QOS(.priority = LOW_LANE), &data));
        lanebus_abort(producer);
        assert_ok(book_send_reserved(producer, 4 * (size_t)UNIT,
                                     (struct parcel){ MIDDLE_LANE, sizes[i % COUNT_OF(sizes)] }));
        cue(peers_exchange);
    }
}

static void send_extents(struct lanebus *bus)
{
    struct lanebus_producer *producer = open_patient_producer(bus);
    for (unsigned i = 0; i < 3; i++)
        assert_ok(book_send(producer, (struct parcel){ MIDDLE_LANE, LARGE }));
}

/* The book checks the results. */
static void overflow(struct lanebus *bus)
{
    struct lanebus_producer *producer = open_patient_producer(bus);
    cue(peers_send_expiring);
    cue(peers_send_mixed);
    for (unsigned i = 0; i < 24; i++)
        book_send(producer, mixed_parcel(i));
}

/* Only a lone producer rotates. While it is halted, the peers' producer comes back. */
static void rotate(struct lanebus *bus)
{
    struct lanebus_producer *producer = open_patient_producer(bus);
    assert_ok(lanebus_producer_set_hints(producer, LANEBUS_HINT_NO_TIME));
    cue(peers_close_producer);
    for (int round = 0; round < 2; round++) {
        for (unsigned i = 0; i < 2 * CAPACITY; i++)
            assert_ok(book_send(producer, (struct parcel){ MIDDLE_LANE, SMALL }));
        cue(peers_drain);
    }
}

static void wait_for_room(struct lanebus *bus)
{
    struct lanebus_producer *producer = open_patient_producer(bus);
    cue(peers_send_expiring);
    for (unsigned i = 0; i < CAPACITY; i++)
        assert_ok(book_send(producer, (struct parcel){ MIDDLE_LANE, SMALL }));
    cue_once_asleep(peers_drain);
    assert_ok(book_send(producer, mixed_parcel(0)));

    int fd = lanebus_producer_fd(producer);
    assert_ok(lanebus_producer_set_timeout(producer, 0));
    while (book_send(producer, (struct parcel){ MIDDLE_LANE, MEDIUM }) == 0)
        continue;
    cue(peers_drain);
    assert_true(is_readable(fd));
}

void commit_mixed(struct lanebus_producer *producer)
{
    struct parcel parcels[8];
    for (unsigned i = 0; i < COUNT_OF(parcels); i++)
        parcels[i] = mixed_parcel(i);
    assert_ok(book_send_transaction(producer, parcels, COUNT_OF(parcels)));
}

static void commit_transactions(struct lanebus *bus)
{
    struct lanebus_producer *producer = open_patient_producer(bus);
    for (int round = 0; round < 3; round++) {
        commit_mixed(producer);
        assert_ok(book_send(producer, mixed_parcel(round)));
        cue(peers_exchange);
    }
}

static void wake_each_time(struct lanebus_producer *producer, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        cue(peers_fall_asleep);
        assert_ok(book_send(producer, mixed_parcel(0)));
    }
    cue(peers_exchange);
}

static void wake_sleepers(struct lanebus *bus)
{
    wake_each_time(open_patient_producer(bus), 4);
}

static void wake_sleepers_without_daemon(struct lanebus *bus)
{
    struct lanebus_producer *producer = open_patient_producer(bus);
    cue(peers_exchange);
    cue(peers_fall_asleep);
    cue(pause_daemon);
    wake_each_time(producer, 2);
    cue(continue_daemon);
}

static void wake_after_quiet_run(struct lanebus *bus)
{
    struct lanebus_producer *producer = open_patient_producer(bus);
    for (unsigned i = 0; i < QUIET_RUN; i++)
        assert_ok(book_send(producer, mixed_parcel(0)));
    wake_each_time(producer, 1);
}

static const char frame[256 << 10];
static struct lanebus_producer *lap_rival;

static void end_the_lap(void)
{
    lap_rival->writer.channel->header->lap.start = 0; /* as if it had run out of time */
    assert_result(lanebus_send(lap_rival, frame, sizeof frame), 0);
}

static void claim_while_a_lap_ends(struct lanebus *bus)
{
    struct lanebus_consumer *in = open_consumer(bus, SIDE_CHANNEL);
    struct lanebus_producer *out = open_producer(bus, SIDE_CHANNEL);
    lap_rival = open_producer(bus, SIDE_CHANNEL);
    for (unsigned round = 0; round < 12; round++) {
        stop_point_divert("block_found", end_the_lap);
        assert_result(lanebus_send(out, frame, sizeof frame), 0);
        for (unsigned i = 0; i < 2; i++)
            assert_ok(lanebus_receive(in, &(struct lanebus_message){ 0 }, 0));
    }
    const struct channel *channel = out->writer.channel;
    assert_in_range(pool_backed_units(channel) * channel_unit_size(channel), 0, 6 * sizeof frame);
}

const struct scene sending_scenes[] = {
    { "lap", claim_while_a_lap_ends, ACTOR },
    { "stream", send_every_size, ACTOR, { .history = 8 }, leave_used_rings, .has_laggard = true },
    { "extents", send_extents, ACTOR, .actor_units = 1 },
    { "reserve", commit_less_than_reserved, ACTOR },
    { "oldest", overflow, ACTOR, { .when_full = LANEBUS_FULL_OLDEST }, .loses = true },
    { "rotation", rotate, ACTOR, { .when_full = LANEBUS_FULL_OLDEST }, .loses = true },
    { "lowest", overflow, ACTOR, { .when_full = LANEBUS_FULL_LOWEST }, .loses = true },
    { "newest", overflow, ACTOR, { .when_full = LANEBUS_FULL_NEWEST }, .loses = true },
    { "reject", overflow, ACTOR, { .when_full = LANEBUS_FULL_REJECT }, .loses = true },
    { "block", wait_for_room, ACTOR, .loses = true },
    { "transactions", commit_transactions, ACTOR, .sleepers = 1 },
    { "persistent", commit_transactions, ACTOR | DAEMON, { .persist = LANEBUS_PERSIST_ALL } },
    { "wake", wake_sleepers, ACTOR | DAEMON, .sleepers = SLEEPERS_MAX },
    { "wake-alone", wake_sleepers_without_daemon, ACTOR, .sleepers = SLEEPERS_MAX },
    { "wake-unfenced",
      wake_after_quiet_run,
      ACTOR,
      { .when_full = LANEBUS_FULL_OLDEST },
      .sleepers = 2,
      .loses = true },
    { 0 },
};
