/* The causes of loss, as a table for every view to walk. */
#pragma once

#include <lanebus.h>

struct loss_cause {
    const char *name;
    const char *meaning;
    size_t offset; /* in struct lanebus_losses */
};

/* Ends in an entry without a name. */
extern const struct loss_cause loss_causes[];

uint64_t loss_count(const struct lanebus_losses *losses, const struct loss_cause *cause);
uint64_t loss_total(const struct lanebus_losses *losses);
