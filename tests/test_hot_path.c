/* What sending and receiving never do: call the kernel, allocate or, in real time, fault. */
#include "tests/support/allocations.h"
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/sandbox.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Every form of send and receive, in several lanes and sizes, without allocating. */
static void exchange(struct ends ends, int rounds, size_t large_size)
{
    static char bytes[300 * KIB];
    struct iovec parts[] = { { bytes, 10 }, { bytes, 1000 } };
    struct lanebus_message messages[4];
    size_t stored;
    void *data;
    for (int round = 0; round < rounds; round++) {
        assert_ok(lanebus_send(ends.out, bytes, round % 50 ? 64 : large_size));
        assert_ok(lanebus_send_with(ends.out, bytes, 1, QOS(.priority = 9, .ttl_ms = 1000000)));
        assert_ok(lanebus_send_gather(ends.out, parts, 2, QOS(.priority = 0)));
        assert_ok(lanebus_send_batch(ends.out, parts, 2, NULL, &stored));
        assert_ok(lanebus_reserve(ends.out, 100, NULL, &data));
        assert_ok(lanebus_commit(ends.out, 100));
        assert_ok(lanebus_receive(ends.in, messages, LANEBUS_FOREVER));
        assert_ok(lanebus_receive_until(ends.in, messages, LANEBUS_FOREVER));
        for (int left = 4, count; left > 0; left -= count) {
            count = lanebus_receive_batch(ends.in, messages, COUNT_OF(messages), 0);
            assert_in_range(count, 1, left);
        }
        assert_result(lanebus_receive(ends.in, messages, 0), -EAGAIN);
    }
}

static volatile long *first_system_call;

static void on_system_call(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    *first_system_call = info->si_syscall;
    syscall(SYS_exit_group, 0);
}

/* Reading a clock is let through: whether that enters the kernel is up to the host's hardware. */
static void trap_system_calls(void)
{
    static const int allowed[] = { SYS_exit_group, SYS_clock_gettime };
    struct sigaction action = { .sa_sigaction = on_system_call, .sa_flags = SA_SIGINFO };
    assert_system(sigaction(SIGSYS, &action, NULL));
    filter_system_calls(allowed, COUNT_OF(allowed), SECCOMP_RET_ALLOW, SECCOMP_RET_TRAP);
}

/* How much of the arena a stream goes round depends on its speed, so no warm-up is sure to back it
 * all. Open reservations do: together these take twice the longest lap. */
static void back_the_arena(struct lanebus *bus)
{
    struct lanebus_producer *out[2 * 3 * 4];
    for (size_t i = 0; i < COUNT_OF(out); i++) {
        out[i] = open_producer(bus, CHANNEL);
        assert_ok(lanebus_reserve(out[i], lanebus_producer_max_size(out[i]), NULL, &(void *){ 0 }));
    }
    for (size_t i = 0; i < COUNT_OF(out); i++)
        lanebus_producer_close(&out[i]);
    wait_until(stat_of(bus, CHANNEL).producers == 1);
}

static void exchange_under_a_trap(void *producers)
{
    struct lanebus *bus = connect_bus();
    struct ends ends = open_ends(bus, SETTINGS(.max_bytes = 2 * MIB));
    back_the_arena(bus);
    if (*(int *)producers > 1)
        open_producer(bus, CHANNEL);
    exchange(ends, 20000, 300 * KIB);
    trap_system_calls();
    exchange(ends, 20000, 300 * KIB);
    syscall(SYS_getppid); /* marks the end, and shows that the trap works */
}

static void expect_no_system_call(struct fixture *f, void (*trapped)(void *), void *argument)
{
    first_system_call = shared_memory(sizeof(*first_system_call));
    *first_system_call = -1;
    assert_int_equal(child_wait(child_fork(trapped, argument)), 0);
    check(*first_system_call == SYS_getppid, "system call %ld was made", *first_system_call);
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
}

static void steady_traffic_makes_no_system_call(void **state)
{
    for (int producers = 1; producers <= 2; producers++)
        expect_no_system_call(*state, exchange_under_a_trap, &producers);
}

static void traffic_never_allocates_not_even_for_a_new_producer(void **state)
{
    struct fixture *f = *state;
    size_t before = allocations;
    struct ends ends = open_ends(f->bus, NULL);
    struct ends later = { open_producer(f->bus, CHANNEL), ends.in };
    assert_true(allocations > before); /* the count sees the library */
    before = allocations;
    exchange(ends, 2000, 300 * KIB);
    exchange(later, 2000, 300 * KIB);
    assert_int_equal(allocations, before);
}

