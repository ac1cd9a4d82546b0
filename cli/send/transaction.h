/* Ends the transaction in which a sender's messages were collected. */
#pragma once

#include "cli/send/sender.h"

/* Commits if `status`, that of the sends, is a success, and else rolls back. Corrects the sender's
 * counts, and returns an exit status. */
int transaction_end(struct sender *sender, int status);
