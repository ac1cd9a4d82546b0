/* Bridges and their server killed, stopped and overrun. */
#include "tests/bridge/world.h"

#include <inttypes.h>

enum { JOBS_MAX = 1 << 22, JOBS_PER_STEP = 3000, JOB_SIZE = 200 };

#define IN_QUICKLY "--in", CHANNEL, "--ack-wait", "1s"

struct ledger {
    _Atomic uint32_t sent, received, repeats;
    _Atomic bool stop_sending, stop_receiving;
    bool has_come[JOBS_MAX];
};

static struct lanebus *connect_to(enum site site)
{
    struct lanebus *bus = NULL;
    assert_ok(lanebus_connect(BUS_OPTIONS(.directory = world.sites[site].directory), &bus));
    return bus;
}

static void send_jobs(void *argument)
{
    struct ledger *ledger = argument;
    struct lanebus *bus = connect_to(EAST);
    struct lanebus_producer *out = open_producer(bus, CHANNEL);
    assert_ok(lanebus_producer_set_pipelined(out, true));
    assert_ok(lanebus_producer_set_timeout(out, PATIENCE));
    for (; !ledger->stop_sending && ledger->sent < JOBS_MAX; ledger->sent++)
        assert_ok(lanebus_send(out, (uint32_t[JOB_SIZE / 4]){ ledger->sent }, JOB_SIZE));
    lanebus_close(&bus);
}

static void receive_jobs(void *argument)
{
    struct ledger *ledger = argument;
    struct lanebus *bus = connect_to(WEST);
    struct lanebus_consumer *in = open_consumer(bus, CHANNEL);
    while (!ledger->stop_receiving) {
        struct lanebus_message job;
        if (lanebus_receive(in, &job, 20 * MILLISECOND) != 0)
            continue;
        assert_int_equal(job.size, JOB_SIZE);
        uint32_t number = *(const uint32_t *)job.data;
        if (ledger->has_come[number])
            assert_property(&job, "bridge-repeat", "true");
        ++*(ledger->has_come[number] ? &ledger->repeats : &ledger->received);
        ledger->has_come[number] = true;
    }
    lanebus_close(&bus);
}

static void await_progress(const struct ledger *ledger)
{
    uint32_t goal = ledger->received + JOBS_PER_STEP;
    wait_until(ledger->received >= goal);
}

static void a_persistent_queue_loses_nothing_whoever_is_killed(void **state)
{
    (void)state;
    server_start("");
    create_on_both(QUEUE(.persist = LANEBUS_PERSIST_ALL, .max_messages = 4096));
    struct ledger *ledger = shared_memory(sizeof *ledger);
    struct child *sender = child_fork(send_jobs, ledger);
    struct child *receiver = child_fork(receive_jobs, ledger);
    struct child *east = LAUNCH(EAST, "--out", CHANNEL), *west = LAUNCH(WEST, IN_QUICKLY);

    for (int round = 0; round < 3; round++) {
        await_progress(ledger);
        child_kill(east);
        east = BRIDGE(EAST, 1, "--out", CHANNEL);
        await_progress(ledger);
    }
    check(ledger->repeats == 0, "the sending side's repeats were not dropped");
    for (int round = 0; round < 3; round++) {
        child_kill(west);
        west = BRIDGE(WEST, 1, IN_QUICKLY);
        await_progress(ledger);
    }
    for (int round = 0; round < 3; round++) {
        server_kill();
        server_start("");
        bridge_await(east, 2 + round);
        bridge_await(west, 2 + round);
        await_progress(ledger);
    }

    ledger->stop_sending = true;
    assert_int_equal(child_wait(sender), 0);
    wait_until(ledger->received == ledger->sent || child_has_ended(receiver));
    await_empty(EAST);
    ledger->stop_receiving = true;
    assert_int_equal(child_wait(receiver), 0);
    assert_int_equal(ledger->received, ledger->sent);
    print_message("%" PRIu32 " jobs, none lost; %" PRIu32 " repeats, all marked\n", ledger->sent,
                  ledger->repeats);
    bridge_stop(east);
    bridge_stop(west);
}

