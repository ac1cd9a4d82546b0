#include "tests/support/child.h"

#include "tests/support/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static struct child *children;
static struct iovec mappings[64];
static size_t mapping_count;

/* cmocka answers a failure or a crash by jumping to the next test, which a child must not run. */
static void leave_the_test_runner(pid_t parent)
{
    static const int handled[] = { SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS, SIGALRM };
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        signal(handled[i], SIG_DFL);
    signal(SIGINT, SIG_DFL); /* which a shell has ignored, if the tests run in its background */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
}

struct child *child_fork(void (*body)(void *argument), void *argument)
{
    pid_t parent = getpid();
    fflush(NULL);
    pid_t pid = fork();
    assert_system(pid);
    if (pid == 0) {
        leave_the_test_runner(parent);
        body(argument);
        _exit(EXIT_SUCCESS);
    }
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    assert_system(pidfd);
    struct child *child = malloc(sizeof(*child));
    assert_non_null(child);
    *child =
        (struct child){ .pid = pid, .pidfd = pidfd, .out.fd = -1, .err.fd = -1, .next = children };
    children = child;
    return child;
}

void *shared_memory(size_t size)
{
    assert_true(mapping_count < COUNT_OF(mappings));
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    mappings[mapping_count++] = (struct iovec){ memory, size };
    return memory;
}

const char *output_read(struct output *output)
{
    struct stat file;
    if (output->fd < 0)
        return output->text ? output->text : "";
    assert_system(fstat(output->fd, &file));
    free(output->text);
    output->size = (size_t)file.st_size;
    output->text = calloc(1, output->size + 1);
    assert_non_null(output->text);
    assert_int_equal(pread(output->fd, output->text, output->size, 0), output->size);
    return output->text;
}

static void output_finish(struct output *output)
{
    output_read(output);
    if (output->fd >= 0)
        close(output->fd);
    output->fd = -1;
}

static void reap(struct child *child)
{
    int status = 0;
    assert_system(TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0)));
    child->status = WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY(WTERMSIG(status));
    close(child->pidfd);
    child->pidfd = -1;
    output_finish(&child->out);
    output_finish(&child->err);
}

int child_wait(struct child *child)
{
    if (child->pidfd >= 0) {
        check(becomes_readable(child->pidfd, PATIENCE), "child %d did not end; its stderr: %s",
              child->pid, output_read(&child->err));
        reap(child);
    }
    return child->status;
}

bool child_has_ended(struct child *child)
{
    return child->pidfd < 0 || becomes_readable(child->pidfd, 0);
}

void child_signal(struct child *child, int signal)
{
    check(child->pidfd >= 0, "child %d has been reaped", child->pid);
    assert_system(kill(child->pid, signal));
}

void child_kill(struct child *child)
{
    child_signal(child, SIGKILL);
    assert_int_equal(child_wait(child), KILLED_BY(SIGKILL));
}

/* The letter that ps shows. */
static int scheduler_state(pid_t id)
{
    char path[64], line[256] = "";
    snprintf(path, sizeof(path), "/proc/%d/stat", id);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    assert_system(fd);
    assert_system(read(fd, line, sizeof(line) - 1));
    close(fd);
    const char *name_end = strrchr(line, ')');
    assert_non_null(name_end);
    return name_end[2];
}

void child_pause(struct child *child)
{
    child_signal(child, SIGSTOP);
    child_wait_stopped(child);
}

void child_wait_stopped(struct child *child)
{
    wait_until(child_has_ended(child) || scheduler_state(child->pid) == 'T');
    check(!child_has_ended(child), "child %d ended instead of stopping", child->pid);
}

struct child *run_until_stopped(void (*body)(void *argument), void *argument)
{
    struct child *child = child_fork(body, argument);
    child_wait_stopped(child);
    return child;
}

bool is_asleep(pid_t id)
{
    return scheduler_state(id) == 'S';
}

struct launch {
    const char *const *argv;
    char *const *environment;
    int streams[3];
};

const char *built_file(const char *name)
{
    static char path[2 * PATH_MAX];
    char self[PATH_MAX] = "";
    assert_system(readlink("/proc/self/exe", self, sizeof(self) - 1));
    snprintf(path, sizeof(path), "%s/%s", dirname(dirname(self)), name);
    return path;
}

static void execute(void *argument)
{
    const struct launch *launch = argument;
    const char *path = built_file(launch->argv[0]);
    for (int fd = 0; fd < 3; fd++)
        assert_system(dup2(launch->streams[fd], fd));
    for (char *const *entry = launch->environment; entry && *entry; entry++)
        assert_system(putenv(*entry));
    execv(path, (char *const *)launch->argv);
    fail_with("cannot run %s: %s", path, strerror(errno));
}

/* Streams are files, not pipes, so that neither side ever waits for the other. */
static int memory_file(const void *content, size_t size)
{
    int fd = memfd_create("stream", MFD_CLOEXEC);
    assert_system(fd);
    if (size > 0)
        assert_int_equal(pwrite(fd, content, size, 0), size);
    assert_system(fcntl(fd, F_SETFL, O_APPEND));
    return fd;
}

struct child *program_start(const char *const argv[], const struct program_options *options)
{
    struct program_options given = options ? *options : (struct program_options){ 0 };
    if (given.input && given.input_size == 0)
        given.input_size = strlen(given.input);
    int in = memory_file(given.input, given.input_size);
    int out = memory_file(NULL, 0);
    int err = memory_file(NULL, 0);
    struct launch launch = { argv,
                             given.environment,
                             { given.stdin_fd ? given.stdin_fd : in,
                               given.stdout_fd ? given.stdout_fd : out, err } };
    struct child *child = child_fork(execute, &launch);
    close(in);
    child->out.fd = out;
    child->err.fd = err;
    return child;
}

struct child *program_run(const char *const argv[], const struct program_options *options)
{
    struct child *child = program_start(argv, options);
    child_wait(child);
    return child;
}

size_t children_release(void)
{
    size_t unreaped = 0;
    while (children) {
        struct child *child = children;
        children = child->next;
        if (child->pidfd >= 0) {
            unreaped++;
            kill(child->pid, SIGKILL);
            reap(child);
        }
        free(child->out.text);
        free(child->err.text);
        free(child);
    }
    for (; mapping_count > 0; mapping_count--)
        munmap(mappings[mapping_count - 1].iov_base, mappings[mapping_count - 1].iov_len);
    return unreaped;
}
