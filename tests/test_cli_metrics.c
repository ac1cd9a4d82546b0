/* lanebus metrics. */
#include "tests/test_cli.h"

#include <inttypes.h>

#define OF_CHANNEL "{channel=\"" CHANNEL "\""

/* The status of a shell that cannot find its command. */
#define NOT_INSTALLED 127

static void run_promtool(void *text)
{
    FILE *input = tmpfile();
    assert_non_null(input);
    fputs(text, input);
    rewind(input);
    assert_system(dup2(fileno(input), STDIN_FILENO));
    execlp("promtool", "promtool", "check", "metrics", NULL);
    _exit(NOT_INSTALLED);
}

/* promtool lets a series pass that comes twice; a scrape does not. */
static const char *scrape(void)
{
    const char *text = RUN(0, "metrics")->out.text;
    for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        const char *value = memrchr(line, ' ', (size_t)(end - line));
        assert_non_null(value);
        int size = (int)(value + 1 - line);
        if (line != text && *line != '#')
            check(!memmem(end, strlen(end), line - 1, (size_t)size + 1), "%.*s comes twice", size,
                  line);
    }
    return text;
}

static void an_empty_bus_has_a_count_of_channels(void **state)
{
    (void)state;
    assert_contains(scrape(), "# TYPE lanebus_channels gauge\nlanebus_channels 0\n");
}

static void a_channel_has_its_depths_limits_and_losses(void **state)
{
    struct ends ends = open_ends(bus_of(state), SETTINGS(.max_messages = 3, .max_bytes = 8 * KIB,
                                                         .when_full = LANEBUS_FULL_NEWEST));
    send_words(ends.out, "a1 b7 c7");
    assert_result(send_text(ends.out, "d", NULL), LANEBUS_DISCARDED);
    const char *text = scrape();
    assert_contains(text, "\nlanebus_channels 1\n",
                    "lanebus_channel_info" OF_CHANNEL ",kind=\"topic\"} 1\n",
                    "# TYPE lanebus_channel_sent_total counter\n",
                    "lanebus_channel_sent_total" OF_CHANNEL "} 3\n",
                    "# TYPE lanebus_channel_stored_messages gauge\n",
                    "lanebus_channel_stored_messages" OF_CHANNEL "} 3\n",
                    "lanebus_channel_stored_bytes" OF_CHANNEL "} 6\n",
                    "lanebus_channel_max_bytes" OF_CHANNEL "} 8192\n",
                    "lanebus_lane_stored_messages" OF_CHANNEL ",priority=\"1\"} 1\n",
                    "lanebus_lane_stored_messages" OF_CHANNEL ",priority=\"7\"} 2\n",
                    "lanebus_lane_stored_messages" OF_CHANNEL ",priority=\"9\"} 0\n",
                    "lanebus_channel_lost_total" OF_CHANNEL ",cause=\"discarded\"} 1\n",
                    "lanebus_channel_lost_total" OF_CHANNEL ",cause=\"evicted\"} 0\n");
    assert_null(strstr(text, "lanebus_journal"));
}

static void a_queue_has_its_backlog_and_what_each_worker_holds(void **state)
{
    struct lanebus *bus = bus_of(state);
    send_words(work_create(bus, SETTINGS(.max_deliveries = 1)), "bad a b c");
    park_job(bus, "bad");
    expect_text(open_consumer_with(bus, CHANNEL, CONSUMER_OPTIONS(.label = "w")), "a");
    char held[160];
    snprintf(held, sizeof held,
             "lanebus_consumer_held_messages" OF_CHANNEL
             ",consumer=\"w\",pid=\"%d\",consumer_id=\"%" PRIu64 "\"} 1\n",
             getpid(), consumer_labelled(bus, "w").id);
    assert_contains(scrape(), held, "lanebus_subscription_backlog_messages" OF_CHANNEL "} 2\n",
                    "lanebus_subscription_held_messages" OF_CHANNEL "} 1\n",
                    "lanebus_subscription_parked_messages" OF_CHANNEL "} 1\n");
}

static void the_age_is_in_seconds_and_absent_if_unknown(void **state)
{
    static const char series[] =
        "lanebus_subscription_oldest_age_seconds" OF_CHANNEL ",subscription=\"audit\"} ";
    struct lanebus *bus = bus_of(state);
    struct lanebus_consumer *in = open_named(bus, "audit");
    struct lanebus_producer *out = open_producer(bus, CHANNEL);
    send_words(out, "a");
    double before = (double)subscription_named(bus, "audit").oldest_age_ns / SECOND;
    const char *found = strstr(scrape(), series);
    double after = (double)subscription_named(bus, "audit").oldest_age_ns / SECOND;
    assert_non_null(found);
    double age = strtod(found + strlen(series), NULL);
    check(before <= age && age <= after, "%g is not between %g and %g", age, before, after);

    expect_text(in, "a");
    assert_contains(scrape(), "age_seconds" OF_CHANNEL ",subscription=\"audit\"} 0\n");
    assert_ok(lanebus_producer_set_hints(out, LANEBUS_HINT_NO_TIME));
    send_words(out, "b");
    assert_null(strstr(scrape(), series));
}

static void odd_names_and_twin_consumers_give_distinct_valid_series(void **state)
{
    const char *names[] = {
        "say \"hi\"\\n{a=b}", "温度", "a\xff", "a\xfe", "a\\xff", "\xed\xa0\x80"
    };
    struct lanebus *bus = bus_of(state);
    create_persistent_queue();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        open_consumer_with(bus, "twins", CONSUMER_OPTIONS(.label = "two\nlines\xc3"));
        open_consumer_with(bus, "twins", CONSUMER_OPTIONS(.subscription = names[i]));
        open_producer(bus, names[i]);
    }
    const char *text = scrape();
    assert_contains(text, "sent_total{channel=\"say \\\"hi\\\"\\\\n{a=b}\"} 0\n",
                    "sent_total{channel=\"温度\"} 0\n", "sent_total{channel=\"a\\\\xff\"} 0\n",
                    "sent_total{channel=\"a\\\\xff\",channel_hex=\"61ff\"} 0\n",
                    "consumer=\"two\\\\nlines\\\\xc3\",consumer_hex=",
                    "lanebus_journal_failing" OF_CHANNEL "} 0\n");

    int status = child_wait(child_fork(run_promtool, (void *)text));
    if (status == NOT_INSTALLED)
        skip();
    assert_int_equal(status, 0);
}

static void without_a_daemon_it_fails_and_prints_nothing(void **state)
{
    (void)state;
    struct child *metrics = RUN(1, "metrics");
    assert_string_equal(metrics->out.text, "");
    assert_contains(metrics->err.text, "no daemon runs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(an_empty_bus_has_a_count_of_channels),
        BUS_TEST(a_channel_has_its_depths_limits_and_losses),
        BUS_TEST(a_queue_has_its_backlog_and_what_each_worker_holds),
        BUS_TEST(the_age_is_in_seconds_and_absent_if_unknown),
        BUS_TEST(odd_names_and_twin_consumers_give_distinct_valid_series),
        BARE_TEST(without_a_daemon_it_fails_and_prints_nothing),
    };
    return run_on_default_loop(tests);
}
