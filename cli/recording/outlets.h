/* The producers through which `replay` sends. Each int is an exit status. */
#pragma once

#include "cli/recording/source.h"
#include "cli/send/sender.h"

struct outlets {
    /* The caller sets these three, and zeroes the rest. */
    const struct lanebus_settings *settings;
    unsigned wait_for;
    struct send_options send;

    struct sender *senders; /* one for each channel that is sent to */
    size_t count;
    struct sender **routes;                /* by recorded channel */
    struct lanebus_properties *properties; /* of the batch that is being sent */
};

/* Also waits for the consumers. */
int outlets_open(struct outlets *outlets, struct lanebus *bus, const struct source *source);

/* At most SOURCE_BATCH_SIZE. */
int outlets_send(struct outlets *outlets, const struct recorded_message *messages, size_t count);

/* Follows any open. Waits for the disk and for acknowledgements as `pub` does, gives the final
 * counts, and frees all but the producers, which are the bus's. */
int outlets_close(struct outlets *outlets, int status);
