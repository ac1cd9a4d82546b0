/* The state folder is a small tmpfs, in a mount namespace of the test's own, and fills. */
#include "tests/disk/backlog.h"
#include "tests/disk/files.h"
#include "tests/support/random.h"
#include "tests/support/tmpfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <unistd.h>

/* More than fits in the room that the daemon keeps for a checkpoint. */
enum { MANY = MIB / BACKLOG_MESSAGE_SIZE };

/* The daemon does not open the folder until a channel persists. */
static struct backlog backlog_on_a_small_volume(struct fixture *f)
{
    folder_clear(f->state);
    assert_system(mount("tmpfs", f->state, "tmpfs", 0, "size=4m,mode=700"));
    return backlog_create(f, MANY);
}

/* Closing the descriptor frees the room. */
static int fill_volume(const struct fixture *f)
{
    static const char zeros[4 * KIB];
    int fd = open(f->state, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    assert_system(fd);
    while (write(fd, zeros, sizeof(zeros)) > 0)
        continue;
    assert_int_equal(errno, ENOSPC);
    return fd;
}

static void send_beside_another_file(struct fixture *f)
{
    struct backlog backlog = backlog_on_a_small_volume(f);
    int filler = fill_volume(f);
    backlog_send_until_failure(&backlog, ENOSPC);
    close(filler);
    backlog_resume(&backlog);

    filler = fill_volume(f);
    backlog_reboot(&backlog);
    backlog_expect_refusal(&backlog, ENOSPC);
    close(filler);
    backlog_resume(&backlog);
    backlog_reboot(&backlog);
    backlog_drain(&backlog);
}

static void drain_and_resume(struct backlog *backlog)
{
    backlog_drain(backlog);
    backlog_resume(backlog);
    backlog_reboot(backlog);
    struct lanebus_consumer *in = open_consumer(backlog->fixture->bus, CHANNEL);
    struct lanebus_message message;
    do /* the last few acknowledgements may have missed the disk */
        assert_ok(lanebus_receive(in, &message, 0));
    while (!payload_matches(message.data, message.size, backlog->sent - 1));
    expect_nothing(in);
}

static void outgrow_the_volume(struct fixture *f)
{
    struct backlog backlog = backlog_on_a_small_volume(f);
    backlog_send_until_failure(&backlog, ENOSPC);
    drain_and_resume(&backlog);
}

static void outgrow_the_volume_and_reboot(struct fixture *f)
{
    struct backlog backlog = backlog_on_a_small_volume(f);
    backlog_send_until_failure(&backlog, ENOSPC);
    backlog_reboot(&backlog);
    backlog_expect_refusal(&backlog, ENOSPC);
    drain_and_resume(&backlog);
}

static void acknowledge_between_a_clean_stop_and_a_crash(struct fixture *f)
{
    struct backlog backlog = backlog_on_a_small_volume(f);
    fixture_stop_daemon(f);
    int filler = fill_volume(f);
    backlog_reboot(&backlog);
    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    struct lanebus_message message = expect_payload(in, BACKLOG_MESSAGE_SIZE, 0);
    assert_false(message.maybe_redelivered);
    assert_ok(lanebus_ack(in, &message));

    backlog_reboot(&backlog);
    in = open_consumer(f->bus, CHANNEL);
    assert_true(expect_payload(in, BACKLOG_MESSAGE_SIZE, 0).maybe_redelivered);
    close(filler);
    backlog_resume(&backlog);
}

static void sends_fail_while_another_file_fills_the_disk_and_a_reboot_loses_nothing(void **state)
{
    run_on_a_small_tmpfs(*state, send_beside_another_file);
}

static void a_journal_that_fills_the_disk_frees_it_once_its_messages_are_taken(void **state)
{
    run_on_a_small_tmpfs(*state, outgrow_the_volume);
}

static void a_reboot_on_a_disk_that_the_journal_fills_loses_nothing(void **state)
{
    run_on_a_small_tmpfs(*state, outgrow_the_volume_and_reboot);
}

static void a_message_whose_acknowledgement_found_no_room_comes_again_marked(void **state)
{
    run_on_a_small_tmpfs(*state, acknowledge_between_a_clean_stop_and_a_crash);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(sends_fail_while_another_file_fills_the_disk_and_a_reboot_loses_nothing),
        BARE_TEST(a_journal_that_fills_the_disk_frees_it_once_its_messages_are_taken),
        BARE_TEST(a_reboot_on_a_disk_that_the_journal_fills_loses_nothing),
        BARE_TEST(a_message_whose_acknowledgement_found_no_room_comes_again_marked),
    };
    return run_on_both_loops(tests);
}
