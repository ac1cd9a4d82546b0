/* The supervisor's side of one channel: its client processes, and its rounds. */
#pragma once

#include "tests/soak/actor.h"

struct totals {
    uint64_t channels, rounds, clients;
    uint64_t sent, delivered, redelivered, in_doubt;
    uint64_t accounts, exact_accounts, missed;
    uint64_t counted_twice; /* losses that a worker was killed in the middle of counting */
    struct lanebus_losses losses;
    uint64_t kills, pauses, daemon_kills, daemon_pauses, daemon_restarts;
    uint32_t most_senders;
};

struct stage {
    enum profile profile;
    struct plan plan;
    struct book *book;
    struct lanebus *bus;
    struct totals *totals;
    uint64_t random;
    /* Keeps the channel and its counts in being, and sends the closing messages. */
    struct lanebus_producer *anchor;
    struct actor actors[MAX_ACTORS];
    unsigned actor_count;
    bool is_idle; /* it has no client processes */
    unsigned rounds_left;
    int64_t phase_end; /* of running; for the other phases, the deadline */
    uint64_t sent_before;
    struct lanebus_losses losses_before;
};

/* stage.c. These call the daemon. */

/* Starts the clients of an idle stage, on a new channel unless it has kept one. */
void stage_start(struct stage *stage);

/* Moves on to the next phase if it can. With `wind_down` it makes for being idle. */
void stage_advance(struct stage *stage, bool wind_down);
void stage_change_settings(struct stage *stage);
void stage_delete_channel(struct stage *stage);

/* cast.c */

/* Reaps, replaces, signals and continues the processes, as each is due. */
void cast_tend(struct stage *stage);
void cast_deal_fault(struct stage *stage);

/* From a millisecond up. A few outlast the timers that the bus has of its own. */
int64_t random_pause(uint64_t *random);

/* audit.c */

/* Compares the book of a finished round with the channel's own counts. */
void audit_round(struct stage *stage, const struct lanebus_channel_stat *stat);

/* For a new subscription, or a new round. */
void account_wipe(const struct book *book, struct account *account);
