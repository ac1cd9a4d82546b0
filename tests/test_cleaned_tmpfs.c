/* A channel's files in /dev/shm are removed while clients use it. It never gets an empty twin. */
#include "tests/support/work.h"

#include <errno.h>

struct veterans {
    struct lanebus *bus;
    struct ends ends;
};

static struct veterans clean_under_clients(struct fixture *f,
                                           const struct lanebus_settings *settings)
{
    struct veterans old = { connect_bus() };
    old.ends = open_ends(old.bus, settings);
    send_words(old.ends.out, "before");
    assert_int_not_equal(fixture_remove_shm_objects(f), 0);
    return old;
}

static void expect_no_new_clients(struct lanebus *bus)
{
    struct ends ends;
    assert_error(lanebus_producer_open(bus, CHANNEL, NULL, &ends.out), -ESTALE, CHANNEL, "removed");
    assert_error(lanebus_consumer_open(bus, CHANNEL, NULL, &ends.in), -ESTALE, CHANNEL, "removed");
}

/* It takes memory that the channel has not used before. */
static void expect_traffic(struct ends ends)
{
    assert_ok(send_payload(ends.out, MIB, 1));
    expect_text(ends.in, "before");
    expect_payload(ends.in, MIB, 1);
}

static void attached_clients_go_on_and_a_new_one_gets_an_error(void **state)
{
    struct fixture *f = *state;
    struct veterans old = clean_under_clients(f, NULL);
    expect_no_new_clients(f->bus);
    expect_traffic(old.ends);
    lanebus_close(&old.bus);
}

static void across_restarts_the_name_is_taken_until_the_old_clients_have_gone(void **state)
{
    struct fixture *f = *state;
    struct veterans old = clean_under_clients(f, NULL);
    fixture_kill_daemon(f);
    fixture_start_daemon(f);
    expect_no_new_clients(f->bus);
    fixture_stop_daemon(f);
    fixture_start_daemon(f);
    expect_no_new_clients(f->bus);
    expect_no_new_clients(old.bus);
    assert_result(lanebus_channel_create(f->bus, CHANNEL, NULL), -ESTALE);
    expect_traffic(old.ends);

    lanebus_close(&old.bus);
    struct ends ends = open_ends(f->bus, NULL);
    send_words(ends.out, "afresh");
    expect_words(ends.in, "afresh");
    assert_int_equal(fixture_ledgers(f), 1);
}

static void old_clients_free_the_name_by_closing_their_ends(void **state)
{
    struct fixture *f = *state;
    struct veterans old = clean_under_clients(f, NULL);
    fixture_kill_daemon(f);
    fixture_start_daemon(f);
    lanebus_producer_close(&old.ends.out);
    expect_no_new_clients(f->bus);
    lanebus_consumer_close(&old.ends.in);
    int result = lanebus_producer_open(old.bus, CHANNEL, NULL, &old.ends.out);
    lanebus_close(&old.bus);
    assert_ok(result);
}

static void deleting_the_channel_frees_its_name_before_and_after_a_restart(void **state)
{
    struct fixture *f = *state;
    for (int restarts = 0; restarts < 2; restarts++) {
        struct veterans old = clean_under_clients(f, PERSISTENT(.kind = LANEBUS_QUEUE));
        if (restarts) {
            fixture_kill_daemon(f);
            fixture_start_daemon(f);
        }
        assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
        assert_int_equal(fixture_journals(f), 0);
        expect_nothing(open_ends(f->bus, QUEUE()).in);
        assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
        lanebus_close(&old.bus);
    }
}

static void a_persistent_channel_comes_back_from_disk_once_the_old_clients_have_gone(void **state)
{
    struct fixture *f = *state;
    struct veterans old = clean_under_clients(f, PERSISTENT(.kind = LANEBUS_QUEUE));
    send_words(old.ends.out, "after");
    fixture_kill_daemon(f);
    fixture_start_daemon(f);
    expect_no_new_clients(f->bus);

    /* No daemon can read this one, so it must not be confirmed. */
    assert_ok(lanebus_producer_set_timeout(old.ends.out, 20 * MILLISECOND));
    assert_result(send_text(old.ends.out, "unwritten", NULL), -ETIMEDOUT);
    lanebus_close(&old.bus);
    expect_words(open_consumer(f->bus, CHANNEL), "before after");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(attached_clients_go_on_and_a_new_one_gets_an_error),
        BUS_TEST(across_restarts_the_name_is_taken_until_the_old_clients_have_gone),
        BUS_TEST(old_clients_free_the_name_by_closing_their_ends),
        BUS_TEST(deleting_the_channel_frees_its_name_before_and_after_a_restart),
        BUS_TEST(a_persistent_channel_comes_back_from_disk_once_the_old_clients_have_gone),
    };
    return run_on_default_loop(tests);
}
