/* Makes a --SETTING option of each channel setting that the library knows. */
#pragma once

#include "cli/arguments.h"

/* One for each bit of lanebus_settings.stated. */
#define SETTINGS_MAX 64

struct setting_options {
    struct argp argp; /* its input is the struct lanebus_settings to fill */
    const char *header;
    struct argp_option options[SETTINGS_MAX + 2]; /* with --queue, and the end */
    char help[SETTINGS_MAX][256];
};

/* Leaves out the settings whose name is among the command's `own` options, which may be NULL. */
void setting_options_init(struct setting_options *settings, enum settings_use use,
                          const struct argp_option *own);
