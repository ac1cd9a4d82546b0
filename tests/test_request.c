/* Request and reply. */
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct call {
    struct lanebus_producer *out;
    const struct lanebus_qos *qos;
    int64_t timeout_ns;
    struct lanebus_message reply;
};

static int ask(void *argument)
{
    struct call *call = argument;
    return lanebus_request(call->out, "question", 8, call->qos, &call->reply, call->timeout_ns);
}

static void a_request_and_its_reply_keep_their_own_qos_and_share_a_correlation_id(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_properties *properties = new_properties();
    char id[256];
    assert_ok(lanebus_properties_set_string(properties, "mine", "kept"));
    struct call call = { .out = ends.out,
                         .qos = QOS(.priority = 7, .properties = properties),
                         .timeout_ns = LANEBUS_FOREVER };
    struct task *client = task_start(ask, &call);
    struct lanebus_message request = expect_text(ends.in, "question");
    assert_int_equal(request.priority, 7);
    assert_property(&request, "mine", "kept");
    assert_true(lanebus_property_string(&request, LANEBUS_PROPERTY_CORRELATION_ID, id, sizeof(id)) >
                0);
    assert_ok(lanebus_reply(open_producer(f->bus, NULL), &request, "answer", 6,
                            QOS(.priority = 2, .properties = properties)));
    assert_ok(task_finish(client));
    assert_text(&call.reply, "answer");
    assert_int_equal(call.reply.priority, 2);
    assert_property(&call.reply, "mine", "kept");
    assert_property(&call.reply, LANEBUS_PROPERTY_CORRELATION_ID, id);

    assert_ok(send_text(ends.out, "plain", call.qos)); /* the caller's properties are unchanged */
    lanebus_properties_free(&properties);
    request = expect_text(ends.in, "plain");
    assert_result(lanebus_reply(open_producer(f->bus, NULL), &request, "", 0, NULL), -ENOMSG);
}

static void a_persistent_producer_can_reply(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_producer *replies = open_producer(f->bus, NULL);
    assert_ok(lanebus_producer_set_delivery_mode(replies, LANEBUS_PERSISTENT));
    struct call call = { .out = ends.out, .timeout_ns = LANEBUS_FOREVER };
    struct task *client = task_start(ask, &call);
    struct lanebus_message request = expect_text(ends.in, "question");
    assert_ok(lanebus_reply(replies, &request, "answer", 6, NULL));
    assert_ok(task_finish(client));
    assert_text(&call.reply, "answer");
}

static void echo_until_deleted(void *unused)
{
    (void)unused;
    struct lanebus *bus = connect_bus();
    struct lanebus_producer *replies = open_producer(bus, NULL);
    struct lanebus_consumer *in = open_consumer(bus, CHANNEL);
    struct lanebus_message request;
    int result;
    while ((result = lanebus_receive(in, &request, LANEBUS_FOREVER)) == 0)
        assert_ok(lanebus_reply(replies, &request, request.data, request.size, NULL));
    assert_result(result, -EIDRM);
}

static void ask_many_questions(void *unused)
{
    (void)unused;
    struct lanebus_producer *out = open_producer(connect_bus(), CHANNEL);
    struct lanebus_message reply;
    assert_ok(lanebus_producer_wait_consumers(out, 2, PATIENCE));
    for (int question[2] = { getpid(), 0 }; question[1] < 1000; question[1]++) {
        assert_ok(lanebus_request(out, question, sizeof(question), NULL, &reply, PATIENCE));
        assert_int_equal(reply.size, sizeof(question));
        assert_memory_equal(reply.data, question, sizeof(question));
    }
}

static void each_client_of_a_pool_of_servers_gets_its_own_replies(void **state)
{
    struct fixture *f = *state;
    struct child *servers[2], *clients[3];
    work_create(f->bus, NULL);
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        servers[i] = child_fork(echo_until_deleted, NULL);
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = child_fork(ask_many_questions, NULL);
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        assert_int_equal(child_wait(clients[i]), 0);
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        assert_int_equal(child_wait(servers[i]), 0);
    wait_until(channel_count(f->bus) == 0);
}

