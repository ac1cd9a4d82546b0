/* Scenes in which the actor is a consumer with a subscription of its own. */
#include "libclient/producer.h"
#include "tests/stops/board.h"
#include "tests/stops/peers.h"
#include "tests/support/wait.h"

#include <errno.h>

static void take_the_rest(struct taker *taker)
{
    taker_drain(taker);
    taker_check_account(taker, NULL);
}

static void fall_behind(struct lanebus *bus, bool lossy)
{
    cue(peers_exchange);
    struct taker taker = TAKER(bus, .lossy = lossy);
    for (int round = 0; round < 3; round++) {
        cue(peers_exchange);
        taker_drain(&taker);
        cue(peers_send_mixed);
        taker_receive(&taker, 0);
        cue(round ? peers_overflow : peers_send_expiring);
        taker_drain(&taker);
    }
    take_the_rest(&taker);
}

static void read_topic(struct lanebus *bus)
{
    fall_behind(bus, false);
}

static void read_lossily(struct lanebus *bus)
{
    fall_behind(bus, true);
}

/* It makes room, or leaves, while a producer sleeps. */
static void hold_up_producer(struct lanebus *bus)
{
    struct taker taker = TAKER(bus);
    cue(peers_block_on_full_channel);
    for (int i = 0; i < 3; i++)
        assert_true(taker_receive(&taker, 0));
}

static void sleep_each_time(struct taker *taker, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        taker_drain(taker);
        cue_once_asleep(peers_send_one);
        assert_true(taker_receive(taker, LANEBUS_FOREVER));
        cue(peers_fall_asleep);
    }
    take_the_rest(taker);
}

static void sleep_in_crowd(struct lanebus *bus)
{
    struct taker taker = TAKER(bus);
    cue(peers_fall_asleep);
    sleep_each_time(&taker, 3);
}

static void sleep_after_quiet_run(struct lanebus *bus)
{
    struct taker taker = TAKER(bus);
    cue(peers_send_quiet_run);
    sleep_each_time(&taker, 1);
}

static void poll_descriptor_and_set(struct lanebus *bus)
{
    struct taker alone = TAKER(bus), member = TAKER(bus);
    struct lanebus_set *set = open_set(bus);
    assert_ok(lanebus_set_add(set, member.consumer));
    int alone_fd = lanebus_consumer_fd(alone.consumer), set_fd = lanebus_set_fd(set);
    for (int round = 0; round < 2; round++) {
        cue(peers_exchange);
        assert_true(is_readable(alone_fd) && is_readable(set_fd));
        taker_drain(&alone);
        int result;
        while ((result = lanebus_set_receive(set, &member.last, NULL, 0)) == 0)
            taker_enter(&member);
        assert_result(result, -EAGAIN);
    }
    member.last.data = NULL;
    take_the_rest(&alone);
    take_the_rest(&member);
}

static struct ends leaving;

static void lose_the_audience(void)
{
    send_words(leaving.out, "early");
    lanebus_consumer_close(&leaving.in);
    assert_result(lanebus_send(leaving.out, "x", 1), LANEBUS_UNHEARD);
}

static void take_over(struct lanebus *bus, void (*while_joining)(void))
{
    leaving = (struct ends){ .in = open_consumer(bus, SIDE_CHANNEL),
                             .out = open_producer(bus, SIDE_CHANNEL) };
    stop_point_divert("subscription_moved", while_joining);
    struct lanebus_consumer *in = open_consumer(bus, SIDE_CHANNEL);
    assert_null(leaving.in);
    send_words(leaving.out, "late");
    expect_words(in, "late");
}

static void start_after_unheard_send(struct lanebus *bus)
{
    take_over(bus, lose_the_audience);
}

/* Changes the state of the second subscription before every CAS on it. */
static void scribble_on_joiner(void)
{
    leaving.out->writer.channel->states[1] += 1 << 8;
    stop_point_divert("joiner_seen", scribble_on_joiner);
    stop_point_divert("subscription_moved", scribble_on_joiner);
}

static void lose_the_audience_among_stray_writes(void)
{
    scribble_on_joiner();
    lose_the_audience();
}

static void join_among_stray_writes(struct lanebus *bus)
{
    take_over(bus, lose_the_audience_among_stray_writes);
}

#define OLDEST .when_full = LANEBUS_FULL_OLDEST

const struct scene receiving_scenes[] = {
    { "topic", read_topic, ACTOR, { OLDEST, .history = 4 }, .loses = true },
    { "lossy", read_lossily, ACTOR, { OLDEST, .history = 4 }, .loses = true },
    { "hold-up", hold_up_producer, ACTOR | DAEMON, .may_fill = true },
    { "take-over", start_after_unheard_send, ACTOR },
    { "take-over-stray", join_among_stray_writes, ACTOR },
    { "sleep", sleep_in_crowd, ACTOR, { OLDEST }, .sleepers = SLEEPERS_MAX },
    { "sleep-unfenced", sleep_after_quiet_run, ACTOR, { OLDEST }, .sleepers = 2, .loses = true },
    { "poll", poll_descriptor_and_set, ACTOR, { OLDEST }, .sleepers = 2 },
    { 0 },
};
