#include "cli/send/sender.h"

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

int sender_prepare(struct sender *sender, unsigned consumers)
{
    struct lanebus_producer *producer = sender->producer;
    const struct send_options *options = sender->options;
    sender->is_persistent = lanebus_producer_qos(producer).delivery_mode == LANEBUS_PERSISTENT;
    int r = lanebus_producer_set_pipelined(producer, true);
    if (r == 0 && options->timeout_ns != TIMEOUT_UNSTATED)
        r = lanebus_producer_set_timeout(producer, options->timeout_ns);
    if (r == 0 && consumers > 0)
        r = lanebus_producer_wait_consumers(producer, consumers, send_options_patience(options));
    return r;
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
