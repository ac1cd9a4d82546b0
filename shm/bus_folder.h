/* Finds the folder through which clients and the daemon meet. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* The folder of a bus: `chosen` if that is not NULL, else what the environment says. `is_implicit`
 * tells that neither `chosen` nor LANEBUS_DIR named it. */
int bus_folder_find(const char *chosen, char directory[PATH_MAX], bool *is_implicit);

/* The folder of a bus that nothing names. */
void bus_folder_implicit(char directory[PATH_MAX]);

/* NULL if the variable is empty too. */
const char *environment_value(const char *variable);

/* In /tmp, another user could have made an implicit folder first. */
int bus_folder_check_private(const char *directory);
