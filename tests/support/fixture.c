#include "tests/support/fixture.h"

#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Bounds the calls that wait for ever, which have no deadline of their own. */
#define WATCHDOG_SECONDS 90

static const char *current_io;

int fixture_run(const char *name, const struct CMUnitTest *tests, size_t count, bool both_loops)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    cmocka_set_test_filter(getenv("TEST_FILTER"));
    print_message("%s\n", name);
    int failures = _cmocka_run_group_tests(name, tests, count, NULL, NULL);
    if (both_loops) {
        current_io = "epoll";
        print_message("%s, on epoll\n", name);
        failures += _cmocka_run_group_tests(name, tests, count, NULL, NULL);
        current_io = NULL;
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Counts the paths that match, and calls `visit` on each unless it is NULL. */
static size_t visit_matches(const char *pattern, int (*visit)(const char *path))
{
    glob_t found = { 0 };
    int result = glob(pattern, GLOB_NOSORT, NULL, &found);
    check(result == 0 || result == GLOB_NOMATCH, "cannot list %s", pattern);
    size_t count = found.gl_pathc;
    for (size_t i = 0; visit && i < count; i++)
        visit(found.gl_pathv[i]);
    globfree(&found);
    return count;
}

size_t descriptor_count(pid_t pid)
{
    char pattern[64];
    snprintf(pattern, sizeof(pattern), "/proc/%d/fd/*", pid);
    return visit_matches(pattern, NULL);
}

size_t thread_count(pid_t pid)
{
    char pattern[64];
    snprintf(pattern, sizeof(pattern), "/proc/%d/task/*", pid);
    return visit_matches(pattern, NULL);
}

static size_t sleeps;

static int add_sleeps(const char *path)
{
    static const char key[] = "voluntary_ctxt_switches:";
    FILE *status = fopen(path, "re");
    assert_non_null(status);
    for (char line[256]; fgets(line, sizeof(line), status);)
        if (strncmp(line, key, strlen(key)) == 0)
            sleeps += strtoul(line + strlen(key), NULL, 10);
    return fclose(status);
}

size_t sleep_count(pid_t pid)
{
    char pattern[64];
    snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/status", pid);
    sleeps = 0;
    visit_matches(pattern, add_sleeps);
    return sleeps;
}

size_t count_files(const char *folder, const char *files)
{
    char pattern[2 * FIXTURE_PATH_SIZE];
    snprintf(pattern, sizeof(pattern), "%s/%s", folder, files);
    return visit_matches(pattern, NULL);
}

size_t fixture_bells(const struct fixture *fixture)
{
    return count_files(fixture->directory, "bells/*");
}

size_t fixture_ledgers(const struct fixture *fixture)
{
    return count_files(fixture->directory, "channels/*");
}

size_t fixture_journals(const struct fixture *fixture)
{
    return count_files(fixture->state, "*.journal");
}

static size_t visit_shm_objects(const struct fixture *fixture, int (*visit)(const char *path))
{
    struct stat folder;
    char pattern[128];
    if (stat(fixture->directory, &folder) < 0)
        return 0;
    snprintf(pattern, sizeof(pattern), "/dev/shm/lanebus-%jx-%jx-*", (uintmax_t)folder.st_dev,
             (uintmax_t)folder.st_ino);
    return visit_matches(pattern, visit);
}

size_t fixture_shm_objects(const struct fixture *fixture)
{
    return visit_shm_objects(fixture, NULL);
}

size_t fixture_remove_shm_objects(const struct fixture *fixture)
{
    return visit_shm_objects(fixture, unlink);
}

void fixture_set_daemon_variable(struct fixture *fixture, const char *name, const char *value)
{
    size_t length = strlen(name), i = 0;
    char **entry = fixture->environment;
    while (entry[i] && (strncmp(entry[i], name, length) != 0 || entry[i][length] != '='))
        i++;
    free(entry[i]);
    for (; entry[i]; i++)
        entry[i] = entry[i + 1];
    if (!value)
        return;
    for (i = 0; entry[i];)
        i++;
    assert_true(i < FIXTURE_VARIABLES);
    assert_system(asprintf(&entry[i], "%s=%s", name, value));
}

void fixture_preload(struct fixture *fixture, const char *library)
{
    char options[512];
    const char *inherited = getenv("ASAN_OPTIONS");
    snprintf(options, sizeof(options), "%s:verify_asan_link_order=0", inherited ? inherited : "");
    fixture_set_daemon_variable(fixture, "ASAN_OPTIONS", options);
    fixture_set_daemon_variable(fixture, "LD_PRELOAD", built_file(library));
}

void fixture_configure(struct fixture *fixture, const char *text)
{
    snprintf(fixture->config, sizeof(fixture->config), "%s/lanebusd.ini", fixture->scratch);
    FILE *file = fopen(fixture->config, "we");
    assert_non_null(file);
    assert_system(fputs(text, file));
    assert_system(fclose(file));
}

struct child *fixture_launch_daemon(const struct fixture *fixture)
{
    const char *argv[8] = { "bin/lanebusd", "--dir", fixture->directory };
    size_t count = 3;
    if (fixture->config[0]) {
        argv[count++] = "--config";
        argv[count++] = fixture->config;
    }
    if (fixture->io) {
        argv[count++] = "--io";
        argv[count++] = fixture->io;
    }
    return program_start(argv, &(struct program_options){ .environment = fixture->environment });
}

/* NULL if the daemon ends before it answers. */
static struct lanebus *connect_to_daemon(const struct fixture *fixture)
{
    struct lanebus_options options = { .size = sizeof(options), .directory = fixture->directory };
    struct lanebus *bus = NULL;
    for (int64_t deadline = lanebus_now() + PATIENCE; lanebus_connect(&options, &bus) < 0 &&
                                                      !child_has_ended(fixture->daemon) &&
                                                      lanebus_now() < deadline;)
        let_time_pass(MILLISECOND / 2);
    return bus;
}

void fixture_start_daemon(struct fixture *fixture)
{
    fixture->daemon = fixture_launch_daemon(fixture);
    struct lanebus *bus = connect_to_daemon(fixture);
    check(bus, "the daemon did not start: %s", output_read(&fixture->daemon->err));
    if (fixture->bus)
        lanebus_close(&bus);
    else
        fixture->bus = bus;
}

static bool has_daemon(const struct fixture *fixture)
{
    return fixture->daemon && fixture->daemon->pidfd >= 0;
}

/* For a daemon that has been told to end. Returns whether all went well. */
static bool reap_daemon(struct fixture *fixture)
{
    struct child *daemon = fixture->daemon;
    fixture->daemon = NULL;
    if (!becomes_readable(daemon->pidfd, PATIENCE))
        child_signal(daemon, SIGKILL);
    if (child_wait(daemon) != 0)
        fprintf(stderr, "the daemon ended with status %d:\n%s", daemon->status, daemon->err.text);
    return daemon->status == 0;
}

void fixture_stop_daemon(struct fixture *fixture)
{
    lanebus_close(&fixture->bus);
    child_signal(fixture->daemon, SIGCONT);
    child_signal(fixture->daemon, SIGTERM);
    assert_true(reap_daemon(fixture));
}

void fixture_kill_daemon(struct fixture *fixture)
{
    child_kill(fixture->daemon);
    fixture->daemon = NULL;
}

/* Returns whether all went well. A daemon that the test has reaped is the test's to judge; what it
 * left in shared memory is for one more daemon to clear away. */
static bool end_bus(struct fixture *fixture)
{
    lanebus_close(&fixture->bus);
    if (!has_daemon(fixture)) {
        if (fixture_shm_objects(fixture) == 0)
            return true;
        fixture->daemon = fixture_launch_daemon(fixture);
    }
    child_signal(fixture->daemon, SIGCONT);
    struct lanebus *bus = connect_to_daemon(fixture);
    if (!bus || lanebus_stop_daemon(bus) < 0)
        child_signal(fixture->daemon, SIGTERM);
    lanebus_close(&bus);
    return reap_daemon(fixture);
}

void fixture_end_bus(struct fixture *fixture)
{
    assert_true(end_bus(fixture));
}

struct trial {
    struct fixture *fixture;
    void (*confine)(void);
    void (*body)(struct fixture *fixture);
};

static void run_trial(void *argument)
{
    const struct trial *trial = argument;
    trial->confine();
    fixture_start_daemon(trial->fixture);
    trial->body(trial->fixture);
    fixture_end_bus(trial->fixture);
    assert_int_equal(fixture_shm_objects(trial->fixture), 0);
}

void fixture_run_confined(struct fixture *fixture, void (*confine)(void),
                          void (*body)(struct fixture *fixture))
{
    struct trial trial = { fixture, confine, body };
    assert_int_equal(child_wait(child_fork(run_trial, &trial)), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type;
    return place->level > 0 ? remove(path) : 0;
}

void empty_folder(const char *path)
{
    assert_system(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

void fixture_power_off(struct fixture *fixture)
{
    if (has_daemon(fixture))
        fixture_kill_daemon(fixture);
    lanebus_close(&fixture->bus);
    fixture_remove_shm_objects(fixture);
    empty_folder(fixture->directory);
}

void fixture_reboot(struct fixture *fixture)
{
    fixture_power_off(fixture);
    fixture_start_daemon(fixture);
}

static void on_watchdog(int signal)
{
    (void)signal;
    fail_with("the test still runs after %d s", WATCHDOG_SECONDS);
}

void fixture_note_progress(void)
{
    alarm(WATCHDOG_SECONDS);
}

int fixture_bare(void **state)
{
    static struct fixture fixture;
    fixture = (struct fixture){ .scratch = "/tmp/lanebus-test-XXXXXX",
                                .io = current_io,
                                .descriptors_at_start = descriptor_count(getpid()) };
    assert_non_null(mkdtemp(fixture.scratch));
    snprintf(fixture.directory, sizeof(fixture.directory), "%s/bus", fixture.scratch);
    assert_system(mkdir(fixture.directory, 0700));
    assert_system(setenv("LANEBUS_DIR", fixture.directory, 1));
    snprintf(fixture.state, sizeof(fixture.state), "%s/state", fixture.scratch);
    assert_system(setenv("LANEBUS_STATE_DIR", fixture.state, 1));
    struct sigaction watchdog = { .sa_handler = on_watchdog, .sa_flags = SA_NODEFER };
    assert_system(sigaction(SIGALRM, &watchdog, NULL));
    fixture_note_progress();
    *state = &fixture;
    return 0;
}

int fixture_with_daemon(void **state)
{
    fixture_bare(state);
    fixture_start_daemon(*state);
    return 0;
}

/* Cleans up everything before it judges anything, so that one failure does not cause the next. */
int fixture_teardown(void **state)
{
    struct fixture *fixture = *state;
    bool daemon_ended_well = end_bus(fixture);
    size_t unreaped = children_release();
    size_t objects = fixture_remove_shm_objects(fixture);
    empty_folder(fixture->scratch);
    assert_system(rmdir(fixture->scratch));
    for (char **entry = fixture->environment; *entry; entry++)
        free(*entry);
    alarm(0);

    size_t descriptors = descriptor_count(getpid());
    assert_true(daemon_ended_well);
    check(unreaped == 0, "%zu children were not reaped", unreaped);
    check(objects == 0, "%zu shared memory objects were left behind", objects);
    check(descriptors == fixture->descriptors_at_start, "%zu descriptors are open, not %zu",
          descriptors, fixture->descriptors_at_start);
    return 0;
}
