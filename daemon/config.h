/* The daemon's configuration, and the reader of its file (docs/daemon.md). */
#pragma once

#include <sys/types.h>

#include "lanebus.h"

enum resource { CONNECTIONS, CHANNELS, MEMORY, THREADS, RESOURCES };

extern const char *const resource_names[RESOURCES];

struct quota {
    int64_t of[RESOURCES];
};

struct config_user {
    uid_t uid;
    struct quota quota;
};

struct config_channel {
    char name[LANEBUS_NAME_MAX + 1];
    struct lanebus_settings settings;
    int line;
};

struct config {
    int64_t max_channels;
    char users[LANEBUS_ACCOUNTS_SIZE], admins[LANEBUS_ACCOUNTS_SIZE]; /* besides its own and root */
    struct quota quota;
    struct config_user *quotas; /* of those who have their own */
    size_t quota_count;
    struct lanebus_settings defaults; /* only those that are stated */
    struct config_channel *channels;
    size_t channel_count;
    const char *path;
};

#define CONFIG_BUILT_IN                                                                            \
    ((struct config){ .max_channels = 16384,                                                       \
                      .quota.of = { [CONNECTIONS] = 256,                                           \
                                    [CHANNELS] = 1024,                                             \
                                    [MEMORY] = INT64_C(8) << 30,                                   \
                                    [THREADS] = 128 },                                             \
                      .defaults = { .size = sizeof(struct lanebus_settings) } })

/* The error text starts with the file and the line. */
int config_read(struct config *config, const char *path);
void config_free(struct config *config);

static inline bool config_is_shared(const struct config *config)
{
    return config->users[0] || config->admins[0];
}

const struct quota *config_quota(const struct config *config, uid_t uid);
