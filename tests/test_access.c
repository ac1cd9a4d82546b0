/* A bus that is shared between users, and each channel's rights. */
#include "tests/support/client.h"
#include "tests/support/users.h"
#include "tests/support/wire.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void is_turned_away(void *argument)
{
    (void)argument;
    struct lanebus *bus;
    char user[32];
    snprintf(user, sizeof(user), "not shared with user %u", getuid());
    assert_error(lanebus_connect(NULL, &bus), -EACCES, user);
}

static void is_let_in(void *argument)
{
    (void)argument;
    struct ends ends = open_ends(connect_bus(), NULL);
    send_words(ends.out, "mine");
    assert_int_equal(expect_text(ends.in, "mine").sender_uid, getuid());
}

static void a_bus_is_private_even_if_its_socket_is_opened_up(void **state)
{
    struct fixture *f = *state;
    start_for_other_users(f, "");
    run_as(ALICE, is_turned_away, NULL);
    assert_system(chmod(f->directory, 0777));
    int folder = open(f->directory, O_RDONLY | O_CLOEXEC);
    assert_system(fchmodat(folder, CONTROL_SOCKET_NAME, 0666, 0));
    close(folder);
    run_as(ALICE, is_turned_away, NULL);
}

static void only_the_listed_users_and_groups_connect(void **state)
{
    struct fixture *f = *state;
    start_for_other_users(f, "[daemon]\nusers = " ID(ALICE) ", @" ID(STAFF) "\n");
    run_as(BOB, is_turned_away, NULL);
    run_as(ALICE, is_let_in, NULL);
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    run_as(CAROL, is_let_in, NULL);
}

static void a_shared_bus_refuses_a_folder_that_others_can_write(void **state)
{
    struct fixture *f = *state;
    fixture_configure(f, SHARED_BUS);
    assert_system(chmod(f->directory, 01777));
    struct child *daemon = fixture_launch_daemon(f);
    assert_int_equal(child_wait(daemon), 1);
    assert_contains(daemon->err.text, f->directory, "mode 1777");
}

enum level { NOTHING, RECEIVE, SEND, ADMINISTER, OWN };

static void has_level(void *argument)
{
    enum level level = *(enum level *)argument;
    struct lanebus *bus = connect_bus();
    struct lanebus_consumer *in;
    struct lanebus_producer *out;
    struct lanebus_stat *stat;
#define NEEDS(needed, call) assert_result(call, level >= (needed) ? 0 : -EACCES)
    NEEDS(RECEIVE, lanebus_consumer_open(bus, CHANNEL, CONSUMER_OPTIONS(.subscription = "s"), &in));
    lanebus_consumer_close(&in);
    NEEDS(RECEIVE, lanebus_consumer_open(bus, CHANNEL, CONSUMER_OPTIONS(.browse = 1), &in));
    NEEDS(RECEIVE, lanebus_channel_settings(bus, CHANNEL, SETTINGS()));
    NEEDS(RECEIVE, lanebus_channel_create(bus, CHANNEL, NULL));
    NEEDS(RECEIVE, lanebus_stat(bus, CHANNEL, &stat));
    NEEDS(SEND, lanebus_producer_open(bus, CHANNEL, NULL, &out));
    NEEDS(ADMINISTER, lanebus_channel_set(bus, CHANNEL, SETTINGS(.history = 1)));
    NEEDS(ADMINISTER, lanebus_purge(bus, CHANNEL, NULL, NULL));
    NEEDS(ADMINISTER, lanebus_purge_parked(bus, CHANNEL, NULL, NULL));
    NEEDS(ADMINISTER, lanebus_retry(bus, CHANNEL, NULL, NULL));
    NEEDS(ADMINISTER, lanebus_unsubscribe(bus, CHANNEL, "s"));
    NEEDS(OWN, lanebus_channel_set(bus, CHANNEL, SETTINGS(.dead_letter = "morgue")));
    assert_ok(lanebus_stat(bus, NULL, &stat));
    assert_int_equal(stat->channel_count, level >= RECEIVE);
    assert_error(lanebus_stop_daemon(bus), -EACCES, "admins");
    NEEDS(ADMINISTER, lanebus_channel_delete(bus, CHANNEL));
}

