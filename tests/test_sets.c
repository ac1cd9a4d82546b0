/* Receiving from a set of consumers. */
#include "tests/support/sandbox.h"
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each member has a channel of its own, and its struct ends as its context. */
static struct lanebus_set *open_members(struct lanebus *bus, struct ends *members, size_t count,
                                        const struct lanebus_settings *settings)
{
    struct lanebus_set *set = open_set(bus);
    char name[32];
    for (size_t i = 0; i < count; i++) {
        snprintf(name, sizeof(name), "c%zu", i);
        members[i].in = open_consumer_with(
            bus, name, CONSUMER_OPTIONS(.settings = settings, .context = &members[i]));
        members[i].out = open_producer(bus, name);
        assert_ok(lanebus_set_add(set, members[i].in));
    }
    return set;
}

/* Returns the member that it came from. */
static struct ends *expect_from_set(struct lanebus_set *set, const char *text)
{
    struct lanebus_message message;
    struct lanebus_consumer *from = NULL;
    assert_ok(lanebus_set_receive(set, &message, &from, 0));
    assert_text(&message, text);
    return lanebus_consumer_context(from);
}

static void expect_empty_set(struct lanebus_set *set)
{
    assert_result(lanebus_set_receive(set, &(struct lanebus_message){ 0 }, NULL, 0), -EAGAIN);
}

static void a_set_serves_the_highest_priority_first(void **state)
{
    struct fixture *f = *state;
    struct ends members[3];
    struct lanebus_set *set = open_members(f->bus, members, 3, NULL);
    send_words(members[0].out, "a1 b7");
    send_words(members[1].out, "c9 d8");
    send_words(members[2].out, "e4");
    assert_ptr_equal(expect_from_set(set, "c9"), &members[1]);
    assert_ptr_equal(expect_from_set(set, "d8"), &members[1]);
    assert_ptr_equal(expect_from_set(set, "b7"), &members[0]);
    assert_ptr_equal(expect_from_set(set, "e4"), &members[2]);
    assert_ptr_equal(expect_from_set(set, "a1"), &members[0]);
    expect_empty_set(set);
}

static void equals_take_turns(void **state)
{
    struct fixture *f = *state;
    struct ends members[3];
    struct lanebus_set *set = open_members(f->bus, members, 3, NULL);
    for (size_t i = 0; i < 3; i++)
        send_words(members[i].out, "x x x x x");
    for (int round = 0; round < 5; round++) {
        unsigned served = 0;
        for (int i = 0; i < 3; i++)
            served |= 1U << (expect_from_set(set, "x") - members);
        assert_int_equal(served, 7);
    }
}

static void a_higher_priority_overtakes_from_a_member_with_or_without_a_backlog(void **state)
{
    struct fixture *f = *state;
    struct ends members[3];
    struct lanebus_set *set = open_members(f->bus, members, 3, NULL);
    send_words(members[0].out, "x5 x5 x5 x5");
    send_words(members[1].out, "y1 y1");
    for (size_t i = 0; i < 3; i++) {
        expect_from_set(set, "x5");
        send_words(members[i].out, "alarm9");
        assert_ptr_equal(expect_from_set(set, "alarm9"), &members[i]);
    }
    expect_from_set(set, "x5");
    expect_from_set(set, "y1");
}

static void a_member_is_ranked_by_what_it_would_deliver_now(void **state)
{
    struct fixture *f = *state;
    struct ends members[2];
    struct lanebus_set *set = open_members(f->bus, members, 2, QUEUE());
    send_words(members[0].out, "first9");
    send_words(members[1].out, "taken8 low1");
    send_words(members[0].out, "middle5");
    expect_from_set(set, "first9");
    finish_job(open_consumer(f->bus, "c1"), "taken8", 1);
    expect_from_set(set, "middle5");
    expect_from_set(set, "low1");
}

