#include "daemon/restore.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/own_writer.h"
#include "daemon/provision.h"
#include "daemon/subscriber.h"
#include "journal/contents.h"
#include "shm/lease.h"
#include "shm/subscription.h"

/* Messages keep their rings and their tickets. Their places are numbered afresh, without gaps. */
struct restoration {
    struct registry *registry;
    struct hosted *hosted;
    struct journal_contents *contents;
    int64_t clock_shift; /* from the journal's times since boot to this boot's */
};

static uint64_t new_place(const struct journal_contents *contents, uint32_t ring, uint64_t seq)
{
    return journal_find(contents, ring, seq) - journal_find(contents, ring, 0);
}

static int64_t expiry_of(const struct restoration *restoration, const struct journal_record *record)
{
    int64_t expiry = journal_message_of(record)->expiry;
    return expiry == NEVER || __builtin_add_overflow(expiry, restoration->clock_shift, &expiry)
               ? NEVER
               : expiry;
}

static size_t payload_size(const struct journal_record *record)
{
    return record->size - sizeof(struct journal_message);
}

/* Returns how many had expired. */
static uint64_t drop_unusable(const struct restoration *restoration)
{
    struct journal_contents *contents = restoration->contents;
    const struct geometry *g = &restoration->hosted->channel.geometry;
    int64_t now = clock_ns(EXPIRY_CLOCK);
    size_t kept = 0, expired = 0;
    for (size_t i = 0; i < contents->message_count; i++) {
        const struct journal_record *record = contents->messages[i];
        if (record->ring >= g->max_producers * LANES || payload_size(record) > g->max_message_size)
            journal_scan_note_damage(&contents->scan, (const char *)record - contents->scan.data);
        else if (expiry_of(restoration, record) <= now)
            expired++;
        else
            contents->messages[kept++] = record;
    }
    contents->message_count = kept;
    return expired;
}

static int write_message(const struct restoration *restoration, struct writer *writer,
                         const struct journal_record *record)
{
    const struct journal_message *message = journal_message_of(record);
    struct draft draft;
    int r = writer_begin(writer, record->ring % LANES, payload_size(record), &draft);
    if (r < 0)
        return r;
    memcpy(draft.payload, message + 1, draft.size);
    draft.flags = record->flags & JOURNAL_PROPERTIES ? RECORD_PROPERTIES : 0;
    struct origin origin = { message->sender, message->pid, message->uid,
                             record->flags & JOURNAL_NO_ID ? 0 : UINT64_MAX, 0 };
    writer_finish_restored(writer, &draft,
                           &(struct provenance){ origin, message->ticket, message->sent,
                                                 expiry_of(restoration, record) });

    _Atomic uint64_t *tickets = &writer->signals->tickets;
    if (record == restoration->contents->messages[0] ||
        !ticket_before(message->ticket, load_relaxed(tickets)))
        store_relaxed(tickets, message->ticket + 1);
    registry_note_claimed_id(restoration->registry, message->sender);
    return 0;
}

static int write_slot(const struct restoration *restoration, uint32_t slot)
{
    const struct journal_contents *contents = restoration->contents;
    size_t end = journal_find(contents, (slot + 1) * LANES, 0);
    struct own_writer own;
    int r = own_writer_open(&own, &restoration->hosted->channel, slot, (struct origin){ 0 });
    for (size_t i = journal_find(contents, slot * LANES, 0); r == 0 && i < end; i++)
        r = write_message(restoration, &own.writer, contents->messages[i]);
    own_writer_close(&own);
    return r;
}

