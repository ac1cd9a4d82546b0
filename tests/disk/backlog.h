/* Numbered messages on CHANNEL, a persistent queue whose disk is about to let it down. */
#pragma once

#include "tests/support/client.h"
#include "tests/support/fixture.h"

#define BACKLOG_MESSAGE_SIZE (8 * KIB)

struct backlog {
    struct fixture *fixture;
    struct lanebus_producer *out;
    uint64_t sent;
    uint64_t doubtful; /* the one whose send met the failure, and which may or may not come */
};

/* Makes the queue, with `count` messages confirmed. */
struct backlog backlog_create(struct fixture *fixture, size_t count);
void backlog_reboot(struct backlog *backlog);

/* Sends until one fails, which must be with that errno, and then as backlog_expect_refusal(). */
void backlog_send_until_failure(struct backlog *backlog, int error);

/* Stat shows the errno, and a send fails with it and stores nothing. */
void backlog_expect_refusal(struct backlog *backlog, int error);

/* Waits until the journal is written again, and sends one more. */
void backlog_resume(struct backlog *backlog);

/* Takes and acknowledges all, which must be every confirmed message in order. */
void backlog_drain(struct backlog *backlog);
