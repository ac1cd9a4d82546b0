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

static void the_default_number_of_producers_can_all_send(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    struct lanebus_producer *extra;
    for (uint64_t key = 0; key < 256; key++)
        assert_ok(send_payload(open_producer(f->bus, CHANNEL), 8, key));
    assert_error(lanebus_producer_open(f->bus, CHANNEL, NULL, &extra), -EUSERS, "256");
    for (uint64_t key = 0; key < 256; key++)
        expect_payload(in, 8, key);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(one_producer_too_many_is_refused_until_another_closes),
        BUS_TEST(one_consumer_too_many_is_refused_until_another_closes),
        BUS_TEST(the_default_number_of_producers_can_all_send),
        BARE_TEST(one_channel_too_many_is_refused_until_another_goes),
    };
    return run_on_both_loops(tests);
}
