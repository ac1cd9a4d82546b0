/* A link carries one channel one way, on a thread of its own while there is a connection. Its end
 * on the bus, and the messages that it holds, outlast the connection. */
#pragma once

#include <pthread.h>

#include "cli/bridge/bridge.h"
#include "cli/bridge/percent.h"
#include "cli/bridge/tally.h"

#define CAUSE_SIZE 512

struct link;

struct carrier {
    const char *way; /* "core NATS" */
    size_t state_size;
    /* Carries messages while link_runs(), or until it has called link_stumble() or link_fail(). */
    void (*carry)(struct link *link);
    void (*release)(struct link *link); /* what `state` holds; may be NULL */
};

extern const struct carrier core_in, core_out, stream_in, stream_out;

struct link {
    struct bridge *bridge;
    const struct carrier *carrier;
    void *state; /* the carrier's; zeros at first */
    const char *channel;
    struct lanebus_settings settings;
    char title[LANEBUS_NAME_MAX + sizeof " out"];
    char subject[BRIDGE_WORD_MAX + 1 + PERCENT_SIZE(LANEBUS_NAME_MAX)];

    struct lanebus_consumer *consumer; /* of a link that goes out */
    struct lanebus_producer *producer; /* of one that comes in, as are `properties` */
    struct lanebus_properties *properties;

    pthread_t thread;
    struct tally tally;
    bool is_ready;
    char cause[CAUSE_SIZE]; /* of the latest stumble that it reported, and when */
    int64_t cause_ns;
    int64_t quiet_until_ns; /* for link_note() */
};

/* Returns an exit status. Close the link in either case. */
int link_open(struct link *link, struct bridge *bridge, const char *channel, bool out);
void link_close(struct link *link);

/* The body of its thread; `argument` is the link. */
void *link_run(void *argument);

bool link_runs(const struct link *link);

/* Reports what is due, and returns link_runs(). */
bool link_tick(struct link *link);

/* Says once for each connection that messages can flow. */
void link_ready(struct link *link);

/* Reports why it must try again, unless it has just said the same. Returns false. */
bool link_stumble(struct link *link, const char *what, const char *cause);

/* As link_stumble() for the result of a call of libnats, but true if that is NATS_OK. */
bool link_check(struct link *link, natsStatus status, const char *what);

/* Ends and destroys it. Accepts NULL. */
void link_unsubscribe(struct link *link, natsSubscription *subscription);

/* Reports the cause, and ends the bridge. */
void link_fail(struct link *link, const char *cause);

/* Reports a detail about one message, at most once a second; the tally has the count. */
void link_note(struct link *link, const char *format, ...) __attribute__((format(printf, 2, 3)));
