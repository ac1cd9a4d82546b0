/* Reads the state of a channel out of its memory, while its clients carry on. */
#pragma once

#include <stdio.h>

#include "daemon/hosted.h"

/* Appends one channel to the file of a stat (see control.h). */
int inspect_channel(struct hosted *hosted, FILE *out);
