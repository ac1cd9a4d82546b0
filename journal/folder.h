/* Where a bus keeps its journals. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* `chosen` if that is not NULL, else $LANEBUS_STATE_DIR, else a folder of this bus's own under the
 * XDG state folder. `bus_directory` is as for bus_folder_find(). */
int journal_folder(const char *chosen, const char *bus_directory, char folder[PATH_MAX]);

bool journal_is_file_name(const char *name);
