/* perf/transports/redis.c: a Redis stream with one consumer group, synced before each answer.
 * A burst is one pipeline. Redis is spared snapshots, rewrites of its log, and trimming. */
#include <err.h>
#include <hiredis/hiredis.h>
#include <stdlib.h>

#include "perf/clock.h"
#include "perf/folders.h"
#include "perf/memory.h"
#include "perf/service.h"
#include "perf/transport.h"

#define SOCKET_PATH "%s/redis.sock"
#define STREAM      "jobs"
#define GROUP       "workers"
#define READ_JOBS   "XREADGROUP GROUP " GROUP " worker COUNT %lu BLOCK 0 STREAMS " STREAM " >"

struct sender {
    void *payload;
};

static redisContext *connection;

static pid_t start(const char *directory, const struct shape *shape)
{
    (void)shape;
    char *socket = format(SOCKET_PATH, directory), *disk = format("%s/" DISK_LINK, directory);
    /* clang-format off */
    char *arguments[] = {
        "redis-server",
        "--port", "0",
        "--unixsocket", socket,
        "--dir", disk,
        "--appendonly", "yes",
        "--appendfsync", "always",
        "--auto-aof-rewrite-percentage", "0",
        "--save", "",
        NULL,
    };
    /* clang-format on */
    pid_t server = service_start(directory, arguments, (char *[]){ NULL });
    free(disk);
    free(socket);
    return server;
}

static void attach(const char *directory)
{
    char *socket = format(SOCKET_PATH, directory);
    int64_t deadline = clock_now() + SERVICE_START_TIMEOUT;
    while (!(connection = redisConnectUnix(socket)) || connection->err) {
        if (!connection || clock_now() > deadline)
            errx(EXIT_FAILURE, "Redis: cannot connect to %s", socket);
        redisFree(connection);
        clock_nap();
    }
    free(socket);
}

static void detach(void)
{
    redisFree(connection);
}

static void check(int result)
{
    if (result != REDIS_OK)
        errx(EXIT_FAILURE, "Redis: %s", connection->errstr);
}

/* First sends the commands that were appended. */
static redisReply *take_reply(int type)
{
    redisReply *reply;
    check(redisGetReply(connection, (void **)&reply));
    if (reply->type != type)
        errx(EXIT_FAILURE, "Redis: %s", reply->str ? reply->str : "a reply of another type");
    return reply;
}

static struct sender *open_sender(const struct link *link)
{
    struct sender *sender = allocate(sizeof *sender);
    sender->payload = allocate(link->shape.size);
    return sender;
}

static void send_jobs(struct sender *sender, struct tally *tally, size_t count)
{
    const char *words[] = { "XADD", STREAM, "*", "d", sender->payload };
    const size_t sizes[] = { strlen("XADD"), strlen(STREAM), 1, 1, tally->size };
    for (size_t i = 0; i < count; i++) {
        payload_write(tally, sender->payload);
        check(redisAppendCommandArgv(connection, COUNT_OF(words), words, sizes));
    }
    for (size_t i = 0; i < count; i++)
        freeReplyObject(take_reply(REDIS_REPLY_STRING));
}

static void close_sender(struct sender *sender)
{
    free(sender->payload);
    free(sender);
}

/* The connection is all that a receiver needs, so there is none to close. */
static struct receiver *open_receiver(const struct link *link)
{
    (void)link;
    check(redisAppendCommand(connection, "XGROUP CREATE " STREAM " " GROUP " 0 MKSTREAM"));
    freeReplyObject(take_reply(REDIS_REPLY_STATUS));
    return NULL;
}

/* Each entry is [id, [field, payload]]. */
static void read_and_append_ack(const redisReply *entries, struct tally *tally)
{
    const char **words = allocate((3 + entries->elements) * sizeof *words);
    int count = 0;
    words[count++] = "XACK";
    words[count++] = STREAM;
    words[count++] = GROUP;
    for (size_t i = 0; i < entries->elements; i++) {
        const redisReply *payload = entries->element[i]->element[1]->element[1];
        payload_read_job(tally, payload->str, payload->len);
        words[count++] = entries->element[i]->element[0]->str;
    }
    check(redisAppendCommandArgv(connection, count, words, NULL));
    free(words);
}

static void take_ack_reply(void)
{
    freeReplyObject(take_reply(REDIS_REPLY_INTEGER));
}

/* An acknowledgement travels with the next read, so that the two share a sync. */
static void receive_jobs(struct receiver *receiver, struct tally *tally, size_t count)
{
    (void)receiver;
    size_t left = count;
    while (left > 0) {
        check(redisAppendCommand(connection, READ_JOBS, (unsigned long)left));
        if (left < count)
            take_ack_reply();
        redisReply *streams = take_reply(REDIS_REPLY_ARRAY);
        const redisReply *entries = streams->element[0]->element[1];
        read_and_append_ack(entries, tally);
        left -= entries->elements;
        freeReplyObject(streams);
    }
    if (left < count)
        take_ack_reply();
}

const struct transport redis_transport = {
    .start = start,
    .attach = attach,
    .open_receiver = open_receiver,
    .open_sender = open_sender,
    .send = send_jobs,
    .receive = receive_jobs,
    .close_sender = close_sender,
    .detach = detach,
};
