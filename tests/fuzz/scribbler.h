/* Stray writes into the memory of a channel. */
#pragma once

#include "shm/channel.h"
#include "tests/fuzz/steps.h"

/* Writes at once, into one of the structures that are in use. */
void scribble(struct channel *channel, struct step step);

/* Stands for a writer on another CPU. It lets some loads from shared memory pass, in this thread,
 * and changes the word of the next just before it is read. So it finds a value that is checked and
 * then loaded again. Or it changes that word before every load of the daemon's from then on, which
 * finds a loop that has no bound. */
void scribbler_lie_in_wait(struct step step);
void scribbler_leave(void);
