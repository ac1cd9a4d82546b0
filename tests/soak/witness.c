#include "tests/soak/witness.h"

#include "tests/soak/payload.h"

#include <inttypes.h>
#include <sys/param.h>

#define verify_message(condition, fault)                                                           \
    verify(witness->actor, condition,                                                              \
           "subscription %u: message %u of seat %u, round %u (%zu bytes, lane %d, delivery %u, "   \
           "history %d) " fault,                                                                   \
           witness->actor->index, (unsigned)label.number, (unsigned)label.seat,                    \
           (unsigned)label.round, message->size, message->priority, message->deliveries,           \
           message->history)

void witness_init(struct witness *witness, struct actor *actor)
{
    *witness = (struct witness){ .actor = actor, .account = &actor->book->accounts[actor->index] };
}

unsigned witness_mark(const struct witness *witness, union label label, enum mark mark)
{
    _Atomic uint8_t *marks = &witness->account->marks[label.seat][label.number];
    if (witness->actor->index < MAX_SHARED)
        return atomic_fetch_or(marks, mark);
    unsigned before = load(marks);
    store(marks, before | mark);
    return before;
}

static void check_producer_order(struct witness *witness, const struct lanebus_message *message,
                                 union label label)
{
    struct latest *latest =
        &witness->latest[message->sender % SENDERS_REMEMBERED][message->priority];
    if (latest->sender != message->sender)
        *latest = (struct latest){ .sender = message->sender };
    verify_message(message->serial > latest->serial &&
                       (!label.word || label.number >= latest->number),
                   "came after a later one of its producer");
    latest->serial = message->serial;
    if (label.word)
        latest->number = label.number + 1;
}

static void check_channel_order(struct witness *witness, const struct lanebus_message *message,
                                union label label, const struct entry *entry)
{
    int64_t order = witness->actor->plan->settings.order;
    if (order == LANEBUS_ORDER_ANY)
        return;
    uint32_t *passed = witness->passed[order == LANEBUS_ORDER_FIFO ? 0 : message->priority];
    /* The last send of a killed producer never returned, so nothing began after it. */
    verify_message(label.number >= passed[label.seat] || load(&entry->fate) == IN_DOUBT,
                   "came after one whose send began later");
    for (unsigned seat = 0; seat < MAX_PRODUCERS; seat++)
        passed[seat] = MAX(passed[seat], entry->after[seat]);
}

static void check_entry(struct witness *witness, const struct lanebus_message *message,
                        union label label)
{
    const struct actor *actor = witness->actor;
    verify_message(label.round == actor->round && label.seat < SEATS &&
                       label.number < ROUND_MESSAGES,
                   "is not of this round");
    const struct entry *entry = &actor->book->seats[label.seat].entries[label.number];
    verify_message(message->size == entry->size && message->priority == entry->lane,
                   "was sent with another size or priority");
    if (message->deliveries > 1) {
        /* Past an ack-timeout, the next holder can finish before this one has looked. */
        verify_message(!(witness_mark(witness, label, RECEIVED_AGAIN) & FINISHED) ||
                           actor->plan->settings.ack_timeout_ms,
                       "came again after it was acknowledged");
        return;
    }
    check_channel_order(witness, message, label, entry);
    if (message->history)
        return;
    enum mark mark = message->receipt ? RECEIVED_FIRST : RECEIVED_FIRST | FINISHING | FINISHED;
    verify_message(!(witness_mark(witness, label, mark) & RECEIVED_FIRST),
                   "came twice as a first delivery");
    if (entry->parts && !entry->may_expire)
        witness->parts_due += entry->part == 0 ? entry->parts - 1 : -1;
}

union label witness_receive(struct witness *witness, const struct lanebus_message *message)
{
    union label label = label_of(message);
    verify_message(labelled_matches(message, label), "is damaged");
    verify_message(!message->maybe_redelivered,
                   "is said to be restored, though no memory was lost");
    if (message->missed)
        atomic_fetch_add(&witness->account->told_missed, message->missed);
    bool is_of_earlier_round = message->history && label.round < witness->actor->round;
    if (message->deliveries == 1)
        check_producer_order(witness, message,
                             is_of_earlier_round ? (union label){ .word = 0 } : label);
    if (!label.word)
        witness->account->anonymous += !message->history;
    else if (!is_of_earlier_round)
        check_entry(witness, message, label);
    return label;
}

void witness_nothing(const struct witness *witness)
{
    const struct actor *actor = witness->actor;
    verify(actor,
           witness->parts_due == 0 || actor->index < MAX_SHARED || witness->account->lossy ||
               load(&actor->book->may_evict),
           "subscription %u found the channel empty with part of a transaction received",
           actor->index);
}
