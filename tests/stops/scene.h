/* A scene is a script, which a process of its own acts out on CHANNEL, among healthy peers. The
 * victim is that actor or the daemon. A script must hold whatever the peers do in a pause. */
#ifndef TESTS_STOPS_SCENE_H
#define TESTS_STOPS_SCENE_H

#include "tests/stops/taker.h"

/* A second channel, which a script may make and delete, and a third for dead letters. */
#define SIDE_CHANNEL "side"
#define DEAD_LETTERS "dead"

enum { CAPACITY = 64, PRODUCERS_MAX = 3, SLEEPERS_MAX = 8 };

enum victim { ACTOR = 1, DAEMON = 2 };

struct scene {
    const char *name;
    void (*script)(struct lanebus *bus);
    unsigned victims;
    struct lanebus_settings settings;    /* apart from the limits */
    void (*set_up)(struct lanebus *bus); /* or NULL; nobody halts in it */

    /* The peers are a producer and a consumer, the witness, and these. */
    const char *subscription; /* of the witness and the sleepers */
    unsigned sleepers;        /* the first is woken directly, and the second polls a descriptor */
    bool has_laggard;         /* a lossy consumer that reads only at the end */

    unsigned actor_units; /* the most memory that its rings may keep, if the scene knows */
    bool loses;           /* the witness may miss messages */
    bool may_fill;        /* the actor's subscription may keep the peers from sending */
};

/* Each list ends with a scene that has no name. */
extern const struct scene sending_scenes[], receiving_scenes[], working_scenes[], daemon_scenes[];

#define SCENE_LISTS                                                                                \
    {                                                                                              \
        sending_scenes, receiving_scenes, working_scenes, daemon_scenes                            \
    }

/* For scripts: the test's process takes a step, such as those of peers.h. The first waits for that.
 * The second returns at once, and the step is taken when the actor sleeps. */
void cue(void (*step)(void));
void cue_once_asleep(void (*step)(void));

/* Steps. */
void pause_daemon(void);
void continue_daemon(void);
void restart_daemon(void);

/* Commits a transaction of every size and lane. */
void commit_mixed(struct lanebus_producer *producer);

/* Ends the actor without closing anything. */
void die(void);

#endif
