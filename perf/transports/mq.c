/* perf/transports/mq.c: a POSIX message queue, from one producer to workers that divide its jobs.
 * It has no acknowledgements: a job is gone once it is received. */
#include <err.h>
#include <fcntl.h>
#include <mqueue.h>
#include <stdlib.h>

#include "perf/memory.h"
#include "perf/transport.h"

#define KERNEL_MAX_DEPTH 65536
#define DEFAULT_MAX_SIZE 8192 /* of fs.mqueue.msgsize_max */

struct end {
    char *name;
    mqd_t queue;
    char *job;
};

struct sender {
    struct end end;
};

struct receiver {
    struct end end;
};

static ssize_t check(ssize_t result, const char *call)
{
    if (result < 0)
        err(EXIT_FAILURE, "POSIX mq: %s", call);
    return result;
}

static char *queue_name(const char *directory)
{
    return format("/%s", basename(directory));
}

static struct end end_prepare(const struct link *link)
{
    return (struct end){ .name = queue_name(link->directory), .job = allocate(link->shape.size) };
}

static void end_close(struct end *end)
{
    mq_close(end->queue);
    free(end->name);
    free(end->job);
}

static mqd_t create(const char *name, size_t size, long depth)
{
    struct mq_attr attributes = { .mq_maxmsg = depth, .mq_msgsize = (long)size };
    return mq_open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600, &attributes);
}

/* By trial, for it depends on fs.mqueue.msg_max, on RLIMIT_MSGQUEUE and on privilege. */
static long greatest_depth(const char *name, size_t size)
{
    long allowed = 1, refused = KERNEL_MAX_DEPTH + 1;
    while (refused - allowed > 1) {
        long depth = (allowed + refused) / 2;
        mqd_t queue = create(name, size, depth);
        if (queue < 0) {
            refused = depth;
        } else {
            allowed = depth;
            mq_close(queue);
            mq_unlink(name);
        }
    }
    return allowed;
}

static struct sender *open_sender(const struct link *link)
{
    struct sender *sender = allocate(sizeof *sender);
    struct end *end = &sender->end;
    *end = end_prepare(link);
    long depth = greatest_depth(end->name, link->shape.size);
    end->queue = (mqd_t)check(create(end->name, link->shape.size, depth), "create");
    return sender;
}

static void send_jobs(struct sender *sender, struct tally *tally, size_t count)
{
    struct end *end = &sender->end;
    for (; count > 0; count--) {
        payload_write(tally, end->job);
        check(mq_send(end->queue, end->job, tally->size, 0), "send");
    }
}

static void close_sender(struct sender *sender)
{
    mq_unlink(sender->end.name);
    end_close(&sender->end);
    free(sender);
}

static struct receiver *open_receiver(const struct link *link)
{
    struct receiver *receiver = allocate(sizeof *receiver);
    receiver->end = end_prepare(link);
    return receiver;
}

/* Only now does the queue exist. */
static void accept_senders(struct receiver *receiver)
{
    receiver->end.queue = (mqd_t)check(mq_open(receiver->end.name, O_RDONLY | O_CLOEXEC), "open");
}

static void receive_jobs(struct receiver *receiver, struct tally *tally, size_t count)
{
    struct end *end = &receiver->end;
    for (; count > 0; count--) {
        ssize_t size = check(mq_receive(end->queue, end->job, tally->size, NULL), "receive");
        payload_read_job(tally, end->job, (size_t)size);
    }
}

static void close_receiver(struct receiver *receiver)
{
    end_close(&receiver->end);
    free(receiver);
}

static void clean_up(const char *directory, pid_t daemon)
{
    (void)daemon;
    char *name = queue_name(directory);
    mq_unlink(name);
    free(name);
}

const struct transport mq_transport = {
    .max_size = DEFAULT_MAX_SIZE,
    .topologies = FAN_OUT,
    .open_receiver = open_receiver,
    .open_sender = open_sender,
    .accept_senders = accept_senders,
    .send = send_jobs,
    .receive = receive_jobs,
    .close_sender = close_sender,
    .close_receiver = close_receiver,
    .clean_up = clean_up,
};
