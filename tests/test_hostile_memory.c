/* Channels whose memory is truncated or overwritten, while the daemon and its threads use it. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/memory.h"
#include "tests/support/random.h"
#include "tests/support/task.h"
#include "tests/support/wire.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGES, CURSORS };
enum harm { EMPTIED, CUT_SHORT, ZEROED, SCRAMBLED, HARMS };

static struct geometry open_objects(int fds[CONTROL_FDS_MAX])
{
    int socket = wire_connect();
    struct control_request request = wire_request(CONTROL_OPEN_PRODUCER, CHANNEL);
    wire_send(socket, &request);
    struct control_reply reply = wire_receive(socket, fds);
    assert_ok(reply.status);
    close(socket);
    return reply.geometry;
}

static void do_harm(int fds[CONTROL_FDS_MAX], int object, enum harm harm)
{
    static char bytes[256 * KIB];
    memset(bytes, 0, sizeof(bytes));
    if (harm == SCRAMBLED)
        payload_fill(bytes, sizeof(bytes), object);
    if (harm == EMPTIED || harm == CUT_SHORT)
        assert_system(ftruncate(fds[object], harm == EMPTIED ? 0 : 4096));
    else
        assert_system(pwrite(fds[object], bytes, sizeof(bytes), 0));
    close(fds[MESSAGES]);
    close(fds[CURSORS]);
}

/* Enough consumers for a sender thread. They never touch the channel again. */
static void leave_a_backlog(void *argument)
{
    (void)argument;
    struct lanebus *bus = connect_bus();
    for (int i = 0; i < 8; i++)
        open_consumer(bus, CHANNEL);
    send_words(open_producer(bus, CHANNEL), "one two");
    raise(SIGSTOP);
}

static void harm_in_every_way(struct fixture *f, const struct lanebus_settings *settings,
                              bool without_daemon)
{
    struct ends bystander = { open_producer(f->bus, "other"), open_consumer(f->bus, "other") };
    for (int i = 0; i < 2 * HARMS; i++) {
        int fds[CONTROL_FDS_MAX];
        assert_ok(lanebus_channel_create(f->bus, CHANNEL, settings));
        struct child *user = run_until_stopped(leave_a_backlog, NULL);
        open_objects(fds);
        if (without_daemon)
            fixture_kill_daemon(f);
        do_harm(fds, i / HARMS, i % HARMS);
        if (without_daemon)
            fixture_start_daemon(f);

        struct ends ends = { open_producer(f->bus, CHANNEL), open_consumer(f->bus, CHANNEL) };
        send_words(ends.out, "three");
        expect_words(ends.in, settings->persist ? "one two three" : "three");
        assert_int_equal(settings_of(f->bus, CHANNEL).kind, LANEBUS_QUEUE);
        assert_contains(output_read(&f->daemon->err), CHANNEL, "truncated or overwritten");
        send_words(bystander.out, "unharmed");
        expect_words(bystander.in, "unharmed");

        child_kill(user);
        lanebus_producer_close(&ends.out);
        lanebus_consumer_close(&ends.in);
        assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    }
    wait_until(fixture_shm_objects(f) == 2);
}

static void a_static_channel_comes_back_empty(void **state)
{
    harm_in_every_way(*state, QUEUE(), false);
}

static void a_persistent_channel_comes_back_with_its_messages(void **state)
{
    harm_in_every_way(*state, QUEUE(.persist = LANEBUS_PERSIST_ALL), false);
}

static void the_next_daemon_does_the_same(void **state)
{
    harm_in_every_way(*state, QUEUE(), true);
    harm_in_every_way(*state, QUEUE(.persist = LANEBUS_PERSIST_ALL), true);
}

static void a_sleeper_is_told_though_nobody_asks_the_daemon(void **state)
{
    struct fixture *f = *state;
    int fds[CONTROL_FDS_MAX];
    struct ends ends = open_ends(f->bus, NULL);
    struct task *sleeper = task_start_blocked(receive_forever, ends.in);
    open_objects(fds);
    do_harm(fds, CURSORS, EMPTIED);
    assert_result(task_finish(sleeper), -EIDRM);
    assert_result(send_text(ends.out, "late", NULL), -EIDRM);
}

