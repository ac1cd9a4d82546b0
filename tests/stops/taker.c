#include "tests/stops/taker.h"

#include "tests/support/child.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

enum { TALLIES_MAX = 16, SHARED = 0 };

/* What one subscription has done with one message. */
struct mark {
    _Atomic pid_t holder; /* of a job, until it begins to settle it */
    _Atomic bool is_seen, had_first_delivery, is_history;
    _Atomic bool is_finished, is_dead_letter;
    _Atomic uint8_t acks_in_progress; /* one that a death cut short may have taken effect */
};

struct tally {
    /* Its open began when the book ended at the first of these, and returned at the second. */
    _Atomic uint32_t may_get_from, must_get_from;
    struct mark marks[MESSAGES_MAX];
};

static struct {
    _Atomic unsigned own_count;
    _Atomic pid_t doomed;
    struct tally all[TALLIES_MAX];
} * tallies;

static bool is_queue, jobs_time_out, may_count_twice;

void takers_prepare(const struct lanebus_settings *settings)
{
    tallies = shared_memory(sizeof(*tallies));
    is_queue = settings->kind == LANEBUS_QUEUE;
    jobs_time_out = settings->ack_timeout_ms;
}

struct taker taker_open(struct lanebus *bus, struct lanebus_consumer_options options)
{
    options.size = sizeof(options);
    options.manual_ack = 1;
    options.spin = LANEBUS_SPIN_NEVER;
    uint32_t before = book_end();
    struct taker taker = { open_consumer_with(bus, CHANNEL, &options), &tallies->all[SHARED] };
    if (options.lossy || !(is_queue || options.subscription)) {
        unsigned index = ++tallies->own_count;
        check(index < TALLIES_MAX, "a scene has too many consumers");
        taker.tally = &tallies->all[index];
        taker.tally->may_get_from = before;
        taker.tally->must_get_from = book_end();
    }
    return taker;
}

void taker_close(struct taker *taker)
{
    for (uint32_t number = 0; number < book_end(); number++)
        atomic_compare_exchange_strong(&taker->tally->marks[number].holder, &(pid_t){ getpid() },
                                       0);
    lanebus_consumer_close(&taker->consumer);
}

void takers_expect_death(pid_t pid)
{
    tallies->doomed = pid;
}

static void check_order(struct taker *taker, uint32_t number)
{
    const struct entry *entry = book_entry(number);
    uint32_t *newest = &taker->newest[entry->lane];
    check(number >= *newest ||
              (entry->returned_before > *newest && entry->group != book_entry(*newest)->group),
          "message %u came after message %u", number, *newest);
    *newest = number > *newest ? number : *newest;
}

void taker_enter(struct taker *taker)
{
    const struct lanebus_message *message = &taker->last;
    uint32_t number = book_identify(message);
    struct mark *mark = &taker->tally->marks[number];
    if (message->deliveries == 1) {
        check(!atomic_exchange(&mark->had_first_delivery, true),
              "message %u came twice, and is not marked as redelivered", number);
        check_order(taker, number);
    }
    if (!message->receipt) {
        check(message->deliveries == 1, "message %u has %u deliveries", number,
              message->deliveries);
        mark->is_history = message->history;
        mark->is_finished = true;
    } else if (!jobs_time_out) {
        pid_t holder = atomic_exchange(&mark->holder, getpid());
        check(!holder || holder == tallies->doomed, "job %u went to two workers", number);
        check(!mark->is_finished, "job %u came again after its acknowledgement", number);
    }
    mark->is_seen = true;
}

bool taker_receive(struct taker *taker, int64_t timeout_ns)
{
    if (taker->last.data && !taker->last.receipt)
        book_identify(&taker->last);
    int result = lanebus_receive(taker->consumer, &taker->last, timeout_ns);
    if (result == -EAGAIN || result == -EINTR) {
        taker->last.data = NULL;
        return false;
    }
    assert_ok(result);
    taker_enter(taker);
    return true;
}

