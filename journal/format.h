/* A journal on disk (docs/journal.md): a header, then checksummed records in numbered batches.
 * Users' files have this layout, so it changes only with a new version and a migration. */
#pragma once

#include <stdint.h>

#define JOURNAL_MAGIC   "lanebusJ"
#define JOURNAL_VERSION 1
#define JOURNAL_SUFFIX  ".journal"
#define JOURNAL_ALIGN   8

/* The first batch of a file holds all that was live when the file was made. */
#define JOURNAL_CHECKPOINT 1

struct journal_header {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* of what follows in the header */
    uint64_t salt;     /* seeds every checksum, so that no payload can pass for a record */
    char boot_id[40];
};

enum journal_type {
    JOURNAL_DESCRIPTION = 1, /* the channel's name, then each setting's name and value, with NULs */
    JOURNAL_PROGRESS,
    JOURNAL_MESSAGE,
    JOURNAL_GROUP_END, /* a uint64_t: how many transacted messages precede it in its group */
    JOURNAL_BATCH_END, /* empty; the file is synced after it */
};

enum journal_flag {
    JOURNAL_PROPERTIES = 1 << 0, /* the payload ends with them, and with their size in 2 bytes */
    JOURNAL_NO_ID = 1 << 1,
    JOURNAL_TRANSACTED = 1 << 2, /* it counts only if its whole group does */
    JOURNAL_FINAL = 1 << 3,      /* of progress: no consumer has been attached since */
};

/* Its body follows, padded with zeros to JOURNAL_ALIGN. */
struct journal_record {
    uint32_t checksum; /* of the rest and the body, seeded with the salt + the record's offset */
    uint32_t size;     /* of the body */
    union {
        uint32_t batch;
        uint32_t size_check; /* in a recording */
    };
    uint8_t type, flags;
    uint16_t ring; /* of a message: its producer's slot * 10 + its priority */
};

/* The payload follows. */
struct journal_message {
    uint64_t seq; /* its place in its ring */
    uint64_t ticket, sender;
    int64_t sent;   /* ns since the Unix epoch */
    int64_t expiry; /* ns since boot, or INT64_MAX; a recording has the message's moment here */
    int32_t pid;
    uint32_t uid;
};

#define JOURNAL_MESSAGE_OVERHEAD (sizeof(struct journal_record) + sizeof(struct journal_message))

/* Followed by its rings, then its subscriptions. The latest one replaces all before it. */
struct journal_progress {
    int64_t boot_time; /* ns since the Unix epoch, as the date then stood */
    uint32_t ring_count, subscription_count;
};

struct journal_ring {
    uint64_t floor;        /* messages before it are finished, unless they are leased */
    uint64_t doubtful_end; /* messages before it may have been delivered before a power cut */
    uint32_t ring, unused;
};

/* Followed by its name, padded; a uint64_t cursor for each ring; and its leases. */
struct journal_subscription {
    uint32_t name_size, lease_count;
};

struct journal_lease {
    uint64_t seq;
    uint32_t deliveries, deliveries_forgiven;
    uint32_t ring, is_parked;
};

_Static_assert(sizeof(struct journal_header) == 64 && sizeof(struct journal_record) == 16 &&
                   sizeof(struct journal_message) == 48 && sizeof(struct journal_progress) == 16 &&
                   sizeof(struct journal_ring) == 24 && sizeof(struct journal_lease) == 24,
               "the format changed");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format is little-endian");

static inline uint64_t journal_padded(uint64_t size)
{
    return (size + JOURNAL_ALIGN - 1) / JOURNAL_ALIGN * JOURNAL_ALIGN;
}

static inline uint64_t journal_footprint(const struct journal_record *record)
{
    return sizeof *record + journal_padded(record->size);
}

static inline const void *journal_body(const struct journal_record *record)
{
    return record + 1;
}

/* Recordings have the same header and records, under a magic and a version of their own. */
struct journal_kind {
    const char *magic, *noun;
    uint32_t version;
};

#define JOURNAL_KIND (&(const struct journal_kind){ JOURNAL_MAGIC, "journal", JOURNAL_VERSION })

struct journal_header journal_header_make(const struct journal_kind *kind, uint64_t salt,
                                          const char *boot_id);

/* -EBADMSG: it is of another kind, or damaged. -EPROTO: it is of a later version. */
int journal_header_check(const struct journal_header *header, const struct journal_kind *kind);

/* Pads a record whose other fields and body are in place, and gives it its checksum. */
void journal_record_seal(struct journal_record *record, uint64_t salt, uint64_t offset);

uint32_t journal_header_checksum(const struct journal_header *header);
uint32_t journal_record_checksum(const struct journal_record *record, uint64_t salt,
                                 uint64_t offset);
