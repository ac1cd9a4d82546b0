/* perf/commands/pipeline.c: a command that the producer writes to, and one that the consumer reads:
 * `lanebus pub` and `lanebus sub`, or two of cat with a FIFO between them. */
#include <signal.h>
#include <sys/stat.h>

#include "perf/commands/command.h"
#include "perf/commands/text.h"
#include "perf/lanebus/bus.h"
#include "perf/memory.h"

struct sender {
    struct command command;
    struct text_stream stream;
};

struct receiver {
    struct command command;
    struct text_stream stream;
};

static const char *const piping_options[] = {
    [PIPE_LINES] = "",
    [PIPE_NETSTRINGS] = "--framing netstring",
    [PIPE_JSON] = "--json",
};

static enum piping input_piping(const struct link *link)
{
    return link->shape.piping == PIPE_JSON ? PIPE_LINES : link->shape.piping;
}

static struct sender *sender_of(const struct link *link, struct command command)
{
    struct sender *sender = allocate(sizeof *sender);
    *sender =
        (struct sender){ command, text_open(command.fd, input_piping(link), link->shape.size) };
    return sender;
}

static struct receiver *receiver_of(const struct link *link, struct command command)
{
    struct receiver *receiver = allocate(sizeof *receiver);
    *receiver =
        (struct receiver){ command, text_open(command.fd, link->shape.piping, link->shape.size) };
    return receiver;
}

static struct sender *open_pub(const struct link *link)
{
    return sender_of(link, command_start(link->directory, COMMAND_WE_WRITE,
                                         "\"$LANEBUS\" pub %s --wait-for 1 %s", link->name,
                                         piping_options[input_piping(link)]));
}

static struct receiver *open_sub(const struct link *link)
{
    return receiver_of(link,
                       command_start(link->directory, COMMAND_WE_READ, "\"$LANEBUS\" sub %s %s",
                                     link->name, piping_options[link->shape.piping]));
}

static struct sender *open_first_cat(const struct link *link)
{
    return sender_of(link, command_start(link->directory, COMMAND_WE_WRITE,
                                         "cat >\"$LANEBUS_DIR\"/%s", link->name));
}

static struct receiver *open_second_cat(const struct link *link)
{
    char *fifo = format("%s/%s", link->directory, link->name);
    if (mkfifo(fifo, 0600) < 0)
        err(EXIT_FAILURE, "cannot make %s", fifo);
    free(fifo);
    return receiver_of(link, command_start(link->directory, COMMAND_WE_READ,
                                           "cat \"$LANEBUS_DIR\"/%s", link->name));
}

static void send_text(struct sender *sender, struct tally *tally, size_t count)
{
    text_write(&sender->stream, tally, count);
}

static void receive_text(struct receiver *receiver, struct tally *tally, size_t count)
{
    text_read(&receiver->stream, tally, count);
}

static void close_sender(struct sender *sender)
{
    command_finish(&sender->command);
    text_close(&sender->stream);
    free(sender);
}

static void close_receiver(struct receiver *receiver)
{
    command_finish(&receiver->command);
    text_close(&receiver->stream);
    free(receiver);
}

static void close_sub(struct receiver *receiver)
{
    kill(receiver->command.pid, SIGTERM);
    close_receiver(receiver);
}

const struct transport pub_sub_transport = {
    .start = bus_start,
    .attach = bus_attach, /* waits for the daemon, so that no command starts another */
    .open_receiver = open_sub,
    .open_sender = open_pub,
    .send = send_text,
    .receive = receive_text,
    .close_sender = close_sender,
    .close_receiver = close_sub,
    .detach = bus_detach,
    .remove_memory = bus_remove_memory,
};

const struct transport cat_transport = {
    .open_receiver = open_second_cat,
    .open_sender = open_first_cat,
    .send = send_text,
    .receive = receive_text,
    .close_sender = close_sender,
    .close_receiver = close_receiver,
};
