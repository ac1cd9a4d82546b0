/* A channel as the daemon holds it: its two shared-memory objects, its settings, and who has which
 * slot. The daemon trusts this, never what clients can write. */
#pragma once

#include <sys/queue.h>

#include "daemon/guard.h"
#include "daemon/objects.h"
#include "daemon/profile.h"
#include "daemon/table.h"
#include "daemon/user.h"
#include "shm/lease.h"

enum role { PRODUCER, CONSUMER, ROLES };

#define JOURNAL_FILE_SIZE 48

/* For insque(). */
struct circle {
    struct circle *next, *previous;
};

struct hosted {
    struct channel channel;
    const struct lanebus_settings *settings; /* a profile */
    const struct home *home;
    struct objects objects; /* their id is the channel's, and names its ledger too */
    struct guarded guarded;
    struct user *user; /* its owner, who is charged for it */
    bool is_static, is_from_config;
    bool is_deleted;             /* out of the registry; it stays until its members have gone */
    struct table members[ROLES]; /* of struct member */
    struct table subscriptions;  /* of struct subscriber */
    uint32_t named_count;
    struct senders *senders;
    int lock_fd; /* the cursors object, in which each member locks one byte */

    struct recorder *recorder;
    char journal_file[JOURNAL_FILE_SIZE]; /* empty if it does not persist */
    bool journal_was_damaged;

    int64_t keep_until; /* a dynamic one that only its messages keep; on EXPIRY_CLOCK; else 0 */
    int64_t leases_due; /* when its leases need another look; 0 if it has never had any */
    struct circle leasing;
    struct lease_review {
        struct lease_scan scan; /* where it goes on; all zeros between two reviews */
        int64_t next_deadline;
    } review;
    uint32_t lease_hint;              /* for lease_allocate() */
    int64_t dead_letters_quiet_until; /* no further failure to move them is logged before */
};

/* `settings` are complete, and `id` is unique on the bus. */
int hosted_create(const struct home *home, struct profiles *profiles, uint64_t id, const char *name,
                  const struct lanebus_settings *settings, struct hosted **out);

struct ledger_head;

/* Maps the objects that an earlier daemon made. -ESTALE: they have been removed. */
int hosted_reopen(const struct home *home, struct profiles *profiles,
                  const struct ledger_head *head, struct hosted **out);

/* False after a truncation. */
bool hosted_has_its_size(const struct hosted *hosted);

/* False after a write over the start of an object. Any thread may call these two. */
bool hosted_is_sealed(const struct hosted *hosted);
void hosted_break_seals(const struct hosted *hosted);

/* For one that fails those: tells the clients that are still alive that it is deleted. */
void hosted_abandon(struct hosted *hosted);

void hosted_free(struct hosted *hosted);

/* Removes its ledger and its objects, and frees it. A journal stays. */
void hosted_discard(struct hosted *hosted);

/* Opens both objects anew for a member. The second holds its lock. */
int hosted_open_for(const struct hosted *hosted, uint64_t member, enum role role, int fds[OBJECTS]);
bool hosted_is_locked_by(const struct hosted *hosted, uint64_t member);

static inline bool hosted_has_members(const struct hosted *hosted)
{
    return hosted->members[PRODUCER].count || hosted->members[CONSUMER].count;
}
