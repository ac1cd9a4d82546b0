#include "cli/inspect/losses.h"
#include "shm/base.h"

#define CAUSE(field, meaning)                                                                      \
    {                                                                                              \
#field, meaning, offsetof(struct lanebus_losses, field)                                    \
    }

const struct loss_cause loss_causes[] = {
    CAUSE(unheard, "sent while no consumer was attached"),
    CAUSE(rejected, "refused for lack of room"),
    CAUSE(discarded, "dropped on arrival at a full channel"),
    CAUSE(evicted, "dropped to make room for another"),
    CAUSE(expired, "outlived their TTL"),
    CAUSE(skipped, "passed over by a lossy consumer"),
    CAUSE(purged, "dropped by a purge"),
    CAUSE(dead_lettered, "moved to the dead-letter channel"),
    { 0 },
};

_Static_assert(COUNT_OF(loss_causes) - 1 == sizeof(struct lanebus_losses) / sizeof(uint64_t),
               "a cause of loss is missing from the table");

uint64_t loss_count(const struct lanebus_losses *losses, const struct loss_cause *cause)
{
    return *(const uint64_t *)((const char *)losses + cause->offset);
}

uint64_t loss_total(const struct lanebus_losses *losses)
{
    uint64_t total = 0;
    for (const struct loss_cause *cause = loss_causes; cause->name; cause++)
        total += loss_count(losses, cause);
    return total;
}
