/* A producer or a consumer as the daemon knows it: from the slot that it is given, to the clean-up
 * after its close or its death. */
#pragma once

#include "daemon/ledger.h"
#include "daemon/subscriber.h"
#include "shm/control.h"

TAILQ_HEAD(member_list, member);

struct member {
    uint64_t id, client;
    uid_t uid;
    struct hosted *hosted;
    enum role role;
    uint32_t slot;
    struct lanebus_failure identity;

    /* Of a consumer. */
    struct subscriber *subscriber; /* NULL for a browser */
    bool began_subscription, may_relay, is_detached;
    uint32_t block;

    uint64_t round;           /* the latest in which it was tested as an orphan */
    struct member_list *list; /* that of its connection, or that of the orphans */
    TAILQ_ENTRY(member) link;
};

struct members {
    struct registry *registry;
    void *by_id; /* a tsearch() tree */

    /* Their connection has gone. That only says when to look: the lock says who is dead. */
    struct member_list orphans;
    uint64_t round;      /* raised to have them all tested again */
    bool some_have_died; /* since the caller last cleared this */
};

/* Gives a member, of which `hosted`, `list`, `client`, `uid` and the pid are set, what an open has
 * asked for: its slot, its subscription, and the descriptors to send to it. */
int members_admit(struct members *members, const struct member *applicant,
                  const struct control_request *request, struct member **out, int fds[2]);

/* Takes over, as an orphan, a member of an earlier daemon's. */
int members_adopt(struct members *members, struct hosted *hosted, enum role role, uint32_t slot,
                  const struct ledger_member *entry);

/* Writes it to the ledger, after a change. */
int member_record(const struct member *member);

struct member *members_find(const struct members *members, uint64_t id);
void members_remove(struct members *members, struct member *member);
void members_orphan(struct members *members, struct member_list *list);

/* Removes dead orphans until a deadline. Returns whether it has tested all in this round. */
bool members_reap(struct members *members, int64_t deadline);

/* Tests one member of a live connection, a different one each time. A hang-up never comes if a
 * forked child holds the socket, but then all of them are dead, and it orphans them. */
void members_spot_check(struct members *members, struct member_list *list);

/* Removes the dead among the orphans of one channel, if it has few. */
void members_reap_channel(struct members *members, struct hosted *hosted);

/* Frees a channel's members without cleaning up after them, since they may be alive. */
void members_forget(struct members *members, struct hosted *hosted);
