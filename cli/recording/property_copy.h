/* Turns a received message's properties into those for a send. */
#pragma once

#include <lanebus.h>

/* Returns 0, or a negative errno with its cause in lanebus_last_error(). */
int property_copy_all(struct lanebus_properties *to, const struct lanebus_message *from);

bool properties_are_equal(const struct lanebus_message *a, const struct lanebus_message *b);
