/* Counts what became of a link's messages, and reports those that it did not simply carry. */
#pragma once

#include "cli/report.h"

enum fate {
    FATE_CARRIED,
    FATE_EXPIRED,
    FATE_REPEATED,
    FATE_RUBBISH,
    FATE_MISSED,
    FATE_UNCONFIRMED,
    FATE_MISSING,
    FATE_TOO_SLOW,
    FATE_REFUSED,
    FATE_UNHEARD,
    FATE_TOO_LARGE_LOST,
    FATE_TOO_LARGE_KEPT,
    FATE_IMPORTED,
    FATES,
};

struct tally {
    uint64_t counts[FATES];
    struct warning warnings[FATES];
};

/* Reports the totals that have grown, at a slow pace unless this is the `last` time. */
void tally_report(struct tally *tally, const char *title, bool last);
