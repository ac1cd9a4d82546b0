/* Each user's quota of connections, channels and memory. */
#include "tests/support/client.h"
#include "tests/support/users.h"
#include "tests/support/wire.h"

#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

/* It counts for 1 MiB and 80 KiB, and 640 bytes of cursors. */
#define SMALL(...)                                                                                 \
    SETTINGS(.max_bytes = MIB, .max_messages = 1024, .max_producers = 2, .max_consumers = 2,       \
             __VA_ARGS__)

static void use_up_connections(void *allowed)
{
    struct lanebus *last = NULL, *extra;
    for (int i = 0; i < *(int *)allowed; i++)
        last = connect_bus();
    assert_error(lanebus_connect(NULL, &extra), -EDQUOT, "quota", "connections", "config file");
    lanebus_close(&last);
    wait_until(lanebus_connect(NULL, &extra) == 0);
}

static void a_user_has_the_common_quota_where_its_own_is_silent(void **state)
{
    struct fixture *f = *state;
    start_for_other_users(f, SHARED_BUS "[quota " ID(ALICE) "]\nmemory = 1G\n[Quota " ID(
                                 BOB) "]\nconnections = 4\n[quota]\nconnections = 2\n");
    run_as(ALICE, use_up_connections, &(int){ 2 });
    run_as(BOB, use_up_connections, &(int){ 4 });
    struct lanebus *unbounded[] = { connect_bus(), connect_bus() };
    lanebus_close(&unbounded[0]);
    lanebus_close(&unbounded[1]);
}

static void hoard_replies(void *argument)
{
    (void)argument;
    struct lanebus *bus;
    struct control_request request = wire_request(CONTROL_OPEN_PRODUCER, CHANNEL);
    int socket = wire_connect();
    wire_send(socket, &request);
    assert_system(shutdown(socket, SHUT_WR));
    wait_until(recv(socket, &request, 1, MSG_PEEK) == 1);
    struct pollfd ended = { socket, POLLRDHUP, 0 };
    assert_int_equal(poll(&ended, 1, PATIENCE / MILLISECOND), 1);
    assert_result(lanebus_connect(NULL, &bus), -EDQUOT);
    close(socket);
    wait_until(lanebus_connect(NULL, &bus) == 0);
}

static void a_connection_counts_while_it_holds_unread_descriptors(void **state)
{
    start_for_other_users(*state, SHARED_BUS "[quota]\nconnections = 1\n");
    run_as(ALICE, hoard_replies, NULL);
}

static void use_up_channels(void *prefix)
{
    struct lanebus *bus = connect_bus();
    struct lanebus_producer *out;
    char names[3][16];
    for (int i = 0; i < 3; i++)
        snprintf(names[i], sizeof(names[i]), "%s%d", (char *)prefix, i);
    assert_ok(lanebus_channel_create(bus, names[0], NULL));
    struct lanebus_producer *holder = open_producer(bus, names[1]);
    assert_error(lanebus_producer_open(bus, names[2], NULL, &out), -EDQUOT, "2 for channels");
    assert_ok(lanebus_channel_delete(bus, names[1]));
    assert_result(lanebus_channel_create(bus, names[2], NULL), -EDQUOT); /* its memory is in use */
    lanebus_producer_close(&holder);
    assert_ok(lanebus_channel_create(bus, names[2], NULL));
}

static void has_no_channel_left(void *argument)
{
    (void)argument;
    assert_result(lanebus_channel_create(connect_bus(), "more", NULL), -EDQUOT);
}

static void channels_count_for_their_owner_until_they_have_gone(void **state)
{
    struct fixture *f = *state;
    start_for_other_users(f, SHARED_BUS "[quota]\nchannels = 2\n");
    run_as(ALICE, use_up_channels, "a");
    run_as(BOB, use_up_channels, "b");
    fixture_kill_daemon(f);
    fixture_start_daemon(f);
    run_as(ALICE, has_no_channel_left, NULL);
}

static void use_up_memory(void *argument)
{
    (void)argument;
    struct lanebus *bus = connect_bus();
    assert_ok(lanebus_channel_create(bus, "one", SMALL()));
    assert_ok(lanebus_channel_create(bus, "two", SMALL()));
    assert_error(lanebus_channel_create(bus, "three", SMALL()), -EDQUOT, "3145728 for memory",
                 "uses 2262272", "asks for 1131136");
    assert_result(lanebus_channel_set(bus, "one", SETTINGS(.history = 20000)), -EDQUOT);
    assert_int_equal(settings_of(bus, "one").history, 0);
    assert_ok(lanebus_channel_set(bus, "one", SETTINGS(.history = 10000)));
    assert_ok(lanebus_channel_delete(bus, "one"));
    assert_error(lanebus_channel_create(bus, "large", NULL), -EDQUOT, "uses 1131136 ");
}

static void memory_counts_what_the_settings_allow(void **state)
{
    start_for_other_users(*state, SHARED_BUS "[quota]\nmemory = 3MiB\n");
    run_as(ALICE, use_up_memory, NULL);
}

static void sender_threads_stop_at_the_quota(void **state)
{
    struct fixture *f = *state;
    start_for_other_users(f, SHARED_BUS "[quota]\nthreads = 3\n");
    for (int round = 0; round < 2; round++) {
        struct lanebus *bus = connect_bus();
        for (int i = 0; i < 8; i++)
            open_consumer_with(
                bus, CHANNEL,
                CONSUMER_OPTIONS(.settings = SETTINGS(.owner = ID(BOB), .senders = 8)));
        assert_int_equal(stat_of(bus, CHANNEL).senders, 3);
        lanebus_close(&bus);
        wait_until(!channel_exists(f->bus, CHANNEL));
    }
}

static void a_wrong_quota_or_list_stops_the_daemon_at_its_line(void **state)
{
    struct fixture *f = *state;
    static const char *const cases[][2] = {
        { "[quota]\nmemory = lots\n", ":2: memory is \"lots\"" },
        { "[quota]\ndisk = 1\n", ":2: \"disk\" is not a key" },
        { "[quota no-such-user]\n", ":1: [quota] has \"no-such-user\"" },
        { "[quota none]\n", ":1: [quota] is \"none\"; it must be one user" },
        { "[quota 7]\n[quota 7]\n", ":2: user \"7\" has a quota already" },
        { "[daemon]\nusers = @no-such-group\n", ":2: users has \"@no-such-group\"" },
        { "[defaults]\nowner = root\n", ":2: owner has no default" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fixture_configure(f, cases[i][0]);
        struct child *daemon = fixture_launch_daemon(f);
        assert_int_equal(child_wait(daemon), 1);
        assert_contains(daemon->err.text, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(a_user_has_the_common_quota_where_its_own_is_silent),
        BARE_TEST(a_connection_counts_while_it_holds_unread_descriptors),
        BARE_TEST(channels_count_for_their_owner_until_they_have_gone),
        BARE_TEST(memory_counts_what_the_settings_allow),
        BARE_TEST(sender_threads_stop_at_the_quota),
        BARE_TEST(a_wrong_quota_or_list_stops_the_daemon_at_its_line),
    };
    return run_on_default_loop(tests);
}
