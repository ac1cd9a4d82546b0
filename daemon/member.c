#include "daemon/member.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/recorder.h"
#include "daemon/senders.h"
#include "daemon/warden.h"
#include "shm/slots.h"
#include "shm/subscription.h"
#include "shm/transaction.h"

static int compare_ids(const void *a, const void *b)
{
    uint64_t first = ((const struct member *)a)->id, second = ((const struct member *)b)->id;
    return (first > second) - (first < second);
}

static int take_slot(struct member *member)
{
    struct hosted *hosted = member->hosted;
    struct table *table = &hosted->members[member->role];
    bool is_producer = member->role == PRODUCER;
    const char *noun = is_producer ? "producers" : "consumers";
    if (table->count >=
        (is_producer ? hosted->settings->max_producers : hosted->settings->max_consumers))
        return error_set(-EUSERS,
                         "channel \"%s\" has %u %s, its limit; create it with a higher max-%s",
                         hosted->channel.name, table->count, noun, noun);
    uint32_t slot = member->slot = table_free_slot(table);
    int r = table_put(table, slot, member);
    if (r < 0)
        return r;
    r = (is_producer ? slots_open_producer : slots_open_consumer)(&hosted->channel, slot);
    if (r < 0)
        table_remove(table, slot);
    return r;
}

/* Its first open was cut short, by the death of that consumer or of a daemon. */
static bool is_owed_history(const struct hosted *hosted, const struct subscriber *subscriber)
{
    return !subscriber->consumer_count &&
           (load_acquire(&hosted->channel.states[subscriber->slot]) & SUBSCRIPTION_REPLAYING);
}

static int subscribe(struct registry *registry, struct member *member,
                     const struct control_request *request)
{
    struct hosted *hosted = member->hosted;
    const char *name = request->subscription;
    bool lossy = request->flags & CONTROL_LOSSY, is_queue = hosted->settings->kind == LANEBUS_QUEUE;
    if (name[0] && (is_queue || lossy))
        return error_set(-EINVAL,
                         "subscription \"%s\" needs a topic and a consumer that is not lossy; "
                         "channel \"%s\" is a %s",
                         name, hosted->channel.name, is_queue ? "queue" : "topic");
    if (request->flags & CONTROL_BROWSE)
        return 0;

    int r = 0;
    member->may_relay = !(request->flags & CONTROL_DIRECT_WAKE) && !hosted->settings->realtime;
    bool is_new = lossy || subscriber_find(hosted, name, &member->subscriber) < 0;
    member->began_subscription = is_new || is_owed_history(hosted, member->subscriber);
    if (is_new)
        r = name[0] ? subscriber_create_shared(registry, hosted, name, &member->subscriber)
                    : subscriber_create_own(registry, hosted, &member->identity, lossy,
                                            &member->subscriber);
    if (r < 0)
        return r;
    member->subscriber->consumer_count++;
    if (member->subscriber->is_leased)
        registry_watch_leases(registry, hosted);
    senders_adjust(hosted);
    return 0;
}

static void unsubscribe(struct registry *registry, struct member *member)
{
    struct hosted *hosted = member->hosted;
    struct subscriber *subscriber = member->subscriber;
    bool has_opened = load_acquire(&hosted->channel.consumer_states[member->slot]);
    if (subscriber && member->began_subscription && has_opened)
        subscription_end_replay(&hosted->channel, subscriber->slot);
    consumer_leave(&hosted->channel, member->slot);
    if (!subscriber)
        return;
    struct consumer_slot *consumer = &hosted->channel.consumers[member->slot];
    consumer_count_loss(consumer, &hosted->channel.subscriptions[subscriber->slot],
                        load_acquire(&consumer->pending_missed),
                        load_acquire(&consumer->pending_expired));
    bool is_leased = subscriber->is_leased;
    if (is_leased) {
        warden_bury(member);
        STOP_POINT(member_leases_returned);
        /* It may have died between an acknowledgement and its wake-up. */
        slots_announce(&hosted->channel);
    }
    member->subscriber = NULL;
    member->may_relay = false;
    if (--subscriber->consumer_count == 0 && !subscriber->is_shared)
        subscriber_remove(hosted, subscriber);
    if (is_leased) /* which wakes the others if something came back */
        warden_review(registry, hosted);
    senders_adjust(hosted);
}

/* Returns its channel. */
static struct hosted *unseat(struct members *members, struct member *member)
{
    struct hosted *hosted = member->hosted;
    table_remove(&hosted->members[member->role], member->slot);
    TAILQ_REMOVE(member->list, member, link);
    tdelete(member, &members->by_id, compare_ids);
    free(member);
    return hosted;
}