static void a_receive_from_the_set_acknowledges_the_message_before_it(void **state)
{
    struct fixture *f = *state;
    struct ends members[2];
    struct lanebus_set *set = open_members(f->bus, members, 2, QUEUE());
    send_words(members[0].out, "a9");
    send_words(members[1].out, "b");
    expect_from_set(set, "a9");
    assert_int_equal(stat_of(f->bus, "c0").messages, 1);
    expect_from_set(set, "b");
    assert_int_equal(stat_of(f->bus, "c0").messages, 0);
    expect_empty_set(set);
    assert_int_equal(stat_of(f->bus, "c1").messages, 0);
}

static void a_wait_on_a_set_ends_with_a_message_an_interrupt_or_its_timeout(void **state)
{
    struct fixture *f = *state;
    struct ends members[2];
    struct lanebus_set *set = open_members(f->bus, members, 2, NULL);
    for (size_t i = 0; i < 2; i++) {
        struct task *sleeper = task_start_blocked(receive_from_set_forever, set);
        send_words(members[i].out, "x");
        assert_ok(task_finish(sleeper));
    }
    struct task *sleeper = task_start_blocked(receive_from_set_forever, set);
    lanebus_set_interrupt(set);
    assert_result(task_finish(sleeper), -EINTR);
    lanebus_set_interrupt(set);
    assert_result(receive_from_set_forever(set), -EINTR);

    int64_t deadline = lanebus_now() + 10 * MILLISECOND;
    assert_result(lanebus_set_receive(set, &(struct lanebus_message){ 0 }, NULL, 10 * MILLISECOND),
                  -EAGAIN);
    assert_true(lanebus_now() >= deadline);
}

static void a_sets_descriptor_is_readable_exactly_while_a_member_has_a_message(void **state)
{
    struct fixture *f = *state;
    struct ends members[2];
    struct lanebus_set *set = open_members(f->bus, members, 2, NULL);
    int fd = lanebus_set_fd(set);
    for (int round = 0; round < 500; round++) {
        assert_false(is_readable(fd));
        send_words(members[round % 2].out, "a9");
        assert_true(is_readable(fd));
        send_words(members[round / 2 % 2].out, "b");
        expect_from_set(set, "a9");
        assert_true(is_readable(fd));
        expect_from_set(set, "b");
    }
    struct ends newcomer = open_ends(f->bus, NULL);
    send_words(newcomer.out, "early");
    assert_false(is_readable(fd));
    assert_ok(lanebus_set_add(set, newcomer.in));
    assert_true(is_readable(fd));
    expect_from_set(set, "early");
}

static void thousands_of_consumers_wait_behind_one_descriptor(void **state)
{
    struct fixture *f = *state;
    enum { CHANNELS = 500, EACH = 4, MEMBERS = CHANNELS * EACH };
    static struct ends members[CHANNELS];
    size_t descriptors = descriptor_count(getpid());
    struct lanebus_set *set = open_members(f->bus, members, CHANNELS,
                                           SETTINGS(.max_bytes = 4 * KIB, .max_messages = 4,
                                                    .max_producers = 1, .max_consumers = EACH));
    for (int i = CHANNELS; i < MEMBERS; i++) {
        struct ends *member = &members[i % CHANNELS];
        assert_ok(
            lanebus_set_add(set, open_consumer_with(f->bus, lanebus_consumer_channel(member->in),
                                                    CONSUMER_OPTIONS(.context = member))));
    }
    int fd = lanebus_set_fd(set);
    for (int i = 0; i < CHANNELS; i += 37) {
        assert_false(is_readable(fd));
        send_words(members[i].out, "one");
        for (int k = 0; k < EACH; k++) {
            assert_true(is_readable(fd));
            assert_ptr_equal(expect_from_set(set, "one"), &members[i]);
        }
    }

    int received[CHANNELS] = { 0 };
    for (int i = 0; i < CHANNELS; i++)
        send_words(members[i].out, i == CHANNELS - 1 ? "last9" : "all");
    for (int i = 0; i < MEMBERS; i++) {
        assert_true(is_readable(fd));
        received[expect_from_set(set, i < EACH ? "last9" : "all") - members]++;
    }
    for (int i = 0; i < CHANNELS; i++)
        assert_int_equal(received[i], EACH);
    assert_false(is_readable(fd));
    assert_in_range(descriptor_count(getpid()) - descriptors, 1, 4);
}

