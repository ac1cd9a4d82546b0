/* Shows what a recording holds, with no bus. Each returns an exit status. */
#pragma once

#include "cli/arguments.h"
#include "cli/recording/source.h"

/* Every message, as `sub` would print it. */
int listing_messages(struct source *source, const struct arguments *arguments);

/* A line for each channel. */
int listing_channels(struct source *source);
