#include "libclient/requester.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "libclient/consumer.h"
#include "libclient/options.h"
#include "libclient/producer.h"
#include "libclient/properties.h"
#include "shm/accounts.h"
#include "shm/random.h"

/* Replies that come too late pile up, and must never make a server wait. */
#define REPLIES_KEPT 1024

struct requester {
    struct resource resource;
    struct lanebus *bus;
    struct lanebus_consumer *replies;
    int64_t correlation_id;
    struct lanebus_properties properties;
};

static void close_resource(struct resource *resource)
{
    struct requester *requester = (struct requester *)resource;
    if (!bus_is_inherited(requester->bus))
        lanebus_consumer_close(&requester->replies);
    bus_remove(requester->bus, resource);
    free(requester);
}

void requester_close(struct requester **requester)
{
    if (*requester)
        close_resource(&(*requester)->resource);
    *requester = NULL;
}

/* Whoever may receive the requests may send the replies. */
static int admit_servers(const struct attachment *requests, struct lanebus_settings *replies)
{
    struct lanebus_settings theirs = { .size = sizeof theirs };
    char all[4 * LANEBUS_ACCOUNTS_SIZE];
    int r = lanebus_channel_settings(requests->bus, requests->channel.name, &theirs);
    if (r < 0)
        return r == -ENOENT ? channel_gone(&requests->channel) : r;
    snprintf(all, sizeof all, "%s,%s,%s,%s", theirs.owner, theirs.may_receive, theirs.may_send,
             theirs.may_administer);
    return accounts_read("the list of who may reply", all, 0, replies->may_send);
}

static int open_replies(struct lanebus_producer *producer, struct lanebus_consumer **replies)
{
    /* All that matters is stated, so that the daemon's defaults cannot get in the way. */
    struct lanebus_settings settings = {
        .size = sizeof settings,
        .stated = LANEBUS_SET_CONFIRM | LANEBUS_SET_HISTORY | LANEBUS_SET_REALTIME |
                  LANEBUS_SET_TTL | LANEBUS_SET_MAY_RECEIVE | LANEBUS_SET_MAY_ADMINISTER,
        .kind = LANEBUS_TOPIC,
        .when_full = LANEBUS_FULL_OLDEST,
        .max_messages = REPLIES_KEPT,
        .max_bytes = (int64_t)MAX(producer->writer.channel->geometry.max_bytes, 32 << 20),
        .max_producers = 256,
        .max_consumers = 4,
    };
    int r = admit_servers(producer->attachment, &settings);
    if (r < 0)
        return r;
    uint64_t secret; /* so that no other user can take the name first */
    if ((r = random_fill(&secret, sizeof secret)) < 0)
        return r;
    char name[64];
    snprintf(name, sizeof name, REPLY_PREFIX "%" PRIu64, secret);
    struct lanebus_consumer_options options = { .size = sizeof options, .settings = &settings };
    r = lanebus_consumer_open(producer->attachment->bus, name, &options, replies);
    if (r == 0) {
        (*replies)->attachment->resource.is_owned = true;
        (*replies)->waiter.interrupter = &producer->interrupter;
    }
    return r;
}

static int start_requesting(struct lanebus_producer *producer)
{
    struct lanebus *bus = producer->attachment->bus;
    struct requester *requester = bus_new_resource(bus, sizeof *requester, close_resource);
    if (!requester)
        return error_no_memory();
    requester->resource.is_owned = true;
    requester->bus = bus;
    producer->requester = requester;
    int r = open_replies(producer, &requester->replies);
    if (r < 0)
        requester_close(&producer->requester);
    return r;
}

static int nobody_serves(const struct lanebus_producer *producer)
{
    return error_set(-ENOTCONN, "no consumer serves channel \"%s\"",
                     producer->writer.channel->name);
}

static int send_request(struct lanebus_producer *producer, const void *data, size_t size,
                        struct lanebus_qos qos, int64_t timeout_ns)
{
    struct requester *requester = producer->requester;
    struct lanebus_properties *properties = &requester->properties;
    properties_copy(properties, qos.properties);
    qos.properties = properties;
    int r = lanebus_properties_set_string(properties, LANEBUS_PROPERTY_REPLY_TO,
                                          lanebus_consumer_channel(requester->replies));
    if (r < 0 || (r = lanebus_properties_set_int(properties, LANEBUS_PROPERTY_CORRELATION_ID,
                                                 ++requester->correlation_id)) < 0)
        return r;

    int64_t timeout_ms = timeout_ns / NS_PER_MS + 1, send_timeout_ns = producer->timeout_ns;
    if (timeout_ms <= LANEBUS_TTL_MAX_MS && (qos.ttl_ms == 0 || timeout_ms < qos.ttl_ms))
        qos.ttl_ms = timeout_ms;
    producer->timeout_ns = timeout_ns;
    r = lanebus_send_with(producer, data, size, &qos);
    producer->timeout_ns = send_timeout_ns;
    if (r == LANEBUS_DISCARDED)
        return error_set(-ENOBUFS, "channel \"%s\" is full, and discarded the request",
                         producer->writer.channel->name);
    return r == LANEBUS_UNHEARD ? nobody_serves(producer) : r;
}

static int await_reply(const struct requester *requester, struct lanebus_message *reply,
                       int64_t deadline)
{
    int64_t id = 0;
    int r;
    while ((r = lanebus_receive_until(requester->replies, reply, deadline)) == 0)
        if (lanebus_property_int(reply, LANEBUS_PROPERTY_CORRELATION_ID, &id) == 0 &&
            id == requester->correlation_id)
            break;
    return r;
}

int lanebus_request(struct lanebus_producer *producer, const void *data, size_t size,
                    const struct lanebus_qos *qos, struct lanebus_message *reply,
                    int64_t timeout_ns)
{
    const struct live_settings *settings = &producer->writer.admission.settings;
    int r = producer_check_bound(producer);
    if (r < 0 || (r = options_check_timeout("the timeout", timeout_ns)) < 0 ||
        (qos && (r = producer_check_qos(producer, qos)) < 0))
        return r;
    if (producer->in_transaction)
        return error_set(-EBUSY, "a request cannot be part of a transaction");
    int64_t deadline = deadline_after(timeout_ns);
    producer_refresh(producer, !settings->served);
    if (!settings->served && !settings->deleted)
        return nobody_serves(producer);

    r = producer->requester ? 0 : start_requesting(producer);
    if (r == 0)
        r = send_request(producer, data, size, qos ? *qos : producer->qos, timeout_ns);
    if (r == 0)
        r = await_reply(producer->requester, reply, deadline);
    if (r == -EAGAIN)
        return error_set(-ETIMEDOUT, "no reply came from channel \"%s\" within %g s",
                         producer->writer.channel->name, (double)timeout_ns / NS_PER_S);
    return r;
}
