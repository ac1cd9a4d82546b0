/* Workers killed or paused at random moments under load, with an account of every job. */
#include "tests/support/random.h"
#include "tests/support/work.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { MOST_JOBS = 1 << 22, MOST_WORKERS = 3, BATCH = 4, MAX_DELIVERIES = 63, ROUNDS = 120 };

/* A worker can die between a successful acknowledgement and its record of that, so it also records
 * its intent. Each field names deliveries by their numbers. */
struct entry {
    _Atomic uint64_t seen; /* a bit for each */
    _Atomic uint8_t intended, acknowledged;
};

struct ledger {
    uint64_t seed;
    bool may_be_late;
    atomic_bool stop, wants_holder;
    _Atomic pid_t holder;
    _Atomic uint32_t held_job;
    _Atomic uint32_t sent;
    _Atomic uint64_t finished, given_back;
    struct entry entries[MOST_JOBS];
};

static size_t size_of(uint32_t job)
{
    return job % 500 ? job % 200 : 70 * KIB;
}

static void produce(void *argument)
{
    static char payload[70 * KIB];
    struct ledger *ledger = argument;
    struct lanebus_producer *out = open_producer(connect_bus(), CHANNEL);
    for (uint32_t job = 0; job < MOST_JOBS && !ledger->stop; ledger->sent = ++job) {
        const struct iovec parts[] = { { &job, sizeof(job) }, { payload, size_of(job) } };
        payload_fill(payload, size_of(job), job);
        assert_ok(lanebus_send_gather(out, parts, 2, QOS(.priority = (int)(job % 3))));
    }
}

static struct entry *record_delivery(struct ledger *ledger, const struct lanebus_message *message)
{
    uint32_t job;
    memcpy(&job, message->data, sizeof(job));
    check(job < MOST_JOBS && message->size == sizeof(job) + size_of(job) &&
              payload_matches((const char *)message->data + sizeof(job), size_of(job), job),
          "job %u is torn", job);
    assert_in_range(message->deliveries, 1, MAX_DELIVERIES);
    assert_int_equal(message->missed, 0);
    uint64_t bit = UINT64_C(1) << message->deliveries;
    check(!(atomic_fetch_or(&ledger->entries[job].seen, bit) & bit),
          "job %u came twice as delivery %u", job, message->deliveries);
    return &ledger->entries[job];
}

static void settle(struct ledger *ledger, struct lanebus_consumer *worker,
                   const struct lanebus_message *message, bool give_back)
{
    struct entry *entry = record_delivery(ledger, message);
    int result;
    if (give_back) {
        ledger->given_back++;
        result = lanebus_give_back(worker, message);
    } else {
        entry->intended = (uint8_t)message->deliveries;
        result = lanebus_ack(worker, message);
    }
    if (result == -ESTALE && ledger->may_be_late)
        return;
    assert_ok(result);
    if (!give_back) {
        check(atomic_exchange(&entry->acknowledged, (uint8_t)message->deliveries) == 0,
              "job %td was acknowledged twice", entry - ledger->entries);
        ledger->finished++;
    }
}

/* Returns whether it did. */
static bool stop_if_wanted(struct ledger *ledger, const struct lanebus_message *held)
{
    if (!ledger->wants_holder || !atomic_exchange(&ledger->wants_holder, false))
        return false;
    uint32_t job;
    memcpy(&job, held->data, sizeof(job));
    ledger->held_job = job;
    ledger->holder = getpid();
    raise(SIGSTOP);
    return true;
}

static void work_until_deleted(void *argument)
{
    struct ledger *ledger = argument;
    struct lanebus_consumer *worker = open_worker(connect_bus());
    struct lanebus_message batch[BATCH];
    uint64_t random = ledger->seed + ledger->finished;
    int count;
    while ((count = lanebus_receive_batch(worker, batch, 1 + random_below(&random, BATCH),
                                          LANEBUS_FOREVER)) > 0) {
        bool was_stopped = stop_if_wanted(ledger, batch);
        for (int i = 0; i < count; i++)
            settle(ledger, worker, &batch[i], !was_stopped && random_below(&random, 100) == 0);
    }

    assert_result(count, -EIDRM);
}

struct load {
    struct lanebus *bus;
    struct ledger *ledger;
    uint64_t random;
    struct child *producer, *workers[MOST_WORKERS];
    size_t worker_count;
};

static struct load start_load(struct lanebus *bus, size_t worker_count, int64_t ack_timeout_ms,
                              bool wants_holder)
{
    struct load load = { .bus = bus,
                         .ledger = shared_memory(sizeof(struct ledger)),
                         .random = test_seed(),
                         .worker_count = worker_count };
    load.ledger->seed = random_next(&load.random);
    load.ledger->may_be_late = ack_timeout_ms > 0;
    load.ledger->wants_holder = wants_holder;
    work_create(bus, SETTINGS(.max_messages = 200, .max_bytes = MIB,
                              .max_deliveries = MAX_DELIVERIES, .ack_timeout_ms = ack_timeout_ms));
    load.producer = child_fork(produce, load.ledger);
    for (size_t i = 0; i < worker_count; i++)
        load.workers[i] = child_fork(work_until_deleted, load.ledger);
    return load;
}

