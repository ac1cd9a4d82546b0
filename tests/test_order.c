/* The three orders of delivery. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

static void send_from_two_producers(struct lanebus *bus, struct lanebus_producer *first)
{
    send_words(first, "a4 b9");
    struct lanebus_producer *second = open_producer(bus, CHANNEL);
    send_words(second, "c4 d0");
    send_words(first, "e4 f0");
    send_words(second, "g9");
    lanebus_producer_close(&second);
    send_words(first, "h4");
}

static void priority_takes_the_highest_lane_and_then_the_earliest_send(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    send_from_two_producers(f->bus, ends.out);
    expect_words(ends.in, "b9 g9 a4 c4 e4 h4 d0 f0");
}

static void fifo_takes_the_earliest_send_whatever_its_priority(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.order = LANEBUS_ORDER_FIFO));
    send_from_two_producers(f->bus, ends.out);
    expect_words(ends.in, "a4 b9 c4 d0 e4 f0 g9 h4");
}

static void an_urgent_message_overtakes_a_backlog_that_is_being_read(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    send_words(ends.out, "a b c d");
    expect_text(ends.in, "a");
    send_words(ends.out, "own5");
    expect_text(ends.in, "own5");
    expect_text(ends.in, "b");
    send_words(open_producer(f->bus, CHANNEL), "newcomer9");
    expect_words(ends.in, "newcomer9 c d");
}

static void any_starves_no_producer_behind_a_busy_one(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.order = LANEBUS_ORDER_ANY));
    struct lanebus_producer *quiet = open_producer(f->bus, CHANNEL);
    struct lanebus_message m;
    send_words(ends.out, "busy9 busy9 busy9");
    expect_text(ends.in, "busy9");
    send_words(quiet, "quiet0");
    for (int turns = 0;; turns++) {
        check(turns < 10000, "the quiet producer is starved");
        send_words(ends.out, "busy9");
        assert_ok(lanebus_receive(ends.in, &m, 0));
        if (m.sender == lanebus_producer_id(quiet))
            break;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(priority_takes_the_highest_lane_and_then_the_earliest_send),
        BUS_TEST(fifo_takes_the_earliest_send_whatever_its_priority),
        BUS_TEST(an_urgent_message_overtakes_a_backlog_that_is_being_read),
        BUS_TEST(any_starves_no_producer_behind_a_busy_one),
    };
    return run_on_default_loop(tests);
}
