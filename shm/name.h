/* The rule for the names of channels, subscriptions and properties. */
#pragma once

#include "lanebus.h"

/* `what` is as in "channel". */
int name_check(const char *what, const char *name);

/* Copies as many whole UTF-8 characters as fit. */
void name_to_label(char label[LANEBUS_LABEL_MAX + 1], const char *name);
