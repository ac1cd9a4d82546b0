#include "daemon/declared.h"

#include "daemon/log.h"
#include "daemon/provision.h"
#include "daemon/salvage.h"
#include "shm/settings.h"

/* The file wins over what a channel was left with, as far as that can change. In the owner and the
 * rights it wins even by its silence. */
static int bring_into_line(struct registry *registry, struct hosted *hosted,
                           const struct lanebus_settings *stated)
{
    struct lanebus_settings live = settings_resolve(&registry->config->defaults, stated);
    live.stated = (stated->stated | SETTING_RIGHTS) & ~settings_fixed();
    hosted->is_static = true;
    int r = provision_change_owner(registry, hosted, stated);
    if (r == 0)
        r = provision_change(registry, hosted, &live);
    return r < 0 ? r : settings_allow_change(hosted->channel.name, hosted->settings, stated);
}

static int provide(struct registry *registry, const struct config_channel *wanted)
{
    struct hosted *hosted = registry_find(registry, wanted->name);
    int r = hosted ? 0 : salvage_ghost(registry, wanted->name, &hosted);
    if (r == 0 && !hosted) {
        r = provision_create(registry, wanted->name, &wanted->settings, CREATE_PAST_LIMITS,
                             &hosted);
        return r < 0 ? r : provision_mark_from_config(hosted);
    }
    if (r == 0)
        r = bring_into_line(registry, hosted, &wanted->settings);
    if (r < 0)
        log_event(LOG_WARNING, "config-not-applied", wanted->name, "%s:%d: %s",
                  registry->config->path, wanted->line, error_text());
    return hosted ? provision_mark_from_config(hosted) : 0;
}

int declared_provide(struct registry *registry)
{
    const struct config *config = registry->config;
    for (size_t i = 0; i < config->channel_count; i++) {
        int r = provide(registry, &config->channels[i]);
        if (r < 0)
            return error_set(r, "%s:%d: %s", config->path, config->channels[i].line, error_text());
    }
    return 0;
}
