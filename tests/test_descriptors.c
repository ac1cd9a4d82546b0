/* The descriptors of consumers and producers, and the sockets behind them. */
#include "tests/support/work.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static void assert_readable_exactly_while_a_message_waits(struct ends ends)
{
    int fd = lanebus_consumer_fd(ends.in);
    struct lanebus_message batch[4];
    for (int round = 0; round < 500; round++) {
        assert_false(is_readable(fd));
        send_words(ends.out, "a");
        assert_true(is_readable(fd));
        send_words(ends.out, "b0 c9");
        expect_text(ends.in, "c9");
        assert_true(is_readable(fd));
        expect_text(ends.in, "a");
        assert_true(is_readable(fd));
        if (round % 2)
            expect_text(ends.in, "b0");
        else
            assert_result(lanebus_receive_batch(ends.in, batch, COUNT_OF(batch), 0), 1);
    }
    assert_false(is_readable(fd));
}

static void a_topics_descriptor_is_readable_exactly_while_a_message_waits(void **state)
{
    struct fixture *f = *state;
    assert_readable_exactly_while_a_message_waits(open_ends(f->bus, NULL));
}

static void a_queues_descriptor_is_readable_exactly_while_a_message_waits(void **state)
{
    struct fixture *f = *state;
    assert_readable_exactly_while_a_message_waits(open_ends(f->bus, QUEUE()));
}

static void a_descriptor_is_made_once_and_shows_what_waited_before(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    send_words(ends.out, "early");
    int fd = lanebus_consumer_fd(ends.in);
    assert_true(is_readable(fd));
    assert_result(lanebus_consumer_fd(ends.in), fd);
    assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
    expect_text(ends.in, "early");
    send_words(open_producer(f->bus, CHANNEL), "newcomer");
    assert_true(is_readable(fd));
}

static void a_long_run_without_a_poller_does_not_hide_the_next_message_from_one(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    for (uint64_t key = 0; key < 10000; key++) {
        assert_ok(send_payload(ends.out, 8, key));
        expect_payload(ends.in, 8, key);
    }
    assert_readable_exactly_while_a_message_waits(ends);
}

static void one_send_makes_hundreds_of_descriptors_readable(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *consumers[400]; /* more than a socket's buffer has datagrams */
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    for (size_t i = 0; i < COUNT_OF(consumers); i++) {
        consumers[i] = open_consumer(f->bus, CHANNEL);
        assert_false(is_readable(lanebus_consumer_fd(consumers[i])));
    }
    child_pause(f->daemon);
    send_words(out, "a");
    for (size_t i = 0; i < COUNT_OF(consumers); i++)
        assert_true(is_readable(lanebus_consumer_fd(consumers[i])));
    child_signal(f->daemon, SIGCONT);
}

static void a_job_that_comes_back_in_any_way_makes_a_workers_descriptor_readable(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, SETTINGS(.max_deliveries = 4)), "job");
    struct lanebus_consumer *holder = open_worker(f->bus), *poller = open_worker(f->bus);
    int fd = lanebus_consumer_fd(poller);
    assert_true(is_readable(fd));
    struct lanebus_message job = expect_text(holder, "job");
    expect_nothing(poller);
    assert_false(is_readable(fd));
    assert_ok(lanebus_give_back(holder, &job));
    assert_true(is_readable(fd));

    job = expect_delivery(poller, "job", 2);
    assert_false(is_readable(fd));
    assert_ok(lanebus_give_back(poller, &job));
    assert_true(is_readable(fd));

    hold_too_long(f->bus, poller);
    assert_true(becomes_readable(fd, PATIENCE));

    refuse_job(poller, "job", 4);
    wait_until(work_stat(f->bus).parked == 1);
    expect_nothing(poller);
    assert_false(is_readable(fd));
    assert_int_equal(work_operate(lanebus_retry, f->bus), 1);
    assert_true(becomes_readable(fd, PATIENCE));

    expect_delivery(holder, "job", 5);
    expect_nothing(poller);
    assert_false(is_readable(fd));
    lanebus_consumer_close(&holder);
    assert_true(becomes_readable(fd, PATIENCE));
}

static void a_producers_descriptor_is_readable_while_there_is_room(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = 2));
    int fd = lanebus_producer_fd(ends.out);
    assert_result(lanebus_producer_fd(ends.out), fd);
    send_words(ends.out, "a");
    for (int round = 0; round < 500; round++) {
        assert_true(is_readable(fd));
        send_words(ends.out, "a");
        assert_false(is_readable(fd));
        expect_text(ends.in, "a");
    }
    assert_true(is_readable(fd));
}

static void
a_send_that_finds_a_queue_full_clears_the_descriptor_until_an_acknowledgement(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out =
        work_create(f->bus, SETTINGS(.max_messages = 1, .when_full = LANEBUS_FULL_REJECT));
    struct lanebus_consumer *worker = open_worker(f->bus);
    int fd = lanebus_producer_fd(out);
    send_words(open_producer(f->bus, CHANNEL), "fills");
    expect_text(worker, "fills");
    assert_result(send_text(out, "refused", NULL), -ENOBUFS);
    assert_false(is_readable(fd));
    assert_ok(lanebus_ack_all(worker));
    assert_true(is_readable(fd));
}

