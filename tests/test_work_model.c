/* Random operations give the same results on a queue, and on named subscriptions, as on a plain
 * model that keeps the state of every job in every subscription. */
#include "tests/support/random.h"
#include "tests/support/work.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { TRIALS = 24, STEPS = 600, WORKERS = 4, PRODUCERS = 2, MOST_SUBSCRIPTIONS = 2 };

enum phase { GONE, WAITING, HELD, RETURNED, PARKED };

/* A job as one subscription sees it. */
struct copy {
    enum phase phase;
    uint32_t deliveries, allowance;
    int holder;
    struct lanebus_message message; /* while held */
};

struct trial {
    struct lanebus *bus;
    uint64_t random;
    int number, step;
    struct lanebus_settings settings;
    int subscriptions;
    struct lanebus_producer *producers[PRODUCERS];
    struct lanebus_consumer *workers[WORKERS];
    bool manual[WORKERS];
    int jobs;
    int priority[STEPS];
    struct copy copies[MOST_SUBSCRIPTIONS][STEPS];
    bool parking; /* the daemon may have yet to finish parking a job */
};

#define compare(trial, actual, expected)                                                           \
    compare_at(trial, (int64_t)(actual), (int64_t)(expected), #actual, __LINE__)

static void compare_at(const struct trial *trial, int64_t actual, int64_t expected,
                       const char *what, int line)
{
    if (actual != expected)
        fail_at(__FILE__, line, "trial %d, step %d: %s is %" PRId64 ", not %" PRId64, trial->number,
                trial->step, what, actual, expected);
}

static int pick(struct trial *trial, int limit)
{
    return (int)random_below(&trial->random, (uint64_t)limit);
}

static const char *name_of(const struct trial *trial, int subscription)
{
    if (trial->settings.kind == LANEBUS_QUEUE)
        return NULL;
    return subscription == 0 ? "left" : "right";
}

static int subscription_of(const struct trial *trial, int worker)
{
    return worker % trial->subscriptions;
}

static size_t size_of(int job)
{
    return sizeof(job) + (job % 7 ? (size_t)job : 100 * (size_t)job);
}

/* ---- The model ---- */

static uint64_t count_in(const struct trial *trial, int subscription, enum phase phase)
{
    uint64_t count = 0;
    for (int job = 0; job < trial->jobs; job++)
        count += trial->copies[subscription][job].phase == phase;
    return count;
}

static int64_t stored(const struct trial *trial)
{
    int64_t count = 0;
    for (int job = 0; job < trial->jobs; job++)
        count += trial->copies[0][job].phase != GONE || trial->copies[1][job].phase != GONE;
    return count;
}

static void release(struct trial *trial, struct copy *copy, bool acknowledged)
{
    copy->phase = acknowledged ? GONE : copy->deliveries < copy->allowance ? RETURNED : PARKED;
    trial->parking |= copy->phase == PARKED;
}

static struct copy *copy_held_by(struct trial *trial, int worker, int job)
{
    struct copy *copy = &trial->copies[subscription_of(trial, worker)][job];
    return copy->phase == HELD && copy->holder == worker ? copy : NULL;
}

static void release_all(struct trial *trial, int worker, bool acknowledged)
{
    for (int job = 0; job < trial->jobs; job++) {
        struct copy *copy = copy_held_by(trial, worker, job);
        if (copy)
            release(trial, copy, acknowledged);
    }
}

/* Higher is delivered first, and 0 not at all. Returned jobs of one lane may come in any order. */
static int rank(const struct trial *trial, int subscription, int job)
{
    enum phase phase = trial->copies[subscription][job].phase;
    int lane = trial->settings.order == LANEBUS_ORDER_FIFO ? 0 : trial->priority[job];
    if (phase != WAITING && phase != RETURNED)
        return 0;
    return lane * (STEPS + 1) + (phase == RETURNED ? STEPS + 1 : STEPS - job);
}

static int best_rank(const struct trial *trial, int subscription)
{
    int best = 0;
    for (int job = 0; job < trial->jobs; job++)
        if (rank(trial, subscription, job) > best)
            best = rank(trial, subscription, job);
    return best;
}

/* ---- Operations, on both the channel and the model ---- */

static void send_a_job(struct trial *trial)
{
    static char data[sizeof(int) + 100 * (size_t)STEPS];
    int job = trial->jobs, priority = 3 * pick(trial, 3);
    memcpy(data, &job, sizeof(job));
    payload_fill(data + sizeof(job), size_of(job) - sizeof(job), (uint64_t)job);
    int result = lanebus_send_with(trial->producers[pick(trial, PRODUCERS)], data, size_of(job),
                                   QOS(.priority = priority));
    compare(trial, result, stored(trial) < trial->settings.max_messages ? 0 : -ENOBUFS);
    if (result < 0)
        return;
    trial->priority[trial->jobs++] = priority;
    for (int i = 0; i < trial->subscriptions; i++)
        trial->copies[i][job] =
            (struct copy){ .phase = WAITING,
                           .allowance = (uint32_t)trial->settings.max_deliveries };
}

static int job_in(const struct trial *trial, const struct lanebus_message *message)
{
    int job;
    memcpy(&job, message->data, sizeof(job));
    compare(trial, job >= 0 && job < trial->jobs, true);
    compare(trial, message->size, size_of(job));
    compare(trial,
            payload_matches((const char *)message->data + sizeof(job), message->size - sizeof(job),
                            (uint64_t)job),
            true);
    return job;
}

static void receive_jobs(struct trial *trial, int worker)
{
    struct lanebus_message batch[3];
    int subscription = subscription_of(trial, worker);
    if (!trial->manual[worker])
        release_all(trial, worker, true);
    int count = lanebus_receive_batch(trial->workers[worker], batch,
                                      1 + (size_t)pick(trial, COUNT_OF(batch)), 0);
    compare(trial, count > 0 ? 0 : count, best_rank(trial, subscription) ? 0 : -EAGAIN);
    for (int i = 0; i < count; i++) {
        int job = job_in(trial, &batch[i]);
        struct copy *copy = &trial->copies[subscription][job];
        compare(trial, copy->phase == WAITING || copy->phase == RETURNED, true);
        compare(trial, rank(trial, subscription, job), best_rank(trial, subscription));
        copy->deliveries++;
        compare(trial, batch[i].deliveries, copy->deliveries);
        compare(trial, batch[i].priority, trial->priority[job]);
        copy->phase = HELD;
        copy->holder = worker;
        copy->message = batch[i];
    }
}

static void settle_a_job(struct trial *trial, int worker, bool acknowledge)
{
    int start = pick(trial, STEPS);
    for (int i = 0; i < trial->jobs; i++) {
        int job = (start + i) % trial->jobs;
        struct copy *copy = copy_held_by(trial, worker, job);
        if (!copy)
            continue;
        compare(trial, job_in(trial, &copy->message), job);
        int result =
            (acknowledge ? lanebus_ack : lanebus_give_back)(trial->workers[worker], &copy->message);
        compare(trial, result, 0);
        compare(trial, lanebus_ack(trial->workers[worker], &copy->message), -ESTALE);
        release(trial, copy, acknowledge);
        return;
    }
}

static void acknowledge_all(struct trial *trial, int worker)
{
    compare(trial, lanebus_ack_all(trial->workers[worker]), 0);
    release_all(trial, worker, true);
}

static void replace_worker(struct trial *trial, int worker)
{
    lanebus_consumer_close(&trial->workers[worker]);
    release_all(trial, worker, false);
    trial->manual[worker] = pick(trial, 3) > 0;
    trial->workers[worker] = open_consumer_with(
        trial->bus, CHANNEL,
        CONSUMER_OPTIONS(.subscription = name_of(trial, subscription_of(trial, worker)),
                         .manual_ack = trial->manual[worker]));
}

static void compare_stat(struct trial *trial)
{
    for (int i = 0; i < trial->subscriptions; i++) {
        if (trial->parking)
            wait_until(subscription_named(trial->bus, name_of(trial, i)).parked >=
                       count_in(trial, i, PARKED));
        struct lanebus_subscription_stat stat = subscription_named(trial->bus, name_of(trial, i));
        compare(trial, stat.backlog, count_in(trial, i, WAITING) + count_in(trial, i, RETURNED));
        compare(trial, stat.held, count_in(trial, i, HELD));
        compare(trial, stat.parked, count_in(trial, i, PARKED));
    }
    trial->parking = false;
    compare(trial, stat_of(trial->bus, CHANNEL).messages, stored(trial));
}

/* Retries, purges the parked, or purges. */
static void operate(struct trial *trial, int subscription)
{
    int choice = pick(trial, 5);
    bool retry = choice > 1, only_parked = choice > 0;
    uint64_t count = 0, expected = 0;
    compare_stat(trial);
    assert_ok((retry ? lanebus_retry
               : only_parked
                   ? lanebus_purge_parked
                   : lanebus_purge)(trial->bus, CHANNEL, name_of(trial, subscription), &count));
    for (int job = 0; job < trial->jobs; job++) {
        struct copy *copy = &trial->copies[subscription][job];
        if (only_parked ? copy->phase != PARKED : copy->phase == GONE || copy->phase == HELD)
            continue;
        copy->phase = retry ? RETURNED : GONE;
        copy->allowance = copy->deliveries + (uint32_t)trial->settings.max_deliveries;
        expected++;
    }
    compare(trial, count, expected);
}

static void take_a_step(struct trial *trial)
{
    int worker = pick(trial, WORKERS), percent = pick(trial, 100);
    if (percent < 28)
        send_a_job(trial);
    else if (percent < 60)
        receive_jobs(trial, worker);
    else if (percent < 88)
        settle_a_job(trial, worker, percent % 2);
    else if (percent < 91)
        acknowledge_all(trial, worker);
    else if (percent < 96)
        replace_worker(trial, worker);
    else
        operate(trial, subscription_of(trial, worker));
}

static void run_trials(struct lanebus *bus, int64_t kind, int subscriptions)
{
    static struct trial trial;
    uint64_t random = test_seed() * 2 + (uint64_t)subscriptions;
    for (int number = 0; number < TRIALS; number++) {
        trial = (struct trial){ .bus = bus,
                                .random = random_next(&random),
                                .number = number,
                                .subscriptions = subscriptions };
        trial.settings = *SETTINGS(.kind = kind, .when_full = LANEBUS_FULL_REJECT,
                                   .max_bytes = 4 * MIB, .max_deliveries = 1 + number % 3);
        trial.settings.order = number % 2 ? LANEBUS_ORDER_FIFO : LANEBUS_ORDER_PRIORITY;
        trial.settings.max_messages = 2 + pick(&trial, 40);
        assert_ok(lanebus_channel_create(bus, CHANNEL, &trial.settings));
        for (int i = 0; i < WORKERS; i++)
            replace_worker(&trial, i);
        for (int i = 0; i < PRODUCERS; i++)
            trial.producers[i] = open_producer(bus, CHANNEL);

        for (; trial.step < STEPS; trial.step++)
            take_a_step(&trial);
        compare_stat(&trial);

        for (int i = 0; i < WORKERS; i++)
            lanebus_consumer_close(&trial.workers[i]);
        for (int i = 0; i < PRODUCERS; i++)
            lanebus_producer_close(&trial.producers[i]);
        assert_ok(lanebus_channel_delete(bus, CHANNEL));
    }
}

static void a_queue_follows_the_model(void **state)
{
    struct fixture *f = *state;
    run_trials(f->bus, LANEBUS_QUEUE, 1);
}

static void two_named_subscriptions_follow_the_model(void **state)
{
    struct fixture *f = *state;
    run_trials(f->bus, LANEBUS_TOPIC, MOST_SUBSCRIPTIONS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_queue_follows_the_model),
        BUS_TEST(two_named_subscriptions_follow_the_model),
    };
    return run_on_default_loop(tests);
}
