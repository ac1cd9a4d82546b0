/* Finds the members that have gone without a close.
 *
 * A member without a connection is an orphan. That only says when to look: its lock says whether it
 * is dead. Orphans are tested in rounds, soon at first and then once a second, until they are dead
 * or their client has a connection again. */
#pragma once

#include "daemon/member.h"
#include "daemon/sweeper.h"

struct reaper {
    struct members *members;
    struct sweeper *sweeper;
    void *clients; /* a tsearch() tree of those that are connected */
    uint64_t round;
    int64_t next_round, pause_ns;
};

void reaper_init(struct reaper *reaper, struct members *members, struct sweeper *sweeper);

/* From now on the client has this id, and gets back its orphans as they are found alive. */
void reaper_introduce(struct reaper *reaper, struct client *client, uint64_t id);

/* Its connection has ended. */
void reaper_see_off(struct reaper *reaper, struct client *client);

/* Tests one member of a connected client, a different one each time. A hang-up never comes if a
 * forked child holds the socket, but then all of them are dead, and this orphans them. */
void reaper_spot_check(struct reaper *reaper, struct client *client);

/* Has the next reaper_continue() start a round. */
void reaper_look_now(struct reaper *reaper);

/* Tests the orphans that are due, until a deadline. Returns when to call again. */
int64_t reaper_continue(struct reaper *reaper, int64_t deadline);

/* Tests those of one channel at once, if it has few members. Returns whether some were dead. */
bool reaper_check_channel(struct reaper *reaper, struct hosted *hosted);