static void closing_the_slowest_consumer_makes_a_producers_descriptor_readable(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = 1));
    int fd = lanebus_producer_fd(ends.out);
    send_words(ends.out, "fills");
    assert_false(is_readable(fd));
    lanebus_consumer_close(&ends.in);
    assert_true(becomes_readable(fd, PATIENCE));
}

static void deleting_the_channel_makes_both_descriptors_readable(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = 1));
    int room = lanebus_producer_fd(ends.out);
    send_words(ends.out, "fills");
    struct lanebus_consumer *idle = open_consumer(f->bus, CHANNEL);
    int messages = lanebus_consumer_fd(idle);
    assert_false(is_readable(messages));
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    assert_true(becomes_readable(room, PATIENCE));
    assert_true(becomes_readable(messages, PATIENCE));
    assert_result(lanebus_receive(idle, &(struct lanebus_message){ 0 }, 0), -EIDRM);
}

enum { BELLS = 3 };

static void open_one_descriptor_of_each_kind(struct lanebus *bus)
{
    struct ends ends = open_ends(bus, NULL);
    struct lanebus_set *set = open_set(bus);
    assert_ok(lanebus_set_add(set, open_consumer(bus, CHANNEL)));
    assert_false(is_readable(lanebus_set_fd(set)));
    assert_false(is_readable(lanebus_consumer_fd(ends.in)));
    assert_true(is_readable(lanebus_producer_fd(ends.out)));
}

static void closes_leave_no_descriptor_and_no_socket_file(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    assert_false(is_readable(lanebus_consumer_fd(ends.in)));
    assert_true(is_readable(lanebus_producer_fd(ends.out)));
    assert_int_equal(fixture_bells(f), 2);
    lanebus_consumer_close(&ends.in);
    lanebus_producer_close(&ends.out);
    assert_int_equal(fixture_bells(f), 0);

    size_t descriptors = descriptor_count(getpid());
    struct lanebus *other = connect_bus();
    open_one_descriptor_of_each_kind(other);
    send_words(open_producer(other, CHANNEL), "rings");
    assert_int_equal(fixture_bells(f), BELLS);
    lanebus_close(&other);
    assert_int_equal(fixture_bells(f), 0);
    assert_int_equal(descriptor_count(getpid()), descriptors);
}

static void stop_with_descriptors(void *unused)
{
    (void)unused;
    open_one_descriptor_of_each_kind(connect_bus());
    raise(SIGSTOP);
}

static void the_socket_files_of_a_killed_client_go_and_those_of_the_living_stay(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    int fd = lanebus_consumer_fd(ends.in);
    struct child *client = run_until_stopped(stop_with_descriptors, NULL);
    assert_int_equal(fixture_bells(f), 1 + BELLS);
    child_kill(client);
    send_words(ends.out, "a");
    wait_until(fixture_bells(f) == 1);
    expect_words(ends.in, "a");
    assert_false(is_readable(fd));
    send_words(ends.out, "b");
    assert_true(is_readable(fd));
}

static void an_expiry_makes_a_producers_descriptor_readable(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = 1, .ttl_ms = 50));
    int fd = lanebus_producer_fd(ends.out);
    int64_t expiry = lanebus_now() + 50 * MILLISECOND;
    send_words(ends.out, "fills");
    assert_true(becomes_readable(fd, PATIENCE));
    assert_true(lanebus_now() >= expiry);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_topics_descriptor_is_readable_exactly_while_a_message_waits),
        BUS_TEST(a_queues_descriptor_is_readable_exactly_while_a_message_waits),
        BUS_TEST(a_descriptor_is_made_once_and_shows_what_waited_before),
        BUS_TEST(a_long_run_without_a_poller_does_not_hide_the_next_message_from_one),
        BUS_TEST(one_send_makes_hundreds_of_descriptors_readable),
        BUS_TEST(a_job_that_comes_back_in_any_way_makes_a_workers_descriptor_readable),
        BUS_TEST(a_producers_descriptor_is_readable_while_there_is_room),
        BUS_TEST(a_send_that_finds_a_queue_full_clears_the_descriptor_until_an_acknowledgement),
        BUS_TEST(closing_the_slowest_consumer_makes_a_producers_descriptor_readable),
        BUS_TEST(deleting_the_channel_makes_both_descriptors_readable),
        BUS_TEST(closes_leave_no_descriptor_and_no_socket_file),
        BUS_TEST(the_socket_files_of_a_killed_client_go_and_those_of_the_living_stay),
        BUS_TEST(an_expiry_makes_a_producers_descriptor_readable),
    };
    return run_on_default_loop(tests);
}
