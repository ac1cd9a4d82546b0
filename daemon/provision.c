#include "daemon/provision.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/recorder.h"
#include "daemon/senders.h"
#include "daemon/subscriber.h"
#include "journal/format.h"
#include "shm/settings.h"
#include "shm/slots.h"

static int check_dead_letter(const char *name, const struct lanebus_settings *stated)
{
    if (!(stated->stated & LANEBUS_SET_DEAD_LETTER) || strcmp(stated->dead_letter, name) != 0)
        return 0;
    return error_set(-EINVAL, "dead-letter is \"%s\"; it must be another channel", name);
}

/* A channel that states no owner is the daemon's user's. */
static void complete_owner(struct lanebus_settings *settings)
{
    if (!settings->owner[0])
        snprintf(settings->owner, sizeof settings->owner, "%u", geteuid());
}

int provision_build(struct registry *registry, const char *name,
                    const struct lanebus_settings *settings, struct hosted **hosted)
{
    struct lanebus_settings complete = *settings;
    complete_owner(&complete);
    int r = hosted_create(registry->home, &registry->profiles, registry_new_id(registry), name,
                          &complete, hosted);
    if (r == 0 && settings->kind == LANEBUS_QUEUE &&
        (r = subscriber_create_shared(registry, *hosted, "", &(struct subscriber *){ NULL })) < 0)
        hosted_discard(*hosted);
    return r;
}

static int start_journal(struct registry *registry, struct hosted *hosted, bool is_new)
{
    if (hosted->settings->persist == LANEBUS_PERSIST_NONE)
        return 0;
    if (!hosted->journal_file[0])
        snprintf(hosted->journal_file, sizeof hosted->journal_file, "%" PRIx64 JOURNAL_SUFFIX,
                 hosted->objects.id);
    int r = recorder_start(hosted, registry->store);
    return hosted->recorder && !is_new ? 0 : r;
}

static int remove_journal(struct registry *registry, struct hosted *hosted)
{
    hosted->is_deleted = true;
    recorder_stop(hosted, false);
    return store_remove(registry->store, hosted->journal_file);
}

int provision_enter(struct registry *registry, struct hosted *hosted, bool is_new)
{
    int r = users_get(&registry->users, settings_owner(hosted->settings), &hosted->user);
    if (r < 0)
        return r;
    user_charge(hosted->user, quota_of_channel(hosted->settings));
    r = start_journal(registry, hosted, is_new);
    STOP_POINT(channel_journal_started);
    if (r == 0)
        r = ledger_write_head(hosted, LEDGER_LIVE);
    STOP_POINT(channel_in_ledger);
    if (r == 0)
        r = registry_add(registry, hosted);
    if (r < 0 && is_new)
        remove_journal(registry, hosted);
    if (r == 0)
        log_event(LOG_DEBUG, "channel-added", hosted->channel.name,
                  "channel \"%s\" of user %s is %s", hosted->channel.name, hosted->settings->owner,
                  is_new ? "made" : "back");
    return r;
}

static int check_limits(struct registry *registry, const struct lanebus_settings *settings)
{
    if (registry->count >= (size_t)registry->config->max_channels)
        return error_set(
            -EUSERS,
            "the bus has %zu channels, its limit; raise max-channels in the daemon's config file",
            registry->count);
    struct user *owner;
    int r = users_get(&registry->users, settings_owner(settings), &owner);
    return r < 0 ? r : user_check_quota(owner, quota_of_channel(settings));
}

int provision_create(struct registry *registry, const char *name,
                     const struct lanebus_settings *stated, enum creation creation,
                     struct hosted **hosted)
{
    bool is_static = creation != CREATE_DYNAMIC;
    if (ghost_find(&registry->ghosts, name))
        return error_set(-ESTALE, "the name \"%s\" is taken by a channel that cannot be served",
                         name);
    if (!is_static && stated->persist > LANEBUS_PERSIST_NONE)
        return error_set(
            -EINVAL,
            "channel \"%s\" does not exist, and only a static one can persist; create it first",
            name);

    /* These two may come from the daemon's defaults, which are for all channels. */
    struct lanebus_settings settings = settings_resolve(&registry->config->defaults, stated);
    if (strcmp(settings.dead_letter, name) == 0)
        settings.dead_letter[0] = '\0';
    if (!is_static)
        settings.persist = LANEBUS_PERSIST_NONE;
    complete_owner(&settings);

