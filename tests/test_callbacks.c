/* Messages pushed to a callback, on a thread of the library's. */
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* What a callback has seen. The other fields are settled once `calls` has counted the call. */
struct diary {
    atomic_int calls;
    char text[256]; /* "a/1 b/1 b/2 ": each message with its delivery count */
    char error[256];
    struct lanebus_consumer *consumer;
    atomic_bool released;
};

/* Refuses the first delivery of "fail". */
static int take_note(void *context, struct lanebus_consumer *consumer,
                     const struct lanebus_message *message)
{
    struct diary *diary = context;
    size_t length = strlen(diary->text);
    bool refuse = message && message->size == 4 && memcmp(message->data, "fail", 4) == 0 &&
                  message->deliveries == 1;
    if (message)
        snprintf(diary->text + length, sizeof(diary->text) - length, "%.*s/%u ", (int)message->size,
                 (const char *)message->data, message->deliveries);
    else
        snprintf(diary->error, sizeof(diary->error), "%s", lanebus_last_error());
    diary->consumer = consumer;
    diary->calls++;
    return refuse;
}

/* Static, so that a test that fails leaves no thread writing to its stack. */
static struct diary *new_diary(void)
{
    static struct diary diary;
    diary = (struct diary){ 0 };
    return &diary;
}

static void a_callback_gets_every_message_until_it_is_unlistened(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct diary *diary = new_diary();
    send_words(ends.out, "a b9");
    assert_ok(lanebus_consumer_listen(ends.in, take_note, diary));
    wait_until(diary->calls == 2);
    send_words(ends.out, "c");
    wait_until(diary->calls == 3);
    assert_ptr_equal(diary->consumer, ends.in);
    assert_ok(lanebus_consumer_unlisten(ends.in));
    send_words(ends.out, "pulled");
    expect_words(ends.in, "pulled");
    assert_result(lanebus_receive(ends.in, &(struct lanebus_message){ 0 }, MILLISECOND), -EAGAIN);

    assert_ok(lanebus_consumer_listen(ends.in, take_note, diary));
    send_words(ends.out, "d");
    wait_until(diary->calls == 4);
    assert_string_equal(diary->text, "b9/1 a/1 c/1 d/1 ");
}

static void the_result_of_a_callback_acknowledges_or_gives_back(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, QUEUE());
    struct diary *diary = new_diary();
    send_words(ends.out, "a fail b");
    assert_ok(lanebus_consumer_listen(ends.in, take_note, diary));
    wait_until(diary->calls == 4);
    lanebus_consumer_close(&ends.in);
    assert_string_equal(diary->text, "a/1 fail/1 fail/2 b/1 ");
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
}

static void with_manual_acknowledgement_a_callback_that_returns_0_keeps_the_message(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "a fail");
    struct lanebus_consumer *worker = open_worker(f->bus);
    struct diary *diary = new_diary();
    assert_ok(lanebus_consumer_listen(worker, take_note, diary));
    wait_until(diary->calls == 3);
    assert_ok(lanebus_consumer_unlisten(worker));
    expect_counts(f->bus, .held = 2);
}

static void a_callback_is_told_once_that_its_consumer_failed(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct diary *diary = new_diary();
    assert_ok(lanebus_consumer_listen(ends.in, take_note, diary));
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    wait_until(diary->calls > 0);
    assert_ok(lanebus_consumer_unlisten(ends.in));
    assert_int_equal(diary->calls, 1);
    assert_contains(diary->error, CHANNEL, "deleted");
}

static int check_the_thread(void *context, struct lanebus_consumer *consumer,
                            const struct lanebus_message *message)
{
    sigset_t blocked;
    assert_ok(pthread_sigmask(SIG_BLOCK, NULL, &blocked));
    check(sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGUSR1), "signals get through");
    check(gettid() != getpid(), "it runs on the main thread");
    assert_result(lanebus_consumer_unlisten(consumer), -EDEADLK);
    return take_note(context, consumer, message);
}

static void a_thread_with_signals_blocked_runs_only_while_a_consumer_listens(void **state)
{
    struct fixture *f = *state;
    size_t threads = thread_count(getpid());
    struct ends ends = open_ends(f->bus, NULL);
    struct diary *diary = new_diary();
    sigset_t blocked;
    assert_int_equal(thread_count(getpid()), threads);
    assert_ok(lanebus_consumer_listen(ends.in, check_the_thread, diary));
    assert_ok(pthread_sigmask(SIG_BLOCK, NULL, &blocked));
    assert_false(sigismember(&blocked, SIGINT));
    send_words(ends.out, "a");
    wait_until(diary->calls == 1);
    lanebus_close(&f->bus);
    wait_until(thread_count(getpid()) <= threads);
}

