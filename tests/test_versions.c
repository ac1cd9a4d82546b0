/* Clients and daemons of an older and a newer release. */
#include "shm/control.h"
#include "tests/support/socket.h"
#include "tests/support/task.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

/* Only the preamble is the same in every version. */
struct foreign_packet {
    struct control_preamble preamble;
    char rest[2 * (sizeof(struct control_request) + sizeof(struct control_reply))];
};

static const struct control_preamble releases[] = { { CONTROL_VERSION - 1, "0.0.older" },
                                                    { CONTROL_VERSION + 1, "99.0.newer" } };

/* Shorter than ours, the same, and longer. */
static const size_t sizes[] = { sizeof(struct control_preamble), sizeof(struct control_request),
                                sizeof(struct control_reply), sizeof(struct foreign_packet) };

static void send_foreign(int fd, struct control_preamble release, size_t size)
{
    struct foreign_packet packet = { .preamble = release };
    assert_int_equal(send(fd, &packet, size, MSG_NOSIGNAL), size);
}

static ssize_t receive_packet(int fd, struct foreign_packet *packet)
{
    assert_true(becomes_readable(fd, PATIENCE));
    return recv(fd, packet, sizeof(*packet), 0);
}

static void expect_our_preamble(int fd)
{
    struct foreign_packet packet;
    assert_true(receive_packet(fd, &packet) >= (ssize_t)sizeof(packet.preamble));
    assert_int_equal(packet.preamble.version, CONTROL_VERSION);
    assert_string_equal(packet.preamble.release, LANEBUS_VERSION);
}

static void answer_as_a_foreign_daemon(int listener, struct control_preamble release, size_t size)
{
    assert_true(becomes_readable(listener, PATIENCE));
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    assert_system(fd);
    expect_our_preamble(fd);
    send_foreign(fd, release, size);
    close(fd);
}

static void assert_names_both(const char *text, struct control_preamble release)
{
    char theirs[32], ours[32];
    snprintf(theirs, sizeof(theirs), "protocol %u", release.version);
    snprintf(ours, sizeof(ours), "protocol %u", CONTROL_VERSION);
    assert_contains(text, release.release, theirs, LANEBUS_VERSION, ours);
}

static void the_daemon_tells_another_client_its_version_and_hangs_up(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    for (size_t i = 0; i < COUNT_OF(releases) * COUNT_OF(sizes); i++) {
        int fd = socket_connect(f);
        send_foreign(fd, releases[i % COUNT_OF(releases)], sizes[i / COUNT_OF(releases)]);
        expect_our_preamble(fd);
        assert_int_equal(receive_packet(fd, &(struct foreign_packet){ 0 }), 0);
        close(fd);
    }
    assert_traffic_flows((struct ends){ open_producer(f->bus, CHANNEL), ends.in });
}

static int connect_in_vain(void *release)
{
    struct lanebus *bus;
    int result = connect_when_a_daemon_runs(&bus);
    assert_names_both(lanebus_last_error(), *(const struct control_preamble *)release);
    return result;
}

static void even_a_waiting_connect_to_another_daemon_fails_and_names_both(void **state)
{
    int listener = socket_listen(*state);
    for (size_t i = 0; i < COUNT_OF(releases) * COUNT_OF(sizes); i++) {
        struct control_preamble release = releases[i % COUNT_OF(releases)];
        struct task *client = task_start(connect_in_vain, &release);
        answer_as_a_foreign_daemon(listener, release, sizes[i / COUNT_OF(releases)]);
        assert_result(task_finish(client), -EPROTO);
    }
    close(listener);
}

static void the_command_line_names_both(void **state)
{
    int listener = socket_listen(*state);
    struct child *list = program_start(ARGV("bin/lanebus", "list"), NULL);
    answer_as_a_foreign_daemon(listener, releases[1], sizes[0]);
    assert_int_equal(child_wait(list), 1);
    assert_names_both(list->err.text, releases[1]);
    close(listener);
}

static int open_in_vain(void *bus)
{
    struct lanebus_consumer *in;
    int result = lanebus_consumer_open(bus, CHANNEL, NULL, &in);
    assert_names_both(lanebus_last_error(), releases[1]);
    return result;
}

static void across_an_upgrade_traffic_goes_on_and_an_open_names_both(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    fixture_kill_daemon(f);
    int listener = socket_listen(f);
    struct task *opener = task_start(open_in_vain, f->bus);
    answer_as_a_foreign_daemon(listener, releases[1], sizes[0]);
    assert_result(task_finish(opener), -EPROTO);
    assert_traffic_flows(ends);

    close(listener);
    fixture_start_daemon(f);
    assert_traffic_flows((struct ends){ open_producer(f->bus, CHANNEL), ends.in });
}

static void make_the_ledger_foreign(const struct fixture *f, uint32_t version)
{
    char pattern[2 * FIXTURE_PATH_SIZE];
    glob_t ledgers;
    snprintf(pattern, sizeof(pattern), "%s/channels/*", f->directory);
    assert_int_equal(glob(pattern, 0, NULL, &ledgers), 0);
    int fd = open(ledgers.gl_pathv[0], O_WRONLY | O_CLOEXEC);
    assert_int_equal(write(fd, &version, sizeof(version)), sizeof(version));
    close(fd);
    globfree(&ledgers);
}

static void memory_of_another_layout_is_left_alone_until_its_clients_have_gone(void **state)
{
    struct fixture *f = *state;
    char theirs[32], ours[32];
    snprintf(theirs, sizeof(theirs), "protocol %u", CONTROL_VERSION + 1);
    snprintf(ours, sizeof(ours), "protocol %u", CONTROL_VERSION);
    struct ends ends = open_ends(f->bus, QUEUE(.persist = LANEBUS_PERSIST_ALL));
    send_words(ends.out, "journalled");
    fixture_kill_daemon(f);
    make_the_ledger_foreign(f, CONTROL_VERSION + 1);

    struct child *refusing = fixture_launch_daemon(f);
    assert_int_equal(child_wait(refusing), 1);
    assert_contains(refusing->err.text, theirs, ours);
    assert_int_equal(fixture_shm_objects(f), 2);

    lanebus_close(&f->bus);
    fixture_start_daemon(f);
    assert_contains(output_read(&f->daemon->err), theirs, ours);
    expect_words(open_consumer(f->bus, CHANNEL), "journalled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(the_daemon_tells_another_client_its_version_and_hangs_up),
        BARE_TEST(even_a_waiting_connect_to_another_daemon_fails_and_names_both),
        BARE_TEST(the_command_line_names_both),
        BUS_TEST(across_an_upgrade_traffic_goes_on_and_an_open_names_both),
        BUS_TEST(memory_of_another_layout_is_left_alone_until_its_clients_have_gone),
    };
    return run_on_both_loops(tests);
}
