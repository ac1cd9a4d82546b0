/* Keeps a channel's parts filled with processes, and kills and pauses them. */
#include "tests/soak/stage.h"

#include <signal.h>
#include <sys/wait.h>

/* How long a process has to light its fuse. One that sleeps on is signalled in its sleep. */
#define FUSE_PATIENCE (20 * MILLISECOND)

int64_t random_pause(uint64_t *random)
{
    return MILLISECOND * (one_in(random, 400) ? 1200 : 1 + (int64_t)random_scale(random, 100));
}

static void deal_fault(struct stage *stage, struct actor *actor)
{
    actor->fault = one_in(&stage->random, 2) ? SIGKILL : SIGSTOP;
    actor->fault_time = lanebus_now() + FUSE_PATIENCE;
    store(&actor->desk->fuse, actor->fault);
}

void cast_deal_fault(struct stage *stage)
{
    struct actor *actor = &stage->actors[random_below(&stage->random, stage->actor_count)];
    if (load(&stage->book->phase) == RUNNING && actor->child && !actor->fault)
        deal_fault(stage, actor);
}

static void start(struct stage *stage, struct actor *actor)
{
    *actor->desk = (struct desk){ 0 };
    if (!actor->produces && actor->index >= MAX_SHARED) {
        account_wipe(stage->book, &stage->book->accounts[actor->index]);
        stage->book->accounts[actor->index].missed_before = 0;
    }
    actor->random = random_next(&stage->random);
    if (load(&stage->book->phase) == RUNNING && one_in(&stage->random, 16))
        deal_fault(stage, actor); /* as it opens */
    actor->child = child_fork(actor_run, actor);
    stage->totals->clients++;
}

static void reap(struct stage *stage, struct actor *actor)
{
    int status = child_wait(actor->child);
    bool was_killed = status == KILLED_BY(SIGKILL) && actor->fault == SIGKILL;
    actor->child = NULL;
    actor->fault = 0;
    actor->is_stopped = false;
    check(status == 0 || was_killed, "a %s ended with status %d",
          actor->produces ? "producer" : "consumer", status);
    stage->totals->kills += was_killed;
    if (!actor->produces)
        stage->book->accounts[actor->index].killed_workers += was_killed;
}

static void tend(struct stage *stage, struct actor *actor)
{
    siginfo_t change = { 0 };
    assert_system(
        waitid(P_PID, actor->child->pid, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT));
    if (change.si_pid && change.si_code != CLD_STOPPED) {
        reap(stage, actor);
    } else if (change.si_pid && !actor->is_stopped) {
        actor->is_stopped = true;
        actor->fault_time = lanebus_now() + random_pause(&stage->random);
        stage->totals->pauses++;
    } else if (actor->fault && lanebus_now() > actor->fault_time) {
        if (actor->is_stopped) {
            child_signal(actor->child, SIGCONT);
            actor->is_stopped = false;
            actor->fault = 0;
        } else if (atomic_exchange(&actor->desk->fuse, 0)) {
            child_signal(actor->child, actor->fault);
        }
    }
}

void cast_tend(struct stage *stage)
{
    for (struct actor *actor = stage->actors; actor < stage->actors + stage->actor_count; actor++) {
        if (actor->child)
            tend(stage, actor);
        if (!actor->child && load(&stage->book->phase) != DISMISSED)
            start(stage, actor);
    }
    check(!load(&stage->book->has_failed), "a client has found a fault");
}
