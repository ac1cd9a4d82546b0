#include "daemon/adopt.h"

#include "daemon/provision.h"
#include "daemon/salvage.h"
#include "daemon/senders.h"
#include "daemon/warden.h"
#include "shm/bell.h"
#include "shm/relay.h"
#include "shm/slots.h"

static int adopt_row(struct members *members, struct hosted *hosted, uint32_t slot,
                     const struct ledger_row *row)
{
    const uint32_t backed[ROLES] = { hosted->channel.backed.producers,
                                     hosted->channel.backed.consumers };
    int r = 0;
    for (enum role role = 0; role < ROLES && r == 0; role++)
        if (row->members[role].id && slot < backed[role])
            r = members_adopt(members, hosted, role, slot, &row->members[role]);
    return r;
}

/* The earlier daemon may have died while it gave out a slot, or used one itself. */
static void clear_unowned_slots(struct hosted *hosted)
{
    struct channel *channel = &hosted->channel;
    for (uint32_t slot = 0; slot < channel->backed.producers; slot++)
        if (!table_get(&hosted->members[PRODUCER], slot) &&
            load_relaxed(&channel->slots[slot].open))
            slots_close_producer(channel, slot);
    for (uint32_t slot = 0; slot < channel->backed.subscriptions; slot++)
        if (!subscriber_at(hosted, slot))
            subscriber_clear_slot(hosted, slot);
    warden_finish_interrupted(hosted);
}

static int adopt_holders(struct members *members, struct hosted *hosted, struct ledger *ledger,
                         uint32_t row_count)
{
    int r = 0;
    for (uint32_t slot = 0; slot < row_count && r == 0; slot++) {
        struct ledger_subscription *entry = &ledger->rows[slot].subscription;
        entry->name[LANEBUS_NAME_MAX] = '\0';
        if (entry->is_shared &&
            !subscriber_adopt(members->registry, hosted, slot, entry->name, true))
            r = error_set(-ENOMEM, "cannot take over subscription \"%s\"", entry->name);
    }
    for (uint32_t slot = 0; slot < row_count && r == 0; slot++)
        r = adopt_row(members, hosted, slot, &ledger->rows[slot]);
    return r;
}

static bool has_lost_a_subscription(const struct hosted *hosted, const struct ledger *ledger,
                                    uint32_t row_count)
{
    for (uint32_t slot = hosted->channel.backed.subscriptions; slot < row_count; slot++)
        if (ledger->rows[slot].subscription.is_shared)
            return true;
    return false;
}

static int make_anew(struct registry *registry, const struct ledger_head *head)
{
    int r = salvage_remake(registry, head);
    return r < 0 ? r : -EIDRM;
}

int adopt_channel(struct members *members, struct ledger *ledger, uint32_t row_count)
{
    struct registry *registry = members->registry;
    const struct ledger_head *head = &ledger->head;
    if (registry_find(registry, head->name))
        return -EIDRM; /* it is made anew already */
    if (head->state == LEDGER_DORMANT)
        return make_anew(registry, head);
    struct hosted *hosted;
    int r = hosted_reopen(registry->home, &registry->profiles, head, &hosted);
    if (r < 0)
        return r;
    if (head->state == LEDGER_DELETED) {
        slots_mark_deleted(&hosted->channel);
        hosted_free(hosted);
        return -EIDRM;
    }
    if (!hosted_is_sealed(hosted) || has_lost_a_subscription(hosted, ledger, row_count)) {
        hosted_abandon(hosted);
        hosted_free(hosted);
        return make_anew(registry, head);
    }

    struct channel *channel = &hosted->channel;
    relay_set_count(channel, 0); /* its threads have gone */
    r = adopt_holders(members, hosted, ledger, row_count);
    bell_wake_consumers(channel);
    STOP_POINT(channel_adopted);
    if (r == 0) {
        clear_unowned_slots(hosted);
        r = provision_enter(registry, hosted, false);
    }
    if (r < 0) {
        members_forget(members, hosted);
        hosted_free(hosted);
        return r;
    }
    senders_adjust(hosted);
    registry_review_later(hosted);
    return 0;
}
