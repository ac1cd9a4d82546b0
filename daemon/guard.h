/* Keeps the daemon alive when a client truncates a channel. POSIX shared memory cannot be sealed,
 * so any access to it may raise SIGBUS. The handler puts zeros in the place of all the channel's
 * mappings, which the daemon then finds wiped (salvage.h).
 *
 * A signal's handler belongs to the process, so this state does too. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "shm/channel.h"

struct guarded {
    struct channel *channel; /* NULL unless it is guarded */
    LIST_ENTRY(guarded) link;
};

/* Takes over SIGBUS. One that is not a channel's goes to the earlier handler. */
void guard_install(void);

/* From after the channel is mapped until before it is unmapped. */
void guard_add(struct guarded *guarded, struct channel *channel);
void guard_remove(struct guarded *guarded);

/* Makes a thread look again at the futex that it sleeps on, whose page may have been replaced. */
void guard_nudge(pthread_t thread);
