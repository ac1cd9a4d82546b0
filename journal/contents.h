/* What a journal comes to once all its records are applied. */
#pragma once

#include "journal/scan.h"
#include "lanebus.h"

/* All pointers lead into the mapped file. */
struct journal_subscriber {
    char name[LANEBUS_NAME_MAX + 1];
    const uint64_t *cursors; /* one for each of the progress's rings */
    const struct journal_lease *leases;
    uint32_t lease_count;
};

struct journal_contents {
    struct journal_scan scan;
    const char *name;
    struct lanebus_settings settings;

    int64_t boot_time;
    const struct journal_record *final; /* the last progress, if it is marked so */
    const struct journal_ring *rings;   /* in rising order; any other is all live */
    uint32_t ring_count;
    struct journal_subscriber *subscribers;
    uint32_t subscriber_count;

    /* The messages that are not finished, by ring and then by place. Some may have expired. */
    const struct journal_record **messages;
    size_t message_count;
};

/* Succeeds despite damage, which `scan` then tells of, as long as the channel's description is
 * whole. Free it after any result. */
int journal_load(struct journal_contents *contents, int folder_fd, const char *file);
void journal_free(struct journal_contents *contents);

/* For a file that stays while consumers go on. Cutting it short works on a full disk too. */
void journal_revoke_final(int folder_fd, const char *file);

/* The index of the first live message at or after that place. */
size_t journal_find(const struct journal_contents *contents, uint32_t ring, uint64_t seq);

static inline const struct journal_message *journal_message_of(const struct journal_record *record)
{
    return journal_body(record);
}
