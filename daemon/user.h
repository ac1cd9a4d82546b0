/* What each user has of the daemon: connections, channels, memory, threads and time. */
#pragma once

#include <sys/queue.h>

#include "daemon/config.h"

struct user {
    uid_t uid;
    const struct quota *quota; /* NULL for root and for the daemon's own user */
    struct quota use;

    /* See connection.h. */
    uint64_t turn;
    int64_t spent_ns; /* and not yet paid for by its slices, as of that turn */
    TAILQ_HEAD(, connection) waiting;
    bool is_backlogged;
    TAILQ_ENTRY(user) backlogged;
};

struct users {
    const struct config *config;
    void *by_uid; /* a tsearch() tree */
};

/* A user lasts until users_free(). */
int users_get(struct users *users, uid_t uid, struct user **out);
void users_free(struct users *users);

/* Root and the daemon's own user can read and write all its files, so nothing binds them. */
bool user_is_trusted(uid_t uid);

/* -EDQUOT if that much more would not fit. */
int user_check_quota(const struct user *user, struct quota more);
void user_charge(struct user *user, struct quota more);
void user_refund(struct user *user, struct quota less);

/* Its memory is that of its payloads, headers and cursors, all at their limits. */
struct quota quota_of_channel(const struct lanebus_settings *settings);
