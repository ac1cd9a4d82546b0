/* Queues and named subscriptions: what `sub` acknowledges, and when. */
#include "tests/test_cli.h"

static void queue_makes_one_or_requires_one(void **state)
{
    assert_string_equal(RUN(0, "pub", "jobs", "--queue", "kept")->err.text, "");
    assert_string_equal(RUN(0, "sub", "jobs", "--queue", "--count", "1")->out.text, "kept\n");
    RUN(0, "create", "static", "--queue");
    assert_int_equal(settings_of(bus_of(state), "static").kind, LANEBUS_QUEUE);

    RUN(0, "create", CHANNEL);
    assert_contains(RUN(1, "pub", CHANNEL, "--queue", "x")->err.text, "topic", "queue");
    assert_contains(RUN(1, "sub", CHANNEL, "--queue")->err.text, "topic", "queue");
}

static void count_acknowledges_that_many_and_touches_no_more(void **state)
{
    send_words(work_create(bus_of(state), NULL), "a b c");
    assert_string_equal(RUN(0, "sub", CHANNEL, "--count", "2")->out.text, "a\nb\n");
    expect_counts(bus_of(state), .backlog = 1);
    expect_delivery(open_worker(bus_of(state)), "c", 1);
}

static void a_message_that_cannot_be_written_is_not_acknowledged(void **state)
{
    send_words(work_create(bus_of(state), NULL), "a");
    int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    RUN_WITH(STREAMS(.stdout_fd = full), 1, "sub", CHANNEL, "--count", "1");
    close(full);
    assert_contains(RUN(0, "sub", CHANNEL, "--count", "1", "--json")->out.text, "\"data\":\"a\"",
                    "\"deliveries\":2,");
}

/* Starts a `sub` for one message, which it can buffer but not flush. Returns the output's pipe. */
static int block_in_flush(struct lanebus_producer *out, struct child **sub)
{
    int output[2];
    assert_system(pipe2(output, O_CLOEXEC));
    int capacity = fcntl(output[1], F_SETPIPE_SZ, 1);
    assert_system(capacity);
    assert_ok(send_payload(out, (size_t)capacity + 1, 0));
    *sub = program_start(LANEBUS("sub", CHANNEL, "--count", "1"), STREAMS(.stdout_fd = output[1]));
    close(output[1]);
    wait_until(bytes_in_pipe(output[0]) > 0);
    return output[0];
}

static void a_message_stays_held_until_it_is_flushed(void **state)
{
    struct child *sub = NULL;
    int output = block_in_flush(work_create(bus_of(state), NULL), &sub);
    expect_counts(bus_of(state), .held = 1);
    close(output);
    ENDS(sub, KILLED_BY(SIGPIPE));
    wait_until(work_stat(bus_of(state)).backlog == 1);
}

static void a_late_acknowledgement_is_reported(void **state)
{
    struct child *sub = NULL;
    int output = block_in_flush(work_create(bus_of(state), SETTINGS(.ack_timeout_ms = 10)), &sub);
    wait_until(work_stat(bus_of(state)).backlog == 1);
    for (char bytes[4096]; read(output, bytes, sizeof bytes) > 0;)
        continue;
    close(output);
    assert_contains(ENDS(sub, 0)->err.text, "1 late acknowledgement", "ack-timeout");
}

static void an_idle_sub_holds_nothing(void **state)
{
    send_words(work_create(bus_of(state), NULL), "a b");
    struct child *sub = START("sub", CHANNEL);
    wait_until(stat_of(bus_of(state), CHANNEL).messages == 0);
    assert_string_equal(output_read(&sub->out), "a\nb\n");
    child_signal(sub, SIGTERM);
    ENDS(sub, 0);
}

static void a_long_stream_passes_a_small_queue_unchanged(void **state)
{
    static char input[MIB];
    for (size_t i = 0, size = 0; i < 100000; i++)
        size += (size_t)snprintf(input + size, sizeof input - size, "%zu\n", i);

    work_create(bus_of(state), SETTINGS(.max_messages = 1000));
    struct child *sub = START("sub", CHANNEL, "--count", "100000");
    RUN_WITH(STREAMS(.input = input), 0, "pub", CHANNEL);
    assert_true(strcmp(ENDS(sub, 0)->out.text, input) == 0);
    assert_int_equal(stat_of(bus_of(state), CHANNEL).messages, 0);
}

static void a_named_subscription_resumes_until_it_is_deleted(void **state)
{
    RUN(0, "sub", CHANNEL, "--subscription", "audit", "--count", "0");
    send_words(open_producer(bus_of(state), CHANNEL), "a b c");
    assert_string_equal(RUN(0, "sub", CHANNEL, "--subscription=audit", "--count=1")->out.text,
                        "a\n");
    assert_string_equal(RUN(0, "sub", CHANNEL, "--subscription=audit", "--count=1")->out.text,
                        "b\n");

    struct lanebus_consumer *in =
        open_consumer_with(bus_of(state), CHANNEL, CONSUMER_OPTIONS(.subscription = "audit"));
    assert_contains(RUN(1, "unsubscribe", CHANNEL, "audit")->err.text, "audit");
    lanebus_consumer_close(&in);
    wait_until(stat_of(bus_of(state), CHANNEL).consumers == 0);
    RUN(0, "unsubscribe", CHANNEL, "audit");
    assert_int_equal(stat_of(bus_of(state), CHANNEL).messages, 0);
    assert_contains(RUN(1, "unsubscribe", CHANNEL, "audit")->err.text, "audit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(queue_makes_one_or_requires_one),
        BUS_TEST(count_acknowledges_that_many_and_touches_no_more),
        BUS_TEST(a_message_that_cannot_be_written_is_not_acknowledged),
        BUS_TEST(a_message_stays_held_until_it_is_flushed),
        BUS_TEST(a_late_acknowledgement_is_reported),
        BUS_TEST(an_idle_sub_holds_nothing),
        BUS_TEST(a_long_stream_passes_a_small_queue_unchanged),
        BUS_TEST(a_named_subscription_resumes_until_it_is_deleted),
    };
    return run_on_default_loop(tests);
}