/* One that was held counts as having come back. */
static int restore_lease(struct channel *channel, uint32_t subscription,
                         const struct journal_lease *old, uint64_t seq, struct walker *walker,
                         uint32_t *hint)
{
    if (walker->ring != old->ring || walker->position.seq > seq) /* most come in order */
        *walker = (struct walker){ 0 };
    walker_init(walker, channel, old->ring);
    int r = walker_seek(walker, channel, seq);
    if (r < 0 || (r = walker_peek(walker, channel)) <= 0 ||
        (r = lease_allocate(channel, LEASE_OWNER_DAEMON, hint)) < 0)
        return r;
    struct lease *lease = &channel->leases[r];
    uint64_t word = lease_word(1, LEASE_OWNER_DAEMON, old->is_parked ? LEASE_PARKED : LEASE_HELD);
    lease_describe(lease, subscription, walker);
    store_relaxed(&lease->deliveries, old->deliveries);
    store_relaxed(&lease->deliveries_forgiven, old->deliveries_forgiven);
    store_release(&lease->word, word);
    if (!old->is_parked)
        lease_return(channel, lease, word);
    return 0;
}

static uint64_t old_cursor(const struct journal_contents *contents,
                           const struct journal_subscriber *old, uint32_t ring)
{
    for (uint32_t i = 0; i < contents->ring_count; i++)
        if (contents->rings[i].ring == ring)
            return MAX(old->cursors[i], contents->rings[i].floor);
    return 0;
}

static int restore_leases(const struct restoration *restoration,
                          const struct journal_subscriber *old, uint32_t slot)
{
    const struct journal_contents *contents = restoration->contents;
    bool *is_leased =
        old->lease_count ? calloc(contents->message_count + 1, sizeof *is_leased) : NULL;
    int r = old->lease_count && !is_leased ? daemon_out_of_memory() : 0;
    struct walker walker = { 0 };
    uint32_t hint = 0;
    for (uint32_t i = 0; r == 0 && i < old->lease_count; i++) {
        const struct journal_lease *lease = &old->leases[i];
        size_t index = journal_find(contents, lease->ring, lease->seq);
        /* One at or after the cursor was taken as the progress was written, and will come. */
        if (index == journal_find(contents, lease->ring, lease->seq + 1) || is_leased[index] ||
            lease->seq >= old_cursor(contents, old, lease->ring))
            continue;
        is_leased[index] = true;
        r = restore_lease(&restoration->hosted->channel, slot, lease,
                          new_place(contents, lease->ring, lease->seq), &walker, &hint);
    }
    free(is_leased);
    return r;
}

static int restore_subscriptions(const struct restoration *restoration)
{
    const struct journal_contents *contents = restoration->contents;
    struct hosted *hosted = restoration->hosted;
    int r = 0;
    for (uint32_t i = 0; r == 0 && i < contents->subscriber_count; i++) {
        struct subscriber *subscriber;
        if (subscriber_find(hosted, contents->subscribers[i].name, &subscriber) < 0 &&
            (r = subscriber_create_shared(restoration->registry, hosted,
                                          contents->subscribers[i].name, &subscriber)) == 0)
            subscription_end_replay(&hosted->channel, subscriber->slot);
    }
    return r;
}

static int restore_progress(const struct restoration *restoration)
{
    const struct journal_contents *contents = restoration->contents;
    struct channel *channel = &restoration->hosted->channel;
    uint32_t rings = channel->backed.producers * LANES;
    int r = 0;
    for (uint32_t s = 0; r == 0 && s < contents->subscriber_count; s++) {
        const struct journal_subscriber *old = &contents->subscribers[s];
        struct subscriber *subscriber;
        if ((r = subscriber_find(restoration->hosted, old->name, &subscriber)) < 0 ||
            (r = restore_leases(restoration, old, subscriber->slot)) < 0)
            break;
        for (uint32_t i = 0; i < contents->ring_count; i++) {
            const struct journal_ring *ring = &contents->rings[i];
            if (ring->ring < rings)
                lease_skip_to(channel, subscriber->slot, ring->ring,
                              new_place(contents, ring->ring, old->cursors[i]));
        }
    }

    for (uint32_t i = 0; i < contents->ring_count; i++) {
        const struct journal_ring *old = &contents->rings[i];
        if (old->ring >= rings)
            continue;
        raise_to(&channel_ring(channel, old->ring)->floor,
                 new_place(contents, old->ring, old->floor));
        store_relaxed(&channel_ring(channel, old->ring)->doubtful_end,
                      new_place(contents, old->ring, old->doubtful_end));
    }
    for (uint32_t ring = 0; ring < rings && (!contents->final || contents->scan.holes); ring++)
        store_relaxed(&channel_ring(channel, ring)->doubtful_end,
                      load_relaxed(&channel_ring(channel, ring)->tail.seq));
    return r;
}

