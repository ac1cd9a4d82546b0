/* What each key does. */
#ifndef CLI_TOP_KEYS_H
#define CLI_TOP_KEYS_H

#include "cli/top/screen.h"

enum key_outcome { KEYS_HANDLED, KEYS_QUIT, KEYS_OUT_OF_MEMORY };

/* Acts on all the keys that wait. */
enum key_outcome keys_handle(struct screen *screen);

#endif
