#include "tests/fuzz/rig.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/cells.h"

/* The linker's --wrap sends the calls here. */
__typeof__(ppoll) __real_ppoll, __wrap_ppoll;
__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;
__typeof__(pthread_clockjoin_np) __real_pthread_clockjoin_np, __wrap_pthread_clockjoin_np;
__typeof__(shm_open) __wrap_shm_open;
__typeof__(shm_unlink) __wrap_shm_unlink;

struct rig rig;
_Thread_local bool rig_is_in_daemon;

static int folder_fd = -1, descriptors_before;
static struct config config;
static struct watch turn_end; /* always readable, so that server_run() goes round once */
static _Atomic int64_t time_passed;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind;
    return place->level ? remove(path) : 0;
}

static void empty_folder(void)
{
    require(nftw(rig.folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

static void remove_folder(void)
{
    empty_folder();
    rmdir(rig.folder);
}

static void make_folder(void)
{
    if (folder_fd >= 0)
        return;
    const char *parent = getenv("TMPDIR");
    snprintf(rig.folder, sizeof rig.folder, "%s/rig-XXXXXX", parent ? parent : "/tmp");
    require(mkdtemp(rig.folder));
    folder_fd = open(rig.folder, O_DIRECTORY | O_CLOEXEC);
    require(folder_fd >= 0);
    atexit(remove_folder);
}

int __wrap_shm_open(const char *name, int flags, mode_t mode)
{
    return openat(folder_fd, name + 1, flags | O_CLOEXEC, mode);
}

int __wrap_shm_unlink(const char *name)
{
    return unlinkat(folder_fd, name + 1, 0);
}

void rig_put_file(const char *name, const void *data, size_t size)
{
    make_folder();
    int fd = openat(folder_fd, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    require(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    close(fd);
}

static struct timespec shifted(struct timespec time, int64_t ns)
{
    return timespec_from_ns(time.tv_sec * NS_PER_S + time.tv_nsec + ns);
}

/* Others sleep until times on CLOCK_MONOTONIC, so for them that has to stay true. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    int r = __real_clock_gettime(clock, now);
    if (clock == EXPIRY_CLOCK || (clock == CLOCK_MONOTONIC && rig_is_in_daemon))
        *now = shifted(*now, time_passed);
    return r;
}

int __wrap_pthread_clockjoin_np(pthread_t thread, void **result, clockid_t clock,
                                const struct timespec *until)
{
    struct timespec truly = shifted(*until, -time_passed);
    return __real_pthread_clockjoin_np(thread, result, clock, &truly);
}

void rig_pass_time(int64_t ns)
{
    time_passed += ns;
    rig_turn();
}

static void end_turn(struct watch *watch)
{
    (void)watch;
    rig.server.stopping = true;
}

void rig_turn(void)
{
    rig_is_in_daemon = true;
    do {
        rig.server.stopping = false;
        require(server_run(&rig.server) == 0);
    } while (!TAILQ_EMPTY(&rig.server.backlogged));
    rig_is_in_daemon = false;
}

int __wrap_ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                 const sigset_t *signals)
{
    (void)timeout;
    rig_turn();
    return __real_ppoll(fds, count, &(struct timespec){ 0 }, signals);
}

static void start_daemon(void)
{
    rig_is_in_daemon = true;
    config = CONFIG_BUILT_IN;
    struct lanebusd_options options = { .directory = rig.bus_folder,
                                        .state_directory = rig.folder,
                                        .io = LANEBUSD_IO_EPOLL };
    require(server_open(&rig.server, &options, &config) == 0);
    turn_end = (struct watch){ .fd = eventfd(1, EFD_CLOEXEC), .on_readable = end_turn };
    require(loop_watch(rig.server.loop, &turn_end) == 0);
    rig_is_in_daemon = false;
}

static void stop_daemon(void)
{
    rig_is_in_daemon = true;
    loop_forget(rig.server.loop, &turn_end);
    close(turn_end.fd);
    server_close(&rig.server);
    rig_is_in_daemon = false;
}

void rig_restart(void)
{
    stop_daemon();
    start_daemon();
}

static int count_descriptors(void)
{
    int count = 0;
    DIR *listing = opendir("/proc/self/fd");
    require(listing);
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

void rig_open(void)
{
    make_folder();
    descriptors_before = count_descriptors();
    snprintf(rig.bus_folder, sizeof rig.bus_folder, "%s/bus", rig.folder);
    time_passed = 0;
    start_daemon();
    struct lanebus_options options = { .size = sizeof options, .directory = rig.bus_folder };
    options.timeout_ns = 3600 * NS_PER_S; /* libFuzzer has the limit */
    require(lanebus_connect(&options, &rig.bus) == 0);
}

void rig_close(void)
{
    lanebus_close(&rig.bus);
    stop_daemon();
    empty_folder();
    require(count_descriptors() == descriptors_before);
}

void rig_check_message(const struct lanebus_message *message)
{
    require(cells_contain(message->data, message->size + message->properties_size));
    require((uintptr_t)message->data % 16 == 0);
    require(message->priority >= 0 && message->priority <= LANEBUS_PRIORITY_MAX);
    struct lanebus_property property;
    for (size_t position = 0; lanebus_property_next(message, &position, &property) > 0;)
        require(cells_contain(property.data, property.size));
}

void rig_check_bus(void)
{
    static const char name[] = "a channel that no input has touched";
    struct lanebus_settings small = {
        .size = sizeof small, .max_messages = 1, .max_producers = 1, .max_consumers = 1
    };
    struct lanebus_consumer_options options = { .size = sizeof options, .settings = &small };
    struct lanebus_consumer *consumer;
    struct lanebus_producer *producer;
    struct lanebus_message message;
    require(lanebus_consumer_open(rig.bus, name, &options, &consumer) == 0);
    require(lanebus_producer_open(rig.bus, name, NULL, &producer) == 0);
    require(lanebus_send(producer, name, sizeof name) == 0);
    require(lanebus_receive(consumer, &message, 0) == 0);
    require(message.size == sizeof name && memcmp(message.data, name, sizeof name) == 0);
}
