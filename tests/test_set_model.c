/* Random traffic through a set, checked against a plain list of each member's messages. */
#include "tests/support/fixture.h"
#include "tests/support/random.h"
#include "tests/support/task.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { MOST_MEMBERS = 300, CAPACITY = 12, STEPS = 12000, PHASE = 200, NOTHING = -1 };

struct letter {
    int priority;
    uint64_t key; /* of its payload */
};

struct member {
    char channel[16];
    struct ends ends;
    bool is_fifo, is_queue, in_set;
    int count;
    struct letter waiting[CAPACITY];
    int rank; /* the priority that it offers the set, or NOTHING */
    int served_rank;
    uint64_t ranked_at, served_at;
};

struct run {
    struct lanebus *bus;
    struct lanebus_set *set;
    int fd; /* NOTHING until it is asked for */
    uint64_t random, clock;
    int count, busy, lanes; /* traffic goes to the first `busy` members, in so many lanes */
    struct member members[MOST_MEMBERS], *latest_to_join;
    struct lanebus_message message;
    struct lanebus_consumer *from;
};

static int pick(struct run *run, int limit)
{
    return (int)random_below(&run->random, (uint64_t)limit);
}

static size_t size_of(struct letter letter)
{
    return letter.key % 100;
}

static struct letter *next_of(struct member *member)
{
    struct letter *next = member->waiting;
    for (int i = 1; i < member->count && !member->is_fifo; i++)
        if (member->waiting[i].priority > next->priority)
            next = &member->waiting[i];
    return next;
}

static void rank(struct run *run, struct member *member)
{
    int before = member->rank;
    member->rank = member->in_set && member->count ? next_of(member)->priority : NOTHING;
    if (member->rank != before)
        member->ranked_at = ++run->clock;
}

static int highest_rank(const struct run *run)
{
    int highest = NOTHING;
    for (int i = 0; i < run->count; i++)
        if (run->members[i].rank > highest)
            highest = run->members[i].rank;
    return highest;
}

static void send_to(struct run *run, struct member *member)
{
    if (member->count == CAPACITY)
        return;
    struct letter letter = { pick(run, run->lanes), ++run->clock };
    assert_ok(lanebus_producer_set_priority(member->ends.out, letter.priority));
    assert_ok(send_payload(member->ends.out, size_of(letter), letter.key));
    member->waiting[member->count++] = letter;
    rank(run, member);
}

static void expect_next_of(struct run *run, struct member *member)
{
    check(member->count > 0, "%s delivered a message too many", member->channel);
    struct letter *next = next_of(member);
    assert_int_equal(run->message.priority, next->priority);
    assert_int_equal(run->message.size, size_of(*next));
    assert_true(payload_matches(run->message.data, run->message.size, next->key));
    assert_int_equal(run->message.sender, lanebus_producer_id(member->ends.out));
    assert_int_equal(run->message.receipt != 0, member->is_queue);
    assert_int_equal(run->message.missed, 0);
    memmove(next, next + 1, (size_t)(&member->waiting[--member->count] - next) * sizeof(*next));
    member->rank = NOTHING;
    rank(run, member);
}

/* A member is not served twice while an equal has waited all along. */
static void expect_best_member(struct run *run)
{
    struct member *member = lanebus_consumer_context(run->from);
    int highest = highest_rank(run);
    check(member->rank == highest, "%s was served at priority %d while %d waited", member->channel,
          member->rank, highest);
    for (struct member *other = run->members; other < run->members + run->count; other++)
        check(other->rank != highest || member->served_rank != highest ||
                  other->ranked_at > member->served_at,
              "%s was served twice before %s", member->channel, other->channel);
    member->served_rank = highest;
    member->served_at = ++run->clock;
    expect_next_of(run, member);
}

static int wait_on_set(void *argument)
{
    struct run *run = argument;
    return lanebus_set_receive(run->set, &run->message, &run->from, PATIENCE);
}

/* Returns whether a message waited. */
static bool receive(struct run *run)
{
    bool waits = highest_rank(run) != NOTHING;
    if (waits && run->fd != NOTHING)
        assert_true(is_readable(run->fd));
    int64_t timeout = waits && pick(run, 2) ? PATIENCE : 0;
    assert_result(lanebus_set_receive(run->set, &run->message, &run->from, timeout),
                  waits ? 0 : -EAGAIN);
    if (waits)
        expect_best_member(run);
    else if (run->fd != NOTHING)
        assert_false(is_readable(run->fd));
    return waits;
}

static void receive_past_the_set(struct run *run, struct member *member)
{
    assert_result(lanebus_receive(member->ends.in, &run->message, 0), member->count ? 0 : -EAGAIN);
    if (member->count)
        expect_next_of(run, member);
}

