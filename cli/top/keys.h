/* What each key does. */
#pragma once

#include "cli/top/screen.h"

enum key_outcome { KEYS_HANDLED, KEYS_QUIT, KEYS_OUT_OF_MEMORY };

/* Acts on all the keys that wait. */
enum key_outcome keys_handle(struct screen *screen);
