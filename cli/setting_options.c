#include "cli/setting_options.h"

#include <stdio.h>
#include <string.h>

static const char *const headers[] = {
    [SETTINGS_TO_CREATE] = "Settings:",
    [SETTINGS_TO_CHANGE] = "Settings that can change on a live channel:",
    [SETTINGS_TO_REQUIRE] = "Settings that a new channel gets and an existing one must have:",
};

enum { KEY_QUEUE = FIRST_OPTION_KEY + SETTINGS_MAX };

static error_t parse_setting(int key, char *value, struct argp_state *state)
{
    if (key < FIRST_OPTION_KEY || key > KEY_QUEUE)
        return ARGP_ERR_UNKNOWN;
    if (key == KEY_QUEUE)
        argument_setting(state, "kind", "queue", state->input);
    else
        argument_setting(state, lanebus_setting_info(key - FIRST_OPTION_KEY)->name, value,
                         state->input);
    return 0;
}

static bool has_option(const struct argp_option *options, const char *name)
{
    for (; options && options->name; options++)
        if (strcmp(options->name, name) == 0)
            return true;
    return false;
}

void setting_options_init(struct setting_options *settings, enum settings_use use,
                          const struct argp_option *own)
{
    *settings = (struct setting_options){
        .argp.parser = parse_setting,
        .header = headers[use],
    };
    /* The options stay NULL: given an empty list, argp leaks memory in --help. */
    if (use == SETTINGS_UNUSED)
        return;

    settings->argp.options = settings->options;
    struct argp_option *option = settings->options;
    if (use != SETTINGS_TO_CHANGE)
        *option++ = (struct argp_option){
            .name = "queue",
            .key = KEY_QUEUE,
            .doc = "Short for --kind queue: keep each message until one consumer acknowledges it",
        };
    const struct lanebus_setting_info *info;
    for (int i = 0; i < SETTINGS_MAX && (info = lanebus_setting_info(i)); i++) {
        if (has_option(own, info->name))
            continue;
        snprintf(settings->help[i], sizeof settings->help[i], "%s (%s%s)", info->summary,
                 info->values, info->fixed ? "; fixed at creation" : "");
        *option++ = (struct argp_option){
            .name = info->name,
            .key = FIRST_OPTION_KEY + i,
            .arg = "VALUE",
            /* Hidden but accepted, so that the user learns why it cannot change. */
            .flags = use == SETTINGS_TO_CHANGE && info->fixed ? OPTION_HIDDEN : 0,
            .doc = settings->help[i],
        };
    }
}
