/* A producer or a consumer as the daemon knows it: from the slot that it is given, to the clean-up
 * after its close or its death. */
#pragma once

#include "daemon/ledger.h"
#include "daemon/subscriber.h"
#include "shm/control.h"

TAILQ_HEAD(member_list, member);

/* The bus handle at the other end of a connection. It states its own id when it comes back, so that
 * proves nothing without the uid. */
struct client {
    uint64_t id;
    uid_t uid;
    pid_t pid;
    struct member_list members;
};

struct member {
    uint64_t id, client_id;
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
    struct member_list *list; /* that of its client, or that of the orphans */
    TAILQ_ENTRY(member) link;
};

struct members {
    struct registry *registry;
    void *by_id;                /* a tsearch() tree */
    struct member_list orphans; /* those without a connection: see reaper.h */
};

/* Gives a client what an open has asked for: a slot, a subscription and descriptors. */
int members_admit(struct members *members, struct client *client, struct hosted *hosted,
                  const struct control_request *request, struct member **out, int fds[OBJECTS]);

/* Takes over, as an orphan, a member of an earlier daemon's. */
int members_adopt(struct members *members, struct hosted *hosted, enum role role, uint32_t slot,
                  const struct ledger_member *entry);

/* Writes it to the ledger, after a change. */
int member_record(const struct member *member);

struct member *members_find(const struct members *members, uint64_t id);

/* Cleans up after it, and frees it. Returns its channel, which may be due to go. */
struct hosted *members_dismiss(struct members *members, struct member *member);

/* Frees a channel's members without cleaning up after them, since they may be alive. */
void members_forget(struct members *members, struct hosted *hosted);
