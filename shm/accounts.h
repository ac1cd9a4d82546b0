/* Lists of users and groups, as in "alice, @video" or "*".
 *
 * A list is kept in one form, "1000,@44": numbers, in order, once each. So equal lists have equal
 * text, and the daemon never waits for a name service. */
#pragma once

#include <sys/types.h>

#include "lanebus.h"

enum accounts_rule {
    ACCOUNTS_LOOK_UP = 1 << 0,  /* names are allowed */
    ACCOUNTS_ONE_USER = 1 << 1, /* or none */
};

/* A process, as the kernel describes it. */
struct credentials {
    uid_t uid;
    size_t group_count;
    gid_t *groups;
};

/* `list` may be `text`, and is left alone after a failure. `what` names it in the error. */
int accounts_read(const char *what, const char *text, unsigned rules,
                  char list[LANEBUS_ACCOUNTS_SIZE]);

bool accounts_include(const char *list, const struct credentials *who);
