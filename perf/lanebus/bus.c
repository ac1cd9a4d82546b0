#include "perf/lanebus/bus.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf/clock.h"
#include "perf/folders.h"
#include "perf/memory.h"
#include "perf/program.h"
#include "perf/service.h"

static struct lanebus *bus;

pid_t bus_start(const char *directory, const struct shape *shape)
{
    char path[PATH_MAX], *program = (char *)program_find("lanebusd", path);
    char *state =
        format("LANEBUS_STATE_DIR=%s/%sstate", directory, shape->persistent ? DISK_LINK "/" : "");
    pid_t daemon = service_start(directory, (char *[]){ program, "--dir", (char *)directory, NULL },
                                 (char *[]){ state, NULL });
    free(state);
    return daemon;
}

void bus_attach(const char *directory)
{
    struct lanebus_options options = { .size = sizeof options, .directory = directory };
    int64_t deadline = clock_now() + SERVICE_START_TIMEOUT;
    int r;
    /* Not by `wait_ns`, whose growing pauses would count as time of a recovery. */
    while ((r = lanebus_connect(&options, &bus)) == -ECONNREFUSED && clock_now() < deadline)
        clock_nap();
    bus_check(r, "connect");
}

void bus_detach(void)
{
    lanebus_close(&bus);
}

/* A bus names its objects after its folder's device and inode. */
static glob_t find_objects(const struct stat *folder)
{
    char *pattern =
        format("/dev/shm/lanebus-%jx-%jx-*", (uintmax_t)folder->st_dev, (uintmax_t)folder->st_ino);
    glob_t objects = { 0 };
    glob(pattern, GLOB_NOSORT, NULL, &objects);
    free(pattern);
    return objects;
}

static bool unlink_objects(const struct stat *folder)
{
    glob_t objects = find_objects(folder);
    bool found = objects.gl_pathc > 0;
    for (size_t i = 0; i < objects.gl_pathc; i++)
        unlink(objects.gl_pathv[i]);
    globfree(&objects);
    return found;
}

struct bus_footprint bus_memory(const char *directory)
{
    struct stat status;
    if (stat(directory, &status) < 0)
        err(EXIT_FAILURE, "cannot find %s", directory);
    glob_t objects = find_objects(&status);
    struct bus_footprint memory = { .objects = objects.gl_pathc };
    for (size_t i = 0; i < objects.gl_pathc; i++)
        memory.bytes += stat(objects.gl_pathv[i], &status) == 0 ? status.st_blocks * S_BLKSIZE : 0;
    globfree(&objects);
    return memory;
}

/* Not by lanebus_stop_daemon(), which needs a live daemon and spares the channels of players whose
 * death it has yet to notice. */
bool bus_remove_memory(const char *directory)
{
    struct stat folder;
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    /* A daemon holds this lock, and one that a killed player started may still be leaving. */
    bool found = flock(fd, LOCK_EX) == 0 && fstat(fd, &folder) == 0 && unlink_objects(&folder);
    /* As a reboot would. The kernel keeps a killed daemon's socket listening for some ms. */
    unlinkat(fd, "socket", 0);
    close(fd);
    return found;
}

static struct lanebus_settings settings_for(const struct shape *shape)
{
    return (struct lanebus_settings){
        .size = sizeof(struct lanebus_settings),
        .kind = shape->queue ? LANEBUS_QUEUE : 0,
        .order = shape->any_order ? LANEBUS_ORDER_ANY : 0,
        .when_full = shape->overflow ? LANEBUS_FULL_OLDEST : 0,
        .max_messages = shape->max_messages,
        .max_bytes = shape->max_bytes,
        .persist = shape->persistent ? LANEBUS_PERSIST_ALL : 0,
        .ttl_ms = shape->ttl_ms,
        .confirm = shape->confirm,
        .senders = shape->sender_threads,
        .max_senders = shape->sender_threads,
    };
}

struct lanebus_producer *bus_open_producer(const struct shape *shape, const char *channel)
{
    struct lanebus_settings settings = settings_for(shape);
    struct lanebus_producer_options options = { .size = sizeof options, .settings = &settings };
    struct lanebus_producer *producer;
    bus_check(lanebus_producer_open(bus, channel, channel ? &options : NULL, &producer),
              "producer_open");
    return producer;
}

struct lanebus_consumer *bus_open_consumer(const struct shape *shape, const char *channel,
                                           void *context)
{
    struct lanebus_settings settings = settings_for(shape);
    struct lanebus_consumer_options options = {
        .size = sizeof options,
        .settings = &settings,
        .lossy = shape->lossy,
        .direct_wake = shape->direct_wake,
        .spin = shape->never_spin ? LANEBUS_SPIN_NEVER : LANEBUS_SPIN_ADAPTIVE,
        .context = context,
    };
    if (shape->persistent) /* only a static channel can be; consumers open first */
        bus_check(lanebus_channel_create(bus, channel, &settings), "channel_create");
    struct lanebus_consumer *consumer;
    bus_check(lanebus_consumer_open(bus, channel, &options, &consumer), "consumer_open");
    return consumer;
}

struct lanebus_set *bus_open_set(void)
{
    struct lanebus_set *set;
    bus_check(lanebus_set_open(bus, &set), "set_open");
    return set;
}