/* Small enough for the usual limit on locked memory. */
static const struct lanebus_settings realtime = { .size = sizeof(realtime),
                                                  .realtime = 1,
                                                  .max_messages = 64,
                                                  .max_bytes = 64 * KIB,
                                                  .max_producers = 1,
                                                  .max_consumers = 1 };

static long page_faults(void)
{
    struct rusage usage;
    assert_system(getrusage(RUSAGE_THREAD, &usage));
    return usage.ru_minflt + usage.ru_majflt;
}

static long faults_on_a_new_channel(struct lanebus *bus, const struct lanebus_settings *settings)
{
    struct ends ends = open_ends(bus, settings);
    long before = page_faults();
    exchange(ends, 2000, 16 * KIB);
    long faults = page_faults() - before;
    lanebus_producer_close(&ends.out);
    lanebus_consumer_close(&ends.in);
    assert_ok(lanebus_channel_delete(bus, CHANNEL));
    return faults;
}

static void a_realtime_channel_never_faults_from_its_first_message_on(void **state)
{
    struct fixture *f = *state;
    struct lanebus_settings settings = realtime;
    if (SANITIZED)
        skip(); /* a sanitizer's own shadow memory faults */
    for (settings.kind = LANEBUS_TOPIC; settings.kind <= LANEBUS_QUEUE; settings.kind++) {
        faults_on_a_new_channel(f->bus, &settings); /* brings in the code and the stack */
        assert_int_equal(faults_on_a_new_channel(f->bus, &settings), 0);
    }
}

static void open_with_no_right_to_lock(void *unused)
{
    (void)unused;
    struct lanebus *bus = connect_bus();
    struct lanebus_consumer *in;
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
    assert_system(syscall(SYS_capset, &header, none));
    assert_system(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 4096, 4096 }));
    assert_error(lanebus_consumer_open(bus, CHANNEL, NULL, &in), -ENOMEM, "lock");
    wait_until(stat_of(bus, CHANNEL).consumers == 0);
}

static void a_realtime_open_fails_when_it_cannot_lock_its_memory(void **state)
{
    struct fixture *f = *state;
    if (SANITIZED)
        skip(); /* a sanitizer turns mlock() into nothing */
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, &realtime));
    assert_int_equal(child_wait(child_fork(open_with_no_right_to_lock, NULL)), 0);
}

static void overflow(struct ends ends)
{
    static char bytes[2 * KIB];
    struct lanebus_message message;
    for (int i = 0; i < 20000; i++) {
        int result =
            lanebus_send_with(ends.out, bytes, i % 7 ? 64 : sizeof(bytes), QOS(.priority = i % 3));
        assert_true(result == 0 || result == LANEBUS_DISCARDED);
        if (i % 5 == 0)
            assert_ok(lanebus_receive(ends.in, &message, 0));
    }
}

static void overflow_under_a_trap(void *settings)
{
    struct ends ends = open_ends(connect_bus(), settings);
    size_t before = allocations;
    trap_system_calls();
    overflow(ends);
    assert_int_equal(allocations, before);
    syscall(SYS_getppid);
}

static void a_full_realtime_topic_or_queue_makes_no_system_call_and_no_allocation(void **state)
{
    struct fixture *f = *state;
    struct lanebus_settings settings = realtime;
    for (settings.kind = LANEBUS_TOPIC; settings.kind <= LANEBUS_QUEUE; settings.kind++) {
        for (int policy = LANEBUS_FULL_OLDEST; policy <= LANEBUS_FULL_NEWEST; policy++) {
            settings.when_full = policy;
            expect_no_system_call(f, overflow_under_a_trap, &settings);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(steady_traffic_makes_no_system_call),
        BUS_TEST(traffic_never_allocates_not_even_for_a_new_producer),
        BUS_TEST(a_realtime_channel_never_faults_from_its_first_message_on),
        BUS_TEST(a_realtime_open_fails_when_it_cannot_lock_its_memory),
        BUS_TEST(a_full_realtime_topic_or_queue_makes_no_system_call_and_no_allocation),
    };
    return run_on_default_loop(tests);
}
