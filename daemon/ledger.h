/* What the next daemon needs to take a channel over: one file for each, in the bus folder, that
 * only the daemon writes. It need not survive a reboot, so it is never synced.
 *
 * Each change is one write within one page, which a kill cannot tear. What shared memory has and
 * the ledger lacks was being made or removed, and the next daemon clears it away. */
#pragma once

#include "daemon/hosted.h"

enum ledger_state {
    LEDGER_LIVE,
    LEDGER_DORMANT, /* it was empty and unused, so it has no shared memory to take over */
    LEDGER_DELETED, /* its clients may not have been told yet */
};

struct ledger_head {
    uint32_t version; /* CONTROL_VERSION; it comes first in every version */
    bool is_static, is_from_config;
    uint8_t state; /* enum ledger_state */
    char boot_id[BOOT_ID_SIZE];
    char name[LANEBUS_NAME_MAX + 1];
    char journal_file[JOURNAL_FILE_SIZE];
    struct objects objects;
    struct lanebus_settings settings;
    struct geometry geometry;
};

/* All zeros for a free slot. */
struct ledger_member {
    uint64_t id, client;
    int32_t pid;
    uint32_t uid;
    uint32_t subscription; /* NO_SUBSCRIPTION if it has none */
    bool is_leased, began_subscription, may_relay, is_detached;
    char label[LANEBUS_LABEL_MAX + 1];
};

struct ledger_subscription {
    bool is_shared;
    char name[LANEBUS_NAME_MAX + 1];
};

/* The holders of one slot number. */
struct ledger_row {
    _Alignas(512) struct ledger_member members[ROLES];
    struct ledger_subscription subscription;
};

struct ledger {
    struct ledger_head head;
    struct ledger_row rows[];
};

void ledger_describe(struct ledger_head *head, const struct hosted *hosted);

int ledger_write_head(const struct hosted *hosted, enum ledger_state state);
int ledger_write_member(const struct hosted *hosted, enum role role, uint32_t slot,
                        const struct ledger_member *member);
int ledger_write_subscription(const struct hosted *hosted, uint32_t slot,
                              const struct ledger_subscription *subscription);
bool ledger_exists(const struct home *home, uint64_t id);
void ledger_remove(const struct home *home, uint64_t id);

/* -EPROTO: it is of another version. -EIDRM: it is not whole, or not of this boot. The caller frees
 * it after any result. */
int ledger_read(const struct home *home, uint64_t id, struct ledger **out, uint32_t *row_count);

/* Goes by the clients' locks in the bus folder, so it needs no shared memory. */
bool ledger_has_live_client(const struct home *home, const struct ledger *ledger,
                            uint32_t row_count);
