/* A /dev/shm of 64 MiB, in a mount namespace of the test's own. */
#ifndef TESTS_SUPPORT_TMPFS_H
#define TESTS_SUPPORT_TMPFS_H

#include "tests/support/fixture.h"

/* For a BARE_TEST. Runs `body` in a child that has such a tmpfs, and a daemon on it. */
void run_on_a_small_tmpfs(struct fixture *fixture, void (*body)(struct fixture *fixture));

/* Only for that `body`: takes all the free space, until the returned descriptor is closed. */
int fill_tmpfs(void);

#endif
