/* What clients and the daemon say to each other, one packet each, on a SOCK_SEQPACKET socket. */
#pragma once

#include <limits.h>

#include "shm/error.h"
#include "shm/geometry.h"
#include "shm/name.h"

/* Covers these packets and the layout of shared memory. */
#define CONTROL_VERSION 1

#define CONTROL_SOCKET_NAME "socket"
#define CONTROL_FDS_MAX     2

/* The serial of a reply that turns the whole connection down. */
#define CONTROL_REFUSAL UINT64_MAX

enum control_operation {
    CONTROL_HELLO, /* a new client is answered with a file that holds its lock */
    CONTROL_CREATE,
    CONTROL_SET,
    CONTROL_GET,
    CONTROL_DELETE,
    CONTROL_STAT,          /* answered with a file: see below */
    CONTROL_OPEN_PRODUCER, /* both opens are answered with the messages and the cursors object */
    CONTROL_OPEN_CONSUMER,
    CONTROL_CLOSE, /* has no answer */
    CONTROL_STOP,
    CONTROL_REVIEW, /* an attachment has spent a message; has no answer */
    CONTROL_PURGE,
    CONTROL_PURGE_PARKED,
    CONTROL_RETRY,
    CONTROL_UNSUBSCRIBE,
};

enum control_flag {
    CONTROL_MAY_CREATE = 1 << 0,
    CONTROL_NO_MEMBARRIER = 1 << 1,
    CONTROL_LOSSY = 1 << 2,
    CONTROL_BROWSE = 1 << 3,
    CONTROL_DIRECT_WAKE = 1 << 4,
    CONTROL_HAS_LEFT = 1 << 5, /* the client has nothing open on a channel of this name */
};

/* Starts every packet, in every version, so that a mismatch can be named. */
struct control_preamble {
    uint32_t version;
    char release[28];
};

#define CONTROL_PREAMBLE ((struct control_preamble){ CONTROL_VERSION, LANEBUS_VERSION })

struct control_request {
    struct control_preamble preamble;
    uint64_t serial; /* comes back in the reply */
    uint32_t operation, flags;
    uint64_t attachment; /* the one to close or review */
    uint64_t client;     /* in a hello: its id from an earlier daemon, or 0 */
    struct lanebus_settings settings;
    char name[LANEBUS_NAME_MAX + 1];         /* of the channel; empty to stat them all */
    char subscription[LANEBUS_NAME_MAX + 1]; /* empty for none */
    char label[LANEBUS_LABEL_MAX + 1];
};

/* The file of a stat holds `count` channels, each as
 *   lanebus_channel_stat | lanebus_settings | lanebus_subscription_stat[] | lanebus_consumer_stat[]
 * with the consumers in the order of their subscriptions. */
struct control_reply {
    struct control_preamble preamble;
    uint64_t serial;
    int32_t status;
    uint32_t slot;
    uint32_t subscription; /* a consumer's slot for it, or NO_SUBSCRIPTION */
    bool is_shared;        /* the subscription, or in the answer to a hello the bus */
    bool is_leased, gets_history;
    uint64_t attachment; /* unique on the bus; 0 unless an open succeeded */
    uint64_t count;
    uint64_t client;
    int32_t pid; /* the client's, as the daemon sees it */
    uint32_t uid;
    struct geometry geometry;
    struct lanebus_settings settings;
    char error[ERROR_TEXT_SIZE];
};
