#include "tests/stops/sleeper.h"

#include "tests/support/child.h"
#include "tests/support/task.h"
#include "tests/support/wait.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

static void take_when_readable(struct sleeper *sleeper)
{
    struct pollfd fds[] = { { sleeper->stop_fd, POLLIN, 0 },
                            { lanebus_consumer_fd(sleeper->taker.consumer), POLLIN, 0 } };
    while (!fds[0].revents) {
        assert_system(TEMP_FAILURE_RETRY(poll(fds, COUNT_OF(fds), -1)));
        taker_drain(&sleeper->taker);
    }
}

static int take_until_stopped(void *argument)
{
    struct sleeper *sleeper = argument;
    sleeper->thread = gettid();
    if (sleeper->polls)
        take_when_readable(sleeper);
    else
        while (taker_receive(&sleeper->taker, LANEBUS_FOREVER))
            taker_ack(&sleeper->taker, &sleeper->taker.last);
    return 0;
}

void sleeper_settle(struct sleeper *sleeper)
{
    if (!sleeper->task) {
        sleeper->stop_fd = eventfd(0, EFD_CLOEXEC);
        assert_system(sleeper->stop_fd);
        sleeper->task = task_start(take_until_stopped, sleeper);
    }
    wait_until(sleeper->thread && is_asleep(sleeper->thread));
}

void sleeper_stop(struct sleeper *sleeper)
{
    if (!sleeper->task)
        return;
    assert_system(eventfd_write(sleeper->stop_fd, 1));
    lanebus_consumer_interrupt(sleeper->taker.consumer);
    task_finish(sleeper->task);
    close(sleeper->stop_fd);
    sleeper->task = NULL;
}
