/* perf/lanebus/callback.c: lanebus with a consumer that is called back. The library's thread reads
 * the messages at its own pace, and the player only watches their count. */
#include <stdatomic.h>

#include "perf/clock.h"
#include "perf/lanebus/bus.h"
#include "perf/lanebus/sender.h"
#include "perf/memory.h"

struct receiver {
    struct lanebus_consumer *consumer;
    bool listening;
    struct tally tally; /* the library's thread's, while it listens */
    _Atomic uint64_t arrived;
};

static struct receiver *open_receiver(const struct link *link)
{
    struct receiver *receiver = allocate(sizeof *receiver);
    receiver->consumer = bus_open_consumer(&link->shape, link->name, NULL);
    tally_init(&receiver->tally, &link->shape, 0);
    return receiver;
}

static int on_message(void *context, struct lanebus_consumer *consumer,
                      const struct lanebus_message *message)
{
    (void)consumer;
    struct receiver *receiver = context;
    if (!message)
        errx(EXIT_FAILURE, "lanebus: the listener failed: %s", lanebus_last_error());
    payload_read(&receiver->tally, message->data, message->size);
    /* It has one writer, so it needs no locked instruction. */
    uint64_t arrived = atomic_load_explicit(&receiver->arrived, memory_order_relaxed);
    atomic_store_explicit(&receiver->arrived, arrived + 1, memory_order_relaxed);
    return 0;
}

static void await_messages(struct receiver *receiver, struct tally *tally, size_t count)
{
    /* Not at the open: the thread is to inherit the player's CPU. */
    if (!receiver->listening)
        bus_check(lanebus_consumer_listen(receiver->consumer, on_message, receiver), "listen");
    receiver->listening = true;

    tally_skip(tally, count);
    while (receiver->arrived < tally_count(tally))
        clock_nap();
}

static void close_receiver(struct receiver *receiver)
{
    lanebus_consumer_close(&receiver->consumer);
    tally_verify(&receiver->tally);
    free(receiver);
}

const struct transport lanebus_callback_transport = {
    .topologies = ANY_TOPOLOGY,
    .start = bus_start,
    .attach = bus_attach,
    .open_receiver = open_receiver,
    .open_sender = bus_sender_open,
    .send = bus_sender_send,
    .receive = await_messages,
    .close_sender = bus_sender_close,
    .close_receiver = close_receiver,
    .detach = bus_detach,
    .remove_memory = bus_remove_memory,
};
