/* The soak: random channels and clients under kills and pauses, checked against a book of its own.
 *
 * This process supervises. The run is a row of acts, each of which ends at a quiet point. The
 * daemon is restarted in the first and the last acts only, so that one daemon lives through those
 * between and shows whether it grows. A seed repeats the choices, though not the scheduler's. */
#include "tests/soak/growth.h"
#include "tests/soak/stage.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#define TICK (4 * MILLISECOND)

/* The mean times between events. */
#define CLIENT_FAULT_EVERY   (25 * MILLISECOND)
#define SETTING_CHANGE_EVERY (100 * MILLISECOND)
#define DAEMON_FAULT_EVERY   (700 * MILLISECOND)

static const enum profile profiles[] = { PROFILE_STREAM, PROFILE_JOURNAL, PROFILE_ANY, PROFILE_ANY,
                                         PROFILE_ANY };

static struct {
    struct fixture *fixture;
    uint64_t seed, random;
    int64_t start;
    struct stage stages[COUNT_OF(profiles)];
    const struct stage *suspect; /* the one being tended, which a failure is about */
    int64_t daemon_back_at;      /* 0 while it serves */
    struct totals totals;
    struct growth growth;
    bool has_passed;
} soak;

static volatile sig_atomic_t is_interrupted;

static void on_interrupt(int signal)
{
    is_interrupted = signal;
}

static uint64_t number_from_environment(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return otherwise;
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    check(!*end && *text != '-', "%s is \"%s\"; it must be a whole number", name, text);
    return number;
}

static bool is_due(int64_t *time, int64_t mean_interval)
{
    if (lanebus_now() < *time)
        return false;
    *time = lanebus_now() + (int64_t)random_below(&soak.random, 2 * mean_interval);
    return true;
}

static void upset_daemon(bool may_restart)
{
    struct fixture *fixture = soak.fixture;
    soak.daemon_back_at = lanebus_now() + random_pause(&soak.random);
    if (!may_restart || one_in(&soak.random, 3)) {
        child_signal(fixture->daemon, SIGSTOP);
        soak.totals.daemon_pauses++;
    } else if (one_in(&soak.random, 4)) {
        child_signal(fixture->daemon, SIGTERM);
        check(child_wait(fixture->daemon) == 0, "the daemon did not end well");
        fixture->daemon = NULL;
    } else {
        fixture_kill_daemon(fixture);
        soak.totals.daemon_kills++;
    }
}

/* Returns whether it serves. */
static bool tend_daemon(void)
{
    struct fixture *fixture = soak.fixture;
    check(!fixture->daemon || !child_has_ended(fixture->daemon), "the daemon has died");
    if (!soak.daemon_back_at || lanebus_now() < soak.daemon_back_at)
        return !soak.daemon_back_at;
    if (fixture->daemon) {
        child_signal(fixture->daemon, SIGCONT);
    } else {
        fixture->io = one_in(&soak.random, 2) ? "epoll" : NULL;
        fixture_start_daemon(fixture);
        soak.totals.daemon_restarts++;
    }
    soak.daemon_back_at = 0;
    return true;
}

/* Returns whether all are idle. */
static bool tend_stages(bool daemon_serves, bool wind_down)
{
    bool all_idle = true;
    for (struct stage *stage = soak.stages; stage < soak.stages + COUNT_OF(profiles); stage++) {
        soak.suspect = stage;
        if (stage->is_idle && daemon_serves && !wind_down)
            stage_start(stage);
        if (!stage->is_idle)
            cast_tend(stage);
        if (!stage->is_idle && daemon_serves)
            stage_advance(stage, wind_down);
        all_idle &= stage->is_idle;
    }
    soak.suspect = NULL;
    return all_idle;
}

static void run_act(int64_t end, bool may_restart)
{
    int64_t client_fault = 0, setting_change = 0, daemon_fault = 0;
    is_due(&daemon_fault, DAEMON_FAULT_EVERY);
    for (;; let_time_pass(TICK)) {
        check(!is_interrupted, "interrupted");
        bool daemon_serves = tend_daemon(), wind_down = lanebus_now() > end;
        if (tend_stages(daemon_serves, wind_down) && wind_down && daemon_serves)
            return;
        struct stage *stage = &soak.stages[random_below(&soak.random, COUNT_OF(profiles))];
        if (wind_down || stage->is_idle)
            continue;
        if (is_due(&client_fault, CLIENT_FAULT_EVERY))
            cast_deal_fault(stage);
        if (daemon_serves && is_due(&setting_change, SETTING_CHANGE_EVERY))
            stage_change_settings(stage);
        if (daemon_serves && is_due(&daemon_fault, DAEMON_FAULT_EVERY))
            upset_daemon(may_restart);
    }
}

static double seconds_so_far(void)
{
    return (double)(lanebus_now() - soak.start) / SECOND;
}

