/* A forked child can neither use nor disturb its parent's jobs, descriptors, sets and listeners. */
#include "tests/support/work.h"

#include <errno.h>
#include <stdatomic.h>

struct inherited {
    struct lanebus *bus;
    struct lanebus_producer *out, *unbound;
    struct lanebus_consumer *worker, *member, *listener;
    struct lanebus_set *set;
    struct lanebus_message job;
};

static atomic_int calls;

static int count_calls(void *context, struct lanebus_consumer *consumer,
                       const struct lanebus_message *message)
{
    (void)context, (void)consumer, (void)message;
    calls++;
    return 0;
}

static void use_and_close_everything(void *argument)
{
    struct inherited *handles = argument;
    struct lanebus_message message;
    struct lanebus_set *set;
    assert_result(lanebus_ack(handles->worker, &handles->job), -ECHILD);
    assert_result(lanebus_ack_all(handles->worker), -ECHILD);
    assert_result(lanebus_give_back(handles->worker, &handles->job), -ECHILD);
    assert_result(lanebus_extend(handles->worker, &handles->job, SECOND), -ECHILD);
    assert_result(lanebus_consumer_fd(handles->worker), -ECHILD);
    assert_result(lanebus_consumer_listen(handles->worker, count_calls, NULL), -ECHILD);
    assert_result(lanebus_consumer_unlisten(handles->listener), -ECHILD);
    assert_result(lanebus_producer_fd(handles->out), -ECHILD);
    assert_result(lanebus_flush(handles->out, 0), -ECHILD);
    assert_result(lanebus_transaction_begin(handles->out), -ECHILD);
    assert_result(lanebus_wait_acknowledged(handles->out, 0, NULL, NULL), -ECHILD);
    assert_result(lanebus_request(handles->out, "x", 1, NULL, &message, SECOND), -ECHILD);
    assert_result(lanebus_send_to(handles->unbound, "pushed", "x", 1), -ECHILD);
    assert_result(lanebus_purge(handles->bus, CHANNEL, NULL, NULL), -ECHILD);
    assert_result(lanebus_set_open(handles->bus, &set), -ECHILD);
    assert_result(lanebus_set_add(handles->set, handles->worker), -ECHILD);
    assert_result(lanebus_set_remove(handles->set, handles->member), -ECHILD);
    assert_result(lanebus_set_fd(handles->set), -ECHILD);
    assert_result(lanebus_set_receive(handles->set, &message, NULL, 0), -ECHILD);
    assert_result(lanebus_set_listen(handles->set, count_calls, NULL), -ECHILD);
    lanebus_set_interrupt(handles->set);
    lanebus_consumer_close(&handles->listener);
    lanebus_consumer_close(&handles->member);
    lanebus_close(&handles->bus);
}

static void a_child_that_uses_and_closes_inherited_handles_leaves_the_parents_working(void **state)
{
    struct fixture *f = *state;
    struct inherited handles = { .bus = f->bus,
                                 .out = work_create(f->bus, SETTINGS(.confirm = 1)) };
    handles.worker = open_worker(f->bus);
    handles.unbound = open_producer(f->bus, NULL);
    handles.member = open_consumer(f->bus, "polled");
    handles.listener = open_consumer(f->bus, "pushed");
    handles.set = open_set(f->bus);
    assert_ok(lanebus_set_add(handles.set, handles.member));
    assert_ok(lanebus_consumer_listen(handles.listener, count_calls, NULL));
    assert_ok(lanebus_send_to(handles.unbound, "pushed", "x", 1));
    wait_until(calls == 1);
    send_words(handles.out, "job");
    handles.job = expect_text(handles.worker, "job");
    int worker_fd = lanebus_consumer_fd(handles.worker), set_fd = lanebus_set_fd(handles.set);

    assert_int_equal(child_wait(child_fork(use_and_close_everything, &handles)), 0);

    assert_false(is_readable(worker_fd) || is_readable(set_fd));
    assert_ok(lanebus_ack(handles.worker, &handles.job));
    send_words(handles.out, "next");
    assert_true(is_readable(worker_fd));
    assert_ok(lanebus_send_to(handles.unbound, "polled", "x", 1));
    assert_true(is_readable(set_fd));
    assert_ok(lanebus_send_to(handles.unbound, "pushed", "x", 1));
    wait_until(calls == 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_child_that_uses_and_closes_inherited_handles_leaves_the_parents_working),
    };
    return run_on_default_loop(tests);
}
