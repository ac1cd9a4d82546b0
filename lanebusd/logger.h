/* Writes the daemon's events as text, as JSON or to systemd's journal. */
#pragma once

#include <lanebusd.h>
#include <stdbool.h>

struct logger {
    void (*write)(const struct lanebusd_event *event);
    int level; /* the least urgent that it writes */
};

struct logger logger_default(void);

/* Each returns whether it knows the name. */
bool logger_set_format(struct logger *logger, const char *name);
bool logger_set_level(struct logger *logger, const char *name);

void logger_write(const struct logger *logger, const struct lanebusd_event *event);
