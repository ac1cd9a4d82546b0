/* Lets persistent sends run ahead of the disk, and counts those that are known to be on it.
 * For transient messages none of these does anything. The results are exit statuses. */
#pragma once

#include "cli/send/sender.h"

/* Between two batches. It seldom waits. */
int durability_keep_up(struct sender *sender);

/* After the last message, or a refused one. Fails unless all that were sent are on disk. */
int durability_await(struct sender *sender);
