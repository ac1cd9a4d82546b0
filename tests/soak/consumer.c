/* A consumer that waits, holds and acknowledges in a manner of its own. */
#include "tests/soak/payload.h"
#include "tests/soak/witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

enum waiting { BLOCKING, TIMED, POLLING, BY_DESCRIPTOR };

enum { MAX_HELD = 64 };

struct receiver {
    struct actor *actor;
    struct witness witness;
    struct lanebus_consumer *consumer;
    enum waiting waiting;
    bool manual_ack;
    size_t batch;
    size_t count;
    struct lanebus_message held[2 * MAX_HELD];
    union label labels[2 * MAX_HELD];
};

static struct lanebus_consumer *_Atomic interruptible;

static void interrupt(int signal)
{
    (void)signal;
    if (interruptible)
        lanebus_consumer_interrupt(interruptible);
}

static void check_intact(const struct receiver *receiver)
{
    for (size_t i = 0; i < receiver->count; i++)
        verify(receiver->actor, labelled_matches(&receiver->held[i], receiver->labels[i]),
               "subscription %u: a message of %zu bytes changed while it was held",
               receiver->actor->index, receiver->held[i].size);
}

static void mark_held(const struct receiver *receiver, enum mark mark)
{
    for (size_t i = 0; i < receiver->count; i++)
        if (receiver->held[i].receipt)
            witness_mark(&receiver->witness, receiver->labels[i], mark);
}

static void settle_one(struct receiver *receiver, size_t i)
{
    struct actor *actor = receiver->actor;
    bool gives_back = one_in(&actor->random, 256);
    if (!gives_back)
        witness_mark(&receiver->witness, receiver->labels[i], FINISHING);
    int r = (gives_back ? lanebus_give_back : lanebus_ack)(receiver->consumer, &receiver->held[i]);
    verify(actor, r == 0 || (r == -ESTALE && actor->plan->settings.ack_timeout_ms),
           "settling a message returned %d: %s", r, lanebus_last_error());
    if (r == 0 && !gives_back)
        verify(actor, !(witness_mark(&receiver->witness, receiver->labels[i], FINISHED) & FINISHED),
               "subscription %u: a message was acknowledged twice", actor->index);
}

static void settle_held(struct receiver *receiver)
{
    struct actor *actor = receiver->actor;
    if (!actor->plan->settings.ack_timeout_ms && one_in(&actor->random, 2)) {
        mark_held(receiver, FINISHING);
        verify_ok(actor, lanebus_ack_all(receiver->consumer));
        mark_held(receiver, FINISHED);
    } else {
        for (size_t i = receiver->count; i-- > 0;)
            if (receiver->held[i].receipt)
                settle_one(receiver, i);
    }
    receiver->count = 0;
}

/* Returns whether anything came. */
static bool receive(struct receiver *receiver, int64_t timeout_ns)
{
    struct actor *actor = receiver->actor;
    struct lanebus_message *messages = &receiver->held[receiver->count];
    if (!receiver->manual_ack)
        mark_held(receiver, FINISHING);
    int r = receiver->batch > 1
                ? lanebus_receive_batch(receiver->consumer, messages, receiver->batch, timeout_ns)
                : lanebus_receive(receiver->consumer, messages, timeout_ns);
    verify(actor, r >= 0 || r == -EAGAIN || r == -EINTR, "a receive returned %d: %s", r,
           lanebus_last_error());
    size_t count = r < 0 ? 0 : r == 0 ? 1 : r;
    if (!receiver->manual_ack) {
        mark_held(receiver, FINISHED);
        memmove(receiver->held, messages, count * sizeof(*messages));
        receiver->count = 0;
    }
    if (count == 0)
        witness_nothing(&receiver->witness);
    for (size_t end = receiver->count + count; receiver->count < end; receiver->count++)
        receiver->labels[receiver->count] =
            witness_receive(&receiver->witness, &receiver->held[receiver->count]);
    return count > 0;
}

/* Only a receipt keeps a message past the next receive. */
static bool may_hold_on(const struct receiver *receiver)
{
    for (size_t i = 0; i < receiver->count; i++)
        if (!receiver->held[i].receipt)
            return false;
    return receiver->count < MAX_HELD;
}