static void a_job_is_acknowledged_only_once_it_is_on_disk(void **state)
{
    (void)state;
    server_start("");
    create_on_both(QUEUE(.persist = LANEBUS_PERSIST_ALL));
    struct child *east = BRIDGE(EAST, 1, "--out", CHANNEL), *west = BRIDGE(WEST, 1, IN_QUICKLY);
    struct lanebus_consumer *in = open_consumer(bus_at(WEST), CHANNEL);
    natsSubscription *replies = client_subscribe("$JS.ACK.>");
    child_pause(world.sites[WEST].daemon);
    assert_ok(send_text(open_producer(bus_at(EAST), CHANNEL), "job", NULL));
    expect_text(in, "job");
    natsMsg *reply = NULL;
    assert_nats(natsSubscription_NextMsg(&reply, replies, PATIENCE_MS));
    assert_string_equal(natsMsg_GetData(reply), "+WPI");
    natsMsg_Destroy(reply);
    natsSubscription_Destroy(replies);

    child_kill(west);
    lanebus_consumer_close(&in);
    fixture_reboot(&world.sites[WEST]);
    west = BRIDGE(WEST, 1, IN_QUICKLY);
    expect_text(open_consumer(bus_at(WEST), CHANNEL), "job");
    bridge_stop(east);
    bridge_stop(west);
}

/* A message that looped would come before the words of the next round, or stay behind. */
static void expect_no_loop(const struct lanebus_settings *settings)
{
    server_start("");
    struct ends ends[SITES];
    struct child *bridges[SITES];
    for (int i = 0; i < SITES; i++) {
        ends[i] = open_ends(bus_at(i), settings);
        bridges[i] = BRIDGE(i, 2, "--both", CHANNEL);
    }
    for (int round = 0; round < 2 * SITES; round++) {
        int from = round % SITES;
        const char word[] = { (char)('a' + round), '\0' };
        assert_ok(send_text(ends[from].out, word, NULL));
        for (int i = 0; i < SITES; i++)
            expect_text(ends[i].in, word);
        assert_contains(bridge_stop(bridges[from]), "out: 1 carried");
        bridges[from] = BRIDGE(from, 2, "--both", CHANNEL);
    }
    /* What one run of a bridge brought in, the next run finds waiting to go out. */
    bridge_stop(bridges[WEST]);
    bridges[WEST] = BRIDGE(WEST, 1, "--in", CHANNEL);
    for (int from = EAST; from <= WEST; from++) {
        assert_ok(send_text(ends[from].out, from == EAST ? "kept" : "last", NULL));
        for (int i = 0; i < SITES; i++)
            expect_text(ends[i].in, from == EAST ? "kept" : "last");
        bridge_stop(bridges[WEST]);
        bridges[WEST] = BRIDGE(WEST, 2, "--both", CHANNEL);
    }
    for (int i = 0; i < SITES; i++) {
        bridge_stop(bridges[i]);
        expect_nothing(ends[i].in);
    }
}

static void nothing_loops_among_three_transient_topics(void **state)
{
    (void)state;
    expect_no_loop(SETTINGS(.history = 8));
}

static void nothing_loops_among_three_persistent_topics(void **state)
{
    (void)state;
    expect_no_loop(PERSISTENT());
}

static void a_bridge_waits_for_its_server_and_counts_what_an_outage_cost(void **state)
{
    (void)state;
    struct lanebus_consumer *in = open_consumer(bus_at(WEST), CHANNEL);
    struct lanebus_producer *out = open_producer(bus_at(EAST), CHANNEL);
    struct child *east = LAUNCH(EAST, "--out", CHANNEL), *west = LAUNCH(WEST, "--in", CHANNEL);
    bridge_expect(east, "waiting for the server", 1);
    server_start("");
    bridge_await(west, 1);
    send_words(out, "first");
    expect_text(in, "first");

    child_pause(world.server);
    send_words(out, "a b c");
    await_empty(EAST);
    server_kill();
    bridge_expect(east, "perhaps lost with a connection", 1);
    server_start("");
    bridge_await(west, 2);
    send_words(out, "last");
    expect_text(in, "last");
    bridge_stop(east);
    assert_contains(bridge_stop(west), "lost the server", "3 lost between another bridge and this");
}

/* The total in the last report that has this phrase. */
static uint64_t total_of(const char *reports, const char *phrase)
{
    const char *last = NULL;
    for (const char *at = reports; (at = strstr(at, phrase)); at++)
        last = at;
    check(last, "no \"%s\" in: %s", phrase, reports);
    while (last[-1] != ':')
        last--;
    return strtoull(last, NULL, 10);
}

