/* How one daemon follows another: what it leaves, and what the next takes over or restores. */
#pragma once

#include "daemon/member.h"

struct succession {
    struct members *members;
    void *claimed; /* at the start: a tsearch() set of the journals that have a channel */
    int error;     /* a shortage while it took over */
};

/* Adopts the channels in shared memory, restores those that are only on disk, and removes the rest
 * of what was left. */
int succession_take_over(struct succession *succession);

/* -ESTALE if a ghost still has that name, after another try to restore it. */
int succession_check_ghosts(struct succession *succession, const char *name);

/* Lets go of those whose clients have gone. */
void succession_sweep_ghosts(struct succession *succession);

/* A client has closed that member, or all that it had on the channel of that name. */
void succession_note_close(struct succession *succession, uid_t uid, uint64_t client,
                           uint64_t member, const char *name);

/* -ENOENT if no ghost has that name. */
int succession_delete_ghost(struct succession *succession, const char *name);

/* Channels that have clients always stay. So do the others, unless the bus `has_ended`. */
void succession_leave(struct succession *succession, bool has_ended);
