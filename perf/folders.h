/* perf/folders.h: the private folders of a run: one on a tmpfs, and one on a disk if
 * it persists. */
#pragma once

#include <stdbool.h>

/* In the run's directory: a link to its folder on a disk. */
#define DISK_LINK "disk"

/* $TMPDIR, else /var/tmp. NULL if each is missing or in memory, where a sync would cost nothing. */
const char *folders_disk(void);

/* Returns the run's directory, or NULL after a warning. */
char *folders_make(bool with_disk);

/* Removes both with all that they hold, and frees `directory`. */
void folders_remove(char *directory);