    int r = check_dead_letter(name, stated);
    if (r < 0 || (creation != CREATE_PAST_LIMITS && (r = check_limits(registry, &settings)) < 0) ||
        (r = provision_build(registry, name, &settings, hosted)) < 0)
        return r;
    (*hosted)->is_static = is_static;
    r = provision_enter(registry, *hosted, true);
    if (r < 0)
        hosted_discard(*hosted);
    return r;
}

int provision_make_static(struct registry *registry, struct hosted *hosted,
                          const struct lanebus_settings *stated)
{
    int r = settings_require(hosted->channel.name, hosted->settings, stated);
    if (r < 0 || hosted->is_static)
        return r;
    hosted->is_static = true;
    registry_review(registry, hosted);
    return ledger_write_head(hosted, LEDGER_LIVE);
}

int provision_mark_from_config(struct hosted *hosted)
{
    hosted->is_from_config = true;
    return ledger_write_head(hosted, LEDGER_LIVE);
}

int provision_change_owner(struct registry *registry, struct hosted *hosted,
                           const struct lanebus_settings *settings)
{
    struct lanebus_settings changed = *hosted->settings;
    memcpy(changed.owner, settings->owner, sizeof changed.owner);
    complete_owner(&changed);
    struct user *owner;
    int r = users_get(&registry->users, settings_owner(&changed), &owner);
    if (r < 0 || owner == hosted->user ||
        (r = profile_assign(&registry->profiles, &hosted->settings, &changed)) < 0)
        return r;
    log_event(LOG_WARNING, "owner-changed", hosted->channel.name,
              "channel \"%s\" passes from user %u to user %u; its clients stay attached",
              hosted->channel.name, hosted->user->uid, owner->uid);
    senders_stop(hosted);
    user_refund(hosted->user, quota_of_channel(&changed));
    user_charge(hosted->user = owner, quota_of_channel(&changed));
    return 0;
}

static int apply_change(struct registry *registry, struct hosted *hosted,
                        const struct lanebus_settings *stated)
{
    struct lanebus_settings changed = *hosted->settings;
    settings_overlay(&changed, stated);
    struct quota more = { .of[MEMORY] = quota_of_channel(&changed).of[MEMORY] -
                                        quota_of_channel(hosted->settings).of[MEMORY] };
    int r = user_check_quota(hosted->user, more);
    if (r == 0)
        r = profile_assign(&registry->profiles, &hosted->settings, &changed);
    if (r == 0)
        user_charge(hosted->user, more);
    return r;
}

int provision_change(struct registry *registry, struct hosted *hosted,
                     const struct lanebus_settings *stated)
{
    int r = settings_allow_change(hosted->channel.name, hosted->settings, stated);
    if (r == 0)
        r = check_dead_letter(hosted->channel.name, stated);
    if (r == 0)
        r = apply_change(registry, hosted, stated);
    if (r < 0)
        return r;
    slots_set_live(&hosted->channel, hosted->settings);
    STOP_POINT(settings_published);
    senders_adjust(hosted);
    if (hosted->leases_due)
        registry_watch_leases(registry, hosted);
    if ((r = ledger_write_head(hosted, LEDGER_LIVE)) < 0 || (r = recorder_sync(hosted)) < 0)
        error_format("the settings are changed, but not saved: %s", error_text());
    registry_review(registry, hosted);
    return r;
}

int provision_delete(struct registry *registry, struct hosted *hosted)
{
    /* In this order, a daemon that dies half way leaves the channel whole or plainly deleted. */
    int r = remove_journal(registry, hosted);
    STOP_POINT(channel_journal_removed);
    ledger_write_head(hosted, LEDGER_DELETED);
    slots_mark_deleted(&hosted->channel);
    STOP_POINT(channel_marked_deleted);
    registry_remove(registry, hosted);
    return r;
}

int provision_delete_ghost(struct registry *registry, const char *name)
{
    struct ghost *ghost = ghost_find(&registry->ghosts, name);
    if (!ghost)
        return -ENOENT;
    int r = store_remove(registry->store, ghost->journal_file);
    ghost_discard(registry->home, ghost);
    return r;
}
