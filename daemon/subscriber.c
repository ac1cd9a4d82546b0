#include "daemon/subscriber.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/blame.h"
#include "daemon/ledger.h"
#include "daemon/log.h"
#include "daemon/recorder.h"
#include "shm/confirmation.h"
#include "shm/lease.h"
#include "shm/name.h"
#include "shm/slots.h"
#include "shm/subscription.h"

int subscriber_find(const struct hosted *hosted, const char *name, struct subscriber **out)
{
    for (uint32_t slot = 0; slot < hosted->subscriptions.size; slot++) {
        *out = subscriber_at(hosted, slot);
        if (*out && (*out)->is_shared && strcmp((*out)->name, name) == 0)
            return 0;
    }
    *out = NULL;
    return error_set(-ENOENT, "channel \"%s\" has no subscription \"%s\"", hosted->channel.name,
                     name);
}

/* For a slot that is backed and free. `name` is NULL for a consumer's own. */
static struct subscriber *seat(struct registry *registry, struct hosted *hosted, uint32_t slot,
                               const char *name, bool is_leased, struct lanebus_failure identity)
{
    const char *text = name ? name : "";
    size_t size = strlen(text) + 1;
    struct subscriber *subscriber = malloc(sizeof *subscriber + size);
    if (!subscriber || table_put(&hosted->subscriptions, slot, subscriber) < 0) {
        free(subscriber);
        return NULL;
    }
    *subscriber = (struct subscriber){
        .slot = slot, .is_shared = name, .is_leased = is_leased, .identity = identity
    };
    memcpy(subscriber->name, text, size);
    hosted->named_count += text[0] != '\0';
    if (is_leased)
        registry_watch_leases(registry, hosted);
    return subscriber;
}

static int create(struct registry *registry, struct hosted *hosted, const char *name,
                  bool is_leased, const struct lanebus_failure *identity, struct subscriber **out)
{
    if (hosted->subscriptions.count >= hosted->channel.geometry.max_subscriptions)
        return error_set(
            -EUSERS,
            "channel \"%s\" has %u subscriptions, its limit; create it with a higher max-consumers",
            hosted->channel.name, hosted->subscriptions.count);
    uint32_t slot = table_free_slot(&hosted->subscriptions);
    int r = slots_open_subscription(&hosted->channel, slot, identity);
    if (r == 0 && !(*out = seat(registry, hosted, slot, name, is_leased, *identity)))
        return daemon_out_of_memory();
    return r;
}

struct subscriber *subscriber_adopt(struct registry *registry, struct hosted *hosted, uint32_t slot,
                                    const char *name, bool is_leased)
{
    if (slot >= hosted->channel.backed.subscriptions)
        return NULL;
    return seat(registry, hosted, slot, name, is_leased,
                subscription_identity(&hosted->channel, slot));
}

int subscriber_create_shared(struct registry *registry, struct hosted *hosted, const char *name,
                             struct subscriber **out)
{
    struct lanebus_failure identity = { 0 };
    name_to_label(identity.label, name[0] ? name : "the queue");
    int r = create(registry, hosted, name, true, &identity, out);
    if (r < 0)
        return r;
    uint32_t slot = (*out)->slot;
    subscription_join(&hosted->channel, slot, SUBSCRIPTION_HOLDS | SUBSCRIPTION_LEASED);
    if (!name[0]) /* a queue has no past */
        subscription_end_replay(&hosted->channel, slot);

    STOP_POINT(subscription_made);
    struct ledger_subscription entry = { .is_shared = true };
    snprintf(entry.name, sizeof entry.name, "%s", name);
    if ((r = ledger_write_subscription(hosted, slot, &entry)) < 0 ||
        (r = recorder_sync(hosted)) < 0) {
        subscriber_remove(hosted, *out);
        *out = NULL;
    }
    return r;
}

int subscriber_create_own(struct registry *registry, struct hosted *hosted,
                          const struct lanebus_failure *consumer, bool lossy,
                          struct subscriber **out)
{
    return create(registry, hosted, NULL, hosted->settings->confirm && !lossy, consumer, out);
}

static void blame_for_unacknowledged(struct channel *channel, const struct subscriber *subscriber,
                                     enum lanebus_failure_cause cause)
{
    struct blame blame = blame_begin(channel, subscriber->identity, cause);
    for (uint32_t ring = 0; ring < channel->backed.producers * LANES; ring++) {
        const struct ring *shared = channel_ring(channel, ring);
        uint64_t tail = load_acquire(&shared->tail.seq);
        uint64_t cursor = cursor_load(channel, subscriber->slot, ring, tail).seq;
        channel_mark_lost(channel, ring, confirmation_last_unheld(channel, ring, tail));
        raise_to(&channel->outcomes[ring].taken, cursor);
        if (MAX(cursor, load_acquire(&shared->floor)) < tail)
            blame_for_loss(&blame, ring, tail);
    }
    struct leased leased;
    for (struct lease_scan scan = { 0 }; lease_next(channel, &scan);)
        if (lease_read(channel, &scan, &leased) && leased.subscription == subscriber->slot &&
            lease_state(scan.word) != LEASE_PARKED)
            blame_for_loss(&blame, leased.ring, leased.seq + 1);
}

void subscriber_fail(struct hosted *hosted, const struct subscriber *subscriber,
                     enum lanebus_failure_cause cause)
{
    struct channel *channel = &hosted->channel;
    if (hosted->settings->confirm && channel_subscription_holds(channel, subscriber->slot))
        blame_for_unacknowledged(channel, subscriber, cause);
    subscription_leave(channel, subscriber->slot);
}

static void drop_leases(const struct channel *channel, uint32_t slot)
{
    for (struct lease_scan scan = { 0 }; lease_next(channel, &scan);)
        if (lease_has_message(scan.word) && load_acquire(&scan.lease->subscription) == slot)
            lease_drop(channel, scan.index, scan.word);
}

void subscriber_clear_slot(struct hosted *hosted, uint32_t slot)
{
    subscription_leave(&hosted->channel, slot);
    drop_leases(&hosted->channel, slot);
}

int subscriber_remove(struct hosted *hosted, struct subscriber *subscriber)
{
    hosted->named_count -= subscriber->name[0] != '\0';
    table_remove(&hosted->subscriptions, subscriber->slot);

    /* The journal first, or it could record progress that this subscription's end has allowed. */
    int r = subscriber->is_shared ? recorder_sync(hosted) : 0;
    if (subscriber->is_shared)
        ledger_write_subscription(hosted, subscriber->slot, &(struct ledger_subscription){ 0 });
    STOP_POINT(subscription_out_of_ledger);
    subscriber_fail(hosted, subscriber, LANEBUS_FAILED_GONE);
    if (subscriber->is_leased)
        drop_leases(&hosted->channel, subscriber->slot);
    free(subscriber);
    return r;
}
