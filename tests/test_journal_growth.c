/* How much of the disk a journal takes. */
#include "tests/disk/files.h"
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <sys/stat.h>

#define MESSAGE_SIZE (64 * KIB)
#define ROUND_SIZE   (4 * MIB)
#define TOTAL_SIZE   (320 * MIB)

/* The daemon looks at the size every 100 ms. A pause after each round bounds what that can add. */
#define ROUND_PAUSE (10 * MILLISECOND)
#define OVERSHOOT   ((100 * MILLISECOND / ROUND_PAUSE + 2) * ROUND_SIZE)
#define BUSY_LIMIT  (2 * ROUND_SIZE + 64 * MIB + OVERSHOOT)

/* 1 MiB, the zeros that are written ahead, the ballast, and a little that is live. */
#define IDLE_LIMIT (MIB + 2 * (256 * KIB) + 16 * KIB)

/* A file may go while it looks. */
static int64_t folder_size(const char *folder)
{
    glob_t found = files_matching(folder, "*");
    struct stat status;
    int64_t size = 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        size += stat(found.gl_pathv[i], &status) == 0 ? status.st_size : 0;
    globfree(&found);
    return size;
}

/* With a flush first, for a message that is taken soon enough is never written. */
static void pass_a_round(struct lanebus_producer *out, struct lanebus_consumer *in)
{
    static const char payload[MESSAGE_SIZE];
    struct lanebus_message message;
    for (int i = 0; i < ROUND_SIZE / MESSAGE_SIZE; i++)
        assert_ok(lanebus_send(out, payload, sizeof(payload)));
    assert_ok(lanebus_flush(out, PATIENCE));
    for (int i = 0; i < ROUND_SIZE / MESSAGE_SIZE; i++) {
        assert_ok(lanebus_receive(in, &message, PATIENCE));
        assert_ok(lanebus_ack(in, &message));
    }
}

static void a_message_that_is_never_acknowledged_does_not_make_the_disk_grow(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, QUEUE(.persist = LANEBUS_PERSIST_ALL)));
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    struct lanebus_consumer *in =
        open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.manual_ack = 1));
    send_words(out, "stuck");
    expect_delivery(in, "stuck", 1);

    assert_ok(lanebus_producer_set_pipelined(out, true));
    for (int64_t passed = 0; passed < TOTAL_SIZE; passed += ROUND_SIZE) {
        pass_a_round(out, in);
        assert_in_range(folder_size(f->state), 1, BUSY_LIMIT);
        let_time_pass(ROUND_PAUSE);
    }
    wait_until(folder_size(f->state) <= IDLE_LIMIT);

    fixture_reboot(f);
    expect_delivery(open_consumer(f->bus, CHANNEL), "stuck", 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_message_that_is_never_acknowledged_does_not_make_the_disk_grow),
    };
    return run_on_both_loops(tests);
}
