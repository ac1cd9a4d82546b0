#include "cli/sender.h"

#include <inttypes.h>
#include <stdlib.h>

static void warn_of_losses(struct sender *sender, bool last)
{
    const char *channel = lanebus_producer_channel(sender->producer);
    if (warning_is_due(&sender->unheard_warning, sender->unheard, last))
        report("nobody heard %" PRIu64 " message%s: \"%s\" had no consumer (see --wait-for)",
               sender->unheard, plural(sender->unheard), channel);
    if (warning_is_due(&sender->discarded_warning, sender->discarded, last))
        report("discarded %" PRIu64 " message%s: \"%s\" was full", sender->discarded,
               plural(sender->discarded), channel);
}

int sender_send(struct sender *sender, const struct iovec *messages, size_t count)
{
    struct lanebus_qos qos = send_options_qos(sender->options, sender->producer);
    for (size_t done = 0; done < count;) {
        size_t stored = 0;
        int r = lanebus_send_batch(sender->producer, messages + done, count - done, &qos, &stored);
        size_t accepted = stored + (r > 0);
        done += accepted;
        sender->sent += accepted;
        sender->unheard += r == LANEBUS_UNHEARD;
        sender->discarded += r == LANEBUS_DISCARDED;
        if (r < 0)
            return status_of(r);
    }
    warn_of_losses(sender, false);
    return EXIT_SUCCESS;
}

void sender_finish(struct sender *sender, int status)
{
    warn_of_losses(sender, true);
    if (status == EXIT_SUCCESS)
        return;
    if (sender->is_persistent)
        report("sent %" PRIu64 " message%s, %" PRIu64 " known to be on disk", sender->sent,
               plural(sender->sent), sender->on_disk);
    else
        report("sent %" PRIu64 " message%s", sender->sent, plural(sender->sent));
}