static void each_right_allows_its_own_calls_and_those_below(void **state)
{
    struct fixture *f = *state;
    const struct {
        struct lanebus_settings *settings;
        enum level of_carol, of_bob;
    } cases[] = {
        { SETTINGS(), NOTHING, NOTHING },
        { SETTINGS(.may_receive = ID(CAROL)), RECEIVE, NOTHING },
        { SETTINGS(.may_receive = "*", .may_send = "@" ID(STAFF)), SEND, RECEIVE },
        { SETTINGS(.may_send = "@" ID(BOB), .may_administer = "1 " ID(CAROL)), ADMINISTER, SEND },
        { SETTINGS(.owner = ID(CAROL), .may_send = "@" ID(ALICE) " 6100"), OWN, NOTHING },
    };
    start_for_other_users(f, SHARED_BUS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(lanebus_channel_create(f->bus, CHANNEL, cases[i].settings));
        run_as(BOB, has_level, (void *)&cases[i].of_bob);
        run_as(CAROL, has_level, (void *)&cases[i].of_carol);
        assert_int_equal(channel_exists(f->bus, CHANNEL), cases[i].of_carol < ADMINISTER);
        lanebus_channel_delete(f->bus, CHANNEL);
    }
}

#define MESSAGES 200

/* Both ends wait on their descriptors, which the other user has to ring. */
static void send_when_there_is_room(void *argument)
{
    (void)argument;
    struct lanebus_producer *out = open_producer(connect_bus(), CHANNEL);
    assert_ok(lanebus_producer_wait_consumers(out, 1, PATIENCE));
    for (uint64_t key = 0; key < MESSAGES; key++) {
        assert_true(becomes_readable(lanebus_producer_fd(out), PATIENCE));
        assert_ok(send_payload(out, key * 500, key));
    }
}

static void receive_when_readable(void *argument)
{
    struct lanebus_consumer *in = open_consumer(connect_bus(), CHANNEL);
    for (uint64_t key = 0; key < MESSAGES; key++) {
        assert_true(becomes_readable(lanebus_consumer_fd(in), PATIENCE));
        assert_int_equal(expect_payload(in, key * 500, key).sender_uid, *(uid_t *)argument);
    }
}

static void all_arrives_between_two_users_in_both_roles(void **state)
{
    struct fixture *f = *state;
    uid_t users[] = { ALICE, BOB };
    start_for_other_users(f, SHARED_BUS "[channel " CHANNEL "]\nmay-send = *\nmax-messages = 1\n");
    for (int i = 0; i < 2; i++) {
        struct child *receiver = fork_as(users[!i], receive_when_readable, &users[i]);
        run_as(users[i], send_when_there_is_room, NULL);
        assert_int_equal(child_wait(receiver), 0);
        wait_until(stat_of(f->bus, CHANNEL).consumers == 0);
    }
}

static void try_to_write_messages(void *argument)
{
    (void)argument;
    int socket = wire_connect(), fds[CONTROL_FDS_MAX];
    struct control_request request = wire_request(CONTROL_OPEN_CONSUMER, CHANNEL);
    wire_send(socket, &request);
    assert_ok(wire_receive(socket, fds).status);

    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fds[0]);
    void *view = mmap(NULL, 1, PROT_READ, MAP_SHARED, fds[0], 0);
    assert_true(view != MAP_FAILED);
    assert_true(mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fds[0], 0) == MAP_FAILED && errno == EACCES);
    assert_true(mprotect(view, 1, PROT_WRITE) < 0 && errno == EACCES);
    assert_true(write(fds[0], "x", 1) < 0 && errno == EBADF);
    assert_true(ftruncate(fds[0], 0) < 0 && errno == EINVAL);
    assert_true(fchmod(fds[0], 0666) < 0 && errno == EPERM);
    assert_true(open(path, O_RDWR) < 0 && errno == EACCES);
}

