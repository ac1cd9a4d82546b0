/* perf/entrants.h: who can enter a row: a transport, and how its work differs from the row's.
 * Part of rows.c, which alone includes it. */
#pragma once

#include "perf/rows.h"
#include "perf/transport.h"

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

static void without_time(struct shape *shape)
{
    shape->untimed = true;
}

static void reading_the_clock(struct shape *shape)
{
    shape->reads_clock = true;
}

static void at_200kb(struct shape *shape)
{
    shape->size = 200000;
}

static void at_64kb(struct shape *shape)
{
    shape->size = 64000;
}

static void to_64_consumers(struct shape *shape)
{
    shape->consumers = 64;
}

static void with_1_sender(struct shape *shape)
{
    shape->sender_threads = 1;
}

static void with_2_senders(struct shape *shape)
{
    shape->sender_threads = 2;
}

static void with_4_senders(struct shape *shape)
{
    shape->sender_threads = 4;
}

static void waking_directly(struct shape *shape)
{
    shape->direct_wake = true;
}

static void with_properties(struct shape *shape)
{
    shape->properties = true;
}

static void with_ttl(struct shape *shape)
{
    shape->ttl_ms = 60000;
}

static void confirming(struct shape *shape)
{
    shape->confirm = true;
}

static void naming_the_channel(struct shape *shape)
{
    shape->unbound = true;
}

static void to_lossy_consumer(struct shape *shape)
{
    shape->lossy = true;
}

/* Together they store what one default channel does, or thousands would fill gigabytes. */
static void on_channels(struct shape *shape, unsigned count)
{
    shape->channels = count;
    shape->max_messages = 65536 / count;
}

static void on_1_channel(struct shape *shape)
{
    on_channels(shape, 1);
}

static void on_100_channels(struct shape *shape)
{
    on_channels(shape, 100);
}

static void on_2000_channels(struct shape *shape)
{
    on_channels(shape, 2000);
}

static void in_transactions(struct shape *shape)
{
    shape->transacted = true;
    shape->burst = 100 * TRANSACTION_LENGTH; /* so that none is cut short */
}

static void overwriting(struct shape *shape)
{
    shape->overwrite = true;
}

static void at_depth_128(struct shape *shape)
{
    shape->burst = 128;
}

static void at_depth_8192(struct shape *shape)
{
    shape->burst = 8192;
}

/* The channel is full when the daemon crashes. */
static void holding(struct shape *shape, unsigned count)
{
    shape->max_messages = count;
    shape->max_bytes = (int64_t)(count * shape->size);
}

static void holding_100k(struct shape *shape)
{
    holding(shape, 100000);
}

static void holding_1m(struct shape *shape)
{
    holding(shape, 1000000);
}

static void at_a_tenth(struct shape *shape)
{
    shape->multitude = (shape->multitude + 9) / 10;
}

static void as_netstrings(struct shape *shape)
{
    shape->piping = PIPE_NETSTRINGS;
}

static void as_json(struct shape *shape)
{
    shape->piping = PIPE_JSON;
}

static void with_pyzmq(struct shape *shape)
{
    shape->pyzmq = true;
}

static const struct entrant lanebus = { "lanebus", &lanebus_transport, NULL };
static const struct entrant batch = { "lanebus-batch", &lanebus_transport, in_batches };
static const struct entrant lanes = { "lanebus-lanes", &lanebus_transport, on_all_lanes };
static const struct entrant full = { "lanebus-full", &lanebus_transport, overflowing };
static const struct entrant backlog = { "lanebus-backlog", &lanebus_transport, past_backlog };
static const struct entrant untimed = { "lanebus-no-time", &lanebus_transport, without_time };
static const struct entrant lanebus_200kb = { "lanebus-200kB", &lanebus_transport, at_200kb };
static const struct entrant lanebus_64kb = { "lanebus-64kB", &lanebus_transport, at_64kb };
static const struct entrant lanebus_to_64 = { "lanebus-to-64", &lanebus_transport,
                                              to_64_consumers };
