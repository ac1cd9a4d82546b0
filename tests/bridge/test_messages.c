/* What a bridge carries, and in what form. */
#include "tests/bridge/world.h"

#include <errno.h>
#include <math.h>

#define AWKWARD_NAME  "A b:c=d%\xc3\xa9"
#define AWKWARD_VALUE " x\r\nNats-Msg-Id: %41\xff "

static int64_t ttl_left_ms(const struct lanebus_message *message)
{
    return (message->expiry_ns - time_on(CLOCK_BOOTTIME)) / MILLISECOND;
}

static void expect_whole_passage(struct lanebus_producer *out, struct lanebus_consumer *in)
{
    struct lanebus_properties *properties = new_properties();
    assert_ok(lanebus_properties_set_string(properties, AWKWARD_NAME, AWKWARD_VALUE));
    assert_ok(lanebus_properties_set_string(properties, "empty", ""));
    assert_ok(lanebus_properties_set_int(properties, "n", INT64_MIN));
    assert_ok(lanebus_properties_set_double(properties, "N", M_PI));
    assert_ok(lanebus_properties_set_bool(properties, "yes", true));
    assert_ok(lanebus_properties_set_bytes(properties, "raw", "\0\r\n", 3));
    assert_ok(
        send_text(out, "all", QOS(.priority = 8, .ttl_ms = 600000, .properties = properties)));
    lanebus_properties_free(&properties);

    struct lanebus_message got = expect_text(in, "all");
    assert_int_equal(got.priority, 8);
    assert_in_range(ttl_left_ms(&got), 600000 - PATIENCE_MS, 600000);
    assert_property(&got, AWKWARD_NAME, AWKWARD_VALUE);
    assert_property(&got, "empty", "");
    assert_result(lanebus_property_bool(&got, "bridge-repeat", &(bool){ 0 }), -ENOENT);
    assert_property(&got, "n", "-9223372036854775808");
    double real = 0;
    assert_ok(lanebus_property_double(&got, "N", &real));
    assert_true(real == M_PI);
    const void *bytes = NULL;
    size_t size = 0;
    assert_ok(lanebus_property_bytes(&got, "raw", &bytes, &size));
    assert_int_equal(size, 3);
    assert_memory_equal(bytes, "\0\r\n", 3);
    struct lanebus_property property;
    size_t position = 0;
    const enum lanebus_type types[] = { LANEBUS_STRING, LANEBUS_STRING, LANEBUS_INT,
                                        LANEBUS_DOUBLE, LANEBUS_BOOL,   LANEBUS_BYTES };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        assert_int_equal(lanebus_property_next(&got, &position, &property), 1);
        assert_int_equal(property.type, types[i]);
    }

    assert_ok(send_text(out, "", NULL));
    assert_int_equal(expect_text(in, "").expiry_ns, LANEBUS_FOREVER);
}

static void priority_ttl_and_properties_survive_both_paths(void **state)
{
    (void)state;
    server_start("");
    create_on_both(QUEUE(.persist = LANEBUS_PERSIST_ALL));
    struct child *west = LAUNCH(WEST, "--in", CHANNEL, "--in", "news");
    struct child *east = BRIDGE(EAST, 2, "--out", CHANNEL, "--out", "news");
    bridge_await(west, 2);
    expect_whole_passage(open_producer(bus_at(EAST), "news"), open_consumer(bus_at(WEST), "news"));
    expect_whole_passage(open_producer(bus_at(EAST), CHANNEL),
                         open_consumer(bus_at(WEST), CHANNEL));
    await_empty(EAST);
    child_signal(west, SIGINT);
    assert_contains(bridge_stop(east), "news out: 2 carried", CHANNEL " out: 2 carried");
    assert_contains(ENDS(west, 0)->err.text, "news through core NATS",
                    CHANNEL " through JetStream");
}

static void a_plain_client_reads_each_channel_on_a_subject_of_its_own(void **state)
{
    (void)state;
    const char *cases[][2] = { { "a.b", "x.y.a.b" },
                               { ".a..* >.", "x.y.%2Ea.%2E%2A%20%3E%2E" },
                               { "a%2Eb", "x.y.a%252Eb" } };
    server_start("");
    struct child *east = BRIDGE(EAST, 3, "--prefix", "x.y", "--out", cases[0][0], "--out",
                                cases[1][0], "--out", cases[2][0]);
    natsSubscription *all = client_subscribe("x.>");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(send_text(open_producer(bus_at(EAST), cases[i][0]), "hi", QOS(.priority = 7)));
        natsMsg *message = NULL;
        const char *priority = NULL;
        assert_nats(natsSubscription_NextMsg(&message, all, PATIENCE_MS));
        assert_string_equal(natsMsg_GetSubject(message), cases[i][1]);
        assert_string_equal(natsMsg_GetData(message), "hi");
        assert_nats(natsMsgHeader_Get(message, "Lanebus-Priority", &priority));
        assert_string_equal(priority, "7");
        natsMsg_Destroy(message);
    }
    natsSubscription_Destroy(all);
    bridge_stop(east);
}

