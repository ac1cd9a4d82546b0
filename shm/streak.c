#include "shm/streak.h"

void streak_open(struct streak *streak, struct merge *merge, const struct source *source,
                 const struct lanebus_message *latest)
{
    const struct walker *walker = &source->walker;
    const struct record *next = (const struct record *)walker->at; /* which may be yet to come */
    if (latest->expiry_ns != NEVER || latest->properties_size || merge->deleted)
        return;
    uint64_t limit = merge_ticket_limit(merge, source, walker->ticket);
    if (merge->ready.count && streak_word_at(walker->at) &&
        !ticket_before(load_relaxed(&next->ticket), limit))
        return;

    merge_watch(merge, source);
    streak->at = walker->at;
    streak->end = walker->end;
    streak->ticket_limit = limit;
    streak->serial_mask = walker->origin.serial_mask;
    streak->position = walker->position;
    streak->cursor = source->cursor;
    streak->like = *latest;
    streak_guess(streak, record_word(latest->size, 0, RECORD_MESSAGE));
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
        streak_describe(streak, at, ticket, &messages[taken.seq]);
        position_add(&taken, (struct position){ 1, streak->like.size });
    }
    /* One look, after the last of them was seen, serves them all. */
    if (taken.seq == 0 || !merge_is_quiet(merge))
        return 0;
    streak_advance(streak, merge, at, messages, taken);
    return taken.seq;
}
