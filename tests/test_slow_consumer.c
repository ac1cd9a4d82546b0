/* One consumer keeps up, and one reads ten messages a second. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>

enum { MAX_MESSAGES = 16 };

static void read_ten_a_second(void *unused)
{
    (void)unused;
    struct lanebus_consumer *in =
        open_consumer_with(connect_bus(), CHANNEL, CONSUMER_OPTIONS(.label = "dawdler"));
    for (;;) {
        assert_ok(lanebus_receive(in, &(struct lanebus_message){ 0 }, LANEBUS_FOREVER));
        let_time_pass(SECOND / 10);
    }
}

static struct child *start_slow_consumer(struct ends ends)
{
    struct child *slow = child_fork(read_ten_a_second, NULL);
    assert_ok(lanebus_producer_wait_consumers(ends.out, 2, PATIENCE));
    assert_ok(lanebus_producer_set_timeout(ends.out, 0));
    return slow;
}

static void under_oldest_the_fast_consumer_loses_nothing(void **state)
{
    struct fixture *f = *state;
    struct ends ends =
        open_ends(f->bus, SETTINGS(.max_messages = MAX_MESSAGES, .when_full = LANEBUS_FULL_OLDEST));
    struct child *slow = start_slow_consumer(ends);
    int64_t end = lanebus_now() + SECOND / 4;
    for (uint64_t key = 0; key < 10000 || lanebus_now() < end; key++) {
        assert_ok(send_payload(ends.out, 100, key));
        assert_int_equal(expect_payload(ends.in, 100, key).missed, 0);
    }
    wait_until(subscription_labelled(f->bus, "dawdler").missed > 0);
    child_kill(slow);
}

static void under_block_stat_and_the_error_name_the_slow_consumer(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = MAX_MESSAGES));
    struct child *slow = start_slow_consumer(ends);
    int result;
    for (uint64_t key = 0; (result = send_payload(ends.out, 100, key)) == 0; key++)
        expect_payload(ends.in, 100, key);
    assert_error(result, -EAGAIN, "dawdler");
    assert_in_range(subscription_labelled(f->bus, "dawdler").backlog, 1, MAX_MESSAGES);
    assert_int_equal(consumer_labelled(f->bus, "dawdler").pid, slow->pid);
    assert_int_equal(subscription_labelled(f->bus, program_invocation_short_name).backlog, 0);
    child_kill(slow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(under_oldest_the_fast_consumer_loses_nothing),
        BUS_TEST(under_block_stat_and_the_error_name_the_slow_consumer),
    };
    return run_on_default_loop(tests);
}
