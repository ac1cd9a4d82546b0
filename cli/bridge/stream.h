/* Makes the stream and the durable consumer that a link needs, and leaves existing ones as they
 * are. Each call returns false after link_stumble(). */
#pragma once

#include "cli/bridge/link.h"

/* The most messages, and about the most bytes, that a link has on their way. */
enum { WINDOW_MESSAGES = 1024, WINDOW_BYTES = 8 * 1024 * 1024 };

enum { STREAM_NAME_SIZE = 256, PULL_SUBJECT_SIZE = 2 * STREAM_NAME_SIZE };

bool stream_ensure(struct link *link);

/* Also writes the subject on which to ask for messages, and the number of the stream's last. */
bool stream_ensure_consumer(struct link *link, char pull_subject[PULL_SUBJECT_SIZE],
                            uint64_t *last);

struct stream_progress {
    uint64_t delivered, waiting, retried;
};

/* For after each request that brought nothing; `*before` starts as zeros. Once it has been killed,
 * nats-server 2.9 can keep trying to deliver messages that it has deleted, and deliver no others.
 * A queue's consumer is then deleted, to be made again; a topic's would take its messages along. */
bool stream_check_progress(struct link *link, struct stream_progress *before);
