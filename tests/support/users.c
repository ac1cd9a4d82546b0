#include "tests/support/users.h"

#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

struct disguise {
    uid_t user;
    void (*body)(void *argument);
    void *argument;
};

void require_root(void)
{
    if (geteuid() != 0) {
        print_message("only root can act as another user\n");
        skip();
    }
}

void start_for_other_users(struct fixture *fixture, const char *config)
{
    require_root();
    assert_system(chmod(fixture->scratch, 0711));
    fixture_configure(fixture, config);
    fixture_start_daemon(fixture);
}

static void run_disguised(void *argument)
{
    const struct disguise *disguise = argument;
    uid_t user = disguise->user;
    assert_system(setgroups(user == CAROL, &(gid_t){ STAFF }));
    assert_system(setresgid(user, user, user));
    assert_system(setresuid(user, user, user));
    /* A change of user clears both. The second lets it into its own /proc/self/fd. */
    assert_system(prctl(PR_SET_PDEATHSIG, SIGKILL));
    assert_system(prctl(PR_SET_DUMPABLE, 1));
    umask(077);
    disguise->body(disguise->argument);
}

struct child *fork_as(uid_t user, void (*body)(void *argument), void *argument)
{
    return child_fork(run_disguised, &(struct disguise){ user, body, argument });
}
