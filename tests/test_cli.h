/* What the tests of the command line share. */
#ifndef TESTS_TEST_CLI_H
#define TESTS_TEST_CLI_H

#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/work.h"

#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LANEBUS(...) ARGV("bin/lanebus", __VA_ARGS__)
#define STREAMS(...) (&(struct program_options){ __VA_ARGS__ })
#define START(...)   program_start(LANEBUS(__VA_ARGS__), NULL)

/* Each waits for the program's end, checks its exit status, and returns its struct child. */
#define ENDS(child, status)            ends_at(child, status, __FILE__, __LINE__)
#define RUN(status, ...)               ENDS(START(__VA_ARGS__), status)
#define RUN_WITH(streams, status, ...) ENDS(program_start(LANEBUS(__VA_ARGS__), streams), status)

/* `value` matches a format of json_unpack(), which fills the further arguments. */
#define assert_json(value, ...)                                                                    \
    do {                                                                                           \
        json_error_t error_;                                                                       \
        check(json_unpack_ex(value, &error_, 0, __VA_ARGS__) == 0, "%s", error_.text);             \
    } while (0)

static inline struct child *ends_at(struct child *child, int status, const char *file, int line)
{
    if (child_wait(child) != status)
        fail_at(file, line, "exit status %d, not %d: %s", child->status, status, child->err.text);
    return child;
}

static inline struct lanebus *bus_of(void **state)
{
    return ((struct fixture *)*state)->bus;
}

/* A producer on which a `sub` that has just started is listening. */
static inline struct lanebus_producer *open_heard(void **state)
{
    struct lanebus_producer *out = open_producer(bus_of(state), CHANNEL);
    assert_ok(lanebus_producer_wait_consumers(out, 1, PATIENCE));
    return out;
}

static inline void create_persistent_queue(void)
{
    RUN(0, "create", CHANNEL, "--queue", "--persist", "all");
}

static inline int bytes_in_pipe(int fd)
{
    int size = 0;
    assert_system(ioctl(fd, FIONREAD, &size));
    return size;
}

/* Reads the first JSON value of `text`. */
static inline json_t *parse_json(const char *text)
{
    json_error_t error;
    json_t *value = json_loads(text, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &error);
    check(value, "%s in %s", error.text, text);
    return value;
}

#endif