static struct mark *let_go(struct taker *taker, const struct lanebus_message *message)
{
    struct mark *mark = &taker->tally->marks[book_identify(message)];
    mark->holder = 0;
    return mark;
}

static bool was_in_time(int result)
{
    if (result != -ESTALE || !jobs_time_out)
        assert_ok(result);
    return result == 0;
}

bool taker_ack(struct taker *taker, const struct lanebus_message *message)
{
    if (!message->receipt)
        return true;
    struct mark *mark = let_go(taker, message);
    mark->acks_in_progress++;
    bool is_finished = was_in_time(lanebus_ack(taker->consumer, message));
    check(!is_finished || !atomic_exchange(&mark->is_finished, true), "job %td was finished twice",
          mark - taker->tally->marks);
    mark->acks_in_progress--;
    return is_finished;
}

bool taker_give_back(struct taker *taker, const struct lanebus_message *message)
{
    let_go(taker, message);
    return was_in_time(lanebus_give_back(taker->consumer, message));
}

void taker_drain(struct taker *taker)
{
    while (taker_receive(taker, 0))
        taker_ack(taker, &taker->last);
}

bool taker_has_seen(const struct taker *taker, uint32_t first, uint32_t end)
{
    for (uint32_t number = first; number < end; number++)
        if (book_entry(number)->fate == FATE_STORED && !taker->tally->marks[number].is_seen)
            return false;
    return true;
}

void taker_check_transactions(const struct taker *taker)
{
    const struct mark *marks = taker->tally->marks;
    for (uint32_t number = 0; number < book_end(); number++) {
        uint32_t group = book_entry(number)->size ? book_entry(number)->group : number;
        check(marks[number].is_seen == marks[group].is_seen,
              "of messages %u and %u, of one transaction, only one came", group, number);
    }
}

void takers_allow_double_count(void)
{
    may_count_twice = true;
}

uint64_t taker_least_missed(const struct taker *taker)
{
    uint64_t missed = lanebus_consumer_missed(taker->consumer);
    return may_count_twice && taker->tally == &tallies->all[SHARED] ? missed - missed / 2 : missed;
}

void taker_check_account(const struct taker *taker, const struct lanebus_channel_stat *stat)
{
    const struct tally *tally = taker->tally;
    uint64_t finished = 0, least = 0, most = 0, missed = lanebus_consumer_missed(taker->consumer);
    for (uint32_t number = 0; number < book_end(); number++) {
        const struct entry *entry = book_entry(number);
        const struct mark *mark = &tally->marks[number];
        bool is_due = entry->fate == FATE_STORED || entry->fate == FATE_DISCARDED,
             is_finished = mark->is_finished || mark->acks_in_progress;
        check(is_finished || missed || !is_due || number < tally->must_get_from,
              "message %u is lost, and not counted", number);
        check(!mark->is_history || number < tally->must_get_from, "message %u is marked as history",
              number);
        finished += is_finished && !mark->is_history;
        least += is_due && number >= tally->must_get_from;
        most += entry->fate != FATE_REFUSED && entry->returned_before > tally->may_get_from;
    }
    if (stat)
        least = most = stat->sent + stat->losses.discarded;
    check(finished + missed >= least && finished + taker_least_missed(taker) <= most,
          "%" PRIu64 " messages were finished and %" PRIu64 " missed, of %" PRIu64 " to %" PRIu64,
          finished, missed, least, most);
}

void takers_enter_dead_letter(const struct lanebus_message *message, bool may_repeat)
{
    uint32_t number = book_identify(message);
    struct mark *mark = &tallies->all[SHARED].marks[number];
    check(!atomic_exchange(&mark->is_finished, true) || (may_repeat && mark->is_dead_letter),
          "job %u is a dead letter, though it was finished", number);
    mark->is_dead_letter = mark->is_seen = true;
}
