#include "daemon/user.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/log.h"
#include "shm/layout.h"
#include "shm/record.h"

static int compare_uids(const void *a, const void *b)
{
    uid_t first = ((const struct user *)a)->uid, second = ((const struct user *)b)->uid;
    return (first > second) - (first < second);
}

bool user_is_trusted(uid_t uid)
{
    return uid == 0 || uid == geteuid();
}

int users_get(struct users *users, uid_t uid, struct user **out)
{
    struct user **found = tfind(&(struct user){ .uid = uid }, &users->by_uid, compare_uids);
    struct user *user = *out = found ? *found : malloc(sizeof *user);
    if (found || !user)
        return user ? 0 : daemon_out_of_memory();
    *user =
        (struct user){ .uid = uid,
                       .quota = user_is_trusted(uid) ? NULL : config_quota(users->config, uid) };
    TAILQ_INIT(&user->waiting);
    if (tsearch(user, &users->by_uid, compare_uids))
        return 0;
    free(user);
    *out = NULL;
    return daemon_out_of_memory();
}

void users_free(struct users *users)
{
    tdestroy(users->by_uid, free);
    users->by_uid = NULL;
}

int user_check_quota(const struct user *user, struct quota more)
{
    for (enum resource i = 0; user->quota && i < RESOURCES; i++)
        if (more.of[i] > 0 && user->use.of[i] + more.of[i] > user->quota->of[i])
            return error_set(-EDQUOT,
                             "user %u has a quota of %" PRId64 " for %s, uses %" PRId64
                             " and asks for %" PRId64 " more; the daemon's config file sets it",
                             user->uid, user->quota->of[i], resource_names[i], user->use.of[i],
                             more.of[i]);
    return 0;
}

void user_charge(struct user *user, struct quota more)
{
    for (enum resource i = 0; i < RESOURCES; i++)
        user->use.of[i] += more.of[i];
}

void user_refund(struct user *user, struct quota less)
{
    for (enum resource i = 0; i < RESOURCES; i++)
        user->use.of[i] -= less.of[i];
}

struct quota quota_of_channel(const struct lanebus_settings *settings)
{
    int64_t messages = settings->max_messages + settings->reserve + settings->history;
    int64_t cursors = settings->max_producers * LANES * settings->max_consumers;
    int64_t memory = settings->max_bytes + messages * (int64_t)RECORD_OVERHEAD_MAX +
                     cursors * (int64_t)sizeof(struct shared_position);
    return (struct quota){ .of = { [CHANNELS] = 1, [MEMORY] = memory } };
}
