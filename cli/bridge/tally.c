#include "cli/bridge/tally.h"

#include <inttypes.h>

static const char *const phrases[FATES] = {
    [FATE_CARRIED] = "carried",
    [FATE_EXPIRED] = "expired on the way",
    [FATE_REPEATED] = "dropped as repeats",
    [FATE_RUBBISH] = "with headers that were ignored",
    [FATE_MISSED] = "lost in the channel before the bridge took them",
    [FATE_UNCONFIRMED] = "perhaps lost with a connection",
    [FATE_MISSING] = "lost between another bridge and this one",
    [FATE_TOO_SLOW] = "lost because the channel took them too slowly",
    [FATE_REFUSED] = "lost because the channel refused them",
    [FATE_UNHEARD] = "unheard, with no consumer on the channel",
    [FATE_TOO_LARGE_LOST] = "lost as too large",
    [FATE_TOO_LARGE_KEPT] = "left where they were as too large, counting each try",
    [FATE_IMPORTED] = "given back because a bridge brought them here, counting each try",
};

void tally_report(struct tally *tally, const char *title, bool last)
{
    for (int fate = last ? FATE_CARRIED : FATE_CARRIED + 1; fate < FATES; fate++)
        if (warning_is_due(&tally->warnings[fate], tally->counts[fate], last))
            report("%s: %" PRIu64 " %s", title, tally->counts[fate], phrases[fate]);
}
