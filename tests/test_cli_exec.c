/* lanebus sub --exec. */
#include "tests/support/random.h"
#include "tests/test_cli.h"

/* The output of a `sub` that runs `command` for one message. */
static const char *output_of(const char *command)
{
    return RUN(0, "sub", CHANNEL, "--count", "1", "--exec", command)->out.text;
}

static void status_0_acknowledges_and_any_other_ending_gives_back(void **state)
{
    send_words(work_create(bus_of(state), NULL), "a b");
    struct child *sub = RUN(0, "sub", CHANNEL, "--count", "3", "--exec",
                            "cat; case $LANEBUS_DELIVERIES in 1) exit 3;; 2) kill $$;; esac");
    assert_string_equal(sub->out.text, "aaa");
    assert_contains(sub->err.text, "status 3", "signal 15");
    expect_delivery(open_worker(bus_of(state)), "b", 1);
}

static void a_job_that_always_fails_ends_up_parked(void **state)
{
    send_words(work_create(bus_of(state), SETTINGS(.max_deliveries = 2)), "bad good");
    assert_string_equal(RUN(0, "sub", CHANNEL, "--count=3", "--exec=grep good")->out.text,
                        "good\n");
    wait_until(work_stat(bus_of(state)).parked == 1);
}

static void on_a_plain_topic_a_failure_does_not_end_it(void **state)
{
    struct child *sub = START("sub", CHANNEL, "--count", "2", "--exec", "grep good");
    send_words(open_heard(state), "bad good");
    assert_string_equal(ENDS(sub, 0)->out.text, "good\n");
    assert_string_equal(sub->err.text, "lanebus: the command exited with status 1\n");
}

static void an_output_that_nobody_reads_ends_it_before_it_uses_up_the_queue(void **state)
{
    send_words(work_create(bus_of(state), NULL), "a b");
    int ends[2];
    assert_system(pipe2(ends, O_CLOEXEC));
    close(ends[0]);
    struct child *sub =
        RUN_WITH(STREAMS(.stdout_fd = ends[1]), 1, "sub", CHANNEL, "--timeout=0", "--exec=cat");
    close(ends[1]);
    assert_contains(sub->err.text, "nobody reads the output");
    struct lanebus_consumer *worker = open_worker(bus_of(state));
    expect_delivery(worker, "a", 2);
    expect_delivery(worker, "b", 1);
}

static void a_command_may_read_all_of_a_large_message_or_none(void **state)
{
    struct lanebus_producer *out = work_create(bus_of(state), NULL);
    assert_ok(send_payload(out, MIB, 1));
    assert_ok(send_payload(out, MIB, 2));
    assert_true(payload_matches(output_of("cat"), MIB, 1));
    assert_string_equal(output_of("echo unread"), "unread\n");
    assert_int_equal(stat_of(bus_of(state), CHANNEL).messages, 0);
}

static void the_facts_are_in_the_environment_and_stay_text(void **state)
{
    work_create(bus_of(state), NULL);
    RUN(0, "pub", CHANNEL, "$(echo x)", "--priority=7", "--property=a-b.é=`echo y`'\"",
        "--property=n:int=-5", "--property=raw:bytes=00FF");
    assert_system(setenv("LANEBUS_PROPERTY_OUTER", "stale", 1));
    assert_system(setenv("LANEBUS_PRIORITY", "stale", 1));
    const char *output = output_of("cat; echo; env");
    assert_system(unsetenv("LANEBUS_PROPERTY_OUTER"));
    assert_system(unsetenv("LANEBUS_PRIORITY"));

    assert_contains(output, "$(echo x)\n", "LANEBUS_CHANNEL=events\n", "LANEBUS_SIZE=9\n",
                    "LANEBUS_PRIORITY=7\n", "LANEBUS_DELIVERIES=1\n",
                    "LANEBUS_DIR=", "LANEBUS_PROPERTY_A_B___=`echo y`'\"\n",
                    "LANEBUS_PROPERTY_N=-5\n", "LANEBUS_PROPERTY_RAW=00ff\n");
    assert_null(strstr(output, "=stale\n"));
}

static void a_property_too_large_for_the_environment_fails_only_its_message(void **state)
{
    static const char zeros[LANEBUS_PROPERTIES_SIZE_MAX - 4 - 3];
    if (sysconf(_SC_PAGESIZE) > 4 * KIB)
        skip(); /* a variable may fill 32 pages, which then hold any property */
    struct lanebus_producer *out = work_create(bus_of(state), SETTINGS(.max_deliveries = 1));
    struct lanebus_properties *properties = new_properties();
    assert_ok(lanebus_properties_set_bytes(properties, "big", zeros, sizeof zeros));
    assert_ok(send_text(out, "a", QOS(.priority = 9, .properties = properties)));
    lanebus_properties_free(&properties);
    send_words(out, "b");

    struct child *sub = RUN(0, "sub", CHANNEL, "--count", "2", "--exec", "cat");
    assert_string_equal(sub->out.text, "b");
    assert_contains(sub->err.text, "cannot run the command");
}

static void json_makes_the_whole_message_the_input(void **state)
{
    send_words(work_create(bus_of(state), NULL), "a");
    assert_contains(RUN(0, "sub", CHANNEL, "--count=1", "--json", "--exec=cat")->out.text,
                    "{\"data\":\"a\",", "\"properties\":[]}\n");
}

static void a_signal_lets_the_command_finish_and_starts_no_other(void **state)
{
    send_words(work_create(bus_of(state), NULL), "a b");
    assert_string_equal(RUN(0, "sub", CHANNEL, "--exec", "kill $PPID; cat")->out.text, "a");
    expect_delivery(open_worker(bus_of(state)), "b", 1);
}

static void a_command_that_outlasts_ack_timeout_is_reported(void **state)
{
    send_words(work_create(bus_of(state), SETTINGS(.ack_timeout_ms = 10)), "a");
    struct child *sub = START("sub", CHANNEL, "--count", "1", "--exec", "kill -STOP $PPID");
    child_wait_stopped(sub);
    wait_until(work_stat(bus_of(state)).backlog == 1);
    child_signal(sub, SIGCONT);
    assert_contains(ENDS(sub, 0)->err.text, "1 late acknowledgement");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(status_0_acknowledges_and_any_other_ending_gives_back),
        BUS_TEST(a_job_that_always_fails_ends_up_parked),
        BUS_TEST(on_a_plain_topic_a_failure_does_not_end_it),
        BUS_TEST(an_output_that_nobody_reads_ends_it_before_it_uses_up_the_queue),
        BUS_TEST(a_command_may_read_all_of_a_large_message_or_none),
        BUS_TEST(the_facts_are_in_the_environment_and_stay_text),
        BUS_TEST(a_property_too_large_for_the_environment_fails_only_its_message),
        BUS_TEST(json_makes_the_whole_message_the_input),
        BUS_TEST(a_signal_lets_the_command_finish_and_starts_no_other),
        BUS_TEST(a_command_that_outlasts_ack_timeout_is_reported),
    };
    return run_on_default_loop(tests);
}
