#include "cli/shutdown.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* A timer rather than "the second signal kills": timeout(1) and others send theirs twice. */
#define GRACE_SECONDS 2

static _Atomic bool requested, has_deadline;
static struct lanebus_consumer *_Atomic waiting_consumer;
static struct lanebus_set *_Atomic waiting_set;

static void give_up(int signal_number)
{
    static const char text[] = "lanebus: still blocked after a signal; output may be missing\n";
    (void)signal_number;
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    _exit(EXIT_FAILURE);
}

static void request(int signal_number)
{
    (void)signal_number;
    if (has_deadline && !requested)
        alarm(GRACE_SECONDS);
    requested = true;
    struct lanebus_consumer *consumer = waiting_consumer;
    if (consumer)
        lanebus_consumer_interrupt(consumer);
    struct lanebus_set *set = waiting_set;
    if (set)
        lanebus_set_interrupt(set);
}

void shutdown_catch_signals(enum shutdown_patience patience)
{
    has_deadline = patience == SHUTDOWN_SOON;
    /* SA_RESTART, because stdio drops what an interrupted write held. */
    const struct sigaction finish = { .sa_handler = request, .sa_flags = SA_RESTART };
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = give_up }, NULL);
    sigaction(SIGINT, &finish, NULL);
    sigaction(SIGTERM, &finish, NULL);
}

void shutdown_interrupts(struct lanebus_consumer *consumer)
{
    waiting_consumer = consumer;
}

void shutdown_interrupts_set(struct lanebus_set *set)
{
    waiting_set = set;
}

bool shutdown_requested(void)
{
    return requested;
}
