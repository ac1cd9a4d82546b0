/* perf/lanebus/properties.h: writes and checks two properties: a string that stays the same, and an
 * integer that repeats each payload's stamp. */
#pragma once

#include "perf/lanebus/bus.h"

#define PROPERTY_ORIGIN "origin"
#define PROPERTY_STAMP  "stamp"
#define ORIGIN          "front-camera"

static inline struct lanebus_properties *properties_new(void)
{
    struct lanebus_properties *properties;
    bus_check(lanebus_properties_new(&properties), "properties_new");
    bus_check(lanebus_properties_set_string(properties, PROPERTY_ORIGIN, ORIGIN), "set_string");
    return properties;
}

static inline void properties_write(struct lanebus_properties *properties, const void *payload)
{
    int64_t stamp = (int64_t)payload_stamp(payload);
    bus_check(lanebus_properties_set_int(properties, PROPERTY_STAMP, stamp), "set_int");
}

static inline void properties_read(const struct lanebus_message *message)
{
    char origin[sizeof ORIGIN];
    int64_t stamp;
    int length = lanebus_property_string(message, PROPERTY_ORIGIN, origin, sizeof origin);
    bus_check(length < 0 ? length : 0, "property_string");
    bus_check(lanebus_property_int(message, PROPERTY_STAMP, &stamp), "property_int");
    if (memcmp(origin, ORIGIN, sizeof origin) != 0 ||
        (uint64_t)stamp != payload_stamp(message->data))
        errx(EXIT_FAILURE, "a message arrived with other properties than were sent");
}
