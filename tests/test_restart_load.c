/* The daemon is killed and started again and again, under clients that never restart. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/random.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    RESTARTS = SANITIZED ? 40 : 200,
    RESTARTS_PER_CHECK = 10,
    BURST = 8,
    OBJECTS_PER_CHANNEL = 2
};

static const struct route {
    const char *channel, *subscription;
    enum lanebus_kind kind;
    enum lanebus_persist persist;
} routes[] = {
    { "topic", NULL, LANEBUS_TOPIC, LANEBUS_PERSIST_NONE },
    { "queue", NULL, LANEBUS_QUEUE, LANEBUS_PERSIST_NONE },
    { "persistent topic", "named", LANEBUS_TOPIC, LANEBUS_PERSIST_ALL },
    { "persistent queue", NULL, LANEBUS_QUEUE, LANEBUS_PERSIST_ALL },
};
enum { ROUTES = COUNT_OF(routes), PERSISTENT_ROUTES = 2 };

/* One producer and one consumer of a route. Message n is the payload of key n. */
struct stream {
    const struct route *route;
    uint64_t seed;
    _Atomic uint64_t sent, received;
    _Atomic bool is_attached, is_stopping, has_ended;
};

struct load {
    struct stream streams[ROUTES];
    _Atomic uint64_t visits;
    _Atomic bool is_stopping;
};

static size_t size_of(uint64_t number)
{
    return number % 101 == 100 ? 70 * KIB : number % 500;
}

static void produce(void *argument)
{
    struct stream *stream = argument;
    uint64_t random = stream->seed;
    struct lanebus *bus = connect_bus();
    while (!stream->is_stopping) {
        struct lanebus_producer *out = open_producer(bus, stream->route->channel);
        for (uint64_t left = random_below(&random, 200); left > 0; left--) {
            assert_ok(send_payload(out, size_of(stream->sent), stream->sent));
            if (++stream->sent % BURST == 0)
                let_time_pass(MILLISECOND / 2);
        }
        lanebus_producer_close(&out);
    }
    lanebus_close(&bus);
    stream->has_ended = true;
}

/* It reopens now and then, if its subscription outlasts it. */
static void consume(void *argument)
{
    struct stream *stream = argument;
    const struct route *route = stream->route;
    const struct lanebus_consumer_options *options =
        CONSUMER_OPTIONS(.subscription = route->subscription);
    uint64_t random = ~stream->seed;
    struct lanebus *bus = connect_bus();
    struct lanebus_consumer *in = open_consumer_with(bus, route->channel, options);
    stream->is_attached = true;
    while (!stream->has_ended || stream->received < stream->sent) {
        struct lanebus_message message;
        int result = lanebus_receive(in, &message, 10 * MILLISECOND);
        if (result == -EAGAIN)
            continue;
        assert_ok(result);
        uint64_t number = stream->received++;
        check(message.size == size_of(number) &&
                  payload_matches(message.data, message.size, number),
              "on %s, another message came in place of number %" PRIu64, route->channel, number);
        assert_int_equal(message.missed, 0);
        assert_int_equal(message.deliveries, 1);
        if (message.receipt && random_below(&random, 100) == 0) {
            assert_ok(lanebus_ack(in, &message));
            lanebus_consumer_close(&in);
            in = open_consumer_with(bus, route->channel, options);
        }
    }
    expect_nothing(in);
    lanebus_close(&bus);
}

/* Each visit connects, and makes, uses and leaves a dynamic channel. */
static void visit(void *argument)
{
    struct load *load = argument;
    for (; !load->is_stopping; load->visits++) {
        char name[32];
        struct lanebus *bus;
        snprintf(name, sizeof(name), "visit %" PRIu64, load->visits);
        assert_ok(lanebus_connect(BUS_OPTIONS(.wait_ns = PATIENCE), &bus));
        struct lanebus_consumer *in = open_consumer(bus, name);
        send_words(open_producer(bus, name), "hello");
        expect_words(in, "hello");
        lanebus_close(&bus);
        let_time_pass(MILLISECOND);
    }
}