static void close_producer(struct hosted *hosted, uint32_t slot)
{
    /* A prepared transaction goes ahead, and must be on disk before anyone sees it. */
    if (transaction_phase_of(&hosted->channel.slots[slot]) == TRANSACTION_PREPARED)
        recorder_sync(hosted);
    if (slots_close_producer(&hosted->channel, slot) < 0)
        log_error("channel-damaged", hosted->channel.name);
}

struct hosted *members_dismiss(struct members *members, struct member *member)
{
    if (member->role == CONSUMER)
        unsubscribe(members->registry, member);
    else
        close_producer(member->hosted, member->slot);
    STOP_POINT(member_cleaned_up);
    ledger_write_member(member->hosted, member->role, member->slot, &(struct ledger_member){ 0 });
    return unseat(members, member);
}

int members_admit(struct members *members, struct client *client, struct hosted *hosted,
                  const struct control_request *request, struct member **out, int fds[OBJECTS])
{
    struct member *member = malloc(sizeof *member);
    if (!member)
        return daemon_out_of_memory();
    uint64_t id = registry_new_id(members->registry);
    *member = (struct member){
        .id = id,
        .client_id = client->id,
        .uid = client->uid,
        .hosted = hosted,
        .role = request->operation == CONTROL_OPEN_PRODUCER ? PRODUCER : CONSUMER,
        .identity = { .consumer = id, .pid = client->pid },
        .block = NO_BLOCK,
        .list = &client->members,
    };
    memcpy(member->identity.label, request->label, sizeof member->identity.label);
    int r = take_slot(member);
    if (r < 0) {
        free(member);
        return r;
    }

    STOP_POINT(member_seated);
    TAILQ_INSERT_TAIL(member->list, member, link);
    r = tsearch(member, &members->by_id, compare_ids)
            ? hosted_open_for(hosted, id, member->role, fds)
            : daemon_out_of_memory();
    if (r == 0 &&
        ((member->role == CONSUMER && (r = subscribe(members->registry, member, request)) < 0) ||
         (r = member_record(member)) < 0)) {
        close(fds[MESSAGES]);
        close(fds[CURSORS]);
    }
    STOP_POINT(member_in_ledger);
    if (r < 0)
        members_dismiss(members, member);
    else
        *out = member;
    return r;
}

int member_record(const struct member *member)
{
    const struct subscriber *subscriber = member->subscriber;
    struct ledger_member entry = {
        .id = member->id,
        .client = member->client_id,
        .pid = member->identity.pid,
        .uid = member->uid,
        .subscription = subscriber ? subscriber->slot : NO_SUBSCRIPTION,
        .is_leased = subscriber && subscriber->is_leased,
        .began_subscription = member->began_subscription,
        .may_relay = member->may_relay,
        .is_detached = member->is_detached,
    };
    memcpy(entry.label, member->identity.label, sizeof entry.label);
    return ledger_write_member(member->hosted, member->role, member->slot, &entry);
}

int members_adopt(struct members *members, struct hosted *hosted, enum role role, uint32_t slot,
                  const struct ledger_member *entry)
{
    struct member *member = malloc(sizeof *member);
    if (!member || table_put(&hosted->members[role], slot, member) < 0) {
        free(member);
        return daemon_out_of_memory();
    }
    *member = (struct member){
        .id = entry->id,
        .client_id = entry->client,
        .uid = entry->uid,
        .hosted = hosted,
        .role = role,
        .slot = slot,
        .identity = { .consumer = entry->id, .pid = entry->pid },
        .began_subscription = entry->began_subscription,
        .may_relay = entry->may_relay,
        .is_detached = entry->is_detached,
        .block = NO_BLOCK,
        .list = &members->orphans,
    };
    memcpy(member->identity.label, entry->label, LANEBUS_LABEL_MAX);
    TAILQ_INSERT_TAIL(member->list, member, link);
    registry_note_id(members->registry, entry->id);
    registry_note_claimed_id(members->registry, entry->client);

    if (entry->subscription != NO_SUBSCRIPTION &&
        !(member->subscriber = subscriber_at(hosted, entry->subscription)))
        member->subscriber = subscriber_adopt(members->registry, hosted, entry->subscription, NULL,
                                              entry->is_leased);
    if (member->subscriber)
        member->subscriber->consumer_count++;
    if (member->subscriber && member->is_detached) /* the last daemon may have died half way */
        warden_detach(hosted, member);
    return tsearch(member, &members->by_id, compare_ids) ? 0 : daemon_out_of_memory();
}

struct member *members_find(const struct members *members, uint64_t id)
{
    struct member **found = tfind(&(struct member){ .id = id }, &members->by_id, compare_ids);
    return found ? *found : NULL;
}

void members_forget(struct members *members, struct hosted *hosted)
{
    for (enum role role = 0; role < ROLES; role++) {
        for (uint32_t slot = 0; slot < hosted->members[role].size; slot++) {
            struct member *member = table_get(&hosted->members[role], slot);
            if (member)
                unseat(members, member);
        }
    }
}