static void a_receiver_cannot_write_to_the_messages(void **state)
{
    start_for_other_users(*state, SHARED_BUS "[channel " CHANNEL "]\nmay-receive = *\n");
    run_as(BOB, try_to_write_messages, NULL);
}

static void close_another_users_end(void *argument)
{
    uint64_t end = *(uint64_t *)argument;
    int socket = wire_connect();
    for (uint64_t client = end - 8; client < end; client++) {
        struct control_request request = wire_request(CONTROL_HELLO, "");
        request.client = client;
        wire_send(socket, &request);
        assert_ok(wire_receive(socket, NULL).status);
        request.operation = CONTROL_CLOSE;
        request.attachment = end;
        wire_send(socket, &request);
    }
    struct control_request last = wire_request(CONTROL_HELLO, "");
    wire_send(socket, &last);
    assert_ok(wire_receive(socket, NULL).status);
}

static void a_user_cannot_close_the_ends_of_another(void **state)
{
    struct fixture *f = *state;
    start_for_other_users(f, SHARED_BUS);
    struct ends ends = open_ends(f->bus, NULL);
    run_as(BOB, close_another_users_end, &(uint64_t){ lanebus_producer_id(ends.out) });
    assert_int_equal(stat_of(f->bus, CHANNEL).producers, 1);
}

static void make_channels(void *argument)
{
    (void)argument;
    struct lanebus *bus = connect_bus();
    int privileged = getuid() == CAROL ? 0 : -EACCES;
    assert_result(lanebus_channel_create(bus, "gift", SETTINGS(.owner = ID(BOB))), privileged);
    assert_result(lanebus_channel_create(bus, "disk", PERSISTENT()), privileged);
    assert_result(lanebus_channel_create(bus, "locked", SETTINGS(.realtime = 1, .max_bytes = MIB)),
                  privileged);
    assert_ok(lanebus_channel_create(bus, CHANNEL, NULL));
}

static void only_admins_make_channels_for_others_or_on_disk(void **state)
{
    struct fixture *f = *state;
    start_for_other_users(f, SHARED_BUS "admins = @" ID(STAFF) "\n");
    run_as(ALICE, make_channels, NULL);
    run_as(CAROL, make_channels, NULL);
    assert_string_equal(settings_of(f->bus, "gift").owner, ID(BOB));
    assert_string_equal(settings_of(f->bus, CHANNEL).owner, ID(ALICE));
    assert_error(lanebus_channel_create(f->bus, CHANNEL, SETTINGS(.owner = "root")), -EEXIST,
                 "owner " ID(ALICE) ", not 0");
}

static void rights_outlast_the_daemon_and_a_reboot(void **state)
{
    struct fixture *f = *state;
    start_for_other_users(f, SHARED_BUS);
    assert_ok(lanebus_channel_create(f->bus, CHANNEL,
                                     PERSISTENT(.owner = ID(CAROL), .may_send = ID(BOB))));
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.may_receive = ID(ALICE))));
    for (int is_reboot = 0; is_reboot < 2; is_reboot++) {
        (is_reboot ? fixture_power_off : fixture_kill_daemon)(f);
        fixture_start_daemon(f);
        run_as(ALICE, has_level, &(enum level){ RECEIVE });
        run_as(BOB, has_level, &(enum level){ SEND });
    }
    run_as(CAROL, has_level, &(enum level){ OWN });
}

static void serve_one_request(void *argument)
{
    (void)argument;
    struct lanebus *bus = connect_bus();
    struct lanebus_message request = expect_text(open_consumer(bus, CHANNEL), "ping");
    assert_ok(lanebus_reply(open_producer(bus, NULL), &request, "pong", 4, NULL));
}

