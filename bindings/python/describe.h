/* Turns the library's reports into dicts and lists. */
#pragma once

#include "core.h"

PyObject *describe_settings(const struct lanebus_settings *settings);
PyObject *describe_channels(const struct lanebus_stat *stat);
PyObject *describe_failures(const struct lanebus_failure *failures, size_t count);
