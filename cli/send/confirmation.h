/* Waits for the acknowledgements that confirm=yes asks for. */
#pragma once

#include "cli/send/sender.h"

/* Names the consumers that failed, and fails unless every message was acknowledged. On any other
 * channel it succeeds at once. Returns an exit status. */
int confirmation_await(const struct sender *sender, int64_t timeout_ns);