static void make_one_request(void *argument)
{
    (void)argument;
    struct lanebus_message reply;
    struct lanebus_producer *out = open_producer(connect_bus(), CHANNEL);
    assert_ok(lanebus_producer_wait_consumers(out, 1, PATIENCE));
    assert_ok(lanebus_request(out, "ping", 4, NULL, &reply, PATIENCE));
    assert_text(&reply, "pong");
    raise(SIGSTOP);
}

static void sees_no_channel(void *argument)
{
    (void)argument;
    struct lanebus_stat *stat;
    assert_ok(lanebus_stat(connect_bus(), NULL, &stat));
    assert_int_equal(stat->channel_count, 0);
}

static void replies_are_open_to_those_who_get_the_requests(void **state)
{
    struct fixture *f = *state;
    start_for_other_users(f,
                          SHARED_BUS "[defaults]\nmay-receive = *\n[channel " CHANNEL
                                     "]\nmay-send = " ID(ALICE) "\nmay-receive = @" ID(STAFF) "\n");
    struct child *requester = fork_as(ALICE, make_one_request, NULL);
    run_as(CAROL, serve_one_request, NULL);
    child_wait_stopped(requester);
    run_as(BOB, sees_no_channel, NULL);
    child_kill(requester);
}

static void spend_one(struct lanebus *bus, struct ends ends)
{
    send_words(ends.out, "poison");
    struct lanebus_message message = expect_text(ends.in, "poison");
    assert_ok(lanebus_give_back(ends.in, &message));
    stat_of(bus, CHANNEL); /* the daemon has then heard of it */
}

static void dead_letters_stay_with_their_owner(void **state)
{
    struct fixture *f = *state;
    start_for_other_users(f, SHARED_BUS);
    struct ends ends = open_ends(f->bus, QUEUE(.owner = ID(ALICE), .may_receive = ID(CAROL),
                                               .max_deliveries = 1, .dead_letter = "morgue"));
    const struct lanebus_settings *unfit[] = { QUEUE(.owner = ID(BOB), .may_send = "*"), QUEUE() };
    for (size_t i = 0; i < COUNT_OF(unfit); i++) {
        lanebus_channel_delete(f->bus, "morgue");
        assert_ok(lanebus_channel_create(f->bus, "morgue", unfit[i]));
        assert_error(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.dead_letter = "morgue")),
                     -EACCES, "must belong to user " ID(ALICE));
        spend_one(f->bus, ends);
        assert_int_equal(stat_of(f->bus, "morgue").sent, 0);
        assert_true(i > 0 || subscription_named(f->bus, NULL).parked == 1);
        assert_ok(lanebus_purge_parked(f->bus, CHANNEL, NULL, NULL));
    }
    assert_ok(lanebus_channel_set(f->bus, "morgue", SETTINGS(.may_send = ID(ALICE))));
    spend_one(f->bus, ends);
    assert_int_equal(stat_of(f->bus, "morgue").sent, 1);

    assert_ok(lanebus_channel_delete(f->bus, "morgue"));
    spend_one(f->bus, ends);
    assert_string_equal(settings_of(f->bus, "morgue").owner, ID(ALICE));
    assert_string_equal(settings_of(f->bus, "morgue").may_receive, ID(CAROL));
}

static void a_reply_goes_only_to_a_reply_channel(void **state)
{
    struct fixture *f = *state;
    start_for_other_users(f, SHARED_BUS);
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_properties *properties = new_properties();
    assert_ok(lanebus_properties_set_string(properties, LANEBUS_PROPERTY_REPLY_TO, CHANNEL));
    assert_ok(send_text(ends.out, "echo", QOS(.properties = properties)));
    struct lanebus_message request = expect_text(ends.in, "echo");
    assert_error(lanebus_reply(open_producer(f->bus, NULL), &request, "", 0, NULL), -EACCES,
                 "lanebus.reply.");
    lanebus_properties_free(&properties);
}

