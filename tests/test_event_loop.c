/* Both ends driven by epoll alone, one message for each wake-up. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { MESSAGES = SANITIZED ? 100000 : 1000000 };

static int watch(int fd)
{
    int loop = epoll_create1(EPOLL_CLOEXEC);
    assert_system(loop);
    assert_system(epoll_ctl(loop, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }));
    return loop;
}

static void wait_for_a_wake_up(int loop, const char *role, uint64_t number)
{
    struct epoll_event event;
    long ready = TEMP_FAILURE_RETRY(epoll_wait(loop, &event, 1, PATIENCE / MILLISECOND));
    check(ready == 1, "the %s stalled at message %" PRIu64, role, number);
}

static void produce(void *count)
{
    struct lanebus_producer *out = open_producer(connect_bus(), CHANNEL);
    int loop = watch(lanebus_producer_fd(out));
    assert_ok(lanebus_producer_set_timeout(out, 0));
    for (uint64_t number = 0; number < *(uint64_t *)count;) {
        wait_for_a_wake_up(loop, "producer", number);
        int result = lanebus_send(out, &number, sizeof(number));
        if (result != -EAGAIN) {
            assert_ok(result);
            number++;
        }
    }
}

/* A producer's ring can land after the message that it announces has been taken, so a wake-up may
 * find nothing; that receive must then clear the descriptor. */
static void pass_messages(struct lanebus *bus, const struct lanebus_settings *settings,
                          uint64_t count)
{
    struct lanebus_consumer *in = open_ends(bus, settings).in;
    struct lanebus_message message;
    int loop = watch(lanebus_consumer_fd(in));
    struct child *producer = child_fork(produce, &count);
    for (uint64_t number = 0; number < count;) {
        wait_for_a_wake_up(loop, "consumer", number);
        int result = lanebus_receive(in, &message, 0);
        if (result != -EAGAIN) {
            assert_ok(result);
            assert_memory_equal(message.data, &number, sizeof(number));
            assert_ok(lanebus_ack(in, &message));
            number++;
        }
    }
    assert_int_equal(child_wait(producer), 0);
    /* The daemon rings once for a producer that has gone, which may have died before it rang. */
    wait_until(stat_of(bus, CHANNEL).producers == 1);
    expect_nothing(in);
    assert_false(is_readable(loop));
    close(loop);
}

static void a_million_messages_pass_without_a_stall(void **state)
{
    struct fixture *f = *state;
    pass_messages(f->bus, SETTINGS(.max_messages = 64), MESSAGES);
}

static void a_channel_with_room_for_one_never_stalls(void **state)
{
    struct fixture *f = *state;
    pass_messages(f->bus, SETTINGS(.max_messages = 1), MESSAGES / 50);
}

static void a_queue_never_stalls(void **state)
{
    struct fixture *f = *state;
    pass_messages(f->bus, QUEUE(.max_messages = 8), MESSAGES / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_million_messages_pass_without_a_stall),
        BUS_TEST(a_channel_with_room_for_one_never_stalls),
        BUS_TEST(a_queue_never_stalls),
    };
    return run_on_default_loop(tests);
}
