#include "shm/streak.h"

#include "shm/message.h"

void streak_open(struct streak *streak, struct merge *merge, const struct source *source,
                 const struct lanebus_message *latest)
{
    const struct walker *walker = &source->walker;
    const struct record *next = (const struct record *)walker->at; /* which may be yet to come */
    uint64_t limit = merge_ticket_limit(merge, source, walker->ticket);
    if (merge->deleted || (merge->ready.count && streak_word_at(walker->at) &&
                           !ticket_before(load_relaxed(&next->ticket), limit)))
        return;

    merge_watch(merge, source);
    streak->at = walker->at;
    streak->end = walker->end;
    streak->ticket_limit = limit;
    streak->serial_mask = walker->origin.serial_mask;
    streak->position = walker->position;
    streak->cursor = source->cursor;
    streak->like = *latest;
    streak->like.expiry_ns = NEVER;
    streak->like.properties_size = 0;
    streak_guess(streak, record_word(latest->size, 0, RECORD_MESSAGE));
}

/* It does not read ahead: such records come slowly, so their producer still needs those lines. */
bool streak_take_detailed(struct streak *streak, const struct merge *merge,
                          struct lanebus_message *message)
{
    const char *at = streak->at;
    uint64_t word = streak_word_at(at), ticket = load_relaxed(&((const struct record *)at)->ticket);
    if (!record_is_plain(word & ~(uint64_t)(RECORD_TIMES | RECORD_PROPERTIES)) ||
        record_footprint(word) >= (size_t)(streak->end - at) ||
        !ticket_before(ticket, streak->ticket_limit) || !merge_is_quiet(merge))
        return false;

    int64_t sent = streak->like.time_ns, expiry = NEVER;
    if (word & RECORD_TIMES) {
        const struct record_times *times = (const void *)(at + record_trailer_offset(word));
        sent = load_relaxed(&times->sent);
        expiry = load_relaxed(&times->expiry);
    }
    uint16_t properties_size;
    int64_t size = message_data_size(word, at + sizeof(struct record), &properties_size);
    if (size < 0 || (expiry != NEVER && expiry <= clock_ns(EXPIRY_CLOCK)))
        return false; /* the long way reports the one, and counts the other */

    streak_describe(streak, at, ticket, message);
    message->size = size;
    message->properties_size = properties_size;
    message->time_ns = streak->like.time_ns = sent;
    message->expiry_ns = expiry;
    streak_advance(streak, merge, at + record_footprint(word), message,
                   (struct position){ 1, record_size(word) });
    return true;
}

size_t streak_take_batch(struct streak *streak, const struct merge *merge,
                         struct lanebus_message *messages, size_t capacity)
{
    if (!streak->at)
        return 0;
    const char *at = streak->at;
    struct position taken = { 0 };
    for (uint64_t ticket; taken.seq < capacity; at += streak->footprint) {
        if (unlikely(!streak_includes(streak, at, &ticket)) &&
            !(streak_guess_at(streak, at) && streak_includes(streak, at, &ticket)))
            break;
        __builtin_prefetch(at + READ_AHEAD);
        streak_describe(streak, at, ticket, &messages[taken.seq]);
        position_add(&taken, (struct position){ 1, streak->like.size });
    }
    /* One look, after the last of them was seen, serves them all. */
    if (taken.seq == 0 || !merge_is_quiet(merge))
        return 0;
    streak_advance(streak, merge, at, messages, taken);
    return taken.seq;
}
