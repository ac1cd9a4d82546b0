/* The static channels that the config file declares. */
#pragma once

#include "daemon/registry.h"

/* Makes those that are missing, and brings the others into line. Only the first can fail; the error
 * text then starts with the file and the line. */
int declared_provide(struct registry *registry);
