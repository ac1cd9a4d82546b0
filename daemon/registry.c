#include "daemon/registry.h"

#include <inttypes.h>
#include <search.h>
#include <string.h>

#include "daemon/inspect.h"
#include "shm/settings.h"
#include "shm/slots.h"

/* The tree's keys are the names inside the channels, so a look-up needs only a name. */
static struct hosted *hosted_of(const char *name)
{
    return (struct hosted *)(name - offsetof(struct hosted, channel.name));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

void registry_init(struct registry *registry, const struct home *home, const struct config *config)
{
    /* Giving out an id takes more than a microsecond, so the next run starts above them all. */
    *registry = (struct registry){ .home = home,
                                   .config = config,
                                   .last_id = clock_ns(CLOCK_REALTIME) / NS_PER_US };
}

static void discard(void *name)
{
    hosted_unlink(hosted_of(name));
    hosted_free(hosted_of(name));
}

void registry_close(struct registry *registry)
{
    tdestroy(registry->by_name, discard);
    registry->by_name = NULL;
    LIST_INIT(&registry->lingering);
}

uint64_t registry_new_id(struct registry *registry)
{
    return ++registry->last_id;
}

int registry_find(const struct registry *registry, const char *name, struct hosted **hosted)
{
    const char **found = tfind(name, &registry->by_name, compare_names);
    if (!found)
        return error_set(-ENOENT, "there is no channel \"%s\"", name);
    *hosted = hosted_of(*found);
    return 0;
}

static int create(struct registry *registry, const char *name,
                  const struct lanebus_settings *stated, struct hosted **hosted)
{
    if (registry->count >= (size_t)registry->config->max_channels)
        return error_set(
            -EUSERS,
            "the bus has %zu channels, its limit; raise max-channels in the daemon's config file",
            registry->count);
    struct lanebus_settings settings = settings_resolve(&registry->config->defaults, stated);
    int r = hosted_create(registry->home, registry_new_id(registry), name, &settings, hosted);
    if (r < 0)
        return r;
    if (!tsearch((*hosted)->channel.name, &registry->by_name, compare_names)) {
        discard((*hosted)->channel.name);
        return error_set(-ENOMEM, "the daemon is out of memory");
    }
    registry->count++;
    return 0;
}

int registry_obtain(struct registry *registry, const char *name,
                    const struct lanebus_settings *stated, bool may_create, struct hosted **hosted)
{
    int r = registry_find(registry, name, hosted);
    if (r == 0)
        return settings_require(name, &(*hosted)->settings, stated);
    return may_create ? create(registry, name, stated, hosted) : r;
}

int registry_create_static(struct registry *registry, const char *name,
                           const struct lanebus_settings *stated)
{
    struct hosted *hosted;
    int r = registry_obtain(registry, name, stated, true, &hosted);
    if (r == 0) {
        hosted->is_static = true;
        registry_review(registry, hosted);
    }
    return r;
}

int registry_change(struct registry *registry, const char *name,
                    const struct lanebus_settings *stated)
{
    struct hosted *hosted;
    int r = registry_find(registry, name, &hosted);
    if (r == 0)
        r = settings_allow_change(name, &hosted->settings, stated);
    if (r == 0) {
        settings_overlay(&hosted->settings, stated);
        slots_set_live(&hosted->channel, &hosted->settings);
        registry_review(registry, hosted);
    }
    return r;
}

static void remove_name(struct registry *registry, struct hosted *hosted)
{
    tdelete(hosted->channel.name, &registry->by_name, compare_names);
    registry->count--;
    hosted->is_deleted = true;
    hosted_unlink(hosted);
}

int registry_delete(struct registry *registry, const char *name)
{
    struct hosted *hosted;
    int r = registry_find(registry, name, &hosted);
    if (r == 0) {
        remove_name(registry, hosted);
        slots_mark_deleted(&hosted->channel);
        registry_review(registry, hosted);
    }
    return r;
}

void registry_review(struct registry *registry, struct hosted *hosted)
{
    if (hosted->is_lingering)
        LIST_REMOVE(hosted, lingering);
    hosted->is_lingering = false;
    if (hosted_has_members(hosted) || (hosted->is_static && !hosted->is_deleted))
        return;

    if (!hosted->is_deleted) {
        hosted->history_expiry = inspect_history_expiry(hosted);
        hosted->is_lingering = hosted->history_expiry > clock_ns(EXPIRY_CLOCK);
        if (hosted->is_lingering) {
            LIST_INSERT_HEAD(&registry->lingering, hosted, lingering);
            return;
        }
        remove_name(registry, hosted);
    }
    hosted_free(hosted);
}

void registry_review_lingering(struct registry *registry)
{
    int64_t now = clock_ns(EXPIRY_CLOCK);
    for (struct hosted *next = LIST_FIRST(&registry->lingering), *hosted; (hosted = next);) {
        next = LIST_NEXT(hosted, lingering);
        if (hosted->history_expiry <= now)
            registry_review(registry, hosted);
    }
}

struct visitor {
    void (*visit)(struct hosted *, void *);
    void *context;
};

static void visit_node(const void *node, VISIT when, void *context)
{
    const struct visitor *visitor = context;
    if (when == postorder || when == leaf)
        visitor->visit(hosted_of(*(const char *const *)node), visitor->context);
}

void registry_visit(const struct registry *registry, void (*visit)(struct hosted *, void *),
                    void *context)
{
    twalk_r(registry->by_name, visit_node, &(struct visitor){ visit, context });
}
