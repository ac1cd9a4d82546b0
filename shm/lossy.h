/* Keeps a lossy consumer within one channel, or within its depth, of the newest message. */
#pragma once

#include "shm/reader.h"

/* Moves a lossy reader's walkers to the newest messages, and chooses again if they have moved. It
 * reads the rings' counts, which slows producers down, so call it only when a message waits. */
int lossy_skip_ahead(struct reader *reader);
