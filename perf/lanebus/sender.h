/* perf/lanebus/sender.h: sends to one channel, by the call that the shape asks for. */
#pragma once

#include "perf/transport.h"

/* As in struct transport. */
struct sender *bus_sender_open(const struct link *link);
void bus_sender_send(struct sender *sender, struct tally *tally, size_t count);
void bus_sender_close(struct sender *sender);
