/* Carries properties between a dict and the library. */
#pragma once

#include "core.h"

/* Allocates `*properties` if it is NULL, and else reuses it. */
bool dict_to_properties(PyObject *dict, struct lanebus_properties **properties);

PyObject *dict_from_properties(const struct lanebus_message *message);
