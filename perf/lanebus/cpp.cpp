/* perf/lanebus/cpp.cpp: lanebus through lanebus.hpp, with plain sends on a default channel.
 * An exception ends the process, as any failure of a player does. */
#include <lanebus.hpp>

#define _Noreturn [[noreturn]]
extern "C" {
#include "perf/clock.h"
#include "perf/lanebus/bus.h"
#include "perf/memory.h"
#include "perf/service.h"
}

namespace lb = lanebuspp;

struct sender {
    lb::producer producer;
    std::unique_ptr<void, void (*)(void *)> payload;
};

struct receiver {
    struct link link;
    lb::consumer consumer;
};

namespace
{

std::optional<lb::bus> bus;

void attach(const char *directory)
{
    bus.emplace(lb::bus_options{ .directory = directory,
                                 .wait = std::chrono::nanoseconds(SERVICE_START_TIMEOUT) });
}

sender *open_sender(const struct link *link)
{
    return new sender{ bus->producer(link->name), { allocate(link->shape.size), free } };
}

receiver *open_receiver(const struct link *link)
{
    return new receiver{ *link, bus->consumer(link->name) };
}

void send_copies(sender *self, tally *tally, size_t count)
{
    for (; count > 0; count--) {
        payload_write(tally, self->payload.get());
        if (self->producer.send({ self->payload.get(), tally->size }) != lb::outcome::stored)
            errx(EXIT_FAILURE, "lanebus: a send stored nothing");
    }
}

void receive_singly(receiver *self, tally *tally, size_t count)
{
    const lb::duration timeout =
        receive_may_block(self->link.shape.waiting) ? lb::forever : lb::duration();
    while (count > 0) {
        if (const auto message = self->consumer.receive(timeout)) [[likely]] {
            payload_read(tally, message->data, message->size);
            count--;
        } else {
            link_idle(&self->link);
        }
    }
}

} // namespace

constinit const transport lanebus_cpp_transport = {
    .max_size = 0,
    .topologies = 0,
    .start = bus_start,
    .attach = attach,
    .open_receiver = open_receiver,
    .open_sender = open_sender,
    .accept_senders = nullptr,
    .send = send_copies,
    .receive = receive_singly,
    .close_sender = [](sender *self) { delete self; },
    .close_receiver = [](receiver *self) { delete self; },
    .detach = [] { bus.reset(); },
    .clean_up = nullptr,
    .remove_memory = bus_remove_memory,
};
