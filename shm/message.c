#include "shm/message.h"

#include "shm/lease.h"

int message_from_record(const struct walker *walker, struct channel *channel,
                        struct lanebus_message *message)
{
    const char *payload;
    int r = walker_payload(walker, channel, &payload);
    if (r < 0)
        return r;
    uint16_t properties_size;
    int64_t size = message_data_size(walker->word, payload, &properties_size);
    if (size < 0)
        return channel_damaged(channel, "a message is shorter than its properties");
    /* With a field left out, GCC first clears them all by a slow string instruction. */
    *message = (struct lanebus_message){
        .data = payload,
        .size = size,
        .serial = walker->ticket & walker->origin.serial_mask,
        .missed = 0,
        .sender = walker->origin.sender,
        .sender_pid = walker->origin.pid,
        .sender_uid = walker->origin.uid,
        .time_ns = walker->sent,
        .expiry_ns = walker->expiry,
        .priority = (int)(walker->ring % LANES),
        .receipt = 0,
        .deliveries = 1,
        .history = false,
        .parked = false,
        .properties_size = properties_size,
        .maybe_redelivered =
            channel->geometry.journals &&
            walker->position.seq < load_relaxed(&channel_ring(channel, walker->ring)->doubtful_end),
    };
    return 0;
}

int message_from_lease(const struct lease *lease, struct channel *channel, struct walker *walker,
                       struct lanebus_message *message)
{
    uint32_t ring = load_relaxed(&lease->ring);
    if (ring >= channel_producer_slots(channel) * LANES)
        return channel_damaged(channel, "a lease is of no ring");
    walker_init(walker, channel, ring);
    int r = walker_revisit(walker, channel, load_relaxed(&lease->units[0]) - 1,
                           load_relaxed(&lease->seq));
    if (r == 0)
        r = message_from_record(walker, channel, message);
    message->deliveries = load_relaxed(&lease->deliveries);
    message->parked = lease_state(load_relaxed(&lease->word)) >= LEASE_SPENT;
    return r;
}
