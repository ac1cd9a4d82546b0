/* Which channels, settings and subscriptions survive a reboot, and where they are kept. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CONNECTIONS(...) SETTINGS(.persist = LANEBUS_PERSIST_CONNECTIONS, __VA_ARGS__)

static void assert_same_settings(const struct lanebus_settings *a, const struct lanebus_settings *b)
{
    for (size_t i = 0; lanebus_setting_info(i); i++) {
        char one[LANEBUS_SETTING_TEXT_SIZE], other[LANEBUS_SETTING_TEXT_SIZE];
        lanebus_settings_format(a, i, one);
        lanebus_settings_format(b, i, other);
        check(strcmp(one, other) == 0, "%s is %s, not %s", lanebus_setting_info(i)->name, one,
              other);
    }
}

static void only_channels_that_persist_survive_a_reboot(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, "none", NULL));
    open_consumer(f->bus, "dynamic");
    assert_result(access(f->state, F_OK), -1);
    assert_ok(lanebus_channel_create(f->bus, "connections", CONNECTIONS()));
    assert_ok(lanebus_channel_create(f->bus, "../all/é", PERSISTENT()));
    fixture_reboot(f);
    assert_false(channel_exists(f->bus, "none"));
    assert_false(channel_exists(f->bus, "dynamic"));
    assert_true(stat_of(f->bus, "connections").is_static);
    assert_true(stat_of(f->bus, "../all/é").is_static);
    assert_int_equal(fixture_journals(f), 2);
}

static void every_setting_survives_as_it_was_last_changed(void **state)
{
    struct fixture *f = *state;
    for (int persist = LANEBUS_PERSIST_CONNECTIONS; persist <= LANEBUS_PERSIST_ALL; persist++) {
        assert_ok(lanebus_channel_create(f->bus, CHANNEL,
                                         SETTINGS(.persist = persist, .order = LANEBUS_ORDER_FIFO,
                                                  .max_messages = 300, .max_bytes = MIB,
                                                  .max_producers = 7, .max_consumers = 9,
                                                  .confirm = 1, .priority = 1)));
        assert_ok(lanebus_channel_set(
            f->bus, CHANNEL,
            SETTINGS(.when_full = LANEBUS_FULL_REJECT, .priority = 8, .ttl_ms = 90000, .reserve = 3,
                     .history = 5, .ack_timeout_ms = 70000, .on_failure = LANEBUS_FAILURE_KEEP,
                     .max_deliveries = 11, .senders = 2, .max_senders = 3, .dead_letter = "dead")));
        struct lanebus_settings before = settings_of(f->bus, CHANNEL);
        for (int reboots = 0; reboots < 2; reboots++) {
            fixture_reboot(f);
            struct lanebus_settings after = settings_of(f->bus, CHANNEL);
            assert_same_settings(&after, &before);
        }
        assert_int_equal(lanebus_producer_qos(open_producer(f->bus, CHANNEL)).priority, 8);
        assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    }
}

static void persist_connections_keeps_named_subscriptions_but_no_messages(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, CONNECTIONS());
    subscribe_and_leave(f->bus, "away");
    open_named(f->bus, "attached");
    send_words(ends.out, "old");
    fixture_reboot(f);

    assert_int_equal(stat_of(f->bus, CHANNEL).subscription_count, 2);
    send_words(open_producer(f->bus, CHANNEL), "new");
    expect_words(open_named(f->bus, "away"), "new");
    expect_words(open_named(f->bus, "attached"), "new");
}

static void each_named_subscription_resumes_at_its_own_place(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, PERSISTENT()));
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    struct lanebus_consumer *reader = open_named(f->bus, "reader");
    subscribe_and_leave(f->bus, "idle");
    send_words(out, "a");
    expect_words(reader, "a");
    send_words(out, "b");
    subscribe_and_leave(f->bus, "late");
    send_words(out, "c");
    fixture_reboot(f);
    expect_words(open_named(f->bus, "idle"), "a b c");
    expect_words(open_named(f->bus, "reader"), "b c");
    expect_words(open_named(f->bus, "late"), "c");
    expect_nothing(open_consumer(f->bus, CHANNEL));
}

static void a_deleted_subscription_stays_deleted_and_its_name_starts_afresh(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, PERSISTENT()));
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    subscribe_and_leave(f->bus, "again");
    subscribe_and_leave(f->bus, "gone");
    send_words(out, "old");
    assert_ok(lanebus_unsubscribe(f->bus, CHANNEL, "again"));
    subscribe_and_leave(f->bus, "again");
    send_words(out, "new");
    assert_ok(lanebus_unsubscribe(f->bus, CHANNEL, "gone"));
    fixture_reboot(f);
    assert_result(lanebus_unsubscribe(f->bus, CHANNEL, "gone"), -ENOENT);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 1);
    expect_words(open_named(f->bus, "again"), "new");
}

static void a_deleted_channel_stays_deleted_and_its_name_starts_afresh(void **state)
{
    struct fixture *f = *state;
    send_words(open_ends(f->bus, PERSISTENT(.kind = LANEBUS_QUEUE)).out, "old");
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    assert_int_equal(fixture_journals(f), 0);
    send_words(open_ends(f->bus, PERSISTENT(.kind = LANEBUS_QUEUE)).out, "new");
    fixture_reboot(f);
    expect_words(open_consumer(f->bus, CHANNEL), "new");
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    fixture_reboot(f);
    assert_false(channel_exists(f->bus, CHANNEL));
}

static void history_survives_with_only_its_newest_messages(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, PERSISTENT(.history = 2)));
    send_words(open_producer(f->bus, CHANNEL), "a b c");
    fixture_reboot(f);
    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    assert_true(expect_text(in, "b").history);
    expect_words(in, "c");
    send_words(open_producer(f->bus, CHANNEL), "d");
    fixture_reboot(f);
    expect_words(open_consumer(f->bus, CHANNEL), "c d");
}

static void an_open_may_require_persistence_but_cannot_create_it(void **state)
{
    struct fixture *f = *state;
    const struct lanebus_producer_options *producer = PRODUCER_OPTIONS(.settings = PERSISTENT());
    const struct lanebus_consumer_options *consumer = CONSUMER_OPTIONS(.settings = CONNECTIONS());
    struct ends ends;
    assert_error(lanebus_producer_open(f->bus, CHANNEL, producer, &ends.out), -EINVAL, "static");
    assert_error(lanebus_consumer_open(f->bus, CHANNEL, consumer, &ends.in), -EINVAL, "static");
    assert_false(channel_exists(f->bus, CHANNEL));

    assert_ok(lanebus_channel_create(f->bus, CHANNEL, PERSISTENT()));
    assert_ok(lanebus_producer_open(f->bus, CHANNEL, producer, &ends.out));
    assert_error(lanebus_consumer_open(f->bus, CHANNEL, consumer, &ends.in), -EEXIST, "persist");
    assert_error(lanebus_channel_set(f->bus, CHANNEL, CONNECTIONS()), -EPERM, "persist");
}

/* A bus in another folder of the scratch, which inherits the state folder unless told otherwise. */
static struct fixture another_bus(const struct fixture *f)
{
    struct fixture other = *f;
    snprintf(other.directory, sizeof(other.directory), "%s/other", f->scratch);
    other.bus = NULL;
    other.daemon = NULL;
    return other;
}