static void a_full_topic_costs_bounded_memory_and_every_loss_is_counted(void **state)
{
    (void)state;
    enum { COUNT = 200, SIZE = 512 * 1024 };
    static const char payload[SIZE];
    server_start("max_pending: 256MB");
    open_ends(bus_at(WEST), SETTINGS(.max_messages = 4));
    struct child *west = BRIDGE(WEST, 2, "--in", CHANNEL, "--in", "news");
    struct lanebus_consumer *news = open_consumer(bus_at(WEST), "news");
    for (int i = 0; i < COUNT; i++)
        assert_nats(natsConnection_Publish(client(), SUBJECT, payload, SIZE));
    assert_nats(natsConnection_PublishString(client(), "lanebus.news", "end"));
    expect_text(news, "end");
    bridge_expect(west, "too slowly", 1);
    const char *reports = bridge_stop(west);
    assert_int_equal(total_of(reports, " lost because the channel took them too slowly"),
                     COUNT - 4);
}

static void a_full_stream_or_queue_holds_the_sender_back(void **state)
{
    (void)state;
    enum { COUNT = 30 };
    server_start("");
    assert_ok(lanebus_channel_create(bus_at(EAST), CHANNEL, QUEUE(.max_deliveries = 1)));
    struct lanebus_consumer *in =
        open_ends(bus_at(WEST), QUEUE(.max_messages = 4, .when_full = LANEBUS_FULL_NEWEST)).in;
    struct child *east = BRIDGE(EAST, 1, "--out", CHANNEL);
    jsCtx *js = NULL;
    jsStreamInfoList *streams = NULL;
    assert_nats(natsConnection_JetStream(&js, client(), NULL));
    assert_nats(js_Streams(&streams, js, NULL, NULL));
    streams->List[0]->Config->MaxMsgs = 10;
    assert_nats(js_UpdateStream(NULL, js, streams->List[0]->Config, NULL, NULL));
    jsStreamInfoList_Destroy(streams);
    jsCtx_Destroy(js);

    struct lanebus_producer *out = open_producer(bus_at(EAST), CHANNEL);
    for (uint32_t i = 0; i < COUNT; i++)
        assert_ok(lanebus_send(out, &i, sizeof i));
    bridge_expect(east, "maximum messages exceeded", 1);
    wait_until(subscription_named(bus_at(EAST), NULL).held == COUNT - 10);
    struct child *west = BRIDGE(WEST, 1, IN_QUICKLY);
    wait_until(stat_of(bus_at(WEST), CHANNEL).losses.discarded > 0);
    uint64_t have_come = 0;
    for (int i = 0; i < COUNT; i++) {
        struct lanebus_message job;
        assert_ok(lanebus_receive(in, &job, PATIENCE));
        have_come |= UINT64_C(1) << *(const uint32_t *)job.data;
    }
    assert_int_equal(have_come, (UINT64_C(1) << COUNT) - 1);
    bridge_stop(east);
    bridge_stop(west);
}

static void a_signal_ends_a_bridge_whose_server_hangs(void **state)
{
    (void)state;
    server_start("");
    create_on_both(QUEUE());
    struct child *east = BRIDGE(EAST, 2, "--out", CHANNEL, "--out", "news");
    child_pause(world.server);
    send_words(open_producer(bus_at(EAST), CHANNEL), "a b");
    wait_until(subscription_named(bus_at(EAST), NULL).held == 2);
    bridge_stop(east);
    assert_int_equal(subscription_named(bus_at(EAST), NULL).backlog, 2);
}

static void a_link_that_cannot_work_says_why(void **state)
{
    (void)state;
    server_start_without_jetstream("");
    create_on_both(QUEUE());
    assert_contains(ENDS(LAUNCH(EAST, "--both", CHANNEL), 2)->err.text, "only one way");
    assert_ok(lanebus_channel_create(bus_at(EAST), "news", NULL));
    struct child *east = BRIDGE(EAST, 1, "--out", CHANNEL, "--out", "news");
    bridge_expect(east, "no JetStream", 1);
    assert_ok(lanebus_channel_delete(bus_at(EAST), "news"));
    assert_contains(ENDS(east, 1)->err.text, "deleted");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_persistent_queue_loses_nothing_whoever_is_killed),
        WORLD_TEST(a_job_is_acknowledged_only_once_it_is_on_disk),
        WORLD_TEST(nothing_loops_among_three_transient_topics),
        WORLD_TEST(nothing_loops_among_three_persistent_topics),
        WORLD_TEST(a_bridge_waits_for_its_server_and_counts_what_an_outage_cost),
        WORLD_TEST(a_full_topic_costs_bounded_memory_and_every_loss_is_counted),
        WORLD_TEST(a_full_stream_or_queue_holds_the_sender_back),
        WORLD_TEST(a_signal_ends_a_bridge_whose_server_hangs),
        WORLD_TEST(a_link_that_cannot_work_says_why),
    };
    return run_on_default_loop(tests);
}