static void wait_for_progress(const struct load *load)
{
    uint64_t visits = load->visits;
    for (const struct stream *stream = load->streams; stream < load->streams + ROUTES; stream++) {
        uint64_t received = stream->received;
        wait_until(stream->received > received);
    }
    wait_until(load->visits > visits);
}

/* Before half of the daemons that come to answer, one more is killed as it starts. */
static void restart_at_random(struct fixture *f, uint64_t *random)
{
    let_time_pass((int64_t)random_below(random, 8 * MILLISECOND));
    fixture_kill_daemon(f);
    let_time_pass((int64_t)random_below(random, 2 * MILLISECOND));
    if (random_below(random, 2)) {
        f->daemon = fixture_launch_daemon(f);
        let_time_pass((int64_t)random_below(random, (SANITIZED ? 20 : 4) * MILLISECOND));
        fixture_kill_daemon(f);
    }
    fixture_start_daemon(f);
    if (random_below(random, 8) == 0) {
        fixture_stop_daemon(f);
        fixture_start_daemon(f);
    }
}

static void expect_only_the_idle_routes(struct fixture *f)
{
    for (const struct route *route = routes; route < routes + ROUTES; route++) {
        wait_until(stat_of(f->bus, route->channel).producers == 0);
        wait_until(stat_of(f->bus, route->channel).consumers == 0);
        assert_int_equal(stat_of(f->bus, route->channel).messages, 0);
    }
    wait_until(fixture_ledgers(f) == ROUTES);
    wait_until(fixture_shm_objects(f) == (size_t)ROUTES * OBJECTS_PER_CHANNEL);
    assert_int_equal(fixture_journals(f), PERSISTENT_ROUTES);
}

static void nothing_is_lost_repeated_or_left_behind(void **state)
{
    struct fixture *f = *state;
    struct load *load = shared_memory(sizeof(*load));
    struct child *producers[ROUTES], *consumers[ROUTES];
    uint64_t random = test_seed();
    for (size_t i = 0; i < ROUTES; i++) {
        struct stream *stream = &load->streams[i];
        stream->route = &routes[i];
        stream->seed = random_next(&random);
        assert_ok(lanebus_channel_create(
            f->bus, routes[i].channel,
            SETTINGS(.kind = routes[i].kind, .persist = routes[i].persist, .max_messages = 256)));
        consumers[i] = child_fork(consume, stream);
        wait_until(stream->is_attached);
        producers[i] = child_fork(produce, stream);
    }
    struct child *visitor = child_fork(visit, load);
    wait_for_progress(load);

    for (int restarts = 1; restarts <= RESTARTS; restarts++) {
        restart_at_random(f, &random);
        if (restarts % RESTARTS_PER_CHECK == 0)
            wait_for_progress(load);
    }

    load->is_stopping = true;
    for (size_t i = 0; i < ROUTES; i++)
        load->streams[i].is_stopping = true;
    assert_int_equal(child_wait(visitor), 0);
    for (size_t i = 0; i < ROUTES; i++) {
        assert_int_equal(child_wait(producers[i]), 0);
        assert_int_equal(child_wait(consumers[i]), 0);
    }
    expect_only_the_idle_routes(f);

    /* The journals, which many daemons have had in turn, still take and keep messages. */
    const struct route *persistent = routes + ROUTES - PERSISTENT_ROUTES;
    for (const struct route *route = persistent; route < routes + ROUTES; route++)
        send_words(open_producer(f->bus, route->channel), "last");
    fixture_stop_daemon(f);
    fixture_reboot(f);
    for (const struct route *route = persistent; route < routes + ROUTES; route++)
        expect_words(open_consumer_with(f->bus, route->channel,
                                        CONSUMER_OPTIONS(.subscription = route->subscription)),
                     "last");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(nothing_is_lost_repeated_or_left_behind),
    };
    return run_on_both_loops(tests);
}
