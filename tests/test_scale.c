/* As many channels, producers and consumers as a bus allows by default, or is meant to carry. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

/* A sanitizer's own mappings leave too few of the 65,530 that a process may have. */
enum { CHANNELS = SANITIZED ? 1000 : 10000, PRODUCERS = 256, CONSUMERS = 1024 };

/* What a channel with the smallest blocks takes of /dev/shm, with a margin. */
#define CHANNEL_MEMORY (48 * KIB)

static void require_room_for_all_channels(void)
{
    struct rlimit descriptors;
    struct statvfs tmpfs;
    assert_system(getrlimit(RLIMIT_NOFILE, &descriptors));
    assert_system(statvfs("/dev/shm", &tmpfs));
    if (descriptors.rlim_max < CHANNELS + 100 ||
        tmpfs.f_bavail * tmpfs.f_frsize < 2 * CHANNEL_MEMORY * CHANNELS) {
        print_message("this host's /dev/shm, or its hard limit on descriptors, is too small\n");
        skip();
    }
}

static void a_message_passes_through_each_of_ten_thousand_channels(void **state)
{
    struct fixture *f = *state;
    static struct ends ends[CHANNELS];
    require_room_for_all_channels();
    const struct lanebus_settings *small = SETTINGS(.max_messages = 16, .max_bytes = 4 * KIB);
    for (int i = 0; i < CHANNELS; i++) {
        char name[32];
        snprintf(name, sizeof(name), "channel-%d", i);
        ends[i].in = open_consumer_with(f->bus, name, CONSUMER_OPTIONS(.settings = small));
        ends[i].out = open_producer(f->bus, name);
        assert_ok(send_payload(ends[i].out, 8, i));
        fixture_note_progress();
    }
    assert_int_equal(channel_count(f->bus), CHANNELS);
    for (int i = 0; i < CHANNELS; i++) {
        expect_payload(ends[i].in, 8, i);
        expect_nothing(ends[i].in);
        lanebus_producer_close(&ends[i].out);
        lanebus_consumer_close(&ends[i].in);
        fixture_note_progress();
    }
    wait_until(channel_count(f->bus) == 0);
    assert_int_equal(fixture_shm_objects(f), 0);
}

static void send_from_all_producers(void *unused)
{
    (void)unused;
    struct lanebus *bus = connect_bus();
    struct lanebus_producer *out[PRODUCERS], *extra;
    for (int i = 0; i < PRODUCERS; i++)
        out[i] = open_producer(bus, CHANNEL);
    assert_error(lanebus_producer_open(bus, CHANNEL, NULL, &extra), -EUSERS, "max-producers",
                 "256");
    for (int key = 0; key < 3 * PRODUCERS; key++)
        assert_ok(send_payload(out[key % PRODUCERS], 8, key));
    raise(SIGSTOP);
}

static void all_256_producers_send_in_one_order_and_a_kill_frees_their_places(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    for (int round = 0; round < 2; round++) {
        child_kill(run_until_stopped(send_from_all_producers, NULL));
        for (int key = 0; key < 3 * PRODUCERS; key++)
            expect_payload(in, 8, key);
        expect_nothing(in);
        wait_until(stat_of(f->bus, CHANNEL).producers == 0);
    }
}

static void receive_with_all_consumers(void *unused)
{
    (void)unused;
    struct lanebus *bus = connect_bus();
    struct lanebus_consumer *in[CONSUMERS], *extra;
    for (int i = 0; i < CONSUMERS; i++)
        in[i] = open_consumer(bus, CHANNEL);
    assert_error(lanebus_consumer_open(bus, CHANNEL, NULL, &extra), -EUSERS, "max-consumers",
                 "1024");
    raise(SIGSTOP);
    for (int i = 0; i < CONSUMERS; i++)
        expect_words(in[i], "urgent9 to all");
}

static void all_1024_consumers_get_every_message_and_their_end_frees_their_places(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    for (int round = 0; round < 2; round++) {
        struct child *consumers = run_until_stopped(receive_with_all_consumers, NULL);
        send_words(out, "to all urgent9");
        child_signal(consumers, SIGCONT);
        assert_int_equal(child_wait(consumers), 0);
        wait_until(stat_of(f->bus, CHANNEL).consumers == 0);
        assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_message_passes_through_each_of_ten_thousand_channels),
        BUS_TEST(all_256_producers_send_in_one_order_and_a_kill_frees_their_places),
        BUS_TEST(all_1024_consumers_get_every_message_and_their_end_frees_their_places),
    };
    return run_on_default_loop(tests);
}
