#include "shm/bell.h"

#include "shm/doorbell.h"
#include "shm/relay.h"

/* Enough saved fences to pay for the next sleeper's membarrier. */
#define QUIET_RUN_BEFORE_UNFENCED 4096

static bool is_awaited(const struct bell *bell)
{
    return event_has_sleeper(&bell->direct) || event_has_sleeper(&bell->relayed) ||
           (load_relaxed(&bell->polled) & ALL_LANES);
}

bool bell_ring(struct channel *channel, struct bell *bell, uint32_t lanes)
{
    full_fence(); /* [asleep] partners: event_prepare(), doorbell_arm() */
    if (!is_awaited(bell))
        return false;
    PROBE(wake, channel, bell == &channel->signals->room);
    bool direct = event_has_sleeper(&bell->direct), relayed = event_has_sleeper(&bell->relayed);
    if (direct || relayed)
        relay_end_round(bell);
    STOP_POINT(sleepers_found);
    if (direct) /* first: they have asked not to wait behind anyone */
        event_wake_sleepers(&bell->direct, INT_MAX);
    STOP_POINT(direct_sleepers_woken);
    if (relayed)
        relay_wake(channel, bell);
    if (load_relaxed(&bell->polled) & lanes)
        doorbell_ring_armed(channel, bell, lanes);
    return true;
}

int bell_notify_fenced(struct ringer *ringer, uint32_t lanes)
{
    struct bell *bell = ringer->bell;
    if (bell_ring(ringer->channel, bell, lanes)) {
        ringer->quiet_run = 0;
    } else if (++ringer->quiet_run >= QUIET_RUN_BEFORE_UNFENCED) {
        ringer->quiet_run = 0;
        uint32_t proposal = fencing_propose_off(&bell->fencing);
        if (proposal && !is_awaited(bell))
            fencing_confirm_off(&bell->fencing, proposal);
    }
    return 0;
}