static double cpu_seconds(int who)
{
    struct rusage usage;
    assert_system(getrusage(who, &usage));
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static void print_progress(bool has_sampled)
{
    const struct totals *t = &soak.totals;
    printf("%6.1f s: %" PRIu64 " sent, %" PRIu64 " delivered, %" PRIu64 " kills, %" PRIu64
           " pauses, %" PRIu64 " daemon restarts",
           seconds_so_far(), t->sent, t->delivered, t->kills, t->pauses, t->daemon_restarts);
    if (has_sampled)
        printf("; daemon %" PRIu64 " KiB, tmpfs %" PRIu64 " KiB", soak.growth.last[MEMORY_KIB],
               soak.growth.last[TMPFS_KIB]);
    putchar('\n');
}

static void print_summary(void)
{
    const struct totals *t = &soak.totals;
    const struct lanebus_losses *l = &t->losses;
    printf("passed: SOAK_SEED=%" PRIu64 ", %.1f s on %.2f cores\n", soak.seed, seconds_so_far(),
           (cpu_seconds(RUSAGE_SELF) + cpu_seconds(RUSAGE_CHILDREN)) / seconds_so_far());
    printf("messages: %" PRIu64 " sent, %" PRIu64 " delivered, %" PRIu64 " redelivered, %" PRIu64
           " missed, %" PRIu64 " in flight at a kill\n",
           t->sent, t->delivered, t->redelivered, t->missed, t->in_doubt);
    printf("losses: %" PRIu64 " unheard, %" PRIu64 " rejected, %" PRIu64 " discarded, %" PRIu64
           " evicted, %" PRIu64 " expired, %" PRIu64 " skipped; %" PRIu64
           " counted twice after a kill\n",
           l->unheard, l->rejected, l->discarded, l->evicted, l->expired, l->skipped,
           t->counted_twice);
    printf("audits: %" PRIu64 " channels, %" PRIu64 " rounds, %" PRIu64 " accounts, %" PRIu64
           " of them exact to the message\n",
           t->channels, t->rounds, t->accounts, t->exact_accounts);
    printf("clients: %" PRIu64 " processes, %" PRIu64 " kills, %" PRIu64 " pauses\n", t->clients,
           t->kills, t->pauses);
    printf("daemon: %" PRIu64 " restarts, %" PRIu64 " of them kills, %" PRIu64
           " pauses, up to %u sender threads on a channel\n",
           t->daemon_restarts, t->daemon_kills, t->daemon_pauses, t->most_senders);
    growth_print(&soak.growth);
}

static void set_up(struct fixture *fixture)
{
    alarm(0); /* each wait has a deadline of its own */
    signal(SIGINT, on_interrupt);
    signal(SIGTERM, on_interrupt);
    soak.fixture = fixture;
    soak.start = lanebus_now();
    soak.random = soak.seed = number_from_environment("SOAK_SEED", soak.start % 1000000000);
    printf("SOAK_SEED=%" PRIu64 "\n", soak.seed);
    fixture_start_daemon(fixture);
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        soak.stages[i] = (struct stage){ .profile = profiles[i],
                                         .book = shared_memory(sizeof(struct book)),
                                         .bus = fixture->bus,
                                         .totals = &soak.totals,
                                         .random = random_next(&soak.random),
                                         .is_idle = true };
}

static void nothing_is_lost_damaged_stuck_or_leaked(void **state)
{
    set_up(*state);
    int64_t seconds = (int64_t)number_from_environment("SOAK_SECONDS", 60);
    check(seconds >= 1 && seconds <= 1000000, "SOAK_SECONDS must be from 1 to 1000000");
    int64_t acts = MAX(MIN(seconds / 5, 40), 5);
    int64_t first_calm = acts / 5, last_calm = acts - 1 - acts / 5;
    for (int64_t act = 0; act < acts; act++) {
        bool is_calm = act >= first_calm && act <= last_calm;
        run_act(soak.start + seconds * SECOND / acts * (act + 1), !is_calm);
        if (is_calm)
            growth_sample(&soak.growth, soak.fixture);
        print_progress(is_calm);
    }
    check(soak.totals.delivered > 0, "nothing was delivered");
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        if (soak.stages[i].anchor)
            stage_delete_channel(&soak.stages[i]);
    wait_until(fixture_shm_objects(soak.fixture) + fixture_journals(soak.fixture) +
                   fixture_ledgers(soak.fixture) + fixture_bells(soak.fixture) ==
               0);
    fixture_end_bus(soak.fixture);
    print_summary();
    soak.has_passed = true;
}

static int clean_up(void **state)
{
    if (!soak.has_passed) {
        fprintf(stderr, "failed after %.1f s with SOAK_SEED=%" PRIu64 "\n", seconds_so_far(),
                soak.seed);
        if (soak.suspect)
            plan_print(&soak.suspect->plan);
        if (soak.fixture->daemon)
            fprintf(stderr, "the daemon's log:\n%s", output_read(&soak.fixture->daemon->err));
    }
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        for (unsigned k = 0; k < soak.stages[i].actor_count; k++) {
            struct child *child = soak.stages[i].actors[k].child;
            if (child) {
                child_signal(child, SIGKILL);
                child_wait(child);
            }
        }
    return fixture_teardown(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(nothing_is_lost_damaged_stuck_or_leaked, fixture_bare,
                                        clean_up),
    };
    return run_on_default_loop(tests);
}