static int linger(void *context, struct lanebus_consumer *consumer,
                  const struct lanebus_message *message)
{
    struct diary *diary = context;
    take_note(context, consumer, message);
    wait_until(diary->released);
    assert_text(message, "a");
    return 0;
}

static int close_consumer(void *consumer)
{
    lanebus_consumer_close(consumer);
    return 0;
}

static void a_close_waits_for_a_running_callback_and_keeps_its_acknowledgement(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, QUEUE());
    struct diary *diary = new_diary();
    assert_ok(lanebus_consumer_listen(ends.in, linger, diary));
    send_words(ends.out, "a");
    wait_until(diary->calls == 1);
    struct task *closer = task_start_blocked(close_consumer, &ends.in);
    diary->released = true;
    assert_ok(task_finish(closer));
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
}

static void a_consumer_has_one_listener_or_one_set(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_set *set = open_set(f->bus);
    struct diary *diary = new_diary();
    assert_ok(lanebus_consumer_listen(ends.in, take_note, diary));
    assert_result(lanebus_consumer_listen(ends.in, take_note, diary), -EBUSY);
    assert_result(lanebus_set_add(set, ends.in), -EBUSY);
    assert_ok(lanebus_consumer_unlisten(ends.in));
    assert_ok(lanebus_set_add(set, ends.in));
    assert_result(lanebus_consumer_listen(ends.in, take_note, diary), -EBUSY);
    assert_ok(lanebus_set_listen(set, take_note, diary));
    assert_result(lanebus_set_listen(set, take_note, diary), -EBUSY);
}

static void a_set_calls_back_for_each_member_and_outlives_one_that_fails(void **state)
{
    struct fixture *f = *state;
    struct ends jobs = open_ends(f->bus, QUEUE());
    struct lanebus_consumer *news = open_consumer(f->bus, "news");
    struct lanebus_set *set = open_set(f->bus);
    struct diary *diary = new_diary();
    assert_ok(lanebus_set_add(set, jobs.in));
    assert_ok(lanebus_set_add(set, news));
    assert_ok(lanebus_set_listen(set, take_note, diary));
    send_words(open_producer(f->bus, "news"), "a");
    assert_ok(lanebus_channel_delete(f->bus, "news"));
    wait_until(diary->calls == 2);
    assert_ptr_equal(diary->consumer, news);
    assert_contains(diary->error, "news");

    send_words(jobs.out, "fail");
    wait_until(diary->calls == 4);
    assert_ok(lanebus_set_unlisten(set));
    assert_string_equal(diary->text, "a/1 fail/1 fail/2 ");
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
}

static atomic_bool is_removed;

static int remove_and_refuse(void *set, struct lanebus_consumer *consumer,
                             const struct lanebus_message *message)
{
    assert_text(message, "job");
    assert_ok(lanebus_set_remove(set, consumer));
    is_removed = true;
    return 1;
}

static void
a_callback_that_removes_its_member_from_the_set_can_still_give_the_job_back(void **state)
{
    struct fixture *f = *state;
    struct ends jobs = open_ends(f->bus, QUEUE());
    struct lanebus_set *set = open_set(f->bus);
    assert_ok(lanebus_set_add(set, jobs.in));
    assert_ok(lanebus_set_listen(set, remove_and_refuse, set));
    send_words(jobs.out, "job");
    wait_until(is_removed);
    assert_ok(lanebus_set_unlisten(set));
    expect_delivery(jobs.in, "job", 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_callback_gets_every_message_until_it_is_unlistened),
        BUS_TEST(the_result_of_a_callback_acknowledges_or_gives_back),
        BUS_TEST(with_manual_acknowledgement_a_callback_that_returns_0_keeps_the_message),
        BUS_TEST(a_callback_is_told_once_that_its_consumer_failed),
        BUS_TEST(a_thread_with_signals_blocked_runs_only_while_a_consumer_listens),
        BUS_TEST(a_close_waits_for_a_running_callback_and_keeps_its_acknowledgement),
        BUS_TEST(a_consumer_has_one_listener_or_one_set),
        BUS_TEST(a_set_calls_back_for_each_member_and_outlives_one_that_fails),
        BUS_TEST(a_callback_that_removes_its_member_from_the_set_can_still_give_the_job_back),
    };
    return run_on_default_loop(tests);
}