/* The first worker to take a job stops with it, since random victims might all be idle. */
static struct child **find_holder(struct load *load)
{
    wait_until(load->ledger->holder);
    struct child **holder = load->workers;
    while ((*holder)->pid != load->ledger->holder)
        holder++;
    child_wait_stopped(*holder);
    return holder;
}

/* Lets some jobs pass, and picks a moment and a worker. */
static struct child **pick_victim(struct load *load)
{
    uint64_t finished = load->ledger->finished;
    wait_until(load->ledger->finished > finished || load->ledger->sent == MOST_JOBS);
    let_time_pass((int64_t)random_below(&load->random, MILLISECOND));
    return &load->workers[random_below(&load->random, load->worker_count)];
}

/* Drains the channel and checks the ledger. Returns how many deliveries were repeats for another
 * cause than a give-back, which a kill can leave recorded and not made. */
static int64_t audit(struct load *load, uint64_t kills)
{
    struct ledger *ledger = load->ledger;
    ledger->stop = true;
    assert_int_equal(child_wait(load->producer), 0);
    wait_until(stat_of(load->bus, CHANNEL).messages == 0 &&
               work_stat(load->bus).consumer_count == load->worker_count);
    assert_ok(lanebus_channel_delete(load->bus, CHANNEL));
    for (size_t i = 0; i < load->worker_count; i++)
        assert_int_equal(child_wait(load->workers[i]), 0);

    uint64_t unrecorded = 0;
    int64_t repeats = 0;
    for (uint32_t job = 0; job < ledger->sent; job++) {
        const struct entry *entry = &ledger->entries[job];
        check(entry->seen, "job %u was never delivered", job);
        int last = 63 - __builtin_clzll(entry->seen);
        int settled = entry->acknowledged ? entry->acknowledged : entry->intended;
        check(settled == last, "job %u was acknowledged at delivery %d of %d", job, settled, last);
        unrecorded += !entry->acknowledged;
        repeats += last - 1;
    }
    assert_in_range(unrecorded, 0, kills);
    return repeats - (int64_t)ledger->given_back;
}

static void kill_under_load(struct lanebus *bus, size_t worker_count)
{
    struct load load = start_load(bus, worker_count, 0, true);
    for (int round = 0; round < ROUNDS; round++) {
        struct child **victim = round ? pick_victim(&load) : find_holder(&load);
        child_kill(*victim);
        *victim = child_fork(work_until_deleted, load.ledger);
    }
    assert_in_range(audit(&load, ROUNDS), 1, ROUNDS * BATCH);
}

static void
with_workers_killed_at_random_each_job_is_acknowledged_once_and_repeats_are_marked(void **state)
{
    struct fixture *f = *state;
    kill_under_load(f->bus, MOST_WORKERS);
}

static void
a_lone_consumer_that_restarts_misses_nothing_and_repeats_nothing_acknowledged(void **state)
{
    struct fixture *f = *state;
    kill_under_load(f->bus, 1);
}

/* While the victim is paused, the others must pass several times what the channel holds. */
static void pause_one(struct load *load, int64_t duration_ns)
{
    struct child *victim = *pick_victim(load);
    child_pause(victim);
    uint64_t finished = load->ledger->finished;
    wait_until(load->ledger->finished > finished + 1000 || load->ledger->sent == MOST_JOBS);
    let_time_pass(duration_ns);
    child_signal(victim, SIGCONT);
}

static void a_worker_paused_at_random_delays_no_other_and_keeps_its_jobs(void **state)
{
    struct fixture *f = *state;
    struct load load = start_load(f->bus, MOST_WORKERS, 0, false);
    for (int round = 0; round < ROUNDS; round++)
        pause_one(&load, 0);
    assert_int_equal(audit(&load, 0), 0);
}

static void with_workers_paused_past_ack_timeout_each_job_is_acknowledged_once(void **state)
{
    struct fixture *f = *state;
    struct load load = start_load(f->bus, MOST_WORKERS, 2, true);
    struct child *holder = *find_holder(&load);
    wait_until(load.ledger->entries[load.ledger->held_job].acknowledged);
    child_signal(holder, SIGCONT);
    for (int round = 0; round < ROUNDS / 4; round++)
        pause_one(&load, (int64_t)random_below(&load.random, 30 * MILLISECOND));
    assert_true(audit(&load, 0) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(
            with_workers_killed_at_random_each_job_is_acknowledged_once_and_repeats_are_marked),
        BUS_TEST(a_lone_consumer_that_restarts_misses_nothing_and_repeats_nothing_acknowledged),
        BUS_TEST(a_worker_paused_at_random_delays_no_other_and_keeps_its_jobs),
        BUS_TEST(with_workers_paused_past_ack_timeout_each_job_is_acknowledged_once),
    };
    return run_on_both_forms(tests);
}