static int fill(struct restoration *restoration)
{
    const struct journal_contents *contents = restoration->contents;
    struct channel *channel = &restoration->hosted->channel;
    /* Within one boot the clock has gone on, and a change of date does not matter. */
    if (strncmp(contents->scan.header->boot_id, restoration->registry->home->boot_id,
                BOOT_ID_SIZE) != 0)
        restoration->clock_shift = (int64_t)((uint64_t)contents->boot_time -
                                             (clock_ns(CLOCK_REALTIME) - clock_ns(EXPIRY_CLOCK)));
    uint64_t expired = drop_unusable(restoration);

    int r = restore_subscriptions(restoration);
    uint32_t last_slot =
        contents->message_count ? contents->messages[contents->message_count - 1]->ring / LANES : 0;
    for (uint32_t slot = 0; r == 0 && slot <= last_slot; slot++)
        r = write_slot(restoration, slot);
    if (r < 0)
        return r;
    counter_add(&channel->slots[0].expired.counted, expired);
    return restore_progress(restoration);
}

/* Before a checkpoint takes the file's place. */
static int keep_damaged(const struct store *store, const char *file,
                        const struct journal_contents *contents)
{
    char copy[NAME_MAX + 1];
    snprintf(copy, sizeof copy, "%.200s.damaged-%016" PRIx64, file, contents->scan.header->salt);
    if ((linkat(store->fd, file, store->fd, copy, 0) < 0 && errno != EEXIST) ||
        fsync(store->fd) < 0)
        return error_from_errno("it is damaged, and cannot be kept as %s: %m", copy);
    log_event(LOG_WARNING, "journal-damaged", contents->name,
              "the journal of channel \"%s\" is damaged in %zu places, first at byte %zu; %zu "
              "messages are restored, and the file is kept as %s/%s",
              contents->name, contents->scan.holes, contents->scan.first_hole,
              contents->message_count, store->path, copy);
    return 0;
}

static int restore_contents(struct registry *registry, const char *file,
                            struct journal_contents *contents)
{
    struct restoration restoration = { .registry = registry, .contents = contents };
    if (strlen(file) >= sizeof restoration.hosted->journal_file)
        return error_set(-ENAMETOOLONG, "its name has more than %zu bytes",
                         sizeof restoration.hosted->journal_file - 1);
    if (registry_find(registry, contents->name))
        return error_set(-EEXIST, "the bus has another channel \"%s\"", contents->name);
    int r = provision_build(registry, contents->name, &contents->settings, &restoration.hosted);
    if (r < 0)
        return r;

    struct hosted *hosted = restoration.hosted;
    r = fill(&restoration);
    if (r == 0 && contents->scan.holes)
        r = keep_damaged(registry->store, file, contents);
    hosted->is_static = true;
    hosted->journal_was_damaged = contents->scan.holes;
    memcpy(hosted->journal_file, file, strlen(file) + 1);
    if (r == 0)
        r = provision_enter(registry, hosted, false);
    if (r < 0)
        hosted_discard(hosted);
    return r;
}

int restore_channel(struct registry *registry, const char *file)
{
    struct journal_contents contents;
    int r = journal_load(&contents, registry->store->fd, file);
    if (r == 0 && (r = restore_contents(registry, file, &contents)) < 0 && r != -EEXIST)
        ghost_add(&registry->ghosts, contents.name, file);
    if (r < 0) {
        error_format("cannot restore a channel from %s/%s, which is kept: %s",
                     registry->store->path, file, error_text());
        log_error("restore-failed", contents.name);
    }
    journal_free(&contents);
    return r;
}
