/* Child processes: forked functions and built programs. They die with the test program.
 * A struct child stays valid until the test ends, and each must have been reaped by then. */
#ifndef TESTS_SUPPORT_CHILD_H
#define TESTS_SUPPORT_CHILD_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* The status of a child that a signal ended, as a shell reports it. */
#define KILLED_BY(signal) (128 + (signal))

/* What a program has written to one of its streams. */
struct output {
    int fd;
    char *text; /* with a NUL after its `size` bytes */
    size_t size;
};

struct child {
    pid_t pid;
    int pidfd;              /* -1 once reaped */
    int status;             /* once reaped: its exit code, or KILLED_BY() */
    struct output out, err; /* of a program; filled when it is reaped, and by output_read() */
    struct child *next;
};

/* Runs `body` in a child, which exits with 0 when it returns and aborts if an assertion fails. */
struct child *child_fork(void (*body)(void *argument), void *argument);

/* Zeroed memory that children share with the test. It is released when the test ends. */
void *shared_memory(size_t size);

/* Waits for the child's end, and returns its status. */
int child_wait(struct child *child);
bool child_has_ended(struct child *child);
void child_signal(struct child *child, int signal);

/* Ends it with SIGKILL, and fails if something else had ended it. */
void child_kill(struct child *child);

/* Sends SIGSTOP and waits until it has stopped. */
void child_pause(struct child *child);
void child_wait_stopped(struct child *child);

/* Runs `body` in a child until it stops itself with SIGSTOP. */
struct child *run_until_stopped(void (*body)(void *argument), void *argument);

/* Whether the thread or process is blocked in the kernel. */
bool is_asleep(pid_t id);

struct program_options {
    const void *input;        /* all of stdin; default: nothing */
    size_t input_size;        /* default: strlen(input) */
    int stdin_fd;             /* instead of `input`, if not 0 */
    int stdout_fd;            /* instead of capturing, if not 0 */
    char *const *environment; /* further "NAME=value" entries, up to a NULL */
};

/* The full path of a file in the build folder. It is valid until the next call. */
const char *built_file(const char *name);

#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* argv[0] is relative to the build folder, as in "bin/lanebus". `options` may be NULL. */
struct child *program_start(const char *const argv[], const struct program_options *options);

/* Starts it and waits for its end. */
struct child *program_run(const char *const argv[], const struct program_options *options);

/* Brings `output` up to date while the program runs, and returns its text. */
const char *output_read(struct output *output);

/* For the fixture: kills and frees all the above. Returns how many children were not reaped. */
size_t children_release(void);

#endif
