#include "shm/reader.h"

#include "shm/lossy.h"
#include "shm/message.h"
#include "shm/progress.h"

/* From each step below: this candidate came to nothing, so choose again. */
#define NEXT_CANDIDATE PINS_OVERTAKEN

static bool has_expired(const struct walker *walker, int64_t *now)
{
    if (likely(walker->expiry == NEVER))
        return false;
    if (walker->expiry > *now)
        *now = clock_ns(EXPIRY_CLOCK);
    return walker->expiry <= *now;
}

/* Passes over the message of the ring that is taken out, if it is not for this reader. */
static int screen_taken(struct reader *reader, int64_t *now)
{
    struct source *source = reader->taken;
    struct walker *walker = &source->walker;
    uint64_t seq = walker->position.seq;
    bool is_live = seq >= source->start;
    if (is_live && reader->options.browse) {
        reader->taken = NULL;
        return NEXT_CANDIDATE;
    }
    if (is_live && reader->options.is_leased) {
        uint64_t cursor =
            cursor_load(reader->channel, reader->options.subscription, walker->ring, seq).seq;
        if (cursor > seq) { /* other consumers have taken these */
            source->accounted = cursor;
            int r = walker_seek(walker, reader->channel, cursor);
            return r < 0 ? r : NEXT_CANDIDATE;
        }
        if (cursor < seq)
            return channel_damaged(reader->channel, "a cursor has moved backwards");
    }
    if (likely(!has_expired(walker, now)))
        return 0;
    if (!is_live) {
        progress_step(reader, source);
        return NEXT_CANDIDATE;
    }
    if (reader->options.is_leased)
        channel_mark_lost(reader->channel, walker->ring, seq + 1);
    progress_before_expiry(reader);
    progress_after_expiry(reader, progress_step(reader, source));
    return NEXT_CANDIDATE;
}

/* Sets `taken` to the ring with the next new message. */
static int choose_ring(struct reader *reader, int64_t *now)
{
    reader->is_drained = false;
    if (reader->streak.at)
        streak_close(&reader->streak, reader->taken);
    int r = merge_take(&reader->merge, &reader->taken);
    if (r == 0 && reader->options.lossy)
        r = lossy_skip_ahead(reader);
    for (;; r = merge_take(&reader->merge, &reader->taken)) {
        if (unlikely(reader->merge.skipped))
            progress_skips(reader);
        if (r < 0 || (r = screen_taken(reader, now)) != NEXT_CANDIDATE)
            return r;
    }
}

/* The lease whose message comes before that of `taken`, if any. */
static const struct heap_entry *choose_lease(struct reader *reader)
{
    struct worker *worker = &reader->worker;
    if (reader->options.browse)
        return worker->waiting.count ? &worker->waiting.entries[0] : NULL;
    const struct heap_entry *first =
        reader->options.is_leased ? worker_first_returned(worker) : NULL;
    return first && (!reader->taken || first->rank >= reader->taken->rank) ? first : NULL;
}

static int deliver_taken(struct reader *reader, struct lanebus_message *message)
{
    struct source *source = reader->taken;
    const struct reader_options *options = &reader->options;
    bool is_live = source->walker.position.seq >= source->start;
    STOP_POINT(message_chosen);
    int r = pins_hold(&reader->pins, source);
    if (r != 0 || (r = message_from_record(&source->walker, reader->channel, message)) < 0)
        return r;
    STOP_POINT(message_pinned);
    if (is_live && options->is_leased) {
        uint32_t lease;
        r = worker_take(&reader->worker, &source->walker, &lease);
        if (r <= 0)
            return r < 0 ? r : NEXT_CANDIDATE;
        message->receipt = worker_receipt(&reader->worker, lease);
        source->accounted = source->walker.position.seq + 1;
    }
    progress_step(reader, source);
    STOP_POINT(cursor_moved);
    message->history = !is_live && !options->browse;
    message->deliveries = !options->browse;

    if (is_live && !options->is_leased && !options->lossy && !pins_hold_extra(&reader->pins))
        streak_open(&reader->streak, &reader->merge, source, message);
    return 0;
}

