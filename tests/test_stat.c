/* What lanebus_stat() shows. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void all_channels_are_listed_by_name_with_their_settings(void **state)
{
    struct fixture *f = *state;
    enum { CHANNELS = 150 };
    struct lanebus_stat *stat;
    char name[16];
    assert_ok(lanebus_stat(f->bus, NULL, &stat));
    assert_int_equal(stat->channel_count, 0);
    free(stat);

    for (int i = 0; i < CHANNELS; i++) {
        int number = i * 7 % CHANNELS;
        snprintf(name, sizeof(name), "c%03d", number);
        assert_ok(lanebus_channel_create(f->bus, name, SETTINGS(.history = number)));
    }
    assert_ok(lanebus_stat(f->bus, NULL, &stat));
    assert_int_equal(stat->channel_count, CHANNELS);
    for (int i = 0; i < CHANNELS; i++) {
        snprintf(name, sizeof(name), "c%03d", i);
        assert_string_equal(stat->channels[i]->name, name);
        assert_int_equal(stat->channels[i]->settings->history, i);
    }
    free(stat);
}

static void a_message_counts_as_stored_until_every_consumer_took_it(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_consumer *second = open_consumer(f->bus, CHANNEL);
    send_words(ends.out, "a9 bb4 ccc4");
    expect_words(ends.in, "a9 bb4 ccc4");
    expect_text(second, "a9");

    struct lanebus_channel_stat stat = stat_of(f->bus, CHANNEL);
    assert_int_equal(stat.producers, 1);
    assert_int_equal(stat.consumers, 2);
    assert_int_equal(stat.subscription_count, 2);
    assert_int_equal(stat.sent, 3);
    assert_int_equal(stat.messages, 2);
    assert_int_equal(stat.bytes, 7);
    for (int lane = 0; lane < LANEBUS_LANES; lane++)
        assert_int_equal(stat.depth[lane], lane == 4 ? 2 : 0);
    assert_in_range(stat.memory_in_use, 1, stat.memory);
}

static void each_subscription_shows_its_backlog_losses_and_process(void **state)
{
    struct fixture *f = *state;
    struct ends ends =
        open_ends(f->bus, SETTINGS(.max_messages = 2, .when_full = LANEBUS_FULL_OLDEST));
    struct lanebus_consumer *behind =
        open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.label = "slow"));
    assert_ok(lanebus_producer_set_hints(ends.out, LANEBUS_HINT_PRECISE_TIME));
    int64_t start = lanebus_now();
    send_words(ends.out, "a b");
    expect_words(ends.in, "a b");
    let_time_pass(20 * MILLISECOND);
    send_words(ends.out, "c9");
    expect_words(ends.in, "c9");
    open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.label = "viewer", .depth = 1));

    struct lanebus_subscription_stat slow = subscription_labelled(f->bus, "slow");
    assert_int_equal(slow.backlog, 2);
    assert_in_range(slow.oldest_age_ns, 20 * MILLISECOND, lanebus_now() - start);
    assert_int_equal(consumer_labelled(f->bus, "slow").pid, getpid());
    assert_int_equal(slow.consumer_count, 1);
    assert_string_equal(slow.name, "");
    assert_false(slow.is_shared);
    assert_false(slow.lossy);
    expect_words(behind, "c9 b");
    assert_int_equal(subscription_labelled(f->bus, "slow").missed, 1);

    struct lanebus_subscription_stat fast =
        subscription_labelled(f->bus, program_invocation_short_name);
    assert_int_equal(fast.backlog, 0);
    assert_int_equal(fast.missed, 0);
    assert_int_equal(fast.oldest_age_ns, -1);
    assert_int_not_equal(consumer_labelled(f->bus, program_invocation_short_name).id,
                         consumer_labelled(f->bus, "slow").id);
    assert_true(subscription_labelled(f->bus, "viewer").lossy);
}

static void a_long_label_is_cut_between_two_characters(void **state)
{
    struct fixture *f = *state;
    open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.label = "éééééééééééééééééééé"));
    assert_int_equal(consumer_labelled(f->bus, "ééééééééééééééé").pid, getpid());
}

static void a_quiet_channel_stays_small(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    for (uint64_t key = 0; key < 20000; key++) {
        assert_ok(send_payload(ends.out, 1000, key));
        expect_payload(ends.in, 1000, key);
    }
    assert_in_range(stat_of(f->bus, CHANNEL).memory, 1, 4 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(all_channels_are_listed_by_name_with_their_settings),
        BUS_TEST(a_message_counts_as_stored_until_every_consumer_took_it),
        BUS_TEST(each_subscription_shows_its_backlog_losses_and_process),
        BUS_TEST(a_long_label_is_cut_between_two_characters),
        BUS_TEST(a_quiet_channel_stays_small),
    };
    return run_on_both_loops(tests);
}
