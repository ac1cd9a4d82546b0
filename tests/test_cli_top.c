/* lanebus top. It runs as the test's own child, on the terminal of a private tmux server. */
#include "tests/test_cli.h"

#include <regex.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <termios.h>

#define TMUX(...)       tmux(ARGV("tmux", "-uNS", socket_path, __VA_ARGS__))
#define PRESS(...)      TMUX("send-keys", __VA_ARGS__)
#define TOP(...)        LANEBUS("top", "--interval=20ms", __VA_ARGS__)
#define expect(pattern) expect_at(pattern, __LINE__)

static char socket_path[FIXTURE_PATH_SIZE];
static struct child *server;
static int terminal;

struct command {
    const char *const *argv;
    int output;
};

static void execute(void *argument)
{
    const struct command *command = argument;
    assert_system(dup2(command->output, STDOUT_FILENO));
    assert_system(dup2(open("/dev/null", O_RDONLY), STDIN_FILENO));
    execvp("tmux", (char *const *)command->argv);
    fail_with("cannot run tmux: %m");
}

/* Returns what it printed, which is valid until the next call. */
static char *tmux(const char *const argv[])
{
    static char text[16 * KIB];
    int ends[2];
    assert_system(pipe2(ends, O_CLOEXEC | O_NONBLOCK));
    assert_int_equal(child_wait(child_fork(execute, &(struct command){ argv, ends[1] })), 0);
    ssize_t size = read(ends[0], text, sizeof text - 1);
    text[size > 0 ? size : 0] = '\0';
    close(ends[0]);
    close(ends[1]);
    return text;
}

static bool matches(const char *text, const char *pattern)
{
    regex_t regex;
    assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB), 0);
    bool found = regexec(&regex, text, 0, NULL, 0) == 0;
    regfree(&regex);
    return found;
}

/* Waits until the screen matches. */
static void expect_at(const char *pattern, int line)
{
    const char *screen;
    for (int64_t deadline = lanebus_now() + PATIENCE;
         !matches(screen = TMUX("capture-pane", "-p"), pattern);
         wait_a_moment(LANEBUS_FOREVER, pattern, __FILE__, line))
        if (lanebus_now() > deadline)
            fail_at(__FILE__, line, "no %s on the screen:\n%s", pattern, screen);
}