static void a_request_that_nobody_serves_fails_at_once_and_is_not_stored(void **state)
{
    struct fixture *f = *state;
    struct call call = { .out = open_producer(f->bus, "topic"), .timeout_ns = PATIENCE };
    assert_error(ask(&call), -ENOTCONN, "topic");
    call.out = work_create(f->bus, NULL);
    assert_error(ask(&call), -ENOTCONN, CHANNEL);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
}

static void a_request_that_times_out_expires(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, QUEUE());
    int64_t start = lanebus_now();
    assert_result(ask(&(struct call){ .out = ends.out, .timeout_ns = 20 * MILLISECOND }),
                  -ETIMEDOUT);
    assert_true(lanebus_now() - start >= 20 * MILLISECOND);
    let_time_pass(25 * MILLISECOND); /* a TTL counts from storing, which came after the start */
    expect_nothing(ends.in);
}

static void a_reply_to_an_abandoned_request_is_not_taken_for_the_next(void **state)
{
    struct fixture *f = *state;
    struct call call = { .out = work_create(f->bus, NULL), .timeout_ns = LANEBUS_FOREVER };
    struct lanebus_consumer *server = open_worker(f->bus);
    struct lanebus_producer *replies = open_producer(f->bus, NULL);
    struct task *client = task_start(ask, &call);
    struct lanebus_message abandoned = expect_text(server, "question");
    lanebus_producer_interrupt(call.out);
    assert_result(task_finish(client), -EINTR);

    client = task_start(ask, &call);
    struct lanebus_message current = expect_text(server, "question");
    assert_ok(lanebus_reply(replies, &abandoned, "stale", 5, NULL));
    assert_ok(lanebus_reply(replies, &current, "fresh", 5, NULL));
    assert_ok(task_finish(client));
    assert_text(&call.reply, "fresh");

    lanebus_producer_close(&call.out);
    assert_result(lanebus_reply(replies, &current, "again", 5, NULL), LANEBUS_UNHEARD);
    assert_result(lanebus_reply(open_producer(f->bus, NULL), &current, "again", 5, NULL),
                  LANEBUS_UNHEARD);
    assert_result(lanebus_reply(open_producer(f->bus, CHANNEL), &current, "bound", 5, NULL),
                  -EISCONN);
}

static void a_request_that_is_discarded_or_has_no_channel_fails(void **state)
{
    struct fixture *f = *state;
    struct ends ends =
        open_ends(f->bus, SETTINGS(.max_messages = 1, .when_full = LANEBUS_FULL_NEWEST));
    send_words(ends.out, "fills");
    assert_result(ask(&(struct call){ .out = ends.out, .timeout_ns = PATIENCE }), -ENOBUFS);
    assert_result(ask(&(struct call){ .out = open_producer(f->bus, NULL), .timeout_ns = PATIENCE }),
                  -EDESTADDRREQ);
}

static void the_timeout_of_a_request_covers_its_wait_for_room(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = 1));
    send_words(ends.out, "fills");
    assert_ok(lanebus_producer_set_timeout(ends.out, LANEBUS_FOREVER));
    int result = task_finish(
        task_start(ask, &(struct call){ .out = ends.out, .timeout_ns = 10 * MILLISECOND }));
    assert_result(result, -ETIMEDOUT);
    assert_int_equal(lanebus_producer_timeout(ends.out), LANEBUS_FOREVER);
    expect_words(ends.in, "fills");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_request_and_its_reply_keep_their_own_qos_and_share_a_correlation_id),
        BUS_TEST(each_client_of_a_pool_of_servers_gets_its_own_replies),
        BUS_TEST(a_request_that_nobody_serves_fails_at_once_and_is_not_stored),
        BUS_TEST(a_request_that_times_out_expires),
        BUS_TEST(a_persistent_producer_can_reply),
        BUS_TEST(a_reply_to_an_abandoned_request_is_not_taken_for_the_next),
        BUS_TEST(a_request_that_is_discarded_or_has_no_channel_fails),
        BUS_TEST(the_timeout_of_a_request_covers_its_wait_for_room),
    };
    return run_on_default_loop(tests);
}
