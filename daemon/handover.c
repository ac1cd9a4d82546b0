#include "daemon/handover.h"

#include "daemon/recorder.h"
#include "daemon/survey.h"

struct departure {
    struct members *members;
    bool has_ended;
};

static void leave_channel(struct hosted *hosted, void *context)
{
    const struct departure *departure = context;
    bool has_clients = hosted_has_members(hosted), persists = hosted->journal_file[0];
    bool is_saved = recorder_stop(hosted, !has_clients);
    members_forget(departure->members, hosted);

    bool has_state =
        (hosted->named_count && !persists) || survey_last_expiry(hosted) > clock_ns(EXPIRY_CLOCK);
    if (has_clients || !is_saved || (has_state && !departure->has_ended)) {
        hosted_free(hosted);
    } else if (!departure->has_ended && hosted->is_static && !persists && !hosted->is_from_config &&
               ledger_write_head(hosted, LEDGER_DORMANT) == 0) {
        objects_unlink(hosted->home, &hosted->objects);
        hosted_free(hosted);
    } else {
        hosted_discard(hosted);
    }
}

void handover(struct members *members, bool has_ended)
{
    registry_close(members->registry, leave_channel, &(struct departure){ members, has_ended });
    /* Those that are left keep deleted channels. */
    for (struct member *member; (member = TAILQ_FIRST(&members->orphans));) {
        struct hosted *hosted = member->hosted;
        members_forget(members, hosted);
        hosted_free(hosted);
    }
    ghosts_free(&members->registry->ghosts);
}
