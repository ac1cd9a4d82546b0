/* A producer that sends in bursts, each in another way, and enters every message in the book. */
#include "tests/soak/actor.h"
#include "tests/soak/payload.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

enum way { PLAIN, WITH_QOS, GATHER, IN_PLACE, BATCH, TRANSACTION, WAYS };

enum { SMALL = 96, BURST_MESSAGES = 8192, BURST_BYTES = 4 << 20 };

struct sender {
    struct actor *actor;
    uint64_t *random;
    struct seat *seat;
    struct lanebus_producer *producer;
    struct lanebus_properties *properties;
    char *buffer; /* of `max-bytes` */
    size_t max_size;
    bool has_own_ttl;

    /* Of this burst. */
    enum way way;
    struct lanebus_qos qos;
    bool mixes_lanes;
    size_t bytes;
};

static union label label_at(const struct sender *sender, uint32_t number)
{
    const struct actor *actor = sender->actor;
    if (sender->seat->entries[number].is_anonymous)
        return (union label){ .word = 0 };
    return (union label){ .number = number, .seat = actor->index, .round = actor->round };
}

static void draw_entry(struct sender *sender, struct entry *entry, size_t most)
{
    const struct plan *plan = sender->actor->plan;
    uint64_t dice = random_next(sender->random);
    size_t size = (dice & (plan->large_one_in - 1)) == 0
                      ? random_scale(sender->random, most)
                      : sizeof(union label) + (dice >> 32) % SMALL;
    bool has_qos = sender->way != PLAIN && sender->way != BATCH;
    /* A message that may come twice, or belongs with others, has to say which it is. */
    bool may_be_anonymous = !plan->shared && !plan->settings.confirm && sender->way != TRANSACTION;
    if (size < sizeof(union label) && !has_qos && !may_be_anonymous)
        size = sizeof(union label);
    entry->size = size;
    entry->is_anonymous = size < sizeof(union label) && may_be_anonymous;
    entry->lane = has_qos && sender->mixes_lanes ? (dice >> 16 & 0xffff) % LANEBUS_LANES
                                                 : (unsigned)sender->qos.priority;
    entry->may_expire = sender->qos.ttl_ms || (plan->uses_ttl && !sender->has_own_ttl);
    sender->bytes += size;
}

static void enter(struct sender *sender, uint32_t first, uint32_t count)
{
    const struct actor *actor = sender->actor;
    size_t most = MIN(sender->max_size, (size_t)actor->plan->settings.max_bytes / count);
    for (uint32_t i = 0; i < count; i++) {
        struct entry *entry = &sender->seat->entries[first + i];
        draw_entry(sender, entry, most);
        for (unsigned seat = 0; seat < MAX_PRODUCERS; seat++)
            entry->after[seat] = load(&actor->book->seats[seat].returned);
        entry->after[actor->index] = first + i;
        entry->part = i;
        entry->parts = sender->way == TRANSACTION ? count : 0;
        store(&entry->fate, IN_DOUBT);
    }
    /* With a fence, for a consumer that has just opened: what it sees as not begun has not. */
    atomic_store(&sender->seat->begun, first + count);
}

static enum fate fate_of(const struct sender *sender, int result)
{
    if (result == -EAGAIN || result == -ENOBUFS)
        return REJECTED;
    verify(sender->actor, result >= 0, "a send returned %d: %s", result, lanebus_last_error());
    return result == 0 ? STORED : result == LANEBUS_UNHEARD ? UNHEARD : DISCARDED;
}

static enum fate send_in_place(struct sender *sender, size_t size, union label label,
                               const struct lanebus_qos *qos)
{
    void *data;
    size_t spare = sender->way == IN_PLACE && size + SMALL <= sender->max_size ? size % SMALL : 0;
    int r = lanebus_reserve(sender->producer, size + spare, qos, &data);
    if (r < 0)
        return fate_of(sender, r);
    labelled_fill(data, size, label);
    if (sender->way == TRANSACTION || !one_in(sender->random, 64))
        return fate_of(sender, lanebus_commit(sender->producer, size));
    lanebus_abort(sender->producer);
    return WITHDRAWN;
}

static enum fate send_one(struct sender *sender, uint32_t number, enum way way)
{
    const struct entry *entry = &sender->seat->entries[number];
    union label label = label_at(sender, number);
    size_t size = entry->size;
    struct lanebus_qos qos = sender->qos;
    qos.priority = entry->lane;
    if (size < sizeof(label) && !entry->is_anonymous) {
        verify_ok(sender->actor,
                  lanebus_properties_set_int(sender->properties, LABEL_PROPERTY, label.word));
        qos.properties = sender->properties;
    }
    if (way == IN_PLACE)
        return send_in_place(sender, size, label, &qos);

    char *data = sender->buffer;
    labelled_fill(data, size, label);
    if (way == PLAIN)
        return fate_of(sender, lanebus_send(sender->producer, data, size));
    if (way == WITH_QOS)
        return fate_of(sender, lanebus_send_with(sender->producer, data, size, &qos));
    struct iovec parts[] = { { data, size / 3 }, { data + size / 3, size - size / 3 } };
    return fate_of(sender, lanebus_send_gather(sender->producer, parts, COUNT_OF(parts), &qos));
}

static void send_batch(struct sender *sender, uint32_t first, uint32_t count)
{
    struct entry *entries = &sender->seat->entries[first];
    struct iovec messages[MAX_GROUP];
    char *data = sender->buffer;
    for (uint32_t i = 0; i < count; data += entries[i++].size) {
        labelled_fill(data, entries[i].size, label_at(sender, first + i));
        messages[i] = (struct iovec){ data, entries[i].size };
    }
    size_t stored;
    enum fate last =
        fate_of(sender, lanebus_send_batch(sender->producer, messages, count, NULL, &stored));
    verify(sender->actor, (last == STORED) == (stored == count), "a batch stored %zu of %u", stored,
           count);
    for (uint32_t i = 0; i < count; i++)
        store(&entries[i].fate, i < stored ? STORED : i == stored ? last : WITHDRAWN);
}

