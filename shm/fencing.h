/* Lets wakers leave out the fence of [asleep], and their look for sleepers, while there are none.
 *
 * FENCED -> PENDING -> UNFENCED: a waker that has long found nobody announces, looks once more, and
 *     confirms. A sleeper that sees PENDING just turns it back.
 * UNFENCED -> RESTORING -> FENCED: a sleeper sends wakers back to their fence, runs the fences that
 *     they left out with membarrier, and only then lets later sleepers do without.
 * Death: whoever finds the word in a middle state can finish or undo the step. */
#pragma once

#include "shm/base.h"

struct fencing {
    _Atomic uint32_t word;
};

enum {
    FENCED,
    FENCING_PENDING,
    UNFENCED,
    FENCING_RESTORING,
    FENCING_STATE = 3,
    FENCING_FORCED = 1 << 2,     /* some peer cannot call membarrier, or must not be disturbed */
    FENCING_GENERATION = 1 << 3, /* the bits from here up count the changes of state */
};

ALWAYS_INLINE bool fencing_is_off(const struct fencing *fencing)
{
    atomic_signal_fence(memory_order_seq_cst); /* membarrier makes this a full fence */
    return (load_relaxed(&fencing->word) & FENCING_STATE) == UNFENCED;
}

/* A waker that then still finds nobody passes a result other than 0 to fencing_confirm_off(). Its
 * process has called fencing_join(). */
uint32_t fencing_propose_off(struct fencing *fencing);
void fencing_confirm_off(struct fencing *fencing, uint32_t proposal);

/* For a sleeper that has shown itself and fenced, before it looks again. */
void fencing_restore(struct fencing *fencing);

/* From its return on, no waker leaves its fence out. */
void fencing_force(struct fencing *fencing);

bool fencing_can_join(void);
int fencing_join(void);
