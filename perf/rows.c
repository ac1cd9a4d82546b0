#include "perf/rows.h"

#include "perf/clock.h"
#include "perf/transport.h"
#include "perf/workload.h"

static void in_batches(struct shape *shape)
{
    shape->batch = true;
}

static void on_all_lanes(struct shape *shape)
{
    shape->all_lanes = true;
}

static void overflowing(struct shape *shape)
{
    shape->overflow = true;
}

static void past_backlog(struct shape *shape)
{
    shape->backlog = 60000;
}

static void at_64kb(struct shape *shape)
{
    shape->size = 64000;
}

static const struct entrant lanebus = { "lanebus", &lanebus_transport, NULL };
static const struct entrant batch = { "lanebus-batch", &lanebus_transport, in_batches };
static const struct entrant lanes = { "lanebus-lanes", &lanebus_transport, on_all_lanes };
static const struct entrant full = { "lanebus-full", &lanebus_transport, overflowing };
static const struct entrant backlog = { "lanebus-backlog", &lanebus_transport, past_backlog };
static const struct entrant lanebus_64kb = { "lanebus-64kB", &lanebus_transport, at_64kb };
static const struct entrant ring = { "ring", &ring_transport, NULL };
static const struct entrant unix_socket = { "socket", &socket_transport, NULL };
static const struct entrant zeromq = { "zeromq", &zeromq_transport, NULL };
static const struct entrant iceoryx = { "iceoryx", &iceoryx_transport, NULL };
static const struct entrant iceoryx_64kb = { "iceoryx-64kB", &iceoryx_transport, at_64kb };
static const struct entrant aeron = { "aeron", &aeron_transport, NULL };

static const char aeron_cap[] =
    "Aeron's driver sleeps 300 us between rounds, which may cap its rate.";