/* Returns whether anything came. */
static bool take_turn(struct receiver *receiver, bool may_wait)
{
    struct actor *actor = receiver->actor;
    may_wait &= !receiver->manual_ack || receiver->count == 0;
    int64_t timeout_ns = receiver->waiting == BLOCKING ? LANEBUS_FOREVER
                         : receiver->waiting == TIMED  ? 5 * MILLISECOND
                                                       : 0;
    bool has_received = receive(receiver, may_wait ? timeout_ns : 0);
    actor_light_fuse(actor);
    if (has_received && load(&actor->book->phase) == RUNNING &&
        one_in(&actor->random, (1 << 15) / receiver->batch))
        let_time_pass((int64_t)random_below(&actor->random, 4 * MILLISECOND));
    check_intact(receiver);
    if (receiver->manual_ack &&
        (!has_received || !may_hold_on(receiver) || one_in(&actor->random, 4)))
        settle_held(receiver);

    if (!has_received && may_wait && receiver->waiting == POLLING)
        let_time_pass(MILLISECOND);
    if (!has_received && may_wait && receiver->waiting == BY_DESCRIPTOR) {
        int fd = lanebus_consumer_fd(receiver->consumer);
        verify(actor, fd >= 0, "there is no descriptor: %s", lanebus_last_error());
        poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1);
    }
    return has_received;
}

static struct lanebus_consumer_options choose_manner(struct receiver *receiver)
{
    struct actor *actor = receiver->actor;
    const struct plan *plan = actor->plan;
    uint64_t *random = &actor->random;
    struct lanebus_consumer_options options = { .size = sizeof(options),
                                                .if_missing = LANEBUS_MISSING_FAIL,
                                                .spin = one_in(random, 2) ? LANEBUS_SPIN_NEVER : 0,
                                                .direct_wake = one_in(random, 8) };
    if (actor->index < MAX_SHARED)
        options.subscription = plan_subscription(plan, actor->index);
    else
        options.lossy = plan->settings.kind == LANEBUS_QUEUE || one_in(random, 6);
    if (options.lossy && one_in(random, 3))
        options.depth = 1 + (int64_t)random_scale(random, 100);
    /* Only a call can say that an acknowledgement came too late. */
    if (actor->index < MAX_SHARED || (plan->settings.confirm && !options.lossy))
        options.manual_ack = plan->settings.ack_timeout_ms || one_in(random, 2);
    receiver->manual_ack = options.manual_ack;
    receiver->waiting = one_in(random, 2) ? BLOCKING : random_below(random, BY_DESCRIPTOR + 1);
    receiver->batch = one_in(random, 2) ? 1 : 1 + random_below(random, MAX_HELD);
    return options;
}

static void open_consumer(struct receiver *receiver)
{
    struct actor *actor = receiver->actor;
    struct account *account = receiver->witness.account;
    const struct seat *seats = actor->book->seats;
    struct lanebus_consumer_options options = choose_manner(receiver);
    bool is_own = actor->index >= MAX_SHARED;
    account->lossy = options.lossy;
    for (unsigned seat = 0; is_own && seat < SEATS; seat++)
        account->not_before[seat] = load(&seats[seat].returned);
    actor_light_fuse(actor);
    verify_ok(actor,
              lanebus_consumer_open(actor->bus, actor->plan->name, &options, &receiver->consumer));
    atomic_thread_fence(memory_order_seq_cst);
    for (unsigned seat = 0; is_own && seat < SEATS; seat++)
        account->not_after[seat] = load(&seats[seat].begun);
}

void consume(struct actor *actor)
{
    static struct receiver receiver;
    receiver.actor = actor;
    witness_init(&receiver.witness, actor);
    open_consumer(&receiver);
    interruptible = receiver.consumer;
    assert_system(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = interrupt }, NULL));
    store(&actor->desk->is_open, true);

    for (unsigned turn = 1; turn % 64 || !actor_wants_to_leave(actor); turn++) {
        bool must_report = load(&actor->book->phase) == REPORTING;
        if (take_turn(&receiver, !must_report) || !must_report)
            continue;
        actor->desk->missed = lanebus_consumer_missed(receiver.consumer);
        if (!actor_finish_round(actor))
            break;
        witness_init(&receiver.witness, actor);
    }
    interruptible = NULL;
}
