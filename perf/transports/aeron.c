/* perf/transports/aeron.c: Aeron's C client over aeron:ipc, writing in place with try_claim.
 * A message that is larger than the MTU is copied in, as fragments, and assembled on arrival.
 * Publications are exclusive unless several producers need one order. Aeron can only poll. */
#include <aeronc.h>
#include <err.h>
#include <stdlib.h>

#include "perf/clock.h"
#include "perf/memory.h"
#include "perf/service.h"
#include "perf/transport.h"

/* The largest that Aeron allows, so that few messages are fragmented. */
#define MTU               65504
#define FRAME_HEADER_SIZE 32
#define CLAIM_MAX         (MTU - FRAME_HEADER_SIZE)

/* A publication may run half a term ahead in each round of the driver; longer terms are colder. */
#define TERM_LENGTH (32 << 20)
/* A term must have room for this many. */
#define MESSAGES_PER_TERM 8

struct sender {
    struct link link;
    aeron_exclusive_publication_t *exclusive; /* one of these two is NULL */
    aeron_publication_t *shared;
    unsigned char *payload; /* NULL if messages are written in place */
};

struct receiver {
    struct link link;
    aeron_subscription_t *subscription;
    aeron_fragment_assembler_t *assembler; /* made by the first receive that needs it */
};

static aeron_context_t *context;
static aeron_t *client;

static int check(int result, const char *call)
{
    if (result < 0)
        errx(EXIT_FAILURE, "Aeron: %s: %s", call, aeron_errmsg());
    return result;
}

static char *driver_directory(const char *directory)
{
    return format("%s/aeron", directory);
}

static pid_t start(const char *directory, const struct shape *shape)
{
    (void)shape;
    char *path = driver_directory(directory);
    char *path_setting = format("AERON_DIR=%s", path);
    char *settings[] = {
        path_setting,
        /* A busier driver would take a third of a core from the players. */
        "AERON_THREADING_MODE=SHARED",
        "AERON_SHARED_IDLE_STRATEGY=sleep-ns",
        "AERON_SHARED_IDLE_STRATEGY_INIT_ARGS=300us",
        "AERON_TERM_BUFFER_SPARSE_FILE=false",
        /* The players send no heartbeat while they are timed. */
        "AERON_CLIENT_LIVENESS_TIMEOUT=3600s",
        "AERON_PUBLICATION_UNBLOCK_TIMEOUT=7200s",
        NULL,
    };
    pid_t driver = service_start(directory, (char *[]){ AERON_DRIVER, NULL }, settings);
    free(path_setting);
    free(path);
    return driver;
}

static void attach(const char *directory)
{
    char *path = driver_directory(directory);
    check(aeron_context_init(&context), "context");
    check(aeron_context_set_dir(context, path), "directory");
    /* No conductor thread competes with the player, and no page faults while it is timed. */
    check(aeron_context_set_use_conductor_agent_invoker(context, true), "invoker");
    check(aeron_context_set_pre_touch_mapped_memory(context, true), "pre-touch");
    check(aeron_init(&client, context), "init");
    check(aeron_start(client), "start");
    free(path);
}

static void detach(void)
{
    aeron_close(client);
    aeron_context_close(context);
}

static void hear_driver(void)
{
    if (check(aeron_main_do_work(client), "conductor") == 0)
        clock_nap();
}

static struct sender *open_sender(const struct link *link)
{
    struct sender *sender = allocate(sizeof *sender);
    size_t term_length = TERM_LENGTH;
    while (term_length < MESSAGES_PER_TERM * link->shape.size)
        term_length *= 2;
    if (link->shape.size > CLAIM_MAX)
        sender->payload = allocate(link->shape.size);
    char *uri = format("aeron:ipc?term-length=%zu|mtu=%d", term_length, MTU);
    int32_t stream = (int32_t)link->number;
    sender->link = *link;
    if (link->shape.producers == 1 || link->shape.any_order) {
        aeron_async_add_exclusive_publication_t *request;
        check(aeron_async_add_exclusive_publication(&request, client, uri, stream), uri);
        while (!check(aeron_async_add_exclusive_publication_poll(&sender->exclusive, request), uri))
            hear_driver();
    } else {
        aeron_async_add_publication_t *request;
        check(aeron_async_add_publication(&request, client, uri, stream), uri);
        while (!check(aeron_async_add_publication_poll(&sender->shared, request), uri))
            hear_driver();
    }
    free(uri);
    return sender;
}

