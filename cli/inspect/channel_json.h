/* Describes a channel in JSON, the same way for `list` and `stat`. */
#pragma once

#include <lanebus.h>

#include "cli/json.h"

json_t *channel_json(const struct lanebus_channel_stat *channel);
