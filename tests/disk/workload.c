#include "tests/disk/workload.h"

#include "tests/support/client.h"
#include "tests/support/random.h"

#include <stdio.h>

#define HOUR_MS INT64_C(3600000)

enum { PRODUCERS = 2, SMALL = 1500, LARGE = 400 * KIB };

const struct source SOURCES[CHANNELS] = { { "jobs", NULL }, { "news", "audit" } };

struct workload {
    struct fixture *fixture;
    const struct trace *trace;
    struct diary *diary;
    uint64_t seed;
    unsigned transactions;
    struct lanebus_producer *out[CHANNELS][PRODUCERS];
    struct lanebus_consumer *in[CHANNELS];
};

struct lanebus_consumer *open_source(struct lanebus *bus, int channel)
{
    return open_consumer_with(bus, SOURCES[channel].channel,
                              CONSUMER_OPTIONS(.subscription = SOURCES[channel].subscription,
                                               .manual_ack = 1,
                                               .if_missing = LANEBUS_MISSING_FAIL));
}

static void attach(struct workload *w, int channel)
{
    w->in[channel] = open_source(w->fixture->bus, channel);
    for (int i = 0; i < PRODUCERS; i++)
        w->out[channel][i] = open_producer(w->fixture->bus, SOURCES[channel].channel);
}

/* Until it is confirmed, its latest expiry is its TTL. */
static void send_one(struct workload *w, int channel, struct lanebus_producer *out, int priority,
                     size_t size)
{
    static char payload[LARGE];
    size_t index = w->diary->count++;
    assert_true(index < DIARY_SIZE);
    int64_t ttl_ms = (int64_t)random_below(&w->seed, 3) * HOUR_MS;
    struct entry *entry = &w->diary->entries[index];
    *entry = (struct entry){
        .channel = channel,
        .priority = priority,
        .size = size,
        .has_property = random_below(&w->seed, 2),
        .earliest_expiry = ttl_ms ? time_on(CLOCK_BOOTTIME) + ttl_ms * MILLISECOND : INT64_MAX,
        .latest_expiry = ttl_ms ? ttl_ms * MILLISECOND : INT64_MAX,
        .sent = w->trace->count,
        .confirmed = NOT_YET,
        .acknowledged = NOT_YET,
        .settled = NOT_YET,
    };
    struct lanebus_properties *properties = entry->has_property ? new_properties() : NULL;
    if (properties)
        assert_ok(lanebus_properties_set_int(properties, "index", (int64_t)index));
    payload[0] = (char)index;
    payload_fill(payload + 1, size - 1, index);
    assert_ok(lanebus_send_with(
        out, payload, size, QOS(.priority = priority, .ttl_ms = ttl_ms, .properties = properties)));
    lanebus_properties_free(&properties);
}

static void note_confirmed(struct workload *w, size_t first, unsigned transaction)
{
    size_t moment = w->trace->count;
    for (size_t i = first; i < w->diary->count; i++) {
        struct entry *entry = &w->diary->entries[i];
        entry->confirmed = moment;
        entry->transaction = transaction;
        if (entry->latest_expiry != INT64_MAX)
            entry->latest_expiry += time_on(CLOCK_BOOTTIME);
    }
}

enum form { ONE_BY_ONE, PIPELINED, TRANSACTED };

/* Each goes to the lane after the last one's. `size` is 0 for random small sizes. */
static void send_some(struct workload *w, int channel, enum form form, size_t count, size_t size)
{
    static const int priorities[] = { 0, 4, 9 };
    struct lanebus_producer *out = w->out[channel][random_below(&w->seed, PRODUCERS)];
    size_t first = w->diary->count, lane = random_below(&w->seed, COUNT_OF(priorities));
    assert_ok(lanebus_producer_set_pipelined(out, form == PIPELINED));
    if (form == TRANSACTED)
        assert_ok(lanebus_transaction_begin(out));
    for (size_t i = 0; i < count; i++) {
        send_one(w, channel, out, priorities[(lane + i) % COUNT_OF(priorities)],
                 size ? size : 1 + random_below(&w->seed, SMALL));
        if (form == ONE_BY_ONE)
            note_confirmed(w, first + i, 0);
    }
    if (form == ONE_BY_ONE)
        return;
    assert_ok(form == TRANSACTED ? lanebus_transaction_commit(out) : lanebus_flush(out, PATIENCE));
    note_confirmed(w, first, form == TRANSACTED ? ++w->transactions : 0);
}

/* Takes `count` messages, or all that wait. It holds the first and acknowledges the others. */
static void consume(struct workload *w, int channel, size_t count)
{
    struct lanebus_message message;
    for (size_t i = 0; i < count && lanebus_receive(w->in[channel], &message, 0) == 0; i++) {
        struct entry *entry = &w->diary->entries[*(const uint8_t *)message.data];
        if (i == 0 && entry->size < LARGE)
            continue;
        entry->acknowledged = w->trace->count;
        assert_ok(lanebus_ack(w->in[channel], &message));
    }
}

static void note_settled(struct workload *w)
{
    for (size_t i = 0; i < w->diary->count; i++) {
        struct entry *entry = &w->diary->entries[i];
        if (entry->acknowledged != NOT_YET && entry->settled == NOT_YET)
            entry->settled = w->trace->count;
    }
}

static void mix_traffic(struct workload *w, int channel)
{
    send_some(w, channel, ONE_BY_ONE, 2, 0);
    send_some(w, channel, PIPELINED, 6, 0);
    send_some(w, channel, TRANSACTED, 4, 0);
    consume(w, channel, 4);
}

/* The transaction takes more than one write. */
static void bring_about_compaction(struct workload *w)
{
    size_t renames = trace_count(w->trace, CALL_RENAME, 0);
    send_some(w, ON_QUEUE, TRANSACTED, 3, LARGE);
    consume(w, ON_QUEUE, SIZE_MAX);
    send_some(w, ON_QUEUE, PIPELINED, 3, 0);
    wait_until(trace_count(w->trace, CALL_RENAME, 0) > renames);
}

void workload_run(struct fixture *fixture, const struct trace *trace, uint64_t seed,
                  struct diary *diary)
{
    struct workload w = { fixture, trace, diary, seed };
    *diary = (struct diary){ 0 };
    for (int channel = 0; channel < CHANNELS; channel++) {
        enum lanebus_kind kind = channel == ON_QUEUE ? LANEBUS_QUEUE : LANEBUS_TOPIC;
        assert_ok(lanebus_channel_create(fixture->bus, SOURCES[channel].channel,
                                         SETTINGS(.kind = kind, .persist = LANEBUS_PERSIST_ALL)));
        attach(&w, channel);
        diary->opened[channel] = trace->count;
        mix_traffic(&w, channel);
    }
    bring_about_compaction(&w);
    mix_traffic(&w, ON_QUEUE);

    fixture_kill_daemon(fixture); /* the next adopts the channels, with their clients */
    fixture_start_daemon(fixture);
    mix_traffic(&w, ON_TOPIC);

    fixture_stop_daemon(fixture);
    note_settled(&w);
    fixture_reboot(fixture); /* the next restores them */
    attach(&w, ON_QUEUE);
    mix_traffic(&w, ON_QUEUE);
    fixture_stop_daemon(fixture);
    note_settled(&w);
}
