/* A daemon, and then a client, that may have 64 descriptors. */
#include "tests/support/socket.h"
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LIMIT = 64, MOST_NEEDED = 8 };

static void limit_descriptors(pid_t pid)
{
    assert_system(prlimit(pid, RLIMIT_NOFILE, &(struct rlimit){ LIMIT, LIMIT }, NULL));
}

static void assert_shortage(int result)
{
    assert_result(result, -EMFILE);
    assert_non_null(strstr(lanebus_last_error(), "Too many open files")
                        ?: strstr(lanebus_last_error(), "RLIMIT_NOFILE"));
}

/* Each of these undoes what it did, and returns the first error. */

static int try_connect(struct lanebus *unused)
{
    (void)unused;
    struct lanebus *bus;
    int result = lanebus_connect(NULL, &bus);
    lanebus_close(&bus);
    return result;
}

static int try_stat(struct lanebus *bus)
{
    struct lanebus_stat *stat = NULL;
    int result = lanebus_stat(bus, NULL, &stat);
    free(stat);
    return result;
}

static int try_producer(struct lanebus *bus)
{
    struct lanebus_producer *out;
    int result = lanebus_producer_open(bus, CHANNEL, NULL, &out);
    result = result < 0 ? result : lanebus_producer_fd(out);
    lanebus_producer_close(&out);
    return result;
}

static int try_consumer_of_a_new_channel(struct lanebus *bus)
{
    struct lanebus_consumer *in;
    int result = lanebus_consumer_open(bus, "new", NULL, &in);
    result = result < 0 ? result : lanebus_consumer_fd(in);
    lanebus_consumer_close(&in);
    return result;
}

static int try_persistent_channel(struct lanebus *bus)
{
    int result = lanebus_channel_create(bus, "new", PERSISTENT());
    return result < 0 ? result : lanebus_channel_delete(bus, "new");
}

static int try_set(struct lanebus *bus)
{
    struct lanebus_set *set;
    int result = lanebus_set_open(bus, &set);
    result = result < 0 ? result : lanebus_set_fd(set);
    lanebus_set_close(&set);
    return result;
}

typedef int attempt(struct lanebus *bus);

/* Descriptors that use up a process's own, or by their connections the daemon's. */
struct ballast {
    int fds[2 * LIMIT];
    size_t count;
};

static void ballast_drop(struct ballast *ballast, size_t count)
{
    for (; count > 0; count--)
        close(ballast->fds[--ballast->count]);
}

/* Once it has finished with this connection's requests. An inherited one may lie past the limit. */
static size_t daemon_descriptors(const struct fixture *f)
{
    assert_false(channel_exists(f->bus, "new"));
    size_t count = 0;
    for (int fd = 0; fd < LIMIT; fd++) {
        char path[64];
        snprintf(path, sizeof(path), "/proc/%d/fd/%d", f->daemon->pid, fd);
        count += faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
    }
    return count;
}

static void fill_daemon(const struct fixture *f, struct ballast *ballast, size_t spare)
{
    for (size_t used = daemon_descriptors(f); used < LIMIT - spare; used++)
        ballast->fds[ballast->count++] = socket_connect(f);
    wait_until(daemon_descriptors(f) == LIMIT - spare);
}

static struct ends start_a_limited_daemon(struct fixture *f)
{
    fixture_start_daemon(f);
    limit_descriptors(f->daemon->pid);
    assert_ok(try_persistent_channel(f->bus)); /* from now on it keeps the state folder open */
    return open_ends(f->bus, NULL);
}

static void each_request_fails_cleanly_until_the_daemon_has_enough(void **state)
{
    static attempt *const attempts[] = { try_connect, try_stat, try_producer,
                                         try_consumer_of_a_new_channel, try_persistent_channel };
    struct fixture *f = *state;
    struct ballast ballast = { .count = 0 };
    struct ends ends = start_a_limited_daemon(f);
    for (size_t i = 0; i < COUNT_OF(attempts); i++) {
        int result = -EMFILE;
        for (size_t spare = 1; result < 0; spare++) {
            assert_true(spare <= MOST_NEEDED);
            if (spare == 1) {
                fill_daemon(f, &ballast, spare);
            } else {
                ballast_drop(&ballast, 1);
                wait_until(daemon_descriptors(f) == LIMIT - spare);
            }
            if ((result = attempts[i](f->bus)) < 0 || spare == 1)
                assert_shortage(result);
            wait_until(daemon_descriptors(f) == LIMIT - spare);
            assert_int_equal(fixture_shm_objects(f), 2);
            assert_int_equal(fixture_ledgers(f), 1);
            assert_int_equal(fixture_journals(f), 0);
        }
    }
    assert_int_equal(stat_of(f->bus, CHANNEL).producers, 1);
    assert_traffic_flows(ends);
    ballast_drop(&ballast, ballast.count);
}

static void channels_use_up_the_daemons_descriptors_and_closes_bring_them_back(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *in[LIMIT];
    struct ends ends = start_a_limited_daemon(f);
    size_t before = daemon_descriptors(f), counts[2] = { 0 };
    for (size_t *count = counts; count < counts + COUNT_OF(counts); count++) {
        int result = 0;
        for (char name[32]; result == 0 && *count < LIMIT; *count += result == 0) {
            snprintf(name, sizeof(name), "channel-%zu", *count);
            result = lanebus_consumer_open(f->bus, name, NULL, &in[*count]);
        }
        assert_shortage(result);
        assert_traffic_flows(ends);
        for (size_t i = 0; i < *count; i++)
            lanebus_consumer_close(&in[i]);
        wait_until(daemon_descriptors(f) == before);
    }
    assert_in_range(counts[0], LIMIT / 2, LIMIT);
    assert_int_equal(counts[1], counts[0]);
}