static void send_transaction(struct sender *sender, uint32_t first, uint32_t count)
{
    struct actor *actor = sender->actor;
    verify_ok(actor, lanebus_transaction_begin(sender->producer));
    for (uint32_t i = 0; i < count; i++)
        verify(actor, send_one(sender, first + i, WITH_QOS + i % 3) == STORED,
               "a transaction took no message: %s", lanebus_last_error());
    enum fate fate = one_in(sender->random, 16)
                         ? WITHDRAWN
                         : fate_of(sender, lanebus_transaction_commit(sender->producer));
    if (fate == WITHDRAWN || fate == REJECTED)
        verify_ok(actor, lanebus_transaction_rollback(sender->producer));
    for (uint32_t i = 0; i < count; i++) /* a refusal counts once */
        store(&sender->seat->entries[first + i].fate, fate == REJECTED && i ? WITHDRAWN : fate);
}

/* Returns how many messages that was. */
static uint32_t send_next(struct sender *sender, uint32_t first)
{
    uint32_t count = 1;
    if (sender->way >= BATCH)
        count += random_below(sender->random,
                              MIN(MAX_GROUP, sender->actor->plan->settings.max_messages));
    enter(sender, first, count);
    if (sender->way == BATCH)
        send_batch(sender, first, count);
    else if (sender->way == TRANSACTION)
        send_transaction(sender, first, count);
    else
        store(&sender->seat->entries[first].fate, send_one(sender, first, sender->way));
    store(&sender->seat->returned, first + count);
    return count;
}

static void choose_manner(struct sender *sender)
{
    struct actor *actor = sender->actor;
    struct lanebus_producer *producer = sender->producer;
    uint64_t *random = sender->random;
    bool journals = actor->plan->settings.persist == LANEBUS_PERSIST_ALL;
    sender->way = random_below(random, WAYS);
    sender->mixes_lanes = one_in(random, 4);
    sender->bytes = 0;
    verify_ok(actor,
              lanebus_producer_set_priority(producer, (int)random_below(random, LANEBUS_LANES)));
    if (sender->has_own_ttl)
        verify_ok(actor, lanebus_producer_set_ttl(producer, (int64_t)random_scale(random, 50)));
    if (journals) {
        verify_ok(actor, lanebus_producer_set_pipelined(producer, !one_in(random, 4)));
        verify_ok(actor, lanebus_producer_set_delivery_mode(
                             producer, one_in(random, 4) ? LANEBUS_TRANSIENT : LANEBUS_PERSISTENT));
    }
    /* A short wait for the disk would leave the send in doubt. */
    int64_t short_wait = journals || one_in(random, 2) ? 0 : MILLISECOND;
    int64_t timeout_ns = one_in(random, 4) ? short_wait : LANEBUS_FOREVER;
    verify_ok(actor, lanebus_producer_set_timeout(producer, timeout_ns));
    sender->qos = lanebus_producer_qos(producer);
}

static bool may_send(const struct sender *sender)
{
    return load(&sender->actor->book->phase) == RUNNING &&
           load(&sender->seat->begun) + MAX_GROUP <= ROUND_MESSAGES;
}

static void send_burst(struct sender *sender)
{
    struct actor *actor = sender->actor;
    int64_t start = time_on(CLOCK_THREAD_CPUTIME_ID);
    choose_manner(sender);
    uint32_t number = load(&sender->seat->begun);
    bool syncs = sender->qos.delivery_mode == LANEBUS_PERSISTENT &&
                 (sender->way == TRANSACTION || !lanebus_producer_pipelined(sender->producer));
    uint32_t end = number + 1 + random_scale(sender->random, syncs ? MAX_GROUP : BURST_MESSAGES);
    while (number < end && sender->bytes < BURST_BYTES && may_send(sender)) {
        actor_light_fuse(actor);
        number += send_next(sender, number);
    }
    if (sender->qos.delivery_mode == LANEBUS_PERSISTENT && one_in(sender->random, 8))
        verify_ok(actor, lanebus_flush(sender->producer, LANEBUS_FOREVER));
    int64_t rest = (time_on(CLOCK_THREAD_CPUTIME_ID) - start) * actor->plan->rest;
    let_time_pass(MIN(rest, 50 * MILLISECOND));
}

void produce(struct actor *actor)
{
    struct sender sender = { .actor = actor,
                             .random = &actor->random,
                             .seat = &actor->book->seats[actor->index],
                             .buffer = malloc(actor->plan->settings.max_bytes),
                             .has_own_ttl = actor->plan->uses_ttl && one_in(&actor->random, 2) };
    assert_non_null(sender.buffer);
    struct lanebus_producer_options options = { .size = sizeof(options),
                                                .if_missing = LANEBUS_MISSING_FAIL };
    actor_light_fuse(actor);
    verify_ok(actor,
              lanebus_producer_open(actor->bus, actor->plan->name, &options, &sender.producer));
    verify_ok(actor, lanebus_properties_new(&sender.properties));
    sender.max_size = lanebus_producer_max_size(sender.producer);
    store(&actor->desk->is_open, true);

    while (!actor_wants_to_leave(actor) && (may_send(&sender) || actor_finish_round(actor)))
        send_burst(&sender);
    lanebus_properties_free(&sender.properties);
    free(sender.buffer);
}