static void a_second_bus_does_not_start_on_a_state_folder_in_use(void **state)
{
    struct fixture *f = *state, other = another_bus(f);
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, PERSISTENT()));
    struct child *daemon = fixture_launch_daemon(&other);
    assert_int_equal(child_wait(daemon), 1);
    assert_contains(daemon->err.text, "another bus", f->state);
}

static void of_two_running_buses_only_the_first_to_persist_gets_the_state_folder(void **state)
{
    struct fixture *f = *state, other = another_bus(f);
    fixture_start_daemon(&other);
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, PERSISTENT()));
    assert_error(lanebus_channel_create(other.bus, CHANNEL, PERSISTENT()), -EBUSY, f->state);
    assert_false(channel_exists(other.bus, CHANNEL));
    fixture_end_bus(&other);
}

static void by_default_each_bus_has_a_state_folder_of_its_own(void **state)
{
    struct fixture *f = *state;
    fixture_set_daemon_variable(f, "LANEBUS_STATE_DIR", "");
    fixture_set_daemon_variable(f, "XDG_STATE_HOME", f->state);
    struct fixture other = another_bus(f);
    fixture_start_daemon(f);
    fixture_start_daemon(&other);
    assert_ok(lanebus_channel_create(f->bus, "mine", PERSISTENT()));
    assert_ok(lanebus_channel_create(other.bus, "theirs", PERSISTENT()));
    fixture_reboot(f);
    fixture_reboot(&other);
    assert_true(channel_exists(f->bus, "mine") && !channel_exists(f->bus, "theirs"));
    assert_true(channel_exists(other.bus, "theirs") && !channel_exists(other.bus, "mine"));
    fixture_end_bus(&other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(only_channels_that_persist_survive_a_reboot),
        BUS_TEST(every_setting_survives_as_it_was_last_changed),
        BUS_TEST(persist_connections_keeps_named_subscriptions_but_no_messages),
        BUS_TEST(each_named_subscription_resumes_at_its_own_place),
        BUS_TEST(a_deleted_subscription_stays_deleted_and_its_name_starts_afresh),
        BUS_TEST(a_deleted_channel_stays_deleted_and_its_name_starts_afresh),
        BUS_TEST(history_survives_with_only_its_newest_messages),
        BUS_TEST(an_open_may_require_persistence_but_cannot_create_it),
        BUS_TEST(a_second_bus_does_not_start_on_a_state_folder_in_use),
        BUS_TEST(of_two_running_buses_only_the_first_to_persist_gets_the_state_folder),
        BARE_TEST(by_default_each_bus_has_a_state_folder_of_its_own),
    };
    return run_on_default_loop(tests);
}
