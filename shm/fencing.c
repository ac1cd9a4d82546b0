#include "shm/fencing.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shm/error.h"

static long membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0);
}

bool fencing_can_join(void)
{
    long commands = membarrier(MEMBARRIER_CMD_QUERY);
    return commands > 0 && (commands & MEMBARRIER_CMD_GLOBAL_EXPEDITED);
}

int fencing_join(void)
{
    if (membarrier(MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED) < 0)
        return error_from_errno("cannot register for membarrier: %m");
    return 0;
}

/* Returns the new word, or 0 if the old one was no longer `seen`. */
static uint32_t change_state(struct fencing *fencing, uint32_t seen, uint32_t state)
{
    uint32_t next = ((seen + FENCING_GENERATION) & ~(uint32_t)FENCING_STATE) | state;
    return atomic_compare_exchange_strong(&fencing->word, &seen, next) ? next : 0;
}

uint32_t fencing_propose_off(struct fencing *fencing)
{
    uint32_t word = load_relaxed(&fencing->word), state = word & FENCING_STATE;
    if ((word & FENCING_FORCED) || (state != FENCED && state != FENCING_PENDING))
        return 0;
    uint32_t proposal = change_state(fencing, word, FENCING_PENDING);
    full_fence(); /* partner: the one before fencing_restore() */
    STOP_POINT(unfencing_proposed);
    return proposal;
}

void fencing_confirm_off(struct fencing *fencing, uint32_t proposal)
{
    change_state(fencing, proposal, UNFENCED);
}

static void run_missed_fences(struct fencing *fencing)
{
    if (membarrier(MEMBARRIER_CMD_GLOBAL_EXPEDITED) == 0)
        return;
    /* A filter installed since the open denies the call. Stores drain in far less time. */
    atomic_fetch_or(&fencing->word, FENCING_FORCED);
    struct timespec pause = timespec_from_ns(NS_PER_MS);
    while (nanosleep(&pause, &pause) < 0 && errno == EINTR) {
    }
}

void fencing_restore(struct fencing *fencing)
{
    for (uint32_t races = 0;; races++) {
        uint32_t word = load_acquire(&fencing->word);
        switch (races < RACES_MAX ? word & FENCING_STATE : FENCING_RESTORING) {
        case FENCED:
            return;
        case FENCING_PENDING:
            change_state(fencing, word, FENCED);
            break;
        case UNFENCED:
            change_state(fencing, word, FENCING_RESTORING);
            break;
        default:
            STOP_POINT(fences_restoring);
            run_missed_fences(fencing);
            STOP_POINT(missed_fences_run);
            if (!change_state(fencing, word, FENCED))
                change_state(fencing, word | FENCING_FORCED, FENCED);
            return;
        }
    }
}

void fencing_force(struct fencing *fencing)
{
    atomic_fetch_or(&fencing->word, FENCING_FORCED);
    fencing_restore(fencing);
}
