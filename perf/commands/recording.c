/* perf/commands/recording.c: a file in memory, which one send writes whole and one receive reads
 * whole, each by a command: `lanebus record` and `lanebus replay`, or cat. */
#include "perf/commands/command.h"
#include "perf/commands/text.h"
#include "perf/lanebus/bus.h"
#include "perf/memory.h"
#include "perf/service.h"

#define FILE_PATH "\"$LANEBUS_DIR\"/recording"
#define REPLAYED  "replayed"

/* Each holds an end of lanebus_transport, or for cat NULL. */
struct sender {
    struct link link;
    struct sender *to_bus;
};

struct receiver {
    struct link link;
    struct receiver *from_bus;
};

static struct sender *open_sender(const struct link *link)
{
    struct sender *sender = allocate(sizeof *sender);
    sender->link = *link;
    return sender;
}

static struct receiver *open_receiver(const struct link *link)
{
    struct receiver *receiver = allocate(sizeof *receiver);
    receiver->link = *link;
    return receiver;
}

static struct sender *open_bus_sender(const struct link *link)
{
    struct sender *sender = open_sender(link);
    sender->to_bus = lanebus_transport.open_sender(link);
    return sender;
}

static struct receiver *open_bus_receiver(const struct link *link)
{
    struct receiver *receiver = open_receiver(link);
    receiver->link.name = REPLAYED;
    receiver->from_bus = lanebus_transport.open_receiver(&receiver->link);
    return receiver;
}

static void await_recorder(const struct link *link)
{
    struct lanebus_producer *watcher = bus_open_producer(&link->shape, link->name);
    bus_check(lanebus_producer_wait_consumers(watcher, 1, SERVICE_START_TIMEOUT), "wait_consumers");
    lanebus_producer_close(&watcher);
}

static void record(struct sender *sender, struct tally *tally, size_t count)
{
    struct command recorder =
        command_start(sender->link.directory, COMMAND_ALONE,
                      "\"$LANEBUS\" record %s --count %zu -o " FILE_PATH, sender->link.name, count);
    await_recorder(&sender->link);
    lanebus_transport.send(sender->to_bus, tally, count);
    command_finish(&recorder);
}

static void replay(struct receiver *receiver, struct tally *tally, size_t count)
{
    struct command player =
        command_start(receiver->link.directory, COMMAND_ALONE,
                      "\"$LANEBUS\" replay " FILE_PATH " --speed max --to " REPLAYED);
    lanebus_transport.receive(receiver->from_bus, tally, count);
    command_finish(&player);
}

static void cat_to_file(struct sender *sender, struct tally *tally, size_t count)
{
    struct command cat = command_start(sender->link.directory, COMMAND_WE_WRITE, "cat >" FILE_PATH);
    struct text_stream stream = text_open(cat.fd, PIPE_LINES, tally->size);
    text_write(&stream, tally, count);
    text_close(&stream);
    command_finish(&cat);
}

static void cat_from_file(struct receiver *receiver, struct tally *tally, size_t count)
{
    struct command cat = command_start(receiver->link.directory, COMMAND_WE_READ, "cat " FILE_PATH);
    struct text_stream stream = text_open(cat.fd, PIPE_LINES, tally->size);
    text_read(&stream, tally, count);
    text_close(&stream);
    command_finish(&cat);
}

static void close_sender(struct sender *sender)
{
    if (sender->to_bus)
        lanebus_transport.close_sender(sender->to_bus);
    free(sender);
}

static void close_receiver(struct receiver *receiver)
{
    if (receiver->from_bus)
        lanebus_transport.close_receiver(receiver->from_bus);
    free(receiver);
}

const struct transport recording_transport = {
    .start = bus_start,
    .attach = bus_attach,
    .open_receiver = open_bus_receiver,
    .open_sender = open_bus_sender,
    .send = record,
    .receive = replay,
    .close_sender = close_sender,
    .close_receiver = close_receiver,
    .detach = bus_detach,
    .remove_memory = bus_remove_memory,
};

const struct transport cat_file_transport = {
    .open_receiver = open_receiver,
    .open_sender = open_sender,
    .send = cat_to_file,
    .receive = cat_from_file,
    .close_sender = close_sender,
    .close_receiver = close_receiver,
};