static const struct entrant senders_1 = { "lanebus-senders-1", &lanebus_transport, with_1_sender };
static const struct entrant senders_2 = { "lanebus-senders-2", &lanebus_transport, with_2_senders };
static const struct entrant senders_4 = { "lanebus-senders-4", &lanebus_transport, with_4_senders };
static const struct entrant direct = { "lanebus-direct", &lanebus_transport, waking_directly };
static const struct entrant properties = { "lanebus-properties", &lanebus_transport,
                                           with_properties };
static const struct entrant ttl = { "lanebus-ttl", &lanebus_transport, with_ttl };
static const struct entrant confirm = { "lanebus-confirm", &lanebus_transport, confirming };
static const struct entrant unbound = { "lanebus-unbound", &lanebus_transport, naming_the_channel };
static const struct entrant lossy = { "lanebus-lossy", &lanebus_transport, to_lossy_consumer };
static const struct entrant callback = { "lanebus-callback", &lanebus_callback_transport, NULL };
static const struct entrant set_1 = { "lanebus-set-1", &lanebus_set_transport, on_1_channel };
static const struct entrant set_100 = { "lanebus-set-100", &lanebus_set_transport,
                                        on_100_channels };
static const struct entrant set_2000 = { "lanebus-set-2000", &lanebus_set_transport,
                                         on_2000_channels };
static const struct entrant request = { "lanebus-request", &lanebus_request_transport, NULL };
static const struct entrant cpp = { "lanebus-c++", &lanebus_cpp_transport, NULL };
static const struct entrant transactions = { "lanebus-by-10", &lanebus_transport, in_transactions };
static const struct entrant lanebus_8192 = { "lanebus-8192", &lanebus_transport, at_depth_8192 };
static const struct entrant stored_100k = { "lanebus-100k", &lanebus_transport, holding_100k };
static const struct entrant stored_1m = { "lanebus-1M", &lanebus_transport, holding_1m };
static const struct entrant tenth = { "lanebus-tenth", &lanebus_transport, at_a_tenth };
static const struct entrant pub_sub = { "lanebus", &pub_sub_transport, NULL };
static const struct entrant netstrings = { "lanebus-netstring", &pub_sub_transport, as_netstrings };
static const struct entrant json = { "lanebus-json", &pub_sub_transport, as_json };
static const struct entrant recording = { "lanebus", &recording_transport, NULL };

static const struct entrant ring = { "ring", &ring_transport, NULL, ROLE_YARDSTICK };
static const struct entrant ring_and_clock = { "ring-and-clock", &ring_transport, reading_the_clock,
                                               ROLE_YARDSTICK };
static const struct entrant unix_socket = { "socket", &socket_transport, NULL, ROLE_PEER };
static const struct entrant zeromq = { "zeromq", &zeromq_transport, NULL, ROLE_PEER };
static const struct entrant iceoryx = { "iceoryx", &iceoryx_transport, NULL, ROLE_PEER };
static const struct entrant iceoryx_64kb = { "iceoryx-64kB", &iceoryx_transport, at_64kb,
                                             ROLE_YARDSTICK };
static const struct entrant aeron = { "aeron", &aeron_transport, NULL, ROLE_PEER };
static const struct entrant mq = { "posix-mq", &mq_transport, NULL, ROLE_PEER };
static const struct entrant file_append = { "file-append", &synced_file_transport, NULL,
                                            ROLE_YARDSTICK };
static const struct entrant file_overwrite = { "file-overwrite", &synced_file_transport,
                                               overwriting, ROLE_YARDSTICK };
static const struct entrant redis = { "redis", &redis_transport, NULL, ROLE_PEER };
static const struct entrant redis_128 = { "redis-128", &redis_transport, at_depth_128, ROLE_PEER };
static const struct entrant redis_8192 = { "redis-8192", &redis_transport, at_depth_8192,
                                           ROLE_PEER };
static const struct entrant cat = { "cat", &cat_transport, NULL, ROLE_PEER };
static const struct entrant cat_file = { "cat", &cat_file_transport, NULL, ROLE_PEER };
static const struct entrant pyzmq = { "pyzmq", &lanebus_transport, with_pyzmq, ROLE_PEER };
