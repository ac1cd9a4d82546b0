#include "daemon/guard.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* The handler may take it, for no thread touches a channel while it has it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, guarded) all;
static struct sigaction earlier;
static _Atomic bool is_installed;

static bool wipe_if_hit(const struct channel *channel, const char *address)
{
    const struct geometry *g = &channel->geometry;
    const struct iovec views[] = { { channel->header, g->near_size },
                                   { channel->signals, g->cursors_size },
                                   { channel->far, channel->far ? g->messages_size : 0 } };
    bool is_hit = false;
    for (size_t i = 0; i < COUNT_OF(views); i++)
        is_hit |= (uintptr_t)address - (uintptr_t)views[i].iov_base < views[i].iov_len;
    for (size_t i = 0; is_hit && i < COUNT_OF(views) && views[i].iov_base; i++)
        is_hit = mmap(views[i].iov_base, views[i].iov_len, PROT_READ | PROT_WRITE,
                      MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;
    return is_hit;
}

static bool absorb(const char *address)
{
    const struct guarded *guarded;
    pthread_mutex_lock(&lock);
    LIST_FOREACH(guarded, &all, link)
        if (wipe_if_hit(guarded->channel, address))
            break;
    pthread_mutex_unlock(&lock);
    return guarded;
}

static void on_bus_error(int signal, siginfo_t *info, void *context)
{
    (void)context;
    int saved_errno = errno;
    bool is_nudge = info->si_code == SI_QUEUE && info->si_value.sival_ptr == &all;
    if (!is_nudge && !(info->si_code == BUS_ADRERR && absorb(info->si_addr))) {
        is_installed = false;
        sigaction(signal, &earlier, NULL);
        if (info->si_code <= 0) /* a fault comes again by itself */
            raise(signal);
    }
    errno = saved_errno;
}

void guard_install(void)
{
    struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_RESTART };
    if (!atomic_exchange(&is_installed, true))
        sigaction(SIGBUS, &action, &earlier);
}

void guard_add(struct guarded *guarded, struct channel *channel)
{
    guarded->channel = channel;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&all, guarded, link);
    pthread_mutex_unlock(&lock);
}

void guard_remove(struct guarded *guarded)
{
    pthread_mutex_lock(&lock);
    if (guarded->channel)
        LIST_REMOVE(guarded, link);
    guarded->channel = NULL;
    pthread_mutex_unlock(&lock);
}

void guard_nudge(pthread_t thread)
{
    if (is_installed)
        pthread_sigqueue(thread, SIGBUS, (union sigval){ .sival_ptr = &all });
}
