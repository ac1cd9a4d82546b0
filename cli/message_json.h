/* Describes a message in JSON, without losing a byte or a digit. */
#pragma once

#include <lanebus.h>

#include "cli/json.h"

#define MESSAGE_JSON_HELP "with its priority, time, sender, deliveries and properties"

/* Reports properties that cannot be read, and leaves them out. */
json_t *message_json(const struct lanebus_message *message);
