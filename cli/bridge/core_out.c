/* Publishes a transient channel through core NATS. That acknowledges nothing, so a ping now and
 * then shows what the server has; the rest is in doubt when a connection breaks. */
#include "cli/bridge/departure.h"
#include "cli/bridge/server.h"

enum { BURST = 256, PING_TIMEOUT_MS = 500 };

struct core_out {
    uint64_t number;      /* of the latest message, for other bridges to find gaps */
    uint64_t unconfirmed; /* published since the last ping that was answered */
};

static bool publish(struct link *link, const struct lanebus_message *message)
{
    struct core_out *out = link->state;
    if (message->history || departure_was_imported(link, message))
        return true;
    natsMsg *packed = departure_pack(link, message, ++out->number, NULL);
    if (!packed)
        return false;
    natsStatus status = natsConnection_PublishMsg(link->bridge->connection, packed);
    natsMsg_Destroy(packed);
    if (status != NATS_MAX_PAYLOAD) {
        out->unconfirmed++;
        return link_check(link, status, "cannot publish");
    }
    link_note(link, "a message of %zu bytes is too large for the server: %s", message->size,
              server_error(status));
    link->tally.counts[FATE_TOO_LARGE_LOST]++;
    return true;
}

static void confirm(struct link *link)
{
    struct core_out *out = link->state;
    natsConnection *connection = link->bridge->connection;
    if (out->unconfirmed > 0 && server_is_connected(connection) &&
        natsConnection_FlushTimeout(connection, PING_TIMEOUT_MS) == NATS_OK &&
        server_is_connected(connection)) {
        link->tally.counts[FATE_CARRIED] += out->unconfirmed;
        out->unconfirmed = 0;
    }
}

static void carry(struct link *link)
{
    struct core_out *out = link->state;
    link_ready(link);
    bool flows = true;
    for (int64_t confirmed_ns = lanebus_now(); flows && link_tick(link);) {
        struct lanebus_message message;
        for (int i = 0; flows && i < BURST && departure_receive(link, &message, i ? 0 : TICK_NS);
             i++)
            flows = publish(link, &message);
        if (lanebus_now() - confirmed_ns > NS_PER_S) {
            confirm(link);
            confirmed_ns = lanebus_now();
        }
    }
    lanebus_ack_all(link->consumer);
    confirm(link);
    link->tally.counts[FATE_UNCONFIRMED] += out->unconfirmed;
    out->unconfirmed = 0;
}

const struct carrier core_out = { "core NATS", sizeof(struct core_out), carry };
