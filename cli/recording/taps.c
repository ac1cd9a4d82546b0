#include "cli/recording/taps.h"

#include <errno.h>
#include <stdlib.h>

#include "cli/report.h"

/* Up to here channels take turns by the message, which keeps them interleaved as they were sent.
 * A recorder that has not paused for so long is behind, and they take turns by the batch. */
#define BUSY_STREAK 1024

static int refuse_queue(const char *channel)
{
    report("\"%s\" is a queue: --lossy records it and leaves the messages to its workers, and "
           "--drain takes them as a worker does",
           channel);
    return EXIT_FAILURE;
}

static int tap_open(struct tap *tap, struct lanebus *bus, const char *channel,
                    struct lanebus_consumer_options options, bool may_drain)
{
    /* Required in the open itself, so that it is never one of a queue's workers. */
    struct lanebus_settings wanted = *options.settings, found = { .size = sizeof found };
    bool needs_topic = !options.lossy && !may_drain;
    if (needs_topic && wanted.kind == LANEBUS_QUEUE)
        return refuse_queue(channel);
    if (needs_topic)
        wanted.kind = LANEBUS_TOPIC;
    options.settings = &wanted;
    options.context = tap;

    int r = lanebus_consumer_open(bus, channel, &options, &tap->consumer);
    if (r < 0 && r != -EEXIST)
        return status_of(r);
    int status = status_of(lanebus_channel_settings(bus, channel, &found));
    if (status != EXIT_SUCCESS)
        return status;
    if (r < 0)
        return needs_topic && found.kind == LANEBUS_QUEUE ? refuse_queue(channel) : status_of(r);
    tap->is_persistent = found.persist == LANEBUS_PERSIST_ALL;
    if (!options.lossy && (options.subscription || found.kind == LANEBUS_QUEUE))
        tap->missed_before = lanebus_consumer_missed(tap->consumer);
    return EXIT_SUCCESS;
}

int taps_open(struct taps *taps, struct lanebus *bus, char *const *channels, size_t count,
              const struct lanebus_consumer_options *options, bool may_drain)
{
    *taps = (struct taps){ calloc(count, sizeof *taps->each), count };
    if (!taps->each)
        return out_of_memory();
    int status = count > 1 ? status_of(lanebus_set_open(bus, &taps->set)) : EXIT_SUCCESS;
    for (size_t i = 0; i < count && status == EXIT_SUCCESS; i++) {
        status = tap_open(&taps->each[i], bus, channels[i], *options, may_drain);
        if (status == EXIT_SUCCESS && taps->set)
            status = status_of(lanebus_set_add(taps->set, taps->each[i].consumer));
    }
    return status;
}

static int receive_from_set(struct taps *taps, struct lanebus_message *message, int64_t timeout_ns,
                            struct tap **from)
{
    struct lanebus_consumer *consumer = NULL;
    int r = lanebus_set_receive(taps->set, message, &consumer, 0);
    taps->streak = r == 0 ? taps->streak + 1 : 0;
    if (r == -EAGAIN && timeout_ns > 0)
        r = lanebus_set_receive(taps->set, message, &consumer, timeout_ns);
    /* It has left the set, and can go on once it has acknowledged. */
    if (r == -ENOBUFS)
        lanebus_set_add(taps->set, consumer);
    if (r < 0)
        return r;
    *from = lanebus_consumer_context(consumer);
    if (taps->streak > BUSY_STREAK)
        taps->owed_batch = *from;
    return 1;
}

int taps_receive(struct taps *taps, struct lanebus_message *messages, size_t capacity,
                 int64_t timeout_ns, struct tap **from)
{
    *from = taps->set ? taps->owed_batch : taps->each;
    if (!taps->set)
        return lanebus_receive_batch((*from)->consumer, messages, capacity, timeout_ns);
    taps->owed_batch = NULL;
    int r = *from ? lanebus_receive_batch((*from)->consumer, messages, capacity, 0) : -EAGAIN;
    return r == -EAGAIN ? receive_from_set(taps, messages, timeout_ns, from) : r;
}
