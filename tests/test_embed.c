/* The daemon as a library, on a thread of the test's. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <lanebusd.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

struct host {
    struct lanebusd_options options;
    char directory[FIXTURE_PATH_SIZE], state[FIXTURE_PATH_SIZE];
    char events[1024];
    int ready_fd, stop_fd, result;
    pthread_t thread;
    struct lanebus *bus;
};

static int on_ready(void *context, const char *directory)
{
    struct host *host = context;
    assert_string_equal(directory, host->directory);
    return eventfd_write(host->ready_fd, 1);
}

static void on_event(void *context, const struct lanebusd_event *event)
{
    struct host *host = context;
    size_t used = strlen(host->events);
    snprintf(host->events + used, sizeof(host->events) - used, "%s:%s ", event->name,
             event->channel ? event->channel : "");
}

static void *run(void *argument)
{
    struct host *host = argument;
    host->result = lanebusd_run(&host->options);
    return NULL;
}

static void start(struct host *host, const struct fixture *f, const char *name)
{
    *host = (struct host){
        .options = { .size = sizeof(host->options),
                     .directory = host->directory,
                     .state_directory = host->state,
                     .io = f->io ? LANEBUSD_IO_EPOLL : LANEBUSD_IO_BEST,
                     .stop_fd = &host->stop_fd,
                     .on_ready = on_ready,
                     .on_event = on_event,
                     .context = host },
        .ready_fd = eventfd(0, EFD_CLOEXEC),
        .stop_fd = eventfd(0, EFD_CLOEXEC),
    };
    snprintf(host->directory, sizeof(host->directory), "%s/%s", f->scratch, name);
    snprintf(host->state, sizeof(host->state), "%s/%s-state", f->scratch, name);
    assert_int_equal(pthread_create(&host->thread, NULL, run, host), 0);
    assert_true(becomes_readable(host->ready_fd, PATIENCE));
    assert_ok(lanebus_connect(BUS_OPTIONS(.directory = host->directory), &host->bus));
}

static void finish(struct host *host)
{
    lanebus_close(&host->bus);
    assert_int_equal(pthread_join(host->thread, NULL), 0);
    assert_int_equal(host->result, 0);
    close(host->ready_fd);
    close(host->stop_fd);
}

static void two_buses_run_apart_and_each_ends_in_its_own_way(void **state)
{
    struct host one, two;
    size_t threads = thread_count(getpid());
    start(&one, *state, "one");
    start(&two, *state, "two");
    struct ends first = open_ends(one.bus, PERSISTENT()), second = open_ends(two.bus, NULL);
    send_words(first.out, "first");
    send_words(second.out, "second");
    expect_words(first.in, "first");
    expect_words(second.in, "second");
    lanebus_producer_close(&first.out);
    lanebus_consumer_close(&first.in);
    assert_ok(lanebus_channel_delete(one.bus, CHANNEL));
    assert_system(eventfd_write(one.stop_fd, 1));
    finish(&one);

    lanebus_producer_close(&second.out);
    lanebus_consumer_close(&second.in);
    assert_ok(lanebus_channel_delete(two.bus, CHANNEL));
    assert_ok(lanebus_stop_daemon(two.bus));
    finish(&two);
    assert_string_equal(one.events,
                        "started: channel-added:" CHANNEL " channel-removed:" CHANNEL " ");
    assert_string_equal(two.events, one.events);
    wait_until(thread_count(getpid()) == threads);
}

static void the_host_keeps_its_handlers_and_its_umask_opens_nothing(void **state)
{
    struct host host;
    struct sigaction before[NSIG] = { 0 };
    mode_t mask = umask(0);
    for (int signal = 1; signal < NSIG; signal++)
        sigaction(signal, NULL, &before[signal]);
    start(&host, *state, "bus2");
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction now = { 0 };
        sigaction(signal, NULL, &now);
        assert_true(now.sa_handler == before[signal].sa_handler);
    }
    assert_int_equal(umask(mask), 0);

    static const char *const files[] = { ".", "socket", "clients", "bells", "channels" };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char path[2 * FIXTURE_PATH_SIZE];
        struct stat status;
        snprintf(path, sizeof(path), "%s/%s", host.directory, files[i]);
        assert_system(stat(path, &status));
        assert_int_equal(status.st_mode & 077, 0);
    }
    assert_ok(lanebus_stop_daemon(host.bus));
    finish(&host);
}

static int give_up(void *context, const char *directory)
{
    (void)context, (void)directory;
    return -ECANCELED;
}

#define assert_run_fails(expected, text, ...)                                                      \
    (assert_int_equal(lanebusd_run(SIZED(lanebusd_options, __VA_ARGS__)), expected),               \
     assert_contains(lanebusd_last_error(), text))

static void a_run_that_cannot_start_says_why(void **state)
{
    struct fixture *f = *state;
    assert_run_fails(-EINVAL, "io is 7", .io = 7);
    assert_run_fails(-ENOENT, "/absent", .config_file = "/absent");
    assert_run_fails(-EINVAL, "not a SOCK_SEQPACKET", .listener_fd = &(int){ STDERR_FILENO });
    assert_run_fails(-ECANCELED, "given up", .on_ready = give_up);
    fixture_start_daemon(f);
    assert_run_fails(-EADDRINUSE, "another daemon");
    fixture_configure(f, "[daemon]\nusers = *\n");
    assert_run_fails(-EINVAL, "catch_sigbus", .config_file = f->config);
}

static void the_example_runs_its_own_bus(void **state)
{
    struct fixture *f = *state;
    struct child *example = program_run(ARGV("examples/embedded", f->directory), NULL);
    assert_int_equal(example->status, 0);
    assert_string_equal(example->out.text, "hello\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(two_buses_run_apart_and_each_ends_in_its_own_way),
        BARE_TEST(the_host_keeps_its_handlers_and_its_umask_opens_nothing),
        BARE_TEST(a_run_that_cannot_start_says_why),
        BARE_TEST(the_example_runs_its_own_bus),
    };
    return run_on_both_loops(tests);
}