static COLD int deliver_returned(struct reader *reader, struct lanebus_message *message,
                                 int64_t *now)
{
    struct worker *worker = &reader->worker;
    struct walker *walker = &reader->revisitor;
    uint32_t index;
    if (!worker_adopt_first(worker, &index))
        return NEXT_CANDIDATE;
    int r = message_from_lease(&reader->channel->leases[index], reader->channel, walker, message);
    message->receipt = worker_receipt(worker, index);
    if (r < 0 || !has_expired(walker, now))
        return r;
    channel_mark_lost(reader->channel, walker->ring, walker->position.seq + 1);
    progress_before_expiry(reader);
    progress_after_expiry(reader, worker_ack(worker, message->receipt) == 0);
    return NEXT_CANDIDATE;
}

static int show_leased(struct reader *reader, struct lanebus_message *message, bool keep)
{
    if (keep) /* its blocks take the pins that last for one receive */
        return -EAGAIN;
    pins_release(&reader->pins);
    struct heap_entry entry = heap_pop(&reader->worker.waiting);
    const struct lease *lease = &reader->channel->leases[entry.item];
    uint64_t word = load_acquire(&lease->word);
    struct lease copy;
    lease_copy(&copy, lease);
    store_relaxed(&copy.word, word);
    if (!lease_has_message(word) || load_relaxed(&copy.ticket) != entry.ticket ||
        !pins_hold_leased(&reader->pins, lease, word))
        return NEXT_CANDIDATE;
    return message_from_lease(&copy, reader->channel, &reader->revisitor, message);
}

static int check_usable(const struct reader *reader)
{
    if (unlikely(reader->failure))
        return error_set(reader->failure,
                         "this consumer of channel \"%s\" has failed; open another",
                         reader->channel->name);
    if (reader->options.is_leased && unlikely(reader_is_detached(reader)))
        return error_set(-ECONNABORTED,
                         "this consumer passed the ack-timeout of channel \"%s\", and was detached",
                         reader->channel->name);
    return 0;
}

static int conclude(struct reader *reader, int r)
{
    if (r == -EAGAIN)
        return reader->merge.deleted ? channel_gone(reader->channel) : r;
    if (r < 0 && r != -ENOBUFS && r != -ENOSPC) /* the merge may be half built */
        reader->failure = r;
    return r;
}

void reader_release(struct reader *reader)
{
    pins_release(&reader->pins);
    if (!reader->options.is_leased)
        return;
    if (!reader->options.manual_ack && reader->worker.held.count && !reader_is_detached(reader)) {
        worker_ack_all(&reader->worker);
        reader_notify(reader);
    }
    worker_unpin_done(&reader->worker);
}

int reader_next(struct reader *reader, struct lanebus_message *message, bool keep)
{
    int r = check_usable(reader);
    if (r < 0)
        return r;
    if (!keep)
        reader_release(reader);
    else if (reader->streak.at)
        pins_keep(&reader->pins, reader->taken);

    int64_t now = 0;
    do {
        r = choose_ring(reader, &now);
        if (r < 0 && r != -EAGAIN)
            break;
        if (choose_lease(reader))
            r = reader->options.browse ? show_leased(reader, message, keep)
                                       : deliver_returned(reader, message, &now);
        else if (r == 0)
            r = deliver_taken(reader, message);
        if (r == NEXT_CANDIDATE && !keep)
            pins_release(&reader->pins);
    } while (r == NEXT_CANDIDATE);

    if (r == 0) {
        message->missed = progress_take_untold(reader);
        PROBE(receive, reader->channel, message->priority, message->size, message->serial,
              message->sender);
    }
    if (keep && r == -EAGAIN)
        return r;
    r = conclude(reader, r);
    reader->is_drained = r == -EAGAIN && !reader->options.is_leased && !reader->options.browse;
    return r;
}

int reader_peek(struct reader *reader)
{
    struct streak *streak = &reader->streak;
    if (reader_stays_empty(reader))
        return -EAGAIN;
    if (streak->at && streak_guess_at(streak, streak->at) &&
        streak_includes(streak, streak->at, &(uint64_t){ 0 }) && merge_is_quiet(&reader->merge))
        return streak->like.priority;

    int r = check_usable(reader);
    if (r < 0)
        return r;
    r = choose_ring(reader, &(int64_t){ 0 });
    const struct heap_entry *lease = r == 0 || r == -EAGAIN ? choose_lease(reader) : NULL;
    if (lease)
        return (int)(load_relaxed(&reader->channel->leases[lease->item].ring) % LANES);
    return r < 0 ? conclude(reader, r) : (int)(reader->taken->walker.ring % LANES);
}