static bool server_listens(void)
{
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    struct sockaddr_un address = { AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%.107s", socket_path);
    bool listens = connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    close(fd);
    return listens;
}

static int with_terminal(void **state)
{
    fixture_with_daemon(state);
    snprintf(socket_path, sizeof socket_path, "%s/tmux", ((struct fixture *)*state)->scratch);
    server =
        child_fork(execute, &(struct command){ ARGV("tmux", "-uDf/dev/null", "-S", socket_path),
                                               STDOUT_FILENO });
    wait_until(server_listens());
    char *path = TMUX("new-session", "-dx80", "-y24", "-PF#{pane_tty}", "sleep", "1000");
    terminal = open(strsep(&path, "\n"), O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_system(terminal);
    return 0;
}

static int end_terminal(void **state)
{
    close(terminal);
    if (server->pidfd >= 0)
        child_kill(server);
    return fixture_teardown(state);
}

#define TERMINAL_TEST(test) cmocka_unit_test_setup_teardown(test, with_terminal, end_terminal)

/* `variable` overrides those of a terminal with UTF-8 and colours. */
static struct child *start_with(char *variable, const char *const argv[])
{
    char *environment[] = {
        "TERM=screen", "LC_ALL=en_GB.UTF-8", "NO_COLOR=", "LINES=", "COLUMNS=", variable, NULL
    };
    return program_start(
        argv, STREAMS(.stdin_fd = terminal, .stdout_fd = terminal, .environment = environment));
}

static struct child *start_top(void)
{
    return start_with(NULL, TOP(NULL));
}

static void quit(struct child *top)
{
    PRESS("q");
    assert_string_equal(ENDS(top, 0)->err.text, "");
}

/* On CHANNEL, "billing" has read none of ten messages and "audit" all. "alpha" is idle. */
static void fill_behind_a_slow_consumer(struct lanebus *bus)
{
    assert_ok(lanebus_channel_create(bus, CHANNEL, SETTINGS(.max_messages = 10)));
    open_producer(bus, "alpha");
    struct lanebus_consumer *quick =
        open_consumer_with(bus, CHANNEL, CONSUMER_OPTIONS(.label = "audit"));
    open_consumer_with(bus, CHANNEL, CONSUMER_OPTIONS(.label = "chart", .lossy = 1));
    open_consumer_with(bus, CHANNEL, CONSUMER_OPTIONS(.label = "billing"));
    send_words(open_producer(bus, CHANNEL), "a9 b9 c9 d2 e2 f2 g2 h2 i2 j2");
    expect_words(quick, "a9 b9 c9 d2 e2 f2 g2 h2 i2 j2");
}

static void the_first_row_names_the_slow_consumer(void **state)
{
    char row[128];
    snprintf(row, sizeof row, "OLDEST\n! events .* 100%% +0 billing +%d +10 +[0-9.]+m?s\n  alpha ",
             getpid());
    fill_behind_a_slow_consumer(bus_of(state));
    struct child *top = start_top();
    expect(row);
    expect("2 channels, 1 in trouble");
    expect("events: full; static topic, 1 producer, 3 consumers");
    expect("lanes +\\[9\\] 3 \\[2\\] 7$");
    expect("billing .*\n +\\(lossy\\) +chart .*\n +\\(own\\) +audit ");
    quit(top);
}

static void keys_sort_filter_scroll_and_zoom(void **state)
{
    fill_behind_a_slow_consumer(bus_of(state));
    for (int i = 10; i < 30; i++) {
        char name[16];
        snprintf(name, sizeof name, "idle.%d", i);
        open_producer(bus_of(state), name);
    }
    struct child *top = start_top();
    expect(" 1/22$");
    PRESS("End");
    expect("  idle.29 .*\n  idle.29: ok");
    PRESS("S");
    expect("OLDEST\n  alpha (.|\n)*sort: name");
    PRESS("/", "BILLq", "BSpace", "Enter");
    expect("OLDEST\n! events .*\n\n(.|\n)*filter: BILL  1/1$");
    PRESS("Enter");
    expect("lost/s\n  events: full");
    PRESS("Enter", "/", "x");
    expect("nothing matches the filter");
    PRESS("C-u", "Enter", "Down", "Down");
    expect("idle.10: ok(.|\n)* 3/22$");
    open_producer(bus_of(state), "a newcomer");
    expect("idle.10: ok(.|\n)* 4/23$");
    quit(top);
}

static void a_channel_that_is_made_again_starts_afresh(void **state)
{
    struct lanebus *bus = bus_of(state);
    struct ends ends = open_ends(bus, NULL);
    struct child *top = start_top();
    expect("events +0 ");
    send_words(ends.out, "a b c");
    expect("sent/s .*█.* 3 in all");

    child_pause(top); /* so that it is unlikely to see the gap */
    assert_ok(lanebus_channel_delete(bus, CHANNEL));
    assert_ok(lanebus_channel_create(bus, CHANNEL, NULL));
    child_signal(top, SIGCONT);
    expect("sent/s +0 +0 in all");
    assert_ok(lanebus_channel_delete(bus, CHANNEL));
    expect("no channels");
    quit(top);
}

static void it_outlasts_a_daemon_that_stops_or_dies(void **state)
{
    struct fixture *fixture = *state;
    fill_behind_a_slow_consumer(fixture->bus);
    fixture_kill_daemon(fixture);
    struct child *top = start_top();
    expect("^no daemon runs");
    fixture_start_daemon(fixture);
    expect("2 channels");
    fixture_kill_daemon(fixture);
    expect("s old: .*daemon(.|\n)*billing");
    fixture_start_daemon(fixture);
    expect("2 channels");

    child_pause(fixture->daemon);
    expect("s old: the daemon does not answer");
    PRESS("Down");
    expect("alpha: ok");
    quit(top);
    child_signal(fixture->daemon, SIGCONT);
}

static bool has_size(int columns, int lines)
{
    struct winsize size;
    assert_system(ioctl(terminal, TIOCGWINSZ, &size));
    return size.ws_col == columns && size.ws_row == lines;
}

/* The terminal is not its controlling one, so the signal is the test's to send. */
#define RESIZE(top, columns, lines)                                                                \
    do {                                                                                           \
        TMUX("resize-window", "-x" #columns, "-y" #lines);                                         \
        wait_until(has_size(columns, lines));                                                      \
        child_signal(top, SIGWINCH);                                                               \
    } while (0)

static void the_columns_follow_the_terminals_size(void **state)
{
    fill_behind_a_slow_consumer(bus_of(state));
    struct child *top = start_top();
    expect("billing");
    RESIZE(top, 140, 40);
    expect("events +full .* 10 100% ▃      █ ");
    RESIZE(top, 4, 1);
    expect("^lane?$");
    RESIZE(top, 30, 3);
    expect("FILL SLOWEST\n! events +100% billing$");
    quit(top);
}

static void odd_names_stay_text_in_their_columns(void **state)
{
    /* Two columns for each of the first three characters, and none for the accent. */
    const char *wide = "温度計e\u0301%s\xff";
    open_consumer_with(bus_of(state), wide, CONSUMER_OPTIONS(.label = "\033[2J\xe2\x80\x8f"));
    send_words(open_producer(bus_of(state), wide), "a");
    struct child *top = start_top();
    expect("^. 温度計e\u0301%s\\\\xff {7}0 .*0 \\\\x1b.…");
    expect("\\\\x1b\\[2J.*\\\\x8f ");
    quit(top);

    top = start_with("LC_ALL=C", TOP(NULL));
    expect("^. \\\\xe6\\\\x~1%s\\\\xff {6}0 (.|\n)*stored +1 +#+ of");
    assert_false(matches(TMUX("capture-pane", "-p"), "[^ -~\n]"));
    quit(top);
}

static void no_color_turns_the_colours_off(void **state)
{
    fill_behind_a_slow_consumer(bus_of(state));
    for (int coloured = 0; coloured <= 1; coloured++) {
        struct child *top = start_with(coloured ? NULL : "NO_COLOR=1", TOP(NULL));
        expect("! events");
        assert_int_equal(matches(TMUX("capture-pane", "-pe"), "[[;]31m"), coloured);
        quit(top);
        wait_until(!strstr(TMUX("capture-pane", "-p"), "events"));
    }
}

static void q_and_signals_restore_the_terminal(void **state)
{
    (void)state;
    const int signals[] = { 0, SIGINT, SIGTERM, SIGHUP, SIGQUIT };
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct termios modes;
        struct child *top = start_top();
        expect("no channels");
        if (signals[i])
            child_signal(top, signals[i]);
        else
            PRESS("q");
        ENDS(top, 0);
        assert_system(tcgetattr(terminal, &modes));
        assert_int_equal(modes.c_lflag & (ECHO | ICANON), ECHO | ICANON);
        wait_until(strcmp(TMUX("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n") == 0);
    }
}

static void it_refuses_a_terminal_that_it_cannot_drive_and_ends_with_one_that_goes(void **state)
{
    (void)state;
    assert_contains(ENDS(start_with("TERM=dumb", TOP(NULL)), 1)->err.text, "dumb", "--once");
    assert_contains(ENDS(start_with("TERM=novel", TOP(NULL)), 1)->err.text, "novel", "--once");
    struct child *top = start_top();
    expect("no channels");
    child_kill(server);
    ENDS(top, 0);
}

static void without_a_terminal_it_prints_the_table_once(void **state)
{
    const char *name = "a.name.that.is.much.longer.than.its.column.on.any.small.terminal";
    fill_behind_a_slow_consumer(bus_of(state));
    open_producer(bus_of(state), name);
    const char *table = ENDS(program_start(TOP(NULL), NULL), 0)->out.text;
    check(matches(table, "OLDEST\n! events +full +0 +10 100% .* billing "), "%s", table);
    assert_contains(table, name);
    table = ENDS(program_start(TOP("--sort=name", "--filter=AL"), NULL), 0)->out.text;
    check(matches(table, "terminal .*\n  alpha ") && !strstr(table, CHANNEL), "%s", table);
}

static void wrong_options_and_a_missing_daemon_are_named(void **state)
{
    (void)state;
    assert_contains(RUN(2, "top", "--interval=0")->err.text, "--interval", "10ms");
    assert_contains(RUN(2, "top", "--sort=size")->err.text, "size", "trouble");
    assert_contains(RUN(1, "top")->err.text, "no daemon runs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TERMINAL_TEST(the_first_row_names_the_slow_consumer),
        TERMINAL_TEST(keys_sort_filter_scroll_and_zoom),
        TERMINAL_TEST(a_channel_that_is_made_again_starts_afresh),
        TERMINAL_TEST(it_outlasts_a_daemon_that_stops_or_dies),
        TERMINAL_TEST(the_columns_follow_the_terminals_size),
        TERMINAL_TEST(odd_names_stay_text_in_their_columns),
        TERMINAL_TEST(no_color_turns_the_colours_off),
        TERMINAL_TEST(q_and_signals_restore_the_terminal),
        TERMINAL_TEST(it_refuses_a_terminal_that_it_cannot_drive_and_ends_with_one_that_goes),
        BUS_TEST(without_a_terminal_it_prints_the_table_once),
        BARE_TEST(wrong_options_and_a_missing_daemon_are_named),
    };
    return run_on_default_loop(tests);
}
