/* Publishes a queue or a persistent topic to JetStream, a window of messages at a time. Each is
 * held on the bus until the server has answered. After a failure it is published again from a
 * copy: to give it back would use up its `max-deliveries`. */
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bridge/departure.h"
#include "cli/bridge/headers.h"
#include "cli/bridge/server.h"
#include "cli/bridge/stream.h"

#define ANSWER_PATIENCE_NS (5 * NS_PER_S)
#define FAREWELL_NS        (NS_PER_S / 2)
#define HOLD_NS            (NS_PER_S * 3600 * 24 * 365)
#define REPLY_SIZE         96

/* An error code of JetStream that libnats has no name for. */
#define HEADERS_TOO_LARGE 10097

struct flight {
    struct lanebus_message held;
    natsMsg *packed; /* NULL once it is settled */
};

struct stream_out {
    natsInbox *inbox; /* the answer to flight N comes on INBOX.N */
    struct flight window[WINDOW_MESSAGES];
    uint64_t first, end; /* the flights in it */
    size_t bytes;
    size_t awaited; /* answers to this attempt */
    bool refused;   /* some flight of this attempt must be repeated */
};

static struct flight *flight_at(struct stream_out *out, uint64_t number)
{
    return &out->window[number % WINDOW_MESSAGES];
}

static void settle(struct link *link, struct flight *flight, enum fate fate)
{
    struct stream_out *out = link->state;
    /* -ESTALE means that it will come again, with the same id. */
    if (fate == FATE_TOO_LARGE_KEPT)
        lanebus_give_back(link->consumer, &flight->held);
    else
        lanebus_ack(link->consumer, &flight->held);
    link->tally.counts[fate]++;
    out->bytes -= flight->held.size;
    natsMsg_Destroy(flight->packed);
    flight->packed = NULL;
    while (out->first < out->end && !flight_at(out, out->first)->packed)
        out->first++;
}

static void settle_too_large(struct link *link, struct flight *flight, const char *cause)
{
    link_note(link, "a message of %zu bytes is too large for the server, and stays on the bus: %s",
              flight->held.size, cause);
    settle(link, flight, FATE_TOO_LARGE_KEPT);
}

static void publish(struct link *link, struct flight *flight)
{
    struct stream_out *out = link->state;
    natsStatus status = natsConnection_PublishMsg(link->bridge->connection, flight->packed);
    if (status == NATS_MAX_PAYLOAD)
        settle_too_large(link, flight, server_error(status));
    else if (link_check(link, status, "cannot publish"))
        out->awaited++;
    else
        out->refused = true;
}

static void launch(struct link *link, const struct lanebus_message *message)
{
    struct stream_out *out = link->state;
    bool imported = departure_was_imported(link, message);
    if (imported && link->settings.kind == LANEBUS_QUEUE) {
        link->tally.counts[FATE_IMPORTED]++;
        lanebus_give_back(link->consumer, message);
        return;
    }
    if (imported || message->history) {
        lanebus_ack(link->consumer, message);
        return;
    }
    if (link->settings.ack_timeout_ms > 0)
        lanebus_extend(link->consumer, message, HOLD_NS);

    char reply[REPLY_SIZE];
    snprintf(reply, sizeof reply, "%s.%" PRIu64, out->inbox, out->end);
    natsMsg *packed = departure_pack(link, message, 0, reply);
    if (!packed)
        return;
    struct flight *flight = flight_at(out, out->end++);
    *flight = (struct flight){ *message, packed };
    out->bytes += message->size;
    publish(link, flight);
}

static void fill(struct link *link)
{
    struct stream_out *out = link->state;
    struct lanebus_message message;
    for (int i = 0; i < WINDOW_MESSAGES && !out->refused && !link->bridge->failed &&
                    out->end - out->first < WINDOW_MESSAGES && out->bytes < WINDOW_BYTES &&
                    departure_receive(link, &message, out->awaited ? 0 : TICK_NS);
         i++)
        launch(link, &message);
}

