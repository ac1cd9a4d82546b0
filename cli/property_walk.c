#include "cli/property_walk.h"

#include "cli/report.h"

bool property_walk(const struct lanebus_message *message, size_t *position,
                   struct lanebus_property *property)
{
    int r = lanebus_property_next(message, position, property);
    if (r < 0)
        report("some properties are left out: %s", lanebus_last_error());
    return r > 0;
}
