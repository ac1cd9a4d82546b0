/* Finds the programs that come with this one. */
#pragma once

#include <limits.h>

/* Prefers the one beside this program, which is of the same version. Else returns `name`, for a
 * search of PATH. */
const char *program_find(const char *name, char path[PATH_MAX]);
