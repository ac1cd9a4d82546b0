/* How much of the arena a stream goes round, by a clock that moves only when it is read. */
#include "tests/shm/lab.h"

#include <sys/mman.h>
#include <unistd.h>

static int64_t ns_per_reading;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    static int64_t ns;
    *now = timespec_from_ns(ns += ns_per_reading);
    return 0;
}

/* Returns how much memory that took. */
static size_t stream(void **state, int64_t reading_ns)
{
    ns_per_reading = reading_ns;
    struct lab *lab = lab_open(state, 0);
    struct writer *writer = lab_writer(lab, 0);
    struct reader *reader = lab_reader(lab, 0, (struct reader_options){ 0 });
    for (uint64_t key = 0; key < 20000; key++) {
        assert_ok(lab_send(writer, 4, 1000, key));
        lab_expect(reader, 1000, key);
    }
    return pool_backed_units(&lab->channel) * channel_unit_size(&lab->channel);
}

static void a_trickle_stays_in_a_few_blocks(void **state)
{
    assert_in_range(stream(state, NS_PER_MS), 2 << 16, 3 << 16);
}

static void a_stream_stays_within_a_short_lap_though_the_clock_is_slow_to_read(void **state)
{
    assert_in_range(stream(state, NS_PER_US), 3 << 20, 4 << 20);
}

/* On a full tmpfs that would be a SIGBUS. */
static void a_stream_with_no_subscription_touches_no_cursor(void **state)
{
    ns_per_reading = NS_PER_US;
    struct lab *lab = lab_open(state, .history = 1);
    struct writer *writer = lab_writer(lab, 0);
    for (uint64_t key = 0; key < 10000; key++)
        assert_ok(lab_send(writer, 4, 1000, key));
    char *cursor = (char *)channel_cursor(&lab->channel, 0, 4);
    unsigned char is_backed;
    assert_system(mincore(cursor - (uintptr_t)cursor % sysconf(_SC_PAGESIZE), 1, &is_backed));
    assert_false(is_backed & 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LAB_TEST(a_trickle_stays_in_a_few_blocks),
        LAB_TEST(a_stream_stays_within_a_short_lap_though_the_clock_is_slow_to_read),
        LAB_TEST(a_stream_with_no_subscription_touches_no_cursor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
