/* All that `top' shows of one channel, as lines of text. */
#ifndef CLI_TOP_DETAIL_H
#define CLI_TOP_DETAIL_H

#include <stdio.h>

#include "cli/top/board.h"

/* The first line is a title. Lines may pass `width`, with what matters least at their ends. */
void detail_write(FILE *out, const struct row *row, int width);

#endif
