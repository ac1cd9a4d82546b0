#include "shm/subscription.h"

#include "shm/bell.h"
#include "shm/cursor.h"
#include "shm/doorbell.h"
#include "shm/transaction.h"

static void move_cursors_to_tails(struct channel *channel, uint32_t slot, uint32_t state)
{
    for (uint32_t producer = 0; producer < channel_producer_slots(channel); producer++) {
        struct position tails[LANES];
        transaction_whole_tails(&channel->slots[producer], TRANSACTION_COMMITTED, tails);
        for (uint32_t lane = 0; lane < LANES; lane++) {
            struct position tail = tails[lane];
            if (state & SUBSCRIPTION_LEASED)
                tail = (struct position){ cursor_word(tail.seq, 0), CURSOR_NO_BYTES | tail.seq };
            position_publish(channel_cursor(channel, slot, producer * LANES + lane), tail);
        }
    }
    uint64_t discarded = load_relaxed(&channel->header->discarded);
    store_relaxed(&channel->subscriptions[slot].discards_before, discarded);
    store_relaxed(&channel->subscriptions[slot].discards_seen, discarded);
}

/* Only producers care who listens, so the roster stays as it is. */
static void tell_producers(struct channel *channel)
{
    channel_new_epoch(channel);
    bell_wake_producers(channel);
}

void subscription_join(struct channel *channel, uint32_t slot, uint32_t state)
{
    _Atomic uint32_t *shown = &channel->states[slot];
    state |= load_relaxed(&channel->header->history) ? SUBSCRIPTION_REPLAYING : 0;
    move_cursors_to_tails(channel, slot, state);
    STOP_POINT(subscription_placed);
    for (uint32_t races = 0;; races++) {
        store_release(shown, state);
        full_fence(); /* [joined] partners: least_cursor(), find_oldest_wanted(), and below */
        STOP_POINT(subscription_shown);
        move_cursors_to_tails(channel, slot, state);
        STOP_POINT(subscription_moved);
        if (atomic_compare_exchange_strong(shown, &(uint32_t){ state }, state | SUBSCRIPTION_READY))
            break;
        if (races == RACES_MAX) { /* better to risk a gap than to get nothing */
            store_release(shown, state | SUBSCRIPTION_READY);
            break;
        }
    }
    STOP_POINT(subscription_ready);
    channel_new_epoch(channel);
}

bool subscription_any_listens(const struct channel *channel, bool has_stored)
{
    bool listens = channel_count_subscriptions(channel, SUBSCRIPTION_READY);
    if (listens || !has_stored)
        return listens;
    full_fence(); /* [joined] partner: subscription_join() */
    for (uint32_t i = 0; i < channel_subscription_slots(channel) && !listens; i++) {
        uint32_t state = load_acquire(&channel->states[i]);
        /* One try will do: whoever shows a state after that load goes on to see our tails. */
        if (state && !(state & (SUBSCRIPTION_READY | SUBSCRIPTION_PASSED_OVER))) {
            STOP_POINT(joiner_seen);
            atomic_compare_exchange_strong(&channel->states[i], &state,
                                           state | SUBSCRIPTION_PASSED_OVER);
        }
        listens = state & SUBSCRIPTION_READY;
    }
    return listens;
}

void subscription_end_replay(struct channel *channel, uint32_t slot)
{
    atomic_fetch_and(&channel->states[slot], ~(uint32_t)SUBSCRIPTION_REPLAYING);
}

void subscription_leave(struct channel *channel, uint32_t slot)
{
    store_release(&channel->states[slot], 0);
    STOP_POINT(subscription_left);
    tell_producers(channel);
}

void consumer_announce(struct channel *channel, uint32_t slot, uint32_t state)
{
    store_release(&channel->consumer_states[slot], state);
    STOP_POINT(consumer_announced);
    tell_producers(channel);
}

void consumer_leave(struct channel *channel, uint32_t slot)
{
    for (unsigned i = 0; i < PINS; i++)
        pool_unpin(&channel->consumers[slot].pins[i]);
    STOP_POINT(consumer_unpinned);
    doorbell_disarm(&channel->consumer_arms[slot]);
    consumer_announce(channel, slot, 0);
}

void consumer_declare_loss(struct consumer_slot *consumer, uint64_t missed, uint64_t expired)
{
    store_release(&consumer->pending_missed, missed);
    store_release(&consumer->pending_expired, expired);
}

void consumer_count_loss(struct consumer_slot *consumer, struct subscription *subscription,
                         uint64_t missed, uint64_t expired)
{
    if (missed)
        atomic_fetch_add_explicit(&subscription->missed, missed, memory_order_relaxed);
    if (expired)
        atomic_fetch_add_explicit(&subscription->expired, expired, memory_order_relaxed);
    consumer_declare_loss(consumer, 0, 0);
}

struct lanebus_failure subscription_identity(const struct channel *channel, uint32_t slot)
{
    struct lanebus_failure identity = channel->subscriptions[slot].identity;
    identity.label[LANEBUS_LABEL_MAX] = '\0';
    return identity;
}

uint64_t subscription_missed(const struct channel *channel, uint32_t slot)
{
    const struct subscription *subscription = &channel->subscriptions[slot];
    return load_relaxed(&subscription->missed) +
           excess(load_relaxed(&channel->header->discarded),
                  load_relaxed(&subscription->discards_before));
}