static void join_or_leave(struct run *run, struct member *member)
{
    /* Its wake-up is then on its way while the set changes. */
    if (member->in_set && pick(run, 2))
        send_to(run, run->latest_to_join);
    member->in_set = !member->in_set;
    if (member->in_set)
        run->latest_to_join = member;
    assert_ok((member->in_set ? lanebus_set_add : lanebus_set_remove)(run->set, member->ends.in));
    member->served_rank = NOTHING;
    rank(run, member);
}

static void reopen(struct run *run, struct member *member)
{
    if (member->ends.in)
        assert_ok(lanebus_ack_all(member->ends.in));
    lanebus_consumer_close(&member->ends.in);
    member->ends.in =
        open_consumer_with(run->bus, member->channel, CONSUMER_OPTIONS(.context = member));
    member->count = member->is_queue ? member->count : 0;
    member->in_set = false;
    rank(run, member);
    join_or_leave(run, member);
}

static void sleep_until_a_send(struct run *run, struct member *member)
{
    if (!member->in_set)
        join_or_leave(run, member);
    while (receive(run))
        continue;
    struct task *sleeper = task_start_blocked(wait_on_set, run);
    send_to(run, member);
    assert_ok(task_finish(sleeper));
    expect_best_member(run);
}

static void begin_phase(struct run *run)
{
    run->busy = pick(run, 2) ? run->count : 1 + pick(run, 3) % run->count;
    run->lanes = pick(run, 2) ? LANEBUS_LANES : 1 + pick(run, 2);
    if (!pick(run, 3))
        sleep_until_a_send(run, &run->members[pick(run, run->count)]);
    /* More members become ready at once than a socket holds wake-ups. */
    if (!pick(run, 3))
        for (int i = 0; i < run->count; i++)
            send_to(run, &run->members[i]);
}

static void take_a_step(struct run *run, int sending)
{
    struct member *member = &run->members[pick(run, pick(run, 20) ? run->busy : run->count)];
    int choice = pick(run, 500);
    if (choice == 0)
        reopen(run, member);
    else if (choice < (member->in_set ? 5 : 50))
        join_or_leave(run, member);
    else if (choice >= 490)
        receive_past_the_set(run, member);
    else if (pick(run, 100) < sending)
        send_to(run, member);
    else
        receive(run);
}

static void open_member(struct run *run, int index)
{
    struct member *member = &run->members[index];
    *member = (struct member){ .is_fifo = index % 4 == 1, .is_queue = index % 5 == 2 };
    snprintf(member->channel, sizeof(member->channel), "c%d", index);
    assert_ok(lanebus_channel_create(
        run->bus, member->channel,
        SETTINGS(.kind = member->is_queue ? LANEBUS_QUEUE : LANEBUS_TOPIC,
                 .order = member->is_fifo ? LANEBUS_ORDER_FIFO : LANEBUS_ORDER_PRIORITY,
                 .max_bytes = 4 * KIB, .max_messages = CAPACITY + 1, .max_producers = 1,
                 .max_consumers = 2)));
    member->ends.out = open_producer(run->bus, member->channel);
    reopen(run, member);
}

/* Nobody has asked for the descriptor in the first half of the run. */
static void run_set_of(struct fixture *f, int count)
{
    static struct run run;
    run = (struct run){ f->bus, open_set(f->bus), NOTHING, test_seed(), .count = count };
    for (int i = 0; i < count; i++)
        open_member(&run, i);
    for (int step = 0, sending = 0; step < STEPS; step++) {
        if (step == STEPS / 2)
            assert_system(run.fd = lanebus_set_fd(run.set));
        if (step % PHASE == 0) {
            begin_phase(&run);
            sending = 20 + pick(&run, 50);
        }
        take_a_step(&run, sending);
    }
    while (receive(&run))
        continue;
}

static void a_set_of_one_follows_the_model(void **state)
{
    run_set_of(*state, 1);
}

static void a_set_of_a_few_follows_the_model(void **state)
{
    run_set_of(*state, 6);
}

/* As members come and go it crosses, both ways, the size above which it reads its socket. */
static void a_set_that_is_now_small_and_now_large_follows_the_model(void **state)
{
    run_set_of(*state, 200);
}

static void a_set_of_hundreds_follows_the_model(void **state)
{
    run_set_of(*state, MOST_MEMBERS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_set_of_one_follows_the_model),
        BUS_TEST(a_set_of_a_few_follows_the_model),
        BUS_TEST(a_set_that_is_now_small_and_now_large_follows_the_model),
        BUS_TEST(a_set_of_hundreds_follows_the_model),
    };
    return run_on_default_loop(tests);
}
