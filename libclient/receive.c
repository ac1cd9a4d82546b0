/* Every way to receive. Each tries the reader's streak, then the long way, and then waits. */
#include <limits.h>

#include "libclient/consumer.h"
#include "libclient/options.h"
#include "libclient/set.h"

static int take(struct lanebus_consumer *consumer, struct lanebus_message *message)
{
    struct reader *reader = &consumer->reader;
    if (reader_next_in_streak(reader, message))
        return 0;
    if (reader_stays_empty(reader))
        return -EAGAIN;
    return consumer->attachment ? reader_next(reader, message, false) : error_forked();
}

struct errand {
    struct lanebus_consumer *consumer;
    struct lanebus_message *message;
};

static int try_to_take(void *context, int64_t *look_by)
{
    (void)look_by;
    const struct errand *errand = context;
    return take(errand->consumer, errand->message);
}

static NOINLINE int wait_and_take(struct lanebus_consumer *consumer,
                                  struct lanebus_message *message, int64_t time_ns,
                                  bool is_deadline)
{
    if (!is_deadline && time_ns < 0)
        return options_check_timeout("the timeout", time_ns);
    if (consumer->pace.burst)
        consumer->waiter.is_streaming = pace_end_burst(&consumer->pace);
    if (time_ns == 0 || (is_deadline && time_ns <= lanebus_now())) {
        cpu_relax(); /* a caller that looks again at once would slow the send that it waits for */
        return -EAGAIN;
    }
    return waiter_wait(&consumer->waiter, is_deadline ? time_ns : deadline_after(time_ns),
                       try_to_take, &(struct errand){ consumer, message });
}

ALWAYS_INLINE int take_first(struct lanebus_consumer *consumer, struct lanebus_message *message,
                             int64_t time_ns, bool is_deadline)
{
    int r = take(consumer, message);
    return r == -EAGAIN ? wait_and_take(consumer, message, time_ns, is_deadline) : r;
}

ALWAYS_INLINE int finish(struct lanebus_consumer *consumer)
{
    consumer->pace.burst++;
    return reader_notify(&consumer->reader);
}

static NOINLINE int receive_any(struct lanebus_consumer *consumer, struct lanebus_message *message,
                                int64_t time_ns, bool is_deadline)
{
    int r = take_first(consumer, message, time_ns, is_deadline);
    if (unlikely(consumer->membership.set))
        set_after_receive(consumer);
    return r == 0 ? finish(consumer) : r;
}

int consumer_take(struct lanebus_consumer *consumer, struct lanebus_message *message)
{
    int r = take(consumer, message);
    return r == 0 ? reader_notify(&consumer->reader) : r;
}

ALWAYS_INLINE int receive_one(struct lanebus_consumer *consumer, struct lanebus_message *message,
                              int64_t time_ns, bool is_deadline)
{
    if (likely(!consumer->membership.set) &&
        likely(streak_take_guessed(&consumer->reader.streak, &consumer->reader.merge, message)))
        return finish(consumer);
    return receive_any(consumer, message, time_ns, is_deadline);
}

LINE_ALIGNED int lanebus_receive(struct lanebus_consumer *consumer, struct lanebus_message *message,
                                 int64_t timeout_ns)
{
    return receive_one(consumer, message, timeout_ns, false);
}

int lanebus_receive_until(struct lanebus_consumer *consumer, struct lanebus_message *message,
                          int64_t deadline_ns)
{
    return receive_one(consumer, message, deadline_ns, true);
}

/* Takes a message that is not plain, or begins a streak, and keeps those before it valid. */
static bool take_another(struct reader *reader, struct lanebus_message *message)
{
    if (reader_stays_empty(reader))
        return false;
    return (reader->streak.at && streak_take_detailed(&reader->streak, &reader->merge, message)) ||
           reader_next(reader, message, true) == 0;
}

/* A failure is left for the next receive to report. */
static size_t take_more(struct reader *reader, struct lanebus_message *messages, size_t capacity)
{
    size_t count = 0;
    while (count < capacity) {
        size_t taken =
            streak_take_batch(&reader->streak, &reader->merge, messages + count, capacity - count);
        if (!taken && !take_another(reader, messages + count))
            break;
        count += MAX(taken, 1);
    }
    return count;
}

int lanebus_receive_batch(struct lanebus_consumer *consumer, struct lanebus_message *messages,
                          size_t capacity, int64_t timeout_ns)
{
    if (capacity == 0)
        return error_set(-EINVAL, "the capacity of a batch is 0; it must be 1 or more");
    int r = take_first(consumer, messages, timeout_ns, false);

    size_t count =
        r == 0 ? 1 + take_more(&consumer->reader, messages + 1, MIN(capacity, INT_MAX) - 1) : 0;
    if (unlikely(consumer->membership.set))
        set_after_receive(consumer);
    if (r < 0)
        return r;
    consumer->pace.burst += count;
    reader_notify(&consumer->reader);
    return (int)count;
}
