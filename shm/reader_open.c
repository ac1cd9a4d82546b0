/* Where a reader starts, and how it leaves. */
#include "shm/reader.h"
#include "shm/subscription.h"
#include "shm/transaction.h"

void reader_init(struct reader *reader, struct channel *channel, uint32_t slot,
                 struct reader_options options, struct carver *memory)
{
    *reader = (struct reader){
        .ringer = { &channel->signals->room, channel },
        .pins = { .channel = channel, .units = channel->consumers[slot].pins },
        .options = options,
        .channel = channel,
        .slot = slot,
    };
    merge_init(&reader->merge, channel, memory);
    trim_init(&reader->trim, channel->geometry.max_producers * LANES, memory);
    if (options.is_leased || options.browse)
        worker_init(&reader->worker, channel, slot, options.subscription, memory);
}

static struct position cursor_of(const struct reader *reader, const struct source *source)
{
    return cursor_load(reader->channel, reader->options.subscription, source->walker.ring,
                       load_acquire(source->walker.floor));
}

/* Where the subscription began in a ring. */
static int find_beginning(struct reader *reader, struct source *source, struct position *beginning)
{
    *beginning = cursor_of(reader, source);
    if (reader->options.is_leased)
        beginning->seq = cursor_start(*beginning);
    source->start = beginning->seq;

    /* The cursor's bytes, if it has any, came from a tail that may have been moving. */
    struct walker exact = source->walker;
    int r = walker_seek(&exact, reader->channel, beginning->seq);
    beginning->bytes = exact.position.bytes;
    if (r == 0 && !reader->options.is_leased)
        position_publish(channel_cursor(reader->channel, reader->options.subscription, exact.ring),
                         exact.position);
    return r;
}

static int start_before_history(struct reader *reader)
{
    struct channel *channel = reader->channel;
    struct merge *merge = &reader->merge;
    bool is_replaying =
        load_relaxed(&channel->states[reader->options.subscription]) & SUBSCRIPTION_REPLAYING;
    struct position keep = { is_replaying ? load_relaxed(&channel->header->history) : 0,
                             channel->geometry.max_bytes };
    int r = 0;
    for (uint32_t i = 0; i < merge->ring_count && r == 0; i++) {
        struct source *source = &merge->sources[merge->rings[i]];
        struct position beginning;
        r = find_beginning(reader, source, &beginning);
        trim_add(&reader->trim, &source->walker, beginning);
    }
    if (r == 0)
        r = trim_to_newest(&reader->trim, channel, keep);

    for (uint32_t i = 0; i < merge->ring_count; i++) {
        struct source *source = &merge->sources[merge->rings[i]];
        source->accounted = MIN(source->walker.position.seq, source->start);
        reader->replaying += source->accounted < source->start;
    }
    if (!reader->replaying)
        subscription_end_replay(channel, reader->options.subscription);
    return r;
}

/* To a browser all that is there now is like history, and nothing after it counts. */
static int start_at_cursors(struct reader *reader)
{
    struct merge *merge = &reader->merge;
    struct position tails[LANES] = { 0 };
    int r = 0;
    for (uint32_t i = 0; i < merge->ring_count && r == 0; i++) {
        uint32_t ring = merge->rings[i];
        struct source *source = &merge->sources[ring];
        if (reader->options.subscription != NO_SUBSCRIPTION)
            r = walker_seek(&source->walker, reader->channel, cursor_of(reader, source).seq);
        if (!reader->options.browse)
            continue;
        if (i == 0 || merge->rings[i - 1] / LANES != ring / LANES)
            transaction_whole_tails(&reader->channel->slots[ring / LANES], TRANSACTION_COMMITTED,
                                    tails);
        source->start = tails[ring % LANES].seq;
    }
    if (reader->options.browse)
        worker_list(&reader->worker, 1u << LEASE_HELD | 1u << LEASE_RETURNED | 1u << LEASE_SPENT |
                                         1u << LEASE_PARKED);
    return r;
}

static bool owns_subscription(const struct reader *reader)
{
    return !reader->options.is_shared && !reader->options.browse;
}

static uint32_t own_state(const struct reader_options *options)
{
    if (options->lossy)
        return SUBSCRIPTION_LOSSY;
    return SUBSCRIPTION_HOLDS | (options->is_leased ? SUBSCRIPTION_LEASED : 0);
}

int reader_open(struct reader *reader)
{
    struct channel *channel = reader->channel;
    const struct reader_options *options = &reader->options;
    struct merge *merge = &reader->merge;
    if (owns_subscription(reader))
        subscription_join(channel, options->subscription, own_state(options));
    merge->ring_count =
        channel_list_rings(channel, merge->rings, channel->geometry.max_producers * LANES);
    for (uint32_t i = 0; i < merge->ring_count; i++)
        walker_init(&merge->sources[merge->rings[i]].walker, channel, merge->rings[i]);

    int r = options->gets_history ? start_before_history(reader) : start_at_cursors(reader);
    if (r == 0)
        r = merge_rebuild(merge);
    if (r < 0 || options->browse)
        return r;
    consumer_announce(channel, reader->slot,
                      CONSUMER_READY | (options->lossy ? 0 : CONSUMER_SERVES));
    return 0;
}

void reader_close(struct reader *reader)
{
    struct channel *channel = reader->channel;
    if (reader->replaying)
        subscription_end_replay(channel, reader->options.subscription);
    /* Under confirm=yes the daemon must first tell producers what is left unacknowledged. */
    if (reader->worker.held.count && !channel->geometry.confirm) {
        worker_give_back_all(&reader->worker);
        bell_wake_consumers(channel);
    } else if (!reader->options.is_leased && owns_subscription(reader)) {
        subscription_leave(channel, reader->options.subscription);
    }
    consumer_leave(channel, reader->slot);
}
