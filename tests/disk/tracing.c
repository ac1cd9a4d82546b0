#include "tests/disk/tracing.h"

#include "tests/disk/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct trace *trace_create(const char *path)
{
    unlink(path); /* an earlier trace lives on in its mapping */
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    assert_system(fd);
    assert_system(ftruncate(fd, sizeof(struct trace)));
    struct trace *trace = mmap(NULL, sizeof(*trace), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    assert_true(trace != MAP_FAILED);
    close(fd);
    return trace;
}

void trace_free(struct trace *trace)
{
    assert_system(munmap(trace, sizeof(*trace)));
}

static void add_existing_file(struct trace *trace, const char *path)
{
    struct stat status;
    assert_system(stat(path, &status));
    struct bytes content = file_read(path);
    struct call call = { .kind = CALL_CREATE, .inode = status.st_ino };
    snprintf(call.added, sizeof(call.added), "%s", basename(path));
    trace_append(trace, call, NULL);
    trace_append(trace, (struct call){ CALL_WRITE, .inode = call.inode, .size = content.size },
                 content.data);
    trace_append(trace, (struct call){ CALL_SYNC, .inode = call.inode }, NULL);
    free(content.data);
}

static void preload_shim(struct fixture *fixture, const char *trace_path)
{
    fixture_preload(fixture, "tests/disk/shim.so");
    fixture_set_daemon_variable(fixture, TRACE_VARIABLE, trace_path);
    fixture->io = "epoll";
}

struct trace *tracing_begin(struct fixture *fixture)
{
    struct path path = path_in(fixture->scratch, "trace");
    struct trace *trace = trace_create(path.text);
    if (access(fixture->state, F_OK) < 0)
        folder_clear(fixture->state);
    assert_non_null(realpath(fixture->state, trace->folder));

    glob_t found = files_matching(fixture->state, "*");
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_existing_file(trace, found.gl_pathv[i]);
    globfree(&found);
    trace_append(trace, (struct call){ CALL_FOLDER_SYNC }, NULL);
    trace->start = trace->count;

    preload_shim(fixture, path.text);
    fixture_start_daemon(fixture);
    return trace;
}

void tracing_end(struct fixture *fixture)
{
    fixture_power_off(fixture);
    fixture_set_daemon_variable(fixture, "LD_PRELOAD", NULL);
}

size_t trace_count(const struct trace *trace, enum call_kind kind, int error)
{
    size_t count = 0;
    for (size_t i = trace->start; i < trace->count; i++)
        count += trace->calls[i].kind == kind && trace->calls[i].error == error;
    return count;
}

void suffer_outage(struct fixture *fixture, const struct trace *trace, struct outage outage)
{
    fixture_power_off(fixture);
    outage_apply(trace, outage, fixture->state);
}
