/* lanebusd under a service manager: socket activation, readiness and structured logs. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/task.h"

#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int bind_in(const char *folder, const char *name, int type, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    snprintf(address->sun_path, sizeof(address->sun_path), "%.90s/%s", folder, name);
    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    assert_system(bind(fd, (struct sockaddr *)address, sizeof(*address)));
    return fd;
}

struct manager {
    int listener, notices;
    struct sockaddr_un notice_address;
};

/* As sd_listen_fds(3) and sd_notify(3) describe. */
static void activate(void *argument)
{
    const struct manager *manager = argument;
    char pid[16];
    snprintf(pid, sizeof(pid), "%d", getpid());
    assert_system(dup2(manager->listener, 3));
    assert_system(fcntl(3, F_SETFD, 0));
    assert_system(setenv("LISTEN_PID", pid, 1) | setenv("LISTEN_FDS", "1", 1) |
                  setenv("NOTIFY_SOCKET", manager->notice_address.sun_path, 1));
    assert_system(execl(built_file("bin/lanebusd"), "lanebusd", "--log-level=error", NULL));
}

static void start_service(struct fixture *f, struct manager *manager)
{
    char notice[32] = "";
    f->daemon = child_fork(activate, manager);
    assert_true(becomes_readable(manager->notices, PATIENCE));
    assert_system(read(manager->notices, notice, sizeof(notice) - 1));
    assert_string_equal(notice, "READY=1");
}

static int connect_at_once(void *bus)
{
    return lanebus_connect(NULL, bus);
}

static void an_activated_socket_and_the_messages_outlast_a_restart(void **state)
{
    struct fixture *f = *state;
    struct manager manager;
    manager.listener = bind_in(f->directory, "socket", SOCK_SEQPACKET, &manager.notice_address);
    manager.notices = bind_in(f->scratch, "notify", SOCK_DGRAM, &manager.notice_address);
    assert_system(listen(manager.listener, 8));
    for (int run = 0; run < 2; run++) {
        struct task *client = task_start_blocked(connect_at_once, &f->bus);
        start_service(f, &manager);
        assert_ok(task_finish(client));
        struct ends ends = open_ends(f->bus, QUEUE());
        expect_words(ends.in, run ? "kept" : "");
        send_words(ends.out, "kept");
        fixture_stop_daemon(f);
    }
    close(manager.listener);
    close(manager.notices);
}

static void json_logs_have_fields_and_keep_odd_names_as_text(void **state)
{
    struct fixture *f = *state;
    static const char *const names[][2] = { { "a\"b\\ \xc3\xa9", "a\"b\\ \xc3\xa9" },
                                            { "c\xff", "c?" } };
    struct child *daemon = f->daemon =
        program_start(ARGV("bin/lanebusd", "--log-format=JSON", "--log-level=debug"), NULL);
    assert_ok(lanebus_connect(BUS_OPTIONS(.wait_ns = PATIENCE), &f->bus));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_ok(lanebus_channel_create(f->bus, names[i][0], NULL));
    fixture_end_bus(f);

    char *rest = daemon->err.text;
    assert_contains(strsep(&rest, "\n"), "{\"time\":\"20",
                    "Z\",\"level\":\"info\",\"event\":\"started\",\"message\":");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *line = json_loads(strsep(&rest, "\n"), 0, NULL);
        const char *event, *channel, *message;
        assert_ok(json_unpack(line, "{s:s, s:s, s:s}", "event", &event, "channel", &channel,
                              "message", &message));
        assert_string_equal(event, "channel-added");
        assert_string_equal(channel, names[i][1]);
        assert_contains(message, names[i][1]);
        json_decref(line);
    }
    assert_string_equal(rest, "");
}

static void a_wrong_log_option_is_misuse(void **state)
{
    (void)state;
    static const char *const options[] = { "--log-format=xml", "--log-level=loud" };
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        struct child *daemon = program_run(ARGV("bin/lanebusd", options[i]), NULL);
        assert_int_equal(daemon->status, 2);
        assert_contains(daemon->err.text, strchr(options[i], '=') + 1, "it must be");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(an_activated_socket_and_the_messages_outlast_a_restart),
        BARE_TEST(json_logs_have_fields_and_keep_odd_names_as_text),
        BARE_TEST(a_wrong_log_option_is_misuse),
    };
    return run_on_default_loop(tests);
}
