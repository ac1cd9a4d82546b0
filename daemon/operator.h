/* What an operator does to stored messages. An empty `name` stands for all subscriptions. */
#pragma once

#include "daemon/registry.h"

int operator_purge(struct hosted *hosted, const char *name, bool only_parked, uint64_t *count);
int operator_retry(struct hosted *hosted, const char *name, uint64_t *count);
int operator_unsubscribe(struct hosted *hosted, const char *name);
