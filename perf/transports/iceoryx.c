/* perf/transports/iceoryx.c: iceoryx through its C binding, on loaned chunks, with a publisher that
 * waits where it would drop. Its daemon, RouDi, uses fixed paths, so a host can run only one. */
#include <err.h>
#include <glob.h>
#include <grp.h>
#include <iceoryx_binding_c/api.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "perf/clock.h"
#include "perf/memory.h"
#include "perf/process.h"
#include "perf/service.h"
#include "perf/transport.h"

#define START_TIMEOUT    (20 * SECOND)
#define MAX_QUEUE_LENGTH 256 /* fixed when iceoryx is built */
#define QUEUE_BYTES      (8 << 20)

struct sender {
    iox_pub_storage_t storage;
    iox_pub_t publisher;
};

struct receiver {
    struct link link;
    iox_sub_storage_t storage;
    iox_sub_t subscriber;
    iox_ws_storage_t wait_set_storage;
    iox_ws_t wait_set; /* NULL if it polls */
};

static size_t queue_length(const struct shape *shape)
{
    return MIN(MAX_QUEUE_LENGTH, MAX(QUEUE_BYTES / shape->size, 1));
}

/* One pool that just fits, because RouDi hands out its chunks in turn and more would be colder. */
static bool write_config(const char *path, const struct shape *shape)
{
    size_t chunks = queue_length(shape) + 2 * (size_t)(shape->producers + shape->consumers);
    FILE *file = fopen(path, "we");
    if (file)
        fprintf(file,
                "[general]\nversion = 1\n[[segment]]\n[[segment.mempool]]\n"
                "size = %zu\ncount = %zu\n",
                round_up(shape->size, CACHE_LINE), chunks);
    if (file && fclose(file) == 0)
        return true;
    warn("cannot write %s", path);
    return false;
}

/* Only the log tells our RouDi from another, which the players must not join. */
static pid_t await_roudi(pid_t roudi, const char *directory)
{
    int64_t deadline = clock_now() + START_TIMEOUT;
    while (!process_has_ended(roudi) && clock_now() < deadline) {
        if (service_log_contains(directory, "RouDi is ready"))
            return roudi;
        clock_nap();
    }
    process_stop(roudi);
    return service_log_contains(directory, "Could not acquire lock") ? 0 : -1;
}

static pid_t start(const char *directory, const struct shape *shape)
{
    char *config = format("%s/roudi.toml", directory);
    char *arguments[] = { "iox-roudi", "--config-file", config, "--log-level", "error", NULL };
    pid_t roudi = -1;
    if (write_config(config, shape))
        roudi = service_start(directory, arguments, (char *[]){ NULL });
    free(config);
    return roudi > 0 ? await_roudi(roudi, directory) : -1;
}

static void attach(const char *directory)
{
    char *name = format("%s-%d", basename(directory), getpid());
    iox_set_loglevel(Iceoryx_LogLevel_Error);
    iox_runtime_init(name);
    free(name);
}

/* RouDi aborts, and leaves its files, if it is stopped after a client was killed. They are surely
 * ours while it lives and holds its lock, so they go first, and the lock last. */
static void remove_roudi(pid_t roudi)
{
    const struct group *group = getgrgid(getegid());
    if (process_has_ended(roudi))
        return;
    if (group)
        shm_unlink(group->gr_name); /* the chunks */
    shm_unlink("iceoryx_mgmt");
    unlink("/tmp/roudi");
    unlink("/tmp/roudi.lock");
    unlink("/tmp/iox-unique-roudi.lock");
    kill(roudi, SIGKILL);
}

static void clean_up(const char *directory, pid_t roudi)
{
    /* Each runtime has a socket and a lock file there, under the name that attach() gave it. */
    char *pattern = format("/tmp/%s-*", basename(directory));
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            unlink(found.gl_pathv[i]);
    globfree(&found);
    free(pattern);
    remove_roudi(roudi);
}

static struct sender *open_sender(const struct link *link)
{
    struct sender *sender = allocate(sizeof *sender);
    iox_pub_options_t options;
    iox_pub_options_init(&options);
    options.subscriberTooSlowPolicy = ConsumerTooSlowPolicy_WAIT_FOR_CONSUMER;
    sender->publisher = iox_pub_init(&sender->storage, "perf", "perf", link->name, &options);
    while (!iox_pub_has_subscribers(sender->publisher))
        clock_nap();
    return sender;
}

static void send_messages(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        void *chunk;
        enum iox_AllocationResult result =
            iox_pub_loan_chunk(sender->publisher, &chunk, (uint32_t)tally->size);
        if (result != AllocationResult_SUCCESS)
            errx(EXIT_FAILURE, "iceoryx: a loan failed with result %d", result);
        payload_write(tally, chunk);
        iox_pub_publish_chunk(sender->publisher, chunk);
    }
}

static void close_sender(struct sender *sender)
{
    iox_pub_deinit(sender->publisher);
    free(sender);
}

static struct receiver *open_receiver(const struct link *link)
{
    struct receiver *receiver = allocate(sizeof *receiver);
    iox_sub_options_t options;
    iox_sub_options_init(&options);
    options.queueCapacity = queue_length(&link->shape);
    options.queueFullPolicy = QueueFullPolicy_BLOCK_PRODUCER;
    receiver->link = *link;
    receiver->subscriber = iox_sub_init(&receiver->storage, "perf", "perf", link->name, &options);
    if (link->shape.waiting == WAIT_BLOCK) {
        receiver->wait_set = iox_ws_init(&receiver->wait_set_storage);
        if (iox_ws_attach_subscriber_state(receiver->wait_set, receiver->subscriber,
                                           SubscriberState_HAS_DATA, 0,
                                           NULL) != WaitSetResult_SUCCESS)
            errx(EXIT_FAILURE, "iceoryx: cannot attach to a wait set");
    }
    return receiver;
}

static const void *take_chunk(struct receiver *receiver)
{
    for (;;) {
        const void *chunk;
        enum iox_ChunkReceiveResult result = iox_sub_take_chunk(receiver->subscriber, &chunk);
        if (result == ChunkReceiveResult_SUCCESS)
            return chunk;
        if (result != ChunkReceiveResult_NO_CHUNK_AVAILABLE)
            errx(EXIT_FAILURE, "iceoryx: a take failed with result %d", result);
        if (receiver->wait_set)
            iox_ws_wait(receiver->wait_set, &(iox_notification_info_t){ 0 }, 1, &(uint64_t){ 0 });
        else
            link_idle(&receiver->link);
    }
}

static void receive_messages(struct receiver *receiver, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        const void *chunk = take_chunk(receiver);
        payload_read(tally, chunk, tally->size); /* the binding does not tell a chunk's size */
        iox_sub_release_chunk(receiver->subscriber, chunk);
    }
}

static void close_receiver(struct receiver *receiver)
{
    if (receiver->wait_set)
        iox_ws_deinit(receiver->wait_set);
    iox_sub_deinit(receiver->subscriber);
    free(receiver);
}

const struct transport iceoryx_transport = {
    .topologies = FAN_OUT,
    .start = start,
    .attach = attach,
    .open_receiver = open_receiver,
    .open_sender = open_sender,
    .send = send_messages,
    .receive = receive_messages,
    .close_sender = close_sender,
    .close_receiver = close_receiver,
    .clean_up = clean_up,
};