static int64_t try_claim(struct sender *sender, size_t size, aeron_buffer_claim_t *claim)
{
    return sender->exclusive ? aeron_exclusive_publication_try_claim(sender->exclusive, size, claim)
                             : aeron_publication_try_claim(sender->shared, size, claim);
}

static int64_t try_offer(struct sender *sender, size_t size)
{
    return sender->exclusive
               ? aeron_exclusive_publication_offer(sender->exclusive, sender->payload, size, NULL,
                                                   NULL)
               : aeron_publication_offer(sender->shared, sender->payload, size, NULL, NULL);
}

static void await_retry(const struct sender *sender, int64_t refusal)
{
    if (refusal == AERON_PUBLICATION_BACK_PRESSURED || refusal == AERON_PUBLICATION_NOT_CONNECTED)
        link_idle(&sender->link);
    else if (refusal != AERON_PUBLICATION_ADMIN_ACTION)
        check((int)refusal, "send");
}

static void send_fragments(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        payload_write(tally, sender->payload);
        for (int64_t result; (result = try_offer(sender, tally->size)) < 0;)
            await_retry(sender, result);
    }
}

static void send_in_place(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        aeron_buffer_claim_t claim;
        for (int64_t result; (result = try_claim(sender, tally->size, &claim)) < 0;)
            await_retry(sender, result);
        payload_write(tally, claim.data);
        aeron_buffer_claim_commit(&claim);
    }
}

static void send_messages(struct sender *sender, struct tally *tally, size_t count)
{
    (sender->payload ? send_fragments : send_in_place)(sender, tally, count);
}

/* Closing the client closes its publications and subscriptions. */
static void close_sender(struct sender *sender)
{
    free(sender->payload);
    free(sender);
}

static void close_receiver(struct receiver *receiver)
{
    if (receiver->assembler)
        aeron_fragment_assembler_delete(receiver->assembler);
    free(receiver);
}

static struct receiver *open_receiver(const struct link *link)
{
    struct receiver *receiver = allocate(sizeof *receiver);
    aeron_async_add_subscription_t *request;
    receiver->link = *link;
    check(aeron_async_add_subscription(&request, client, "aeron:ipc", (int32_t)link->number, NULL,
                                       NULL, NULL, NULL),
          "subscribe");
    while (!check(aeron_async_add_subscription_poll(&receiver->subscription, request), "subscribe"))
        hear_driver();
    return receiver;
}

static void accept_senders(struct receiver *receiver)
{
    const struct shape *shape = &receiver->link.shape;
    int images = shape->any_order ? (int)shape->producers : 1;
    while (aeron_subscription_image_count(receiver->subscription) < images)
        hear_driver();
}

static void on_fragment(void *tally, const uint8_t *data, size_t size, aeron_header_t *header)
{
    (void)header;
    payload_read(tally, data, size);
}

static void receive_fragments(struct receiver *receiver, struct tally *tally, size_t count)
{
    if (!receiver->assembler)
        check(aeron_fragment_assembler_create(&receiver->assembler, on_fragment, tally),
              "assembler");
    /* So few that a poll cannot complete more messages than are wanted. */
    size_t fragments = receiver->link.shape.any_order ? 1 : tally->size / CLAIM_MAX;
    for (uint64_t end = tally_count(tally) + count; tally_count(tally) < end;)
        if (!check(aeron_subscription_poll(receiver->subscription, aeron_fragment_assembler_handler,
                                           receiver->assembler, fragments),
                   "poll"))
            link_idle(&receiver->link);
}

static void receive_whole(struct receiver *receiver, struct tally *tally, size_t count)
{
    while (count > 0) {
        int taken = aeron_subscription_poll(receiver->subscription, on_fragment, tally, count);
        count -= (size_t)check(taken, "poll");
        if (count > 0)
            link_idle(&receiver->link);
    }
}

static void receive_messages(struct receiver *receiver, struct tally *tally, size_t count)
{
    (tally->size > CLAIM_MAX ? receive_fragments : receive_whole)(receiver, tally, count);
}

const struct transport aeron_transport = {
    .topologies = ANY_TOPOLOGY,
    .start = start,
    .attach = attach,
    .open_receiver = open_receiver,
    .open_sender = open_sender,
    .accept_senders = accept_senders,
    .send = send_messages,
    .receive = receive_messages,
    .close_sender = close_sender,
    .close_receiver = close_receiver,
    .detach = detach,
};