static void expect_any_headers_to_pass(const struct lanebus_settings *settings)
{
    const char *rubbish[] = {
        "NATS/1.0\r\nLanebus-Priority: 10\r\n\r\n",
        "NATS/1.0\r\nLanebus-Ttl: -5\r\n\r\n",
        "NATS/1.0\r\nLanebus-Ttl: 99999999999999999999999\r\n\r\n",
        "NATS/1.0\r\nLanebus-Origin: far away\r\n\r\n",
        "NATS/1.0\r\nLanebus-Property: n:int=x\r\nLanebus-Property: a=%4\r\n\r\n",
        "NATS/1.0\r\nLanebus-Property: a\r\nLanebus-Property: %0A:odd=\r\n\r\n",
        "NATS/1.0\r\nLanebus-Property: reply-to:bytes=00\r\n\r\n",
        "NATS/1.0\r\nno colon\r\n\r\n",
        "HTTP",
    };
    server_start("");
    struct lanebus_consumer *in = open_ends(bus_at(WEST), settings).in;
    struct child *west = BRIDGE(WEST, 1, "--in", CHANNEL);
    assert_nats(natsConnection_PublishString(client(), SUBJECT, "bare"));
    assert_int_equal(expect_text(in, "bare").priority, 6);
    publish_raw("NATS/1.0\r\nLanebus-Ttl: 5000\r\nLanebus-Ttl-From: 1\r\n\r\n", "stale");
    for (size_t i = 0; i < COUNT_OF(rubbish); i++) {
        publish_raw(rubbish[i], "odd");
        assert_int_equal(expect_text(in, "odd").priority, 6);
    }
    assert_contains(bridge_stop(west), "ignored a bad Lanebus-Priority: 10", "in: 1 expired",
                    "in: 9 with headers that were ignored");
}

static void a_plain_client_feeds_a_topic_whatever_its_headers(void **state)
{
    (void)state;
    expect_any_headers_to_pass(SETTINGS(.priority = 6));
}

static void a_plain_client_feeds_a_queue_whatever_its_headers(void **state)
{
    (void)state;
    expect_any_headers_to_pass(QUEUE(.priority = 6));
}

static void time_in_the_server_counts_against_a_ttl(void **state)
{
    (void)state;
    server_start("");
    create_on_both(QUEUE());
    struct child *east = BRIDGE(EAST, 1, "--out", CHANNEL);
    struct lanebus_producer *out = open_producer(bus_at(EAST), CHANNEL);
    publish_raw("NATS/1.0\r\nLanebus-Ttl: 50\r\n\r\n", "plain");
    assert_ok(send_text(out, "brief", QOS(.ttl_ms = 50)));
    assert_ok(send_text(out, "long", QOS(.ttl_ms = 600000)));
    await_empty(EAST);
    let_time_pass(100 * MILLISECOND);
    struct child *west = BRIDGE(WEST, 1, "--in", CHANNEL);
    struct lanebus_message got = expect_text(open_consumer(bus_at(WEST), CHANNEL), "long");
    assert_property(&got, "bridge-repeat", "true");
    assert_in_range(ttl_left_ms(&got), 1, 600000 - 99);
    bridge_stop(east);
    bridge_stop(west);
}

static void a_job_that_is_too_large_stays_where_it_is(void **state)
{
    (void)state;
    server_start("max_payload: 4096");
    assert_ok(lanebus_channel_create(bus_at(EAST), CHANNEL, QUEUE()));
    struct lanebus_consumer *in = open_ends(bus_at(WEST), QUEUE(.max_bytes = 4 * KIB)).in;
    struct child *west = LAUNCH(WEST, "--in", CHANNEL);
    struct child *east = BRIDGE(EAST, 2, "--out", CHANNEL, "--out", "news");
    assert_ok(send_payload(open_producer(bus_at(EAST), "news"), 5000, 1));
    struct lanebus_producer *out = open_producer(bus_at(EAST), CHANNEL);
    assert_ok(send_payload(out, 5000, 1));
    assert_ok(send_payload(out, 2000, 2));
    assert_ok(send_text(out, "small", NULL));
    expect_text(in, "small");
    wait_until(subscription_named(bus_at(EAST), NULL).parked == 1);
    bridge_expect(east, "news out: 1 lost as too large", 1);
    assert_contains(bridge_stop(east), "5000 bytes is too large for the server, and stays");
    assert_contains(bridge_stop(west), "2000 bytes is too large for the channel");

    natsMsg *info = NULL;
    assert_nats(
        natsConnection_RequestString(&info, client(), "$JS.API.STREAM.LIST", "", PATIENCE_MS));
    assert_contains(natsMsg_GetData(info), "\"first_seq\":1,");
    natsMsg_Destroy(info);
}

static void the_example_runs(void **state)
{
    (void)state;
    assert_contains(ENDS(program_start(ARGV("examples/bridge"), NULL), 0)->out.text,
                    "west got: order 1\nwest got: order 2\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(priority_ttl_and_properties_survive_both_paths),
        WORLD_TEST(a_plain_client_reads_each_channel_on_a_subject_of_its_own),
        WORLD_TEST(a_plain_client_feeds_a_topic_whatever_its_headers),
        WORLD_TEST(a_plain_client_feeds_a_queue_whatever_its_headers),
        WORLD_TEST(time_in_the_server_counts_against_a_ttl),
        WORLD_TEST(a_job_that_is_too_large_stays_where_it_is),
        BARE_TEST(the_example_runs),
    };
    return run_on_default_loop(tests);
}
