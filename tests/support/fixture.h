/* A private bus for each test, served by the built daemon. The test's state is a struct fixture.
 * LANEBUS_DIR and LANEBUS_STATE_DIR name its folders, so lanebus_connect(NULL, ...) and the built
 * programs find them. Teardown ends the bus, and fails on a leaked descriptor, an unreaped child,
 * a daemon that does not exit with 0, or shared memory that outlives the bus. */
#ifndef TESTS_SUPPORT_FIXTURE_H
#define TESTS_SUPPORT_FIXTURE_H

#include "tests/support/check.h"
#include "tests/support/child.h"
#include "tests/support/wait.h"

#include <lanebus.h>

#define FIXTURE_PATH_SIZE 256
#define FIXTURE_VARIABLES 8

struct fixture {
    char scratch[FIXTURE_PATH_SIZE / 2]; /* a folder for the test's files; teardown removes it */
    char directory[FIXTURE_PATH_SIZE];   /* the bus folder, inside `scratch` */
    char state[FIXTURE_PATH_SIZE];       /* the state folder, inside `scratch`; made on first use */
    char config[FIXTURE_PATH_SIZE];      /* the daemon's config file; empty for none */
    const char *io;                      /* the daemon's --io; NULL leaves the choice to it */
    char *environment[FIXTURE_VARIABLES + 1]; /* see fixture_set_daemon_variable() */
    struct child *daemon;
    struct lanebus *bus; /* closing it closes the test's producers and consumers */
    size_t descriptors_at_start;
};

/* A test that begins with a daemon and `bus` connected to it, and one that begins with neither. */
#define BUS_TEST(test)  cmocka_unit_test_setup_teardown(test, fixture_with_daemon, fixture_teardown)
#define BARE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_bare, fixture_teardown)

/* Each gives main()'s result. The second repeats the tests on the daemon's epoll loop. */
#define run_on_default_loop(tests) fixture_run(__FILE__, tests, COUNT_OF(tests), false)
#define run_on_both_loops(tests)   fixture_run(__FILE__, tests, COUNT_OF(tests), true)

int fixture_run(const char *name, const struct CMUnitTest *tests, size_t count, bool both_loops);
int fixture_bare(void **state);
int fixture_with_daemon(void **state);
int fixture_teardown(void **state);

/* A watchdog fails a test that hangs. One with seconds of work to do tells it of each step. */
void fixture_note_progress(void);

/* Writes the config file for the daemons that start from now on. */
void fixture_configure(struct fixture *fixture, const char *text);

/* Sets an environment variable for the daemons that start from now on. NULL takes it back. */
void fixture_set_daemon_variable(struct fixture *fixture, const char *name, const char *value);

/* Preloads a library of the build folder into the daemons that start from now on. */
void fixture_preload(struct fixture *fixture, const char *library);

/* Runs a daemon on the bus folder, and neither waits for it nor records it in the fixture. */
struct child *fixture_launch_daemon(const struct fixture *fixture);

/* Returns once it answers. Sets `daemon`, and `bus` unless that is still open. */
void fixture_start_daemon(struct fixture *fixture);

/* Closes `bus`, ends `daemon` with SIGTERM and checks its status. */
void fixture_stop_daemon(struct fixture *fixture);

/* Ends `daemon` with SIGKILL. `bus` stays open, and finds the next daemon by itself. */
void fixture_kill_daemon(struct fixture *fixture);

/* Closes `bus`, and ends `daemon` and the channels with lanebus_stop_daemon(). */
void fixture_end_bus(struct fixture *fixture);

/* Kills `daemon` if it runs, closes `bus`, and discards the shared memory and all that is in the
 * bus folder. Only the state folder is left. Other clients must have ended. */
void fixture_power_off(struct fixture *fixture);

/* fixture_power_off(), then fixture_start_daemon(). */
void fixture_reboot(struct fixture *fixture);

/* For a BARE_TEST. A child calls `confine`, starts the daemon, runs `body` and ends the bus. */
void fixture_run_confined(struct fixture *fixture, void (*confine)(void),
                          void (*body)(struct fixture *fixture));

/* Unlinks the bus's objects in /dev/shm, and returns how many there were. */
size_t fixture_remove_shm_objects(const struct fixture *fixture);

/* How many objects the bus has in /dev/shm. */
size_t fixture_shm_objects(const struct fixture *fixture);

/* How many sockets the bus has for clients that wait on a descriptor. */
size_t fixture_bells(const struct fixture *fixture);

/* How many channels the bus folder records for the next daemon. */
size_t fixture_ledgers(const struct fixture *fixture);

/* How many journals the state folder holds. */
size_t fixture_journals(const struct fixture *fixture);

size_t descriptor_count(pid_t pid);
size_t thread_count(pid_t pid);
size_t sleep_count(pid_t pid); /* how often its present threads have gone to sleep */
size_t count_files(const char *folder, const char *files); /* that match a pattern */
void empty_folder(const char *path);

#endif
