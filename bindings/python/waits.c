#include "waits.h"

#include <poll.h>

#include "exports.h"
#include "libclient/request.h"
#include "libclient/wait.h"

#define SLICE_NS (50 * NS_PER_MS)

#define WRAPPED(function) typeof(function) __real_##function, __wrap_##function
WRAPPED(waiter_wait);
WRAPPED(request_call);
WRAPPED(pause_before_retry);
WRAPPED(ppoll);
WRAPPED(lanebus_now);

static _Thread_local struct {
    PyThreadState *state; /* while the GIL is dropped */
    bool has_raised;      /* likewise */
    bool calls_daemon;
} thread;

_Thread_local jmp_buf *escape;

bool gil_drop(void)
{
    if (thread.state)
        return false;
    thread.has_raised = PyErr_Occurred();
    thread.state = PyEval_SaveThread();
    return true;
}

void gil_retake(bool was_dropped)
{
    if (!was_dropped || !thread.state) /* an escape comes with the GIL */
        return;
    PyEval_RestoreThread(thread.state);
    thread.state = NULL;
    thread.has_raised = false;
}

/* Returns false on a thread where Python runs none. */
static bool run_signal_handlers(void)
{
    if (gettid() != getpid())
        return false;
    if (!thread.has_raised) {
        unsigned forks_before = fork_count;
        jmp_buf *way_out = escape;
        escape = NULL; /* not for the handlers' own calls */
        gil_retake(true);
        PyErr_CheckSignals();
        escape = way_out;
        if (fork_count != forks_before) {
            checked(error_forked());
            if (way_out)
                longjmp(*way_out, 1);
        }
        gil_drop();
    }
    return true;
}

int __wrap_waiter_wait(struct waiter *waiter, int64_t deadline, wait_attempt *attempt,
                       void *context)
{
    bool dropped = gil_drop();
    int64_t until = MIN(deadline, deadline_after(SLICE_NS));
    int r = -EINTR;
    while (!thread.has_raised) {
        r = __real_waiter_wait(waiter, until, attempt, context);
        if (r != -EAGAIN || until == deadline)
            break;
        until = run_signal_handlers() ? MIN(deadline, deadline_after(SLICE_NS)) : deadline;
        r = -EINTR;
    }
    gil_retake(dropped);
    return r;
}

/* Another thread's call can hold the lock for as long as the daemon does not answer. */
static void await_turn(struct lanebus *bus)
{
    while (!bus_is_inherited(bus) && !thread.has_raised) {
        struct timespec until = timespec_from_ns(deadline_after(SLICE_NS));
        if (pthread_mutex_clocklock(&bus->lock, CLOCK_MONOTONIC, &until) == 0) {
            pthread_mutex_unlock(&bus->lock);
            return;
        }
        if (!run_signal_handlers())
            return;
    }
}

int __wrap_request_call(struct lanebus *bus, struct control_request *request,
                        struct control_reply *reply, int *fds, size_t fd_count)
{
    if (thread.calls_daemon)
        return error_set(-EDEADLK, "a signal handler cannot call the daemon while the call that it "
                                   "interrupted waits for an answer");
    bool dropped = gil_drop();
    await_turn(bus);
    thread.calls_daemon = true;
    int r = ESCAPABLE(thread.has_raised ? -EINTR
                                        : __real_request_call(bus, request, reply, fds, fd_count));
    thread.calls_daemon = false;
    gil_retake(dropped);
    return r;
}

bool __wrap_pause_before_retry(int64_t deadline, int64_t *pause_ns)
{
    bool dropped = gil_drop();
    run_signal_handlers();
    bool goes_on = !thread.has_raised && __real_pause_before_retry(deadline, pause_ns);
    gil_retake(dropped);
    return goes_on;
}

/* The library polls the daemon's socket again and again, until its deadline. */
int __wrap_ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                 const sigset_t *mask)
{
    struct timespec slice = timespec_from_ns(SLICE_NS);
    bool is_long = !timeout || timeout->tv_sec > 0 || timeout->tv_nsec > SLICE_NS;
    int r = __real_ppoll(fds, count, is_long ? &slice : timeout, mask);
    if (r <= 0 && thread.state)
        run_signal_handlers();
    return r;
}

/* Once a handler has raised, that deadline has passed. */
int64_t __wrap_lanebus_now(void)
{
    return thread.has_raised ? LANEBUS_FOREVER : __real_lanebus_now();
}
