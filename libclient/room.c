/* A producer's descriptor. It is left readable until a send finds or leaves the channel full. */
#include "libclient/poller.h"
#include "libclient/producer.h"

static bool has_room(struct writer *writer, unsigned lane, size_t size)
{
    struct admission *admission = &writer->admission;
    enum lanebus_when_full policy = admission->settings.when_full;
    if (load_relaxed(&writer->signals->epoch) != admission->epoch || admission->settings.deleted ||
        (policy != LANEBUS_FULL_BLOCK && policy != LANEBUS_FULL_REJECT))
        return true; /* at least the next send has news */
    return admission_covers(admission, size) || writer_stretch_covers(&writer->tails[lane], size) ||
           admission_probe(admission, lane, size) != 0;
}

void room_update(struct lanebus_producer *producer, unsigned lane, size_t size)
{
    struct writer *writer = &producer->writer;
    struct channel *channel = writer->channel;
    if (!has_room(writer, lane, size)) {
        poller_drain(producer->room_poller, NULL, NULL);
        doorbell_arm(&channel->signals->room, &channel->producer_arms[writer->slot], ALL_LANES);
        if (!has_room(writer, lane, size)) {
            store_relaxed(&channel->signals->room_by_expiry, writer->admission.first_expiry);
            return;
        }
    }
    poller_ring(producer->room_poller);
}

static int open_poller(struct lanebus_producer *producer)
{
    const struct writer *writer = &producer->writer;
    int r = poller_open(producer->attachment->bus, &producer->room_poller);
    if (r < 0)
        return r;
    doorbell_connect(&writer->channel->producer_arms[writer->slot], producer->room_poller->doorbell,
                     NO_COOKIE);
    producer_refresh(producer, false);
    room_update(producer, producer->qos.priority, 0);
    return 0;
}

int lanebus_producer_fd(struct lanebus_producer *producer)
{
    int r = producer_check_bound(producer);
    if (r == 0 && !producer->room_poller)
        r = open_poller(producer);
    return r < 0 ? r : producer->room_poller->fd;
}
