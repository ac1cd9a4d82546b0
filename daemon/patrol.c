#include "daemon/patrol.h"

#include <string.h>

#include "daemon/salvage.h"
#include "shm/bell.h"

static void visit(struct members *members, struct hosted *hosted)
{
    struct channel *channel = &hosted->channel;
    if (!hosted_is_sealed(hosted)) {
        salvage_replace(members, hosted);
        return;
    }
    int64_t now = clock_ns(EXPIRY_CLOCK);
    if (hosted->members[PRODUCER].count && load_relaxed(&channel->signals->room_by_expiry) <= now &&
        (load_relaxed(&channel->signals->room.polled) & ALL_LANES))
        bell_wake_producers(channel);
    if (hosted->keep_until && hosted->keep_until <= now)
        registry_review(members->registry, hosted);
}

bool patrol_continue(struct patrol *patrol, int64_t deadline)
{
    while (patrol->is_under_way && clock_ns(CLOCK_MONOTONIC) < deadline) {
        struct hosted *hosted = registry_after(patrol->members->registry, patrol->latest);
        const char *name = hosted ? hosted->channel.name : "";
        memcpy(patrol->latest, name, strlen(name) + 1);
        patrol->is_under_way = hosted;
        if (hosted)
            visit(patrol->members, hosted);
    }
    return !patrol->is_under_way;
}