static void a_daemon_that_cannot_accept_sleeps_and_accepts_again_after_closes(void **state)
{
    struct fixture *f = *state;
    struct ballast ballast = { .count = 0 };
    struct lanebus *late;
    struct ends ends = start_a_limited_daemon(f);
    size_t before = daemon_descriptors(f);
    fill_daemon(f, &ballast, 0);
    assert_error(lanebus_connect(BUS_OPTIONS(.timeout_ns = 20 * MILLISECOND), &late), -ETIMEDOUT,
                 "answer");
    wait_until(strstr(output_read(&f->daemon->err), "Too many open files"));
    wait_until(is_asleep(f->daemon->pid));
    assert_shortage(try_producer(f->bus));
    assert_traffic_flows(ends);

    ballast_drop(&ballast, ballast.count);
    assert_ok(try_connect(NULL));
    wait_until(daemon_descriptors(f) == before);
}

static void start_a_daemon_in_vain(void *fixture)
{
    limit_descriptors(0);
    struct child *daemon = fixture_launch_daemon(fixture);
    assert_int_equal(child_wait(daemon), 1);
    assert_contains(daemon->err.text, "Too many open files");
}

static void a_daemon_with_too_few_for_its_channels_ends_and_loses_none(void **state)
{
    struct fixture *f = *state;
    char name[32];
    for (int i = 0; i < LIMIT; i++) {
        snprintf(name, sizeof(name), "queue-%d", i);
        assert_ok(lanebus_channel_create(f->bus, name, QUEUE()));
        send_words(open_producer(f->bus, name), name);
    }
    fixture_stop_daemon(f);
    assert_int_equal(child_wait(child_fork(start_a_daemon_in_vain, f)), 0);
    fixture_start_daemon(f);
    for (int i = 0; i < LIMIT; i++) {
        snprintf(name, sizeof(name), "queue-%d", i);
        expect_words(open_consumer(f->bus, name), name);
    }
}

/* Returns how many it took. */
static size_t fill_own(struct ballast *ballast)
{
    size_t before = ballast->count;
    for (int fd; (fd = open("/", O_PATH | O_CLOEXEC)) >= 0;)
        ballast->fds[ballast->count++] = fd;
    assert_int_equal(errno, EMFILE);
    return ballast->count - before;
}

static void run_out_as_a_client(void *unused)
{
    (void)unused;
    static attempt *const attempts[] = { try_connect, try_stat, try_producer,
                                         try_consumer_of_a_new_channel, try_set };
    struct ballast ballast = { .count = 0 };
    limit_descriptors(0);
    struct lanebus *bus = connect_bus();
    struct ends ends = open_ends(bus, NULL);
    fill_own(&ballast);
    for (size_t i = 0; i < COUNT_OF(attempts); i++) {
        assert_shortage(attempts[i](bus));
        assert_int_equal(fill_own(&ballast), 0);
        int result = -EMFILE;
        for (size_t spare = 1; result < 0; spare++) {
            assert_true(spare <= MOST_NEEDED);
            ballast_drop(&ballast, spare);
            if ((result = attempts[i](bus)) < 0)
                assert_shortage(result);
            assert_int_equal(fill_own(&ballast), spare);
        }
        send_words(ends.out, "no descriptor needed");
        expect_words(ends.in, "no descriptor needed");
    }
    ballast_drop(&ballast, ballast.count);
    assert_int_equal(stat_of(bus, CHANNEL).producers, 1);
    assert_false(channel_exists(bus, "new"));
}

static void each_call_fails_cleanly_until_the_client_has_enough(void **state)
{
    struct fixture *f = *state;
    size_t before = daemon_descriptors(f);
    assert_int_equal(child_wait(child_fork(run_out_as_a_client, NULL)), 0);
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    wait_until(daemon_descriptors(f) == before);
    assert_int_equal(fixture_bells(f), 0);
}

static void open_many_ends(void *unused)
{
    (void)unused;
    limit_descriptors(0);
    struct lanebus *bus = connect_bus();
    struct ends ends;
    for (int i = 0; i < 2 * LIMIT; i++)
        ends = open_ends(bus, NULL);
    assert_traffic_flows(ends);
}

static void a_client_may_have_more_ends_than_descriptors(void **state)
{
    (void)state;
    assert_int_equal(child_wait(child_fork(open_many_ends, NULL)), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(each_request_fails_cleanly_until_the_daemon_has_enough),
        BARE_TEST(channels_use_up_the_daemons_descriptors_and_closes_bring_them_back),
        BARE_TEST(a_daemon_that_cannot_accept_sleeps_and_accepts_again_after_closes),
        BUS_TEST(a_daemon_with_too_few_for_its_channels_ends_and_loses_none),
        BUS_TEST(each_call_fails_cleanly_until_the_client_has_enough),
        BUS_TEST(a_client_may_have_more_ends_than_descriptors),
    };
    return run_on_both_loops(tests);
}