static void the_config_file_decides_the_owner_and_the_rights(void **state)
{
    struct fixture *f = *state;
    start_for_other_users(f, SHARED_BUS);
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, QUEUE(.owner = ID(BOB), .may_send = "*")));
    send_words(open_producer(f->bus, CHANNEL), "kept");
    fixture_stop_daemon(f);
    start_for_other_users(f, SHARED_BUS
                          "[quota]\nchannels = 0\n[channel " CHANNEL
                          "]\nowner = " ID(ALICE) "\nmay-receive = " ID(
                              CAROL) "\norder = fifo\n[channel new]\nowner = " ID(ALICE) "\n");
    assert_contains(output_read(&f->daemon->err), "passes from user " ID(BOB),
                    "order priority, not fifo");
    assert_string_equal(settings_of(f->bus, CHANNEL).owner, ID(ALICE));
    assert_string_equal(settings_of(f->bus, CHANNEL).may_receive, ID(CAROL));
    assert_string_equal(settings_of(f->bus, CHANNEL).may_send, "");
    assert_true(channel_exists(f->bus, "new"));
    expect_words(open_consumer(f->bus, CHANNEL), "kept");
}

static void lists_have_one_form_and_name_what_is_wrong(void **state)
{
    (void)state;
    struct lanebus_settings *settings = SETTINGS();
    char many[2000] = "";
    assert_ok(lanebus_settings_parse(settings, "may-send", " 20,@root  root,\t3 20,@7"));
    assert_string_equal(settings->may_send, "0,3,20,@0,@7");
    assert_error(lanebus_settings_parse(settings, "may-send", "1 no-such-user"), -EINVAL,
                 "may-send", "\"no-such-user\"");
    assert_error(lanebus_settings_parse(settings, "may-send", "@"), -EINVAL, "no group");
    assert_error(lanebus_settings_parse(settings, "may-send", "4294967296"), -EINVAL, "no user");
    assert_error(lanebus_settings_parse(settings, "owner", "*"), -EINVAL, "one user");
    assert_error(lanebus_settings_parse(settings, "owner", "1,2"), -EINVAL, "one user");
    for (int uid = 1000, used = 0; uid < 1060; uid++)
        used += sprintf(many + used, "%d ", uid);
    assert_error(lanebus_settings_parse(settings, "may-send", many), -E2BIG, "use a group");
    assert_string_equal(settings->may_send, "0,3,20,@0,@7");
    assert_ok(lanebus_settings_parse(settings, "may-send", "5 * 6"));
    assert_string_equal(settings->may_send, "*");
    assert_ok(lanebus_settings_parse(settings, "MAY_SEND", "None"));
    assert_string_equal(settings->may_send, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(a_bus_is_private_even_if_its_socket_is_opened_up),
        BARE_TEST(only_the_listed_users_and_groups_connect),
        BARE_TEST(a_shared_bus_refuses_a_folder_that_others_can_write),
        BARE_TEST(each_right_allows_its_own_calls_and_those_below),
        BARE_TEST(all_arrives_between_two_users_in_both_roles),
        BARE_TEST(a_receiver_cannot_write_to_the_messages),
        BARE_TEST(a_user_cannot_close_the_ends_of_another),
        BARE_TEST(only_admins_make_channels_for_others_or_on_disk),
        BARE_TEST(rights_outlast_the_daemon_and_a_reboot),
        BARE_TEST(replies_are_open_to_those_who_get_the_requests),
        BARE_TEST(dead_letters_stay_with_their_owner),
        BARE_TEST(a_reply_goes_only_to_a_reply_channel),
        BARE_TEST(the_config_file_decides_the_owner_and_the_rights),
        cmocka_unit_test(lists_have_one_form_and_name_what_is_wrong),
    };
    return run_on_default_loop(tests);
}