static void a_wiped_channel_is_not_kept_for_its_clients(void **state)
{
    struct fixture *f = *state;
    int fds[CONTROL_FDS_MAX];
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, NULL));
    size_t descriptors = descriptor_count(f->daemon->pid);
    open_objects(fds);
    assert_system(pwrite(fds[MESSAGES], "x", 1, offsetof(struct channel_header, deleted)));
    assert_int_equal(stat_of(f->bus, CHANNEL).producers, 0);
    assert_result(send_text(open_producer(f->bus, CHANNEL), "", NULL), LANEBUS_UNHEARD);
    wait_until(descriptor_count(f->daemon->pid) <= descriptors);
    close(fds[MESSAGES]);
    close(fds[CURSORS]);
}

static void a_journal_keeps_the_messages_of_a_wiped_subscription(void **state)
{
    struct fixture *f = *state;
    int fds[CONTROL_FDS_MAX];
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, QUEUE(.persist = LANEBUS_PERSIST_ALL)));
    send_words(open_producer(f->bus, CHANNEL), "one two");
    off_t states = (off_t)open_objects(fds).states_offset;
    assert_system(pwrite(fds[CURSORS], &(uint32_t){ 0 }, sizeof(uint32_t), states));
    wait_until(strstr(output_read(&f->daemon->err), "overwritten"));
    expect_words(open_consumer(f->bus, CHANNEL), "one two");
    close(fds[MESSAGES]);
    close(fds[CURSORS]);
}

static void a_sleeper_whose_mark_was_cleared_can_be_interrupted(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct task *sleeper = task_start_blocked(receive_forever, ends.in);
    memory_of(ends.out)->signals->message.direct.word = 0;
    lanebus_consumer_interrupt(ends.in);
    assert_result(task_finish(sleeper), -EINTR);
}

static void a_stray_journal_error_does_not_restart_a_commit(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, PERSISTENT());
    stage_words(ends.out, "one");
    fixture_kill_daemon(f); /* which would put the word right */
    memory_of(ends.out)->header->journal_error = -ERESTART;
    memory_of(ends.out)->signals->epoch++;
    assert_result(lanebus_transaction_commit(ends.out), -EIO);
    fixture_start_daemon(f);
}

static void a_lost_subscription_does_not_stop_the_next_daemon(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, QUEUE());
    fixture_kill_daemon(f);
    memory_of(ends.out)->header->subscription_slots = 0;
    fixture_start_daemon(f);
    assert_contains(output_read(&f->daemon->err), CHANNEL, "overwritten");
    assert_int_equal(settings_of(f->bus, CHANNEL).kind, LANEBUS_QUEUE);
    lanebus_producer_close(&ends.out);
    lanebus_consumer_close(&ends.in);
    assert_traffic_flows(
        (struct ends){ open_producer(f->bus, CHANNEL), open_consumer(f->bus, CHANNEL) });
}

static void any_other_bus_error_ends_the_daemon(void **state)
{
    struct fixture *f = *state;
    if (SANITIZED) /* the earlier handler is then the sanitizer's */
        skip();
    child_signal(f->daemon, SIGBUS);
    assert_int_equal(child_wait(f->daemon), KILLED_BY(SIGBUS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_static_channel_comes_back_empty),
        BUS_TEST(a_persistent_channel_comes_back_with_its_messages),
        BUS_TEST(the_next_daemon_does_the_same),
        BUS_TEST(a_sleeper_is_told_though_nobody_asks_the_daemon),
        BUS_TEST(a_wiped_channel_is_not_kept_for_its_clients),
        BUS_TEST(a_journal_keeps_the_messages_of_a_wiped_subscription),
        BUS_TEST(a_sleeper_whose_mark_was_cleared_can_be_interrupted),
        BUS_TEST(a_stray_journal_error_does_not_restart_a_commit),
        BUS_TEST(a_lost_subscription_does_not_stop_the_next_daemon),
        BUS_TEST(any_other_bus_error_ends_the_daemon),
    };
    return run_on_default_loop(tests);
}