static void read_refusal(struct link *link, struct flight *flight, const char *text, size_t size)
{
    struct stream_out *out = link->state;
    json_t *answer = json_loadb(text, size, 0, NULL);
    const char *cause = "the answer is not JetStream's";
    int code = 0;
    json_unpack(answer, "{s:{s:s,s?i}}", "error", "description", &cause, "err_code", &code);
    if (code == JSStreamMessageExceedsMaximumErr || code == HEADERS_TOO_LARGE) {
        settle_too_large(link, flight, cause);
    } else {
        link_stumble(link, "the server refuses a message", cause);
        out->refused = true;
    }
    json_decref(answer);
}

static void read_answer(struct link *link, natsMsg *answer)
{
    struct stream_out *out = link->state;
    uint64_t number = strtoull(strrchr(natsMsg_GetSubject(answer), '.') + 1, NULL, 10);
    struct flight *flight = flight_at(out, number);
    if (number < out->first || number >= out->end || !flight->packed)
        return;
    out->awaited -= out->awaited > 0;
    /* Parsing every answer would cost more than all the rest. A quote in a string is escaped. */
    const char *text = natsMsg_GetData(answer);
    size_t size = (size_t)natsMsg_GetDataLength(answer);
    if (size == 0 || strstr(text, "\"error\":") || !strstr(text, "\"seq\":"))
        read_refusal(link, flight, text, size);
    else
        settle(link, flight, strstr(text, "\"duplicate\":") ? FATE_REPEATED : FATE_CARRIED);
}

/* Waits up to a tick for one answer, and reads those that are there. Moves `*heard_ns` if any. */
static natsStatus collect(struct link *link, natsSubscription *answers, int64_t *heard_ns)
{
    const struct stream_out *out = link->state;
    natsStatus status = NATS_OK;
    natsMsg *answer = NULL;
    int count = 0;
    for (; out->awaited > 0 &&
           (status = natsSubscription_NextMsg(&answer, answers, count ? 0 : TICK_MS)) == NATS_OK;
         count++) {
        read_answer(link, answer);
        natsMsg_Destroy(answer);
    }
    if (count > 0 || out->awaited == 0)
        *heard_ns = lanebus_now();
    return status == NATS_TIMEOUT && lanebus_now() - *heard_ns < ANSWER_PATIENCE_NS ? NATS_OK
                                                                                    : status;
}

static void publish_again(struct link *link)
{
    struct stream_out *out = link->state;
    out->awaited = 0;
    out->refused = false;
    for (uint64_t number = out->first; number < out->end && !out->refused; number++) {
        struct flight *flight = flight_at(out, number);
        if (flight->packed) {
            natsMsgHeader_Set(flight->packed, HEADER_REPEAT, "true");
            publish(link, flight);
        }
    }
}

static void exchange(struct link *link, natsSubscription *answers)
{
    const struct stream_out *out = link->state;
    link_ready(link);
    publish_again(link);
    natsStatus status = NATS_OK;
    int64_t heard_ns = lanebus_now();
    while (status == NATS_OK && (!out->refused || out->awaited > 0) && link_tick(link)) {
        fill(link);
        status = collect(link, answers, &heard_ns);
    }
    /* Whatever is settled now will not be a repeat later. */
    for (int64_t end_ns = lanebus_now() + FAREWELL_NS;
         status == NATS_OK && out->awaited > 0 && lanebus_now() < end_ns &&
         server_is_connected(link->bridge->connection);)
        status = collect(link, answers, &heard_ns);
    link_check(link, status, "JetStream does not answer");
}

static void carry(struct link *link)
{
    struct stream_out *out = link->state;
    if (!stream_ensure(link) ||
        (!out->inbox && !link_check(link, natsInbox_Create(&out->inbox), "cannot subscribe")))
        return;
    char subject[REPLY_SIZE];
    snprintf(subject, sizeof subject, "%s.*", out->inbox);
    natsSubscription *answers = NULL;
    if (link_check(link, natsConnection_SubscribeSync(&answers, link->bridge->connection, subject),
                   "cannot subscribe"))
        exchange(link, answers);
    link_unsubscribe(link, answers);
}

static void release(struct link *link)
{
    struct stream_out *out = link->state;
    for (size_t i = 0; i < WINDOW_MESSAGES; i++)
        natsMsg_Destroy(out->window[i].packed);
    natsInbox_Destroy(out->inbox);
}

const struct carrier stream_out = { "JetStream", sizeof(struct stream_out), carry, release };
