/* All that `top' shows of one channel, as lines of text. */
#pragma once

#include <stdio.h>

#include "cli/top/board.h"

/* The first line is a title. Lines may pass `width`, with what matters least at their ends. */
void detail_write(FILE *out, const struct row *row, int width);