/* Too many for the set to read all their arm words at each receive. */
enum { LARGE_SET = 200 };
#define TINY_CHANNEL SETTINGS(.max_bytes = 4 * KIB, .max_messages = 4, .max_producers = 1)

static void serve_a_backlog_with_the_socket_off_limits(void *unused)
{
    (void)unused;
    static struct ends members[LARGE_SET];
    struct lanebus *bus = connect_bus();
    struct lanebus_set *set = open_members(bus, members, LARGE_SET, TINY_CHANNEL);
    for (int i = 0; i < LARGE_SET; i++) /* which fills the socket before the set has measured it */
        send_words(members[i].out, "x x");
    int fd = lanebus_set_fd(set);
    static const int draining_and_ringing[] = { SYS_recvmmsg, SYS_sendto };
    filter_system_calls(draining_and_ringing, COUNT_OF(draining_and_ringing),
                        SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
    for (int i = 0; i < LARGE_SET; i++) {
        expect_from_set(set, "x");
        assert_true(is_readable(fd));
    }
    _exit(0);
}

static void a_large_set_with_a_backlog_stays_readable_without_draining_its_socket(void **state)
{
    (void)state;
    assert_int_equal(child_wait(child_fork(serve_a_backlog_with_the_socket_off_limits, NULL)), 0);
}

enum { CANNOT_SET_UP = 77 };

static void overtake_with_sockets_that_hold_one_datagram(void *unused)
{
    (void)unused;
    enter_namespaces(CLONE_NEWNET);
    int limit = open("/proc/sys/net/unix/max_dgram_qlen", O_WRONLY | O_CLOEXEC);
    if (limit < 0)
        _exit(CANNOT_SET_UP);
    assert_system(write(limit, "0", 1));

    static struct ends members[LARGE_SET];
    struct lanebus_set *set = open_members(connect_bus(), members, LARGE_SET, TINY_CHANNEL);
    assert_system(lanebus_set_fd(set));
    send_words(members[0].out, "a b");
    expect_from_set(set, "a");
    send_words(members[1].out, "alarm9");
    expect_from_set(set, "alarm9");
}

static void a_higher_priority_overtakes_though_the_sets_own_datagram_fills_its_socket(void **state)
{
    (void)state;
    require_namespaces(CLONE_NEWNET);
    int status = child_wait(child_fork(overtake_with_sockets_that_hold_one_datagram, NULL));
    if (status == CANNOT_SET_UP) {
        print_message("this host lets no network namespace set its own max_dgram_qlen\n");
        skip();
    }
    assert_int_equal(status, 0);
}

static void a_member_that_has_run_empty_is_not_passed_over(void **state)
{
    struct fixture *f = *state;
    static struct ends members[LARGE_SET];
    struct lanebus_set *set = open_members(f->bus, members, LARGE_SET, TINY_CHANNEL);
    static const char *const arrivals[] = { "lower3", "equal4", "higher5" };
    for (int looks = 0; looks < 300; looks++) {
        for (size_t i = 0; i < COUNT_OF(arrivals); i++) {
            send_words(members[0].out, "last4");
            expect_from_set(set, "last4");
            for (int k = 0; k < looks; k++) /* its patience ends at one of these */
                expect_empty_set(set);
            send_words(members[1].out, "low2");
            send_words(members[0].out, arrivals[i]);
            expect_from_set(set, arrivals[i]);
            expect_from_set(set, "low2");
        }
    }
}

static void a_member_that_is_removed_or_closed_is_served_no_more(void **state)
{
    struct fixture *f = *state;
    struct ends members[3];
    struct lanebus_set *set = open_members(f->bus, members, 3, NULL);
    send_words(members[0].out, "a9 closed9");
    send_words(members[1].out, "removed8");
    send_words(members[2].out, "b c");
    expect_from_set(set, "a9");
    lanebus_consumer_close(&members[0].in);
    assert_ok(lanebus_set_remove(set, members[1].in));
    assert_result(lanebus_set_remove(set, members[1].in), -ENOENT);
    expect_from_set(set, "b");
    expect_words(members[1].in, "removed8");

    lanebus_set_close(&set);
    assert_null(set);
    assert_int_equal(fixture_bells(f), 0);
    assert_true(is_readable(lanebus_consumer_fd(members[2].in)));
    expect_words(members[2].in, "c");
}

static void a_member_that_fails_is_reported_once_and_leaves(void **state)
{
    struct fixture *f = *state;
    struct ends members[2];
    struct lanebus_set *set = open_members(f->bus, members, 2, NULL);
    struct lanebus_consumer *from = NULL;
    send_words(members[0].out, "last");
    assert_ok(lanebus_channel_delete(f->bus, "c0"));
    expect_from_set(set, "last");
    assert_error(lanebus_set_receive(set, &(struct lanebus_message){ 0 }, &from, PATIENCE), -EIDRM,
                 "c0");
    assert_ptr_equal(from, members[0].in);
    expect_empty_set(set);

    struct task *sleeper = task_start_blocked(receive_from_set_forever, set);
    assert_ok(lanebus_channel_delete(f->bus, "c1"));
    assert_result(task_finish(sleeper), -EIDRM);
    expect_empty_set(set);
}

static void a_consumer_is_in_one_set_or_has_its_own_descriptor(void **state)
{
    struct fixture *f = *state;
    struct ends member;
    struct lanebus_set *set = open_members(f->bus, &member, 1, NULL), *other = open_set(f->bus);
    assert_result(lanebus_set_add(set, member.in), -EBUSY);
    assert_result(lanebus_set_add(other, member.in), -EBUSY);
    assert_result(lanebus_consumer_fd(member.in), -EBUSY);
    assert_ok(lanebus_set_remove(set, member.in));
    assert_ok(lanebus_set_add(other, member.in));
    send_words(member.out, "moved");
    expect_empty_set(set);
    expect_from_set(other, "moved");

    struct lanebus_consumer *polled = open_consumer(f->bus, CHANNEL);
    assert_false(is_readable(lanebus_consumer_fd(polled)));
    assert_result(lanebus_set_add(set, polled), -EBUSY);
}

enum { STREAMS = 3, STREAM_LENGTH = 20000 };

static void send_a_stream(void *channel)
{
    struct lanebus_producer *out = open_producer(connect_bus(), channel);
    for (uint64_t number = 0; number < STREAM_LENGTH; number++)
        assert_ok(lanebus_send(out, &number, sizeof(number)));
}

static void a_set_loses_no_wake_up_from_several_processes(void **state)
{
    struct fixture *f = *state;
    char names[STREAMS][3] = { "c0", "c1", "c2" };
    struct ends members[STREAMS];
    struct child *producers[STREAMS];
    uint64_t next[STREAMS] = { 0 };
    struct lanebus_set *set = open_members(f->bus, members, STREAMS, SETTINGS(.max_messages = 4));
    for (int i = 0; i < STREAMS; i++)
        producers[i] = child_fork(send_a_stream, names[i]);
    for (int i = 0; i < STREAMS * STREAM_LENGTH; i++) {
        struct lanebus_message message;
        struct lanebus_consumer *from = NULL;
        assert_ok(lanebus_set_receive(set, &message, &from, PATIENCE));
        uint64_t *expected = &next[(struct ends *)lanebus_consumer_context(from) - members];
        assert_memory_equal(message.data, expected, sizeof(*expected));
        ++*expected;
    }
    for (int i = 0; i < STREAMS; i++)
        assert_int_equal(child_wait(producers[i]), 0);
}

static void a_message_that_expires_in_a_set_is_neither_served_nor_outranks_another(void **state)
{
    struct fixture *f = *state;
    struct ends members[2];
    struct lanebus_set *set = open_members(f->bus, members, 2, NULL);
    int fd = lanebus_set_fd(set);
    send_words(members[1].out, "first9 middle5");
    assert_ok(send_text(members[0].out, "stale", QOS(.priority = 8, .ttl_ms = 20)));
    send_words(members[0].out, "low1");
    assert_ok(send_text(members[1].out, "stale", QOS(.priority = 0, .ttl_ms = 20)));
    expect_from_set(set, "first9");
    let_time_pass(20 * MILLISECOND);
    expect_from_set(set, "middle5");
    expect_from_set(set, "low1");
    expect_empty_set(set);
    assert_false(is_readable(fd));
    for (int i = 0; i < 2; i++)
        assert_int_equal(lanebus_consumer_missed(members[i].in), 1);
}

static void a_member_that_has_lost_messages_is_ranked_by_those_that_are_left(void **state)
{
    struct fixture *f = *state;
    struct ends members[2];
    struct lanebus_set *set = open_members(
        f->bus, members, 2, SETTINGS(.max_messages = 2, .when_full = LANEBUS_FULL_OLDEST));
    send_words(members[0].out, "first9 middle5");
    send_words(members[1].out, "evicted8 evicted8");
    expect_from_set(set, "first9");
    send_words(members[1].out, "low1 low1");
    expect_from_set(set, "middle5");
    struct lanebus_message message;
    assert_ok(lanebus_set_receive(set, &message, NULL, 0));
    assert_text(&message, "low1");
    assert_int_equal(message.missed, 2);
}

static void a_member_with_a_depth_gives_its_newest_even_if_the_set_has_seen_an_older(void **state)
{
    struct fixture *f = *state;
    struct ends other;
    struct lanebus_set *set = open_members(f->bus, &other, 1, NULL);
    assert_ok(
        lanebus_set_add(set, open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.depth = 1))));
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    send_words(out, "old");
    send_words(other.out, "first9");
    expect_from_set(set, "first9");
    send_words(out, "older newest");
    expect_from_set(set, "newest");
    expect_empty_set(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_set_serves_the_highest_priority_first),
        BUS_TEST(equals_take_turns),
        BUS_TEST(a_higher_priority_overtakes_from_a_member_with_or_without_a_backlog),
        BUS_TEST(a_member_is_ranked_by_what_it_would_deliver_now),
        BUS_TEST(a_receive_from_the_set_acknowledges_the_message_before_it),
        BUS_TEST(a_wait_on_a_set_ends_with_a_message_an_interrupt_or_its_timeout),
        BUS_TEST(a_sets_descriptor_is_readable_exactly_while_a_member_has_a_message),
        BUS_TEST(thousands_of_consumers_wait_behind_one_descriptor),
        BUS_TEST(a_large_set_with_a_backlog_stays_readable_without_draining_its_socket),
        BUS_TEST(a_higher_priority_overtakes_though_the_sets_own_datagram_fills_its_socket),
        BUS_TEST(a_member_that_has_run_empty_is_not_passed_over),
        BUS_TEST(a_member_that_is_removed_or_closed_is_served_no_more),
        BUS_TEST(a_member_that_fails_is_reported_once_and_leaves),
        BUS_TEST(a_consumer_is_in_one_set_or_has_its_own_descriptor),
        BUS_TEST(a_set_loses_no_wake_up_from_several_processes),
        BUS_TEST(a_message_that_expires_in_a_set_is_neither_served_nor_outranks_another),
        BUS_TEST(a_member_that_has_lost_messages_is_ranked_by_those_that_are_left),
        BUS_TEST(a_member_with_a_depth_gives_its_newest_even_if_the_set_has_seen_an_older),
    };
    return run_on_default_loop(tests);
}
