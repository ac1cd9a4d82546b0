/* Children that run as other users. These need root, and skip the test without it. */
#ifndef TESTS_SUPPORT_USERS_H
#define TESTS_SUPPORT_USERS_H

#include "tests/support/fixture.h"

/* No account needs to exist for these. Each user's first group has the same number. */
#define ALICE 61001
#define BOB   61002
#define CAROL 61003 /* she alone is also in STAFF */
#define STAFF 61100

/* How the config file of a bus that is open to all users starts. */
#define SHARED_BUS "[daemon]\nusers = *\n"

#define NUMERAL(number) #number
#define ID(user)        NUMERAL(user)

void require_root(void);

/* For a BARE_TEST: starts a daemon with this config file, in a folder that others can reach. */
void start_for_other_users(struct fixture *fixture, const char *config);

/* As child_fork(), with a umask of 077. */
struct child *fork_as(uid_t user, void (*body)(void *argument), void *argument);

/* Fails unless the child ends well. */
#define run_as(user, body, argument) assert_int_equal(child_wait(fork_as(user, body, argument)), 0)

#endif
