/* The daemon's sender threads: when they run, and how consumers are divided among them. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <stdlib.h>

enum { FEW = 4, FULL_BLOCK = 32, MOST_SENDERS = 4, MOST_CONSUMERS = 4 * FULL_BLOCK };

struct audience {
    struct lanebus *bus;
    struct lanebus_consumer *consumers[MOST_CONSUMERS];
    int count;
};

static void resize(struct audience *audience, int count)
{
    for (; audience->count < count; audience->count++)
        audience->consumers[audience->count] = open_consumer(audience->bus, CHANNEL);
    for (; audience->count > count; audience->count--)
        lanebus_consumer_close(&audience->consumers[audience->count - 1]);
}

/* Whether so many threads run, and share so many consumers in blocks that differ by one at most. */
static bool is_divided(struct lanebus *bus, int senders, int relayed)
{
    struct lanebus_stat *stat = NULL;
    int sizes[MOST_SENDERS] = { 0 }, total = 0;
    assert_ok(lanebus_stat(bus, CHANNEL, &stat));
    const struct lanebus_channel_stat *channel = stat->channels[0];
    for (size_t i = 0; i < channel->subscription_count; i++) {
        for (size_t k = 0; k < channel->subscriptions[i].consumer_count; k++) {
            int block = channel->subscriptions[i].consumers[k].block;
            assert_true(block >= -1 && block < MOST_SENDERS);
            if (block >= 0) {
                sizes[block]++;
                total++;
            }
        }
    }
    bool divided = channel->senders == (uint32_t)senders && total == relayed;
    free(stat);
    for (int block = 0; block < senders; block++)
        divided &=
            sizes[block] >= relayed / senders && sizes[block] <= (relayed + senders - 1) / senders;
    for (int block = senders; block < MOST_SENDERS; block++)
        divided &= sizes[block] == 0;
    return divided;
}

static struct audience create_channel(struct lanebus *bus, const struct lanebus_settings *settings)
{
    assert_ok(lanebus_channel_create(bus, CHANNEL, settings));
    return (struct audience){ .bus = bus };
}

static void sender_threads_run_only_for_more_than_a_few_consumers(void **state)
{
    struct fixture *f = *state;
    struct audience audience = create_channel(f->bus, SETTINGS(.senders = 2, .max_senders = 2));
    resize(&audience, FEW);
    assert_true(is_divided(f->bus, 0, 0));
    size_t threads = thread_count(f->daemon->pid);
    resize(&audience, FEW + 1);
    wait_until(is_divided(f->bus, 2, FEW + 1));
    wait_until(thread_count(f->daemon->pid) >= threads + 2);
    resize(&audience, FEW);
    wait_until(is_divided(f->bus, 0, 0));
    wait_until(thread_count(f->daemon->pid) <= threads);
}

static void threads_are_added_as_blocks_fill_up_to_max_senders(void **state)
{
    struct fixture *f = *state;
    struct audience audience = create_channel(f->bus, SETTINGS(.senders = 1, .max_senders = 3));
    for (int blocks = 1; blocks <= 4; blocks++) {
        resize(&audience, blocks * FULL_BLOCK);
        wait_until(is_divided(f->bus, blocks < 3 ? blocks : 3, audience.count));
    }
    resize(&audience, FULL_BLOCK);
    wait_until(is_divided(f->bus, 1, FULL_BLOCK));
}

static void both_settings_change_on_a_live_channel_and_the_lower_wins(void **state)
{
    struct fixture *f = *state;
    struct audience audience = create_channel(f->bus, SETTINGS(.senders = 1, .max_senders = 4));
    resize(&audience, 14);
    wait_until(is_divided(f->bus, 1, 14));
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.senders = 4)));
    wait_until(is_divided(f->bus, 4, 14));
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.max_senders = 3)));
    wait_until(is_divided(f->bus, 3, 14));
}

static void blocks_are_rebalanced_when_consumers_of_one_block_leave(void **state)
{
    struct fixture *f = *state;
    struct audience audience = create_channel(f->bus, SETTINGS(.senders = 3, .max_senders = 3));
    resize(&audience, 24);
    for (int i = 0; i < 8; i++) { /* one whole block, if they were dealt in turn */
        lanebus_consumer_close(&audience.consumers[3 * (size_t)i]);
        wait_until(is_divided(f->bus, 3, 23 - i));
    }
    for (int i = 0; i < 12; i++) /* or if they were dealt in runs */
        lanebus_consumer_close(&audience.consumers[i]);
    wait_until(is_divided(f->bus, 3, 8));
}

static void a_consumer_that_asks_to_be_woken_directly_is_in_no_block(void **state)
{
    struct fixture *f = *state;
    struct audience audience = create_channel(f->bus, SETTINGS(.senders = 1));
    open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.direct_wake = 1, .label = "direct"));
    resize(&audience, FEW);
    assert_true(is_divided(f->bus, 0, 0));
    resize(&audience, FEW + 1);
    wait_until(is_divided(f->bus, 1, FEW + 1));
    assert_int_equal(consumer_labelled(f->bus, "direct").block, -1);
}

static void a_realtime_channel_has_no_sender_threads(void **state)
{
    struct fixture *f = *state;
    struct audience audience =
        create_channel(f->bus, SETTINGS(.realtime = 1, .max_bytes = 4 * KIB, .max_messages = 4,
                                        .max_producers = 1, .max_consumers = FEW + 1));
    resize(&audience, FEW + 1);
    assert_true(is_divided(f->bus, 0, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(sender_threads_run_only_for_more_than_a_few_consumers),
        BUS_TEST(threads_are_added_as_blocks_fill_up_to_max_senders),
        BUS_TEST(both_settings_change_on_a_live_channel_and_the_lower_wins),
        BUS_TEST(blocks_are_rebalanced_when_consumers_of_one_block_leave),
        BUS_TEST(a_consumer_that_asks_to_be_woken_directly_is_in_no_block),
        BUS_TEST(a_realtime_channel_has_no_sender_threads),
    };
    return run_on_default_loop(tests);
}