const struct row rows[] = {
    {
        .name = "poll",
        .title = "Round trip, polling",
        .workload = &round_trip_workload,
        .shape = { .size = 64, .waiting = WAIT_POLL },
        .entrants = { &lanebus, &ring, &aeron, &iceoryx, &unix_socket },
        .targets = { { &lanebus, TIME_AT_MOST, 1.1, &ring } },
    },
    {
        .name = "block",
        .title = "Round trip, blocking receive, back to back",
        .workload = &round_trip_workload,
        .shape = { .size = 64, .waiting = WAIT_BLOCK },
        .entrants = { &lanebus, &ring, &iceoryx, &unix_socket, &zeromq },
        .targets = { { &lanebus, SPEED_AT_LEAST, 50, &iceoryx },
                     { &lanebus, SPEED_AT_LEAST, 50, &unix_socket },
                     { &lanebus, SPEED_AT_LEAST, 50, &zeromq } },
    },
    {
        .name = "wake",
        .title = "Wake-up at 1 kHz",
        .workload = &latency_workload,
        .shape = { .size = 64, .waiting = WAIT_BLOCK, .period_ns = MILLISECOND },
        .extra_length = 2,
        .entrants = { &lanebus, &ring, &iceoryx, &unix_socket, &zeromq },
        .targets = { { &lanebus, TIME_AT_MOST, 1.05, &ring } },
    },
    {
        .name = "stream-64",
        .title = "Stream",
        .workload = &stream_workload,
        .shape = { .size = 64 },
        .entrants = { &lanebus, &batch, &ring, &aeron, &iceoryx, &unix_socket, &zeromq },
        .targets = { { &lanebus, SPEED_AT_LEAST, 1.2, &aeron },
                     { &batch, SPEED_AT_LEAST, 2, &aeron } },
    },
    {
        .name = "stream-200",
        .title = "Stream",
        .workload = &stream_workload,
        .shape = { .size = 200 },
        .entrants = { &lanebus, &batch, &ring, &aeron },
        .targets = { { &lanebus, SPEED_AT_LEAST, 0, &aeron } },
    },
    {
        .name = "stream-1k",
        .title = "Stream",
        .workload = &stream_workload,
        .shape = { .size = 1024 },
        .entrants = { &lanebus, &ring, &aeron, &iceoryx, &unix_socket, &zeromq },
        .targets = { { &lanebus, SPEED_AT_LEAST, 2.5, &aeron } },
        .note = aeron_cap,
    },
    {
        .name = "stream-5k",
        .title = "Stream",
        .workload = &stream_workload,
        .shape = { .size = 5000 },
        .entrants = { &lanebus, &ring, &aeron },
        .targets = { { &lanebus, SPEED_AT_LEAST, 0, &aeron } },
        .note = aeron_cap,
    },
    {
        .name = "stream-32k",
        .title = "Stream",
        .workload = &stream_workload,
        .shape = { .size = 32000 },
        .entrants = { &lanebus, &ring, &aeron, &iceoryx, &unix_socket, &zeromq },
        .targets = { { &lanebus, SPEED_AT_LEAST, 2.5, &aeron },
                     { &lanebus, SPEED_AT_LEAST, 2.5, &iceoryx } },
        .note = aeron_cap,
    },
    {
        .name = "fan-in",
        .title = "4 producers to 1, in one order",
        .workload = &stream_workload,
        .shape = { .size = 64, .producers = 4 },
        .entrants = { &lanebus, &ring, &aeron },
        .targets = { { &lanebus, SPEED_AT_LEAST, 1.5, &aeron } },
    },
    {
        .name = "fan-in-any",
        .title = "4 producers to 1, in any order",
        .workload = &stream_workload,
        .shape = { .size = 64, .producers = 4, .any_order = true },
        .entrants = { &lanebus, &ring, &aeron, &zeromq },
        .targets = { { &lanebus, SPEED_AT_LEAST, 1.5, &aeron } },
    },
    {
        .name = "fan-out",
        .title = "1 producer to 8",
        .workload = &stream_workload,
        .shape = { .size = 64, .consumers = 8 },
        .entrants = { &lanebus, &batch, &ring, &aeron, &zeromq },
        .targets = { { &lanebus, SPEED_AT_LEAST, 1.2, &aeron } },
    },
    {
        .name = "in-place",
        .title = "Round trip, written in place, header only",
        .workload = &round_trip_workload,
        .shape = { .size = 6000000, .waiting = WAIT_POLL, .header_only = true },
        .entrants = { &lanebus, &lanebus_64kb, &iceoryx, &iceoryx_64kb },
        .targets = { { &lanebus, SPEED_AT_LEAST, 2, &iceoryx },
                     { &lanebus, TIME_AT_MOST, 1.25, &lanebus_64kb } },
    },
    {
        .name = "priority",
        .title = "Priority 9 on an idle channel, and past 60,000 waiting messages",
        .workload = &latency_workload,
        .shape = { .size = 64,
                   .waiting = WAIT_POLL,
                   .period_ns = 20 * MICROSECOND,
                   .urgent = true },
        .entrants = { &lanebus, &backlog },
        .targets = { { &backlog, TIME_AT_MOST, 2, &lanebus } },
    },
    {
        .name = "qos",
        .title = "Stream: plain, on ten lanes, and into a full channel that drops its oldest",
        .workload = &stream_workload,
        .shape = { .size = 64 },
        .entrants = { &lanebus, &lanes, &full },
        .targets = { { &lanes, SPEED_AT_LEAST, 0.5, &lanebus },
                     { &full, SPEED_AT_LEAST, 0.5, &lanebus } },
    },
    {
        .name = "open-producer",
        .title = "Opening a producer on a channel that exists",
        .workload = &open_sender_workload,
        .entrants = { &lanebus },
        .targets = { { &lanebus, TIME_AT_MOST, 200, NULL } },
    },
    {
        .name = "open-consumer",
        .title = "Opening a consumer on a channel that exists",
        .workload = &open_receiver_workload,
        .entrants = { &lanebus },
        .targets = { { &lanebus, TIME_AT_MOST, 200, NULL } },
    },
    { 0 },
};
