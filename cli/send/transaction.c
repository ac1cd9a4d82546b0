#include "cli/send/transaction.h"

#include <errno.h>
#include <stdlib.h>

static int roll_back(struct sender *sender, int status)
{
    lanebus_transaction_rollback(sender->producer); /* a failed commit may have ended it already */
    sender->sent = 0;
    return status;
}

int transaction_end(struct sender *sender, int status)
{
    if (status != EXIT_SUCCESS)
        return roll_back(sender, status);

    int r = lanebus_transaction_commit(sender->producer);
    status = status_of(r);
    if (r == -ENOBUFS || (r < 0 && !sender->is_persistent))
        return roll_back(sender, status);
    if (r < 0) {
        /* The error does not tell whether the disk failed before it was stored, or after. */
        report("the transaction may still be delivered, whole or not at all");
        sender->disk_has_failed = true;
    }
    sender->unheard = r == LANEBUS_UNHEARD ? sender->sent : 0;
    sender->discarded = r == LANEBUS_DISCARDED ? sender->sent : 0;
    return status;
}
