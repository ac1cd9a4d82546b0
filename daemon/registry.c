#include "daemon/registry.h"

#include <search.h>
#include <string.h>

#include "daemon/ledger.h"
#include "daemon/log.h"
#include "daemon/survey.h"

/* The tree's keys are the names inside the channels, so a look-up needs only a name. */
static struct hosted *hosted_of(const char *name)
{
    return (struct hosted *)(name - offsetof(struct hosted, channel.name));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

void registry_init(struct registry *registry, const struct home *home, struct store *store,
                   const struct config *config)
{
    /* Giving out an id takes more than a microsecond, so the next run starts above them all. */
    *registry = (struct registry){ .home = home,
                                   .config = config,
                                   .store = store,
                                   .users.config = config,
                                   .leasing = { &registry->leasing, &registry->leasing },
                                   .last_id = clock_ns(CLOCK_REALTIME) / NS_PER_US };
}

void registry_close(struct registry *registry, void (*dispose)(struct hosted *, void *),
                    void *context)
{
    while (registry->by_name) {
        const char *name = *(const char **)registry->by_name;
        tdelete(name, &registry->by_name, compare_names);
        dispose(hosted_of(name), context);
    }
}

void registry_note_id(struct registry *registry, uint64_t used)
{
    registry->last_id = MAX(registry->last_id, used); /* the date may have been set back */
}

void registry_note_claimed_id(struct registry *registry, uint64_t claimed)
{
    if (claimed < UINT64_C(1) << 60)
        registry_note_id(registry, claimed);
}

uint64_t registry_new_id(struct registry *registry)
{
    return ++registry->last_id;
}

struct hosted *registry_find(const struct registry *registry, const char *name)
{
    const char **found = tfind(name, &registry->by_name, compare_names);
    return found ? hosted_of(*found) : NULL;
}

struct successor {
    const char *name, *least_above;
};

/* Never matches, so the search goes down to a leaf, and passes the successor on its way. */
static int note_if_above(const void *key, const void *name)
{
    struct successor *successor = (struct successor *)key;
    if (strcmp(successor->name, name) >= 0)
        return 1;
    successor->least_above = name;
    return -1;
}

struct hosted *registry_after(const struct registry *registry, const char *name)
{
    struct successor successor = { name, NULL };
    tfind(&successor, &registry->by_name, note_if_above);
    return successor.least_above ? hosted_of(successor.least_above) : NULL;
}

int registry_add(struct registry *registry, struct hosted *hosted)
{
    if (!tsearch(hosted->channel.name, &registry->by_name, compare_names))
        return daemon_out_of_memory();
    registry->count++;
    return 0;
}

static void remove_name(struct registry *registry, struct hosted *hosted)
{
    tdelete(hosted->channel.name, &registry->by_name, compare_names);
    registry->count--;
    log_event(LOG_DEBUG, "channel-removed", hosted->channel.name, "channel \"%s\" is removed",
              hosted->channel.name);
    hosted->is_deleted = true;
    ledger_remove(hosted->home, hosted->objects.id);
    STOP_POINT(channel_out_of_ledger);
    objects_unlink(hosted->home, &hosted->objects);
}

void registry_remove(struct registry *registry, struct hosted *hosted)
{
    remove_name(registry, hosted);
    registry_review(registry, hosted);
}

struct hosted *registry_review(struct registry *registry, struct hosted *hosted)
{
    hosted->keep_until = 0;
    if (hosted_has_members(hosted))
        return hosted;
    if (!hosted->is_deleted) {
        if (hosted->is_static || hosted->named_count)
            return hosted;
        hosted->keep_until = survey_last_expiry(hosted);
        if (hosted->keep_until > clock_ns(EXPIRY_CLOCK))
            return hosted;
        remove_name(registry, hosted);
    }
    hosted_free(hosted);
    registry->has_freed_some = true;
    return NULL;
}

void registry_review_later(struct hosted *hosted)
{
    hosted->keep_until = 1;
}

void registry_watch_leases(struct registry *registry, struct hosted *hosted)
{
    /* Not at once, so that many opens share one pass over the channels. */
    int64_t soon = deadline_after(10 * NS_PER_MS);
    if (!hosted->leases_due)
        insque(&hosted->leasing, registry->leasing.previous);
    registry_review_leases_by(registry, hosted,
                              hosted->leases_due ? MIN(hosted->leases_due, soon) : soon);
}

void registry_review_leases_by(struct registry *registry, struct hosted *hosted, int64_t due)
{
    hosted->leases_due = due;
    registry->leases_due = MIN(registry->leases_due, due);
}
