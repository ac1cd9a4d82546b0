/* One more channel, producer or consumer than a bus allows. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>

static void one_producer_too_many_is_refused_until_another_closes(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_producers = 2));
    struct lanebus_producer *extra;
    open_producer(f->bus, CHANNEL);
    send_words(ends.out, "before");
    assert_error(lanebus_producer_open(f->bus, CHANNEL, NULL, &extra), -EUSERS, CHANNEL,
                 "max-producers", "2");
    assert_null(extra);
    lanebus_producer_close(&ends.out);
    send_words(open_producer(f->bus, CHANNEL), "after");
    expect_words(ends.in, "before after");
}

static void one_consumer_too_many_is_refused_until_another_closes(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_consumers = 2));
    struct lanebus_consumer *extra;
    open_consumer(f->bus, CHANNEL);
    send_words(ends.out, "before");
    assert_error(lanebus_consumer_open(f->bus, CHANNEL, NULL, &extra), -EUSERS, CHANNEL,
                 "max-consumers", "2");
    assert_null(extra);
    lanebus_consumer_close(&ends.in);
    extra = open_consumer(f->bus, CHANNEL);
    send_words(ends.out, "after");
    expect_words(extra, "after");
}

static void one_channel_too_many_is_refused_until_another_goes(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *extra;
    fixture_configure(f, "[daemon]\nmax-channels = 2\n");
    fixture_start_daemon(f);
    assert_ok(lanebus_channel_create(f->bus, "static", NULL));
    open_producer(f->bus, "dynamic");
    assert_error(lanebus_channel_create(f->bus, "third", NULL), -EUSERS, "max-channels", "2");
    assert_error(lanebus_consumer_open(f->bus, "third", NULL, &extra), -EUSERS, "max-channels");
    open_consumer(f->bus, "dynamic");
    assert_ok(lanebus_channel_delete(f->bus, "static"));
    open_consumer(f->bus, "third");
}

static void the_config_file_raises_the_limits_past_their_defaults(void **state)
{
    enum { PRODUCERS = 257, CONSUMERS = 1025 };
    struct fixture *f = *state;
    struct ends ends, extra;
    fixture_configure(f, "[defaults]\nmax-producers = 257\nmax-consumers = 1025\n");
    fixture_start_daemon(f);
    for (int i = 0; i < PRODUCERS; i++)
        ends.out = open_producer(f->bus, CHANNEL);
    for (int i = 0; i < CONSUMERS; i++)
        ends.in = open_consumer(f->bus, CHANNEL);
    assert_error(lanebus_producer_open(f->bus, CHANNEL, NULL, &extra.out), -EUSERS, "257");
    assert_error(lanebus_consumer_open(f->bus, CHANNEL, NULL, &extra.in), -EUSERS, "1025");
    send_words(ends.out, "last to last");
    expect_words(ends.in, "last to last");
}

static void a_restart_with_a_higher_limit_makes_room_for_another_channel(void **state)
{
    struct fixture *f = *state;
    fixture_configure(f, "[daemon]\nmax-channels = 1\n");
    fixture_start_daemon(f);
    struct ends ends = open_ends(f->bus, NULL);
    assert_error(lanebus_channel_create(f->bus, "second", NULL), -EUSERS, "config file");
    fixture_configure(f, "[daemon]\nmax-channels = 2\n");
    fixture_kill_daemon(f);
    fixture_start_daemon(f);
    assert_ok(lanebus_channel_create(f->bus, "second", NULL));
    assert_error(lanebus_channel_create(f->bus, "third", NULL), -EUSERS, "max-channels", "2");
    send_words(ends.out, "still");
    expect_words(ends.in, "still");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(one_producer_too_many_is_refused_until_another_closes),
        BUS_TEST(one_consumer_too_many_is_refused_until_another_closes),
        BARE_TEST(one_channel_too_many_is_refused_until_another_goes),
        BARE_TEST(the_config_file_raises_the_limits_past_their_defaults),
        BARE_TEST(a_restart_with_a_higher_limit_makes_room_for_another_channel),
    };
    return run_on_both_loops(tests);
}
