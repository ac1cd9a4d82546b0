#include "tests/stops/play.h"

#include "tests/stops/aftermath.h"
#include "tests/stops/peers.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

const char *const fault_names[FAULTS] = { "kill", "pause", "pause-then-kill" };
const char *const victim_names[DAEMON + 1] = { [ACTOR] = "actor", [DAEMON] = "daemon" };

static struct fixture *fixture;
static const struct plot *plot;
static struct board *board;
static bool is_fault_over, daemon_was_killed;

/* The step that the actor asks for. A fork leaves functions at their addresses. */
static struct {
    void (*_Atomic step)(void);
    _Atomic bool awaits_sleep;
} * prompt;

static void post(void (*step)(void), bool awaits_sleep)
{
    wait_until(!prompt->step);
    prompt->awaits_sleep = awaits_sleep;
    prompt->step = step;
}

void cue(void (*step)(void))
{
    post(step, false);
    wait_until(!prompt->step);
}

void cue_once_asleep(void (*step)(void))
{
    post(step, true);
}

void die(void)
{
    takers_expect_death(getpid());
    _exit(0);
}

/* Unlike its state in /proc, this covers all its threads. */
static bool has_stopped(const struct child *child)
{
    siginfo_t info = { 0 };
    assert_system(waitid(P_PID, child->pid, &info, WSTOPPED | WNOHANG | WNOWAIT));
    return info.si_pid;
}

void pause_daemon(void)
{
    child_signal(fixture->daemon, SIGSTOP);
    wait_until(has_stopped(fixture->daemon));
}

void continue_daemon(void)
{
    child_signal(fixture->daemon, SIGCONT);
}

/* False if it has been sprung. */
static bool lift_trap(void)
{
    enum trap_state set = TRAP_SET;
    return atomic_compare_exchange_strong(&board->state, &set, TRAP_OFF);
}

/* It does not wait for an answer, since the next one may halt while it starts. */
static void launch_next_daemon(void)
{
    daemon_was_killed = true;
    fixture->daemon = fixture_launch_daemon(fixture);
}

void restart_daemon(void)
{
    bool was_set = lift_trap();
    if (!was_set && !is_fault_over)
        return; /* the victim has just halted, which comes first */
    fixture_kill_daemon(fixture);
    if (was_set)
        board->state = TRAP_SET;
    launch_next_daemon();
}

static bool is_fault_due(void)
{
    return board->state == TRAP_SPRUNG && !is_fault_over;
}

static void await_death(struct child *victim)
{
    assert_int_equal(child_wait(victim), KILLED_BY(SIGKILL));
}

static void go_on_without_actor(struct child *actor)
{
    if (plot->fault != KILL) {
        wait_until(has_stopped(actor));
        peers_go_on();
        if (plot->scene->settings.ack_timeout_ms) { /* its jobs go to the others meanwhile */
            peers_finish_work(fixture->bus, false);
            peers_go_on();
        }
    }
    if (plot->fault == PAUSE) {
        child_signal(actor, SIGCONT);
        return;
    }
    if (strcmp(plot->point, "skips_declared") == 0) /* the one window that the docs allow */
        takers_allow_double_count();
    takers_expect_death(actor->pid);
    child_signal(actor, SIGKILL);
    await_death(actor);
    prompt->step = NULL;
    continue_daemon();
}

static void go_on_without_daemon(void)
{
    if (plot->fault == KILL)
        await_death(fixture->daemon);
    else
        wait_until(has_stopped(fixture->daemon));
    peers_go_on();
    if (plot->fault == PAUSE_THEN_KILL)
        fixture_kill_daemon(fixture);
    if (plot->fault == PAUSE)
        continue_daemon();
    else
        launch_next_daemon();
}

static void play_out_fault(struct child *actor)
{
    if (plot->victim == ACTOR)
        go_on_without_actor(actor);
    else
        go_on_without_daemon();
    is_fault_over = true;
}

static bool is_step_due(const struct child *actor)
{
    return prompt->step && (!prompt->awaits_sleep || is_asleep(actor->pid));
}

/* Runs `body` in a child, since a call to a daemon that halts returns only once this process has
 * brought it back. */
static void direct(void (*body)(void *unused))
{
    struct child *actor = child_fork(body, NULL);
    for (bool has_ended = false; !has_ended;) {
        wait_until(is_fault_due() || child_has_ended(actor) || is_step_due(actor));
        has_ended = child_has_ended(actor);
        if (is_fault_due()) {
            play_out_fault(actor);
        } else if (!has_ended && is_step_due(actor)) {
            prompt->step();
            prompt->step = NULL;
        }
    }
    if (actor->pidfd >= 0)
        assert_int_equal(child_wait(actor), 0);
}

static struct lanebus *connect_patiently(void)
{
    struct lanebus *bus = NULL;
    assert_ok(lanebus_connect(BUS_OPTIONS(.timeout_ns = PATIENCE, .wait_ns = PATIENCE), &bus));
    return bus;
}

static void act(void *unused)
{
    (void)unused;
    if (plot->victim == ACTOR) {
        if (plot->hit && plot->fault == KILL)
            takers_expect_death(getpid());
        board_become_victim();
    }
    struct lanebus *bus = connect_patiently();
    plot->scene->script(bus);
    lanebus_close(&bus);
}

static void await_clean_up(void *unused)
{
    (void)unused;
    struct lanebus *bus = connect_patiently();
    wait_until(peers_are_alone(bus));
}

static void open_board(void)
{
    char path[FIXTURE_PATH_SIZE];
    snprintf(path, sizeof(path), "%s/board", fixture->scratch);
    board = board_open(path);
    board->victim_is_daemon = plot->victim == DAEMON;
    snprintf(board->point, sizeof(board->point), "%s", plot->point);
    board->hit = plot->hit;
    board->signal = plot->fault == KILL ? SIGKILL : SIGSTOP;
    fixture_set_daemon_variable(fixture, BOARD_VARIABLE, path);
}

/* After a call, the daemon has closed what it sent with its earlier answers. */
static size_t daemon_descriptors(void)
{
    settings_of(fixture->bus, CHANNEL);
    return descriptor_count(fixture->daemon->pid);
}

const struct board *play(struct fixture *given_fixture, const struct plot *given_plot)
{
    fixture = given_fixture;
    plot = given_plot;
    prompt = shared_memory(sizeof(*prompt));
    open_board();
    book_open();
    takers_prepare(&plot->scene->settings);
    fixture_start_daemon(fixture);
    peers_open(fixture->bus, plot->scene);
    size_t descriptors = daemon_descriptors();
    if (plot->scene->set_up)
        plot->scene->set_up(fixture->bus);

    board->state = TRAP_SET;
    direct(act);
    direct(await_clean_up);
    if (!lift_trap() && !is_fault_over)
        go_on_without_daemon();

    peers_finish_work(fixture->bus, daemon_was_killed);
    peers_exchange();
    peers_finish_work(fixture->bus, daemon_was_killed);
    check_side_channel(fixture->bus);
    wait_until(daemon_descriptors() == descriptors);
    peers_close(fixture->bus);
    check_slots_and_memory(fixture->bus, plot->scene);
    check_nothing_is_left(fixture);
    return board;
}
