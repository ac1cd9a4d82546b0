#include "daemon/snapshot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/log.h"
#include "daemon/subscriber.h"
#include "daemon/survey.h"
#include "shm/lease.h"
#include "shm/settings.h"

int outline_update(struct outline *outline, const struct hosted *hosted)
{
    struct outline_subscription *all = calloc(hosted->named_count + 1, sizeof *all);
    if (!all)
        return daemon_out_of_memory();
    free(outline->subscriptions);
    *outline = (struct outline){ *hosted->settings, 0, all };
    for (uint32_t slot = 0; slot < hosted->subscriptions.size; slot++) {
        const struct subscriber *subscriber = subscriber_at(hosted, slot);
        if (subscriber && subscriber->is_shared) {
            all[outline->subscription_count].slot = slot;
            snprintf(all[outline->subscription_count++].name, sizeof all->name, "%s",
                     subscriber->name);
        }
    }
    return 0;
}

/* As text, so that it still reads when the struct has changed. */
void snapshot_describe(struct segment *segment, const struct channel *channel,
                       const struct outline *outline)
{
    char body[4096], *end = stpcpy(body, channel->name) + 1;
    for (size_t i = 0; settings_info(i); i++) {
        end = stpcpy(end, settings_info(i)->name) + 1;
        settings_format(&outline->settings, i, end);
        end += strlen(end) + 1;
    }
    segment_append(segment, JOURNAL_DESCRIPTION, 0, body, end - body);
}

static uint64_t write_rings(FILE *out, struct census *census, uint32_t count)
{
    uint64_t live_size = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t number = census->rings[i];
        const struct ring *ring = channel_ring(census->channel, number);
        struct journal_ring entry = { load_acquire(&ring->floor), load_relaxed(&ring->doubtful_end),
                                      number, 0 };
        fwrite(&entry, sizeof entry, 1, out);

        struct walker at_floor = { 0 };
        struct position tail = census_count(census, number)->tail;
        walker_init(&at_floor, census->channel, number);
        if (entry.floor < tail.seq && walker_seek(&at_floor, census->channel, entry.floor) == 0)
            live_size += excess(tail.seq, at_floor.position.seq) * JOURNAL_MESSAGE_OVERHEAD +
                         lead(tail.bytes, at_floor.position.bytes);
    }
    for (unsigned lane = 0; lane < LANES; lane++)
        live_size +=
            census->leased[lane].seq * JOURNAL_MESSAGE_OVERHEAD + census->leased[lane].bytes;
    return live_size;
}

static uint32_t write_leases(FILE *out, const struct channel *channel, uint32_t slot)
{
    uint32_t count = 0;
    struct leased leased;
    uint64_t moves;
    do { /* one that is listed twice counts once */
        moves = lease_own_moves(channel);
        for (struct lease_scan scan = { 0 }; lease_next(channel, &scan);) {
            if (!lease_read(channel, &scan, &leased) || leased.subscription != slot)
                continue;
            struct journal_lease entry = { leased.seq, load_relaxed(&scan.lease->deliveries),
                                           load_relaxed(&scan.lease->deliveries_forgiven),
                                           leased.ring, lease_state(scan.word) >= LEASE_SPENT };
            count += fwrite(&entry, sizeof entry, 1, out);
        }
    } while (lease_own_moves(channel) != moves);
    return count;
}

/* The cursors after the floors, and the leases after both, so that no message falls between. */
static void write_subscription(FILE *out, const struct census *census, uint32_t rings,
                               const struct outline_subscription *subscription)
{
    struct journal_subscription head = { .name_size = strlen(subscription->name) };
    long start = ftell(out);
    fwrite(&head, sizeof head, 1, out);
    fwrite(subscription->name, 1, journal_padded(head.name_size), out);
    for (uint32_t i = 0; i < rings; i++) {
        uint32_t ring = census->rings[i];
        uint64_t cursor = cursor_load(census->channel, subscription->slot, ring,
                                      census_count(census, ring)->tail.seq)
                              .seq;
        fwrite(&cursor, sizeof cursor, 1, out);
    }
    head.lease_count = rings ? write_leases(out, census->channel, subscription->slot) : 0;

    long end = ftell(out);
    fseek(out, start, SEEK_SET);
    fwrite(&head, sizeof head, 1, out);
    fseek(out, end, SEEK_SET);
}

int snapshot_progress(struct channel *channel, const struct outline *outline,
                      struct progress *progress)
{
    *progress = (struct progress){ 0 };
    struct survey survey;
    int r = survey_take(&survey, channel);
    FILE *out = r < 0 ? NULL : open_memstream(&progress->body, &progress->size);
    if (out) {
        uint32_t rings = channel->geometry.journals ? survey.census.ring_count : 0;
        struct journal_progress head = { clock_ns(CLOCK_REALTIME) - clock_ns(EXPIRY_CLOCK), rings,
                                         outline->subscription_count };
        fwrite(&head, sizeof head, 1, out);
        progress->live_size = write_rings(out, &survey.census, rings);
        for (uint32_t i = 0; i < outline->subscription_count; i++)
            write_subscription(out, &survey.census, rings, &outline->subscriptions[i]);
    }
    survey_end(&survey);
    bool has_failed = !out || ferror(out);
    has_failed |= out && fclose(out) != 0;
    return r < 0 ? r : has_failed ? -ENOMEM : 0;
}

bool progress_equals(const struct progress *a, const struct progress *b)
{
    size_t skipped = offsetof(struct journal_progress, ring_count);
    return a->size == b->size && a->size >= skipped &&
           memcmp(a->body + skipped, b->body + skipped, a->size - skipped) == 0;
}
