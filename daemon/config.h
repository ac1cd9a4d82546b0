/* The daemon's configuration, and the reader of its file (docs/daemon.md). */
#pragma once

#include "lanebus.h"

struct config_channel {
    char name[LANEBUS_NAME_MAX + 1];
    struct lanebus_settings settings;
    int line;
};

struct config {
    int64_t max_channels;
    struct lanebus_settings defaults; /* only those that are stated */
    struct config_channel *channels;
    size_t channel_count;
    const char *path;
};

#define CONFIG_BUILT_IN                                                                            \
    ((struct config){ .max_channels = 16384,                                                       \
                      .defaults = { .size = sizeof(struct lanebus_settings) } })

/* The error text starts with the file and the line. */
int config_read(struct config *config, const char *path);
void config_free(struct config *config);
