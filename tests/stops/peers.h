/* The healthy clients of a scene, in the test's own process. Their steps, but for one, never call
 * the daemon. */
#ifndef TESTS_STOPS_PEERS_H
#define TESTS_STOPS_PEERS_H

#include "tests/stops/scene.h"

/* More sends than it takes for a producer to leave its fence out. */
enum { QUIET_RUN = 4100 };

/* Also makes the channel. */
void peers_open(struct lanebus *bus, const struct scene *played);

/* Messages of every size and lane in turn. Any six of them fill a third of the channel. */
struct parcel mixed_parcel(unsigned index);

void peers_send_one(void);
void peers_send_mixed(void);
void peers_send_expiring(void); /* returns once they have expired */
void peers_overflow(void);
void peers_send_quiet_run(void);
void peers_block_on_full_channel(void);
void peers_drain(void);

/* Leaves the actor's producer alone. This calls the daemon, as does the next send, which opens
 * theirs again. */
void peers_close_producer(void);

/* Starts the sleepers if need be, and waits until all sleep. */
void peers_fall_asleep(void);

/* Sends a little, which must all arrive. */
void peers_exchange(void);

/* Exchanges enough to reuse every block many times. */
void peers_go_on(void);

/* Whether the daemon knows of no client but the peers. */
bool peers_are_alone(struct lanebus *bus);

/* Waits until no message is left, without sending one or waking anybody. */
void peers_finish_work(struct lanebus *bus, bool daemon_was_killed);

/* Checks every subscription's account, and the daemon's counts. */
void peers_close(struct lanebus *bus);

#endif
