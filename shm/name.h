/* The rule for the names of channels, subscriptions and properties. */
#pragma once

/* `what` is as in "channel". */
int name_check(const char *what, const char *name);
