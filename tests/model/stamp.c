#include "tests/model/stamp.h"

#include "tests/support/random.h"
#include "tests/support/wait.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#define TAG "tag"

struct stamp_clocks stamp_read_clocks(unsigned hints)
{
    bool precise = hints & LANEBUS_HINT_PRECISE_TIME;
    return (struct stamp_clocks){ time_on(precise ? CLOCK_REALTIME : CLOCK_REALTIME_COARSE),
                                  time_on(CLOCK_BOOTTIME) };
}

const struct lanebus_properties *stamp_properties(const struct stamp *stamp,
                                                  struct lanebus_properties *properties)
{
    if (!stamp->tag_size)
        return NULL;
    char tag[STAMP_TAG_MAX];
    payload_fill(tag, stamp->tag_size, stamp->sender);
    assert_ok(lanebus_properties_set_bytes(properties, TAG, tag, stamp->tag_size));
    return properties;
}

static size_t properties_size(const struct stamp *stamp)
{
    return stamp->tag_size ? 4 + strlen(TAG) + stamp->tag_size : 0;
}

size_t stamp_overhead(const struct stamp *stamp)
{
    return stamp->tag_size ? properties_size(stamp) + 2 : 0;
}

static bool has_properties(const struct stamp *stamp, const struct lanebus_message *message)
{
    const void *tag;
    size_t size;
    if (message->properties_size != properties_size(stamp))
        return false;
    return !stamp->tag_size ||
           (lanebus_property_bytes(message, TAG, &tag, &size) == 0 && size == stamp->tag_size &&
            payload_matches(tag, size, stamp->sender));
}

static bool has_serial(struct stamp *stamp, const struct lanebus_message *message)
{
    if (stamp->hints & LANEBUS_HINT_NO_ID)
        return message->serial == 0;
    if (!stamp->serial)
        stamp->serial = message->serial;
    return message->serial != 0 && message->serial == stamp->serial;
}

static bool has_time(const struct stamp *stamp, const struct lanebus_message *message)
{
    if (stamp->hints & LANEBUS_HINT_NO_TIME)
        return message->time_ns == 0;
    return message->time_ns >= stamp->before.date && message->time_ns <= stamp->after.date;
}

static bool has_expiry(const struct stamp *stamp, const struct lanebus_message *message)
{
    if (!stamp->ttl_ms)
        return message->expiry_ns == LANEBUS_FOREVER;
    int64_t stored = message->expiry_ns - stamp->ttl_ms * MILLISECOND;
    return stored >= stamp->before.boot && stored <= stamp->after.boot;
}

static bool is_from_this_process(const struct lanebus_message *message)
{
    static pid_t pid;
    static uid_t uid;
    if (!pid) {
        pid = getpid();
        uid = getuid();
    }
    return message->sender_pid == pid && message->sender_uid == uid;
}

const char *stamp_difference(struct stamp *stamp, const struct lanebus_message *message)
{
    const struct {
        bool is_right;
        const char *name;
    } fields[] = {
        { (uintptr_t)message->data % 16 == 0, "alignment" },
        { message->size == stamp->payload_size, "size" },
        { message->sender == stamp->sender, "sender" },
        { is_from_this_process(message), "sender_pid or sender_uid" },
        { has_serial(stamp, message), "serial" },
        { has_time(stamp, message), "time_ns" },
        { has_expiry(stamp, message), "expiry_ns" },
        { has_properties(stamp, message), "properties" },
        { message->receipt == 0, "receipt" },
        { message->deliveries == 1, "deliveries" },
        { !message->maybe_redelivered, "maybe_redelivered" },
        { !message->parked, "parked" },
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!fields[i].is_right)
            return fields[i].name;
    return NULL;
}
