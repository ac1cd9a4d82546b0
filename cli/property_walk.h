/* Visits a message's properties. */
#pragma once

#include <lanebus.h>

/* Sets `*property` to the next one, starting from `*position` 0. Returns false after the last, or
 * after it has reported that the rest cannot be read. */
bool property_walk(const struct lanebus_message *message, size_t *position,
                   struct lanebus_property *property);
