#include "daemon/profile.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/log.h"

struct profile {
    struct lanebus_settings settings; /* first: it is the key, and what a holder points to */
    struct profiles *profiles;
    size_t holders;
};

static int compare_settings(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct lanebus_settings));
}

static struct profile *find_or_add(struct profiles *profiles, const struct lanebus_settings *wanted)
{
    struct profile **found = tfind(wanted, &profiles->by_value, compare_settings);
    if (found)
        return *found;
    struct profile *profile = malloc(sizeof *profile);
    if (!profile)
        return NULL;
    *profile = (struct profile){ *wanted, profiles, 0 };
    if (tsearch(profile, &profiles->by_value, compare_settings))
        return profile;
    free(profile);
    return NULL;
}

int profile_assign(struct profiles *profiles, const struct lanebus_settings **held,
                   const struct lanebus_settings *wanted)
{
    struct profile *profile = find_or_add(profiles, wanted);
    if (!profile)
        return daemon_out_of_memory();
    profile->holders++;
    profile_release(*held);
    *held = &profile->settings;
    return 0;
}

void profile_release(const struct lanebus_settings *held)
{
    struct profile *profile = (struct profile *)held;
    if (!profile || --profile->holders > 0)
        return;
    tdelete(profile, &profile->profiles->by_value, compare_settings);
    free(profile);
}
