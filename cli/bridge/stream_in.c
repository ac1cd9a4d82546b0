/* Feeds a queue or a persistent topic from JetStream. It asks for a window of messages, stores
 * them, waits for the disk once, and only then acknowledges. It asks by itself because libnats's
 * fetch waits for a whole batch, and cannot run while the disk is awaited. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "cli/bridge/arrival.h"
#include "cli/bridge/headers.h"
#include "cli/bridge/seen.h"
#include "cli/bridge/stream.h"

#define PULL_NS NS_PER_S

#define REPLY_DONE      "+ACK"
#define REPLY_WORKING   "+WPI"
#define REPLY_GIVE_BACK "-NAK"
#define REPLY_LATER     "-NAK {\"delay\":60000000000}"

struct stream_in {
    struct seen seen;
    char pull_subject[PULL_SUBJECT_SIZE];
    uint64_t doubtful_end; /* a server that was killed may have forgotten delivering up to here */
    natsInbox *inbox;
    natsSubscription *subscription;
    int wanted_messages; /* of the open request; 0 once that has ended */
    int64_t heard_ns, reminded_ns;
    struct stream_progress progress;
    bool broken;

    /* Those before `settled` have had their reply, and those before `stored` await the disk. */
    natsMsg *window[WINDOW_MESSAGES]; /* NULL for one that was too large */
    size_t settled, stored, count;
};

static void reply(struct link *link, natsMsg *message, const char *text)
{
    /* If this is lost, the message comes again and is known by its id. */
    if (message)
        natsConnection_PublishString(link->bridge->connection, natsMsg_GetReply(message), text);
}

static void pull(struct link *link)
{
    struct stream_in *in = link->state;
    natsConnection *connection = link->bridge->connection;
    in->wanted_messages = WINDOW_MESSAGES;
    int64_t bytes = MAX(WINDOW_BYTES, 2 * natsConnection_GetMaxPayload(connection));
    in->heard_ns = lanebus_now();
    char request[128];
    snprintf(request, sizeof request,
             "{\"batch\":%d,\"max_bytes\":%" PRId64 ",\"expires\":%" PRId64 "}", WINDOW_MESSAGES,
             bytes, PULL_NS);
    natsStatus status =
        natsConnection_PublishRequestString(connection, in->pull_subject, in->inbox, request);
    in->broken |= !link_check(link, status, "cannot ask for messages");
}

/* A status ends the request. It has no reply subject, which every stored message has. */
static void read_status(struct link *link, natsMsg *status)
{
    struct stream_in *in = link->state;
    const char *code = "", *cause = "an answer is not JetStream's";
    natsMsgHeader_Get(status, "Status", &code);
    natsMsgHeader_Get(status, "Description", &cause);
    bool brought_nothing = in->wanted_messages == WINDOW_MESSAGES;
    in->wanted_messages = 0;
    if (!cause || !code || (strcmp(code, "408") != 0 && !strstr(cause, "Size Exceeds MaxBytes")))
        in->broken = !link_stumble(link, "cannot receive", cause ? cause : "no cause is given");
    else if (brought_nothing && link_runs(link))
        in->broken = !stream_check_progress(link, &in->progress);
    natsMsg_Destroy(status);
}

static void gather(struct link *link, int timeout_ms)
{
    struct stream_in *in = link->state;
    while (in->wanted_messages > 0 && in->count < WINDOW_MESSAGES && !in->broken) {
        natsMsg *message = NULL;
        natsStatus status = natsSubscription_NextMsg(&message, in->subscription, timeout_ms);
        if (status == NATS_TIMEOUT &&
            (timeout_ms == 0 || lanebus_now() - in->heard_ns < 3 * PULL_NS))
            return;
        if (!link_check(link, status, "JetStream does not answer")) {
            in->broken = true;
        } else if (!natsMsg_GetReply(message)) {
            read_status(link, message);
        } else {
            in->window[in->count++] = message;
            in->wanted_messages--;
        }
        if (timeout_ms > 0)
            in->heard_ns = lanebus_now();
        timeout_ms = 0;
    }
}

/* While it waits for the bus: keeps the server from giving what we hold to another bridge. */
static bool keep_holding(struct link *link)
{
    struct stream_in *in = link->state;
    if (lanebus_now() - in->reminded_ns > link->bridge->options.ack_wait_ns / 4) {
        in->reminded_ns = lanebus_now();
        gather(link, 0);
        for (size_t i = in->settled; i < in->count; i++)
            reply(link, in->window[i], REPLY_WORKING);
    }
    return link_tick(link);
}

/* Returns false if the link stopped before what is stored was on disk. */
static bool acknowledge(struct link *link)
{
    struct stream_in *in = link->state;
    while (in->settled < in->stored && link->settings.persist == LANEBUS_PERSIST_ALL) {
        int r = lanebus_flush(link->producer, link_runs(link) ? TICK_NS : NS_PER_S / 2);
        if (r == 0)
            break;
        if (r == -EIDRM) {
            link_fail(link, lanebus_last_error());
        } else if (r != -ETIMEDOUT) {
            link_note(link, "%s", lanebus_last_error());
            sleep_a_tick();
        }
        if (!keep_holding(link))
            return false;
    }
    for (; in->settled < in->stored; in->settled++)
        reply(link, in->window[in->settled], REPLY_DONE);
    return true;
}

static struct arrival read_stored(struct link *link, natsMsg *message, char id[ID_SIZE])
{
    const struct stream_in *in = link->state;
    jsMsgMetaData *facts = NULL;
    if (natsMsg_GetMetaData(&facts, message) != NATS_OK)
        return arrival_read(link, message, 0);
    struct arrival arrival = arrival_read(link, message, facts->Timestamp / NS_PER_MS);
    arrival.maybe_repeat |= facts->NumDelivered > 1 || facts->Sequence.Stream <= in->doubtful_end;
    if (!arrival.id) {
        snprintf(id, ID_SIZE, "%" PRId64 ".%" PRIu64, facts->Timestamp, facts->Sequence.Stream);
        arrival.id = id;
    }
    jsMsgMetaData_Destroy(facts);
    return arrival;
}

/* Deals with the message at `stored`. Returns false if the link stopped first. */
static bool store(struct link *link, natsMsg **message)
{
    struct stream_in *in = link->state;
    char id[ID_SIZE];
    struct arrival arrival = read_stored(link, *message, id);
    /* A job that this bus sent out is no longer here, but a topic's message has been heard. */
    if (link->settings.kind == LANEBUS_TOPIC && arrival_is_own(link, &arrival))
        return true;
    struct digest digest = arrival.id ? digest_of(arrival.id) : (struct digest){ 0 };
    if (seen_has(&in->seen, digest)) {
        link->tally.counts[FATE_REPEATED]++;
        return true;
    }

    enum arrival_result result;
    while ((result = arrival_store(link, &arrival)) == ARRIVAL_WAITS || result == ARRIVAL_REFUSED) {
        if (!acknowledge(link) || !keep_holding(link))
            return false;
        if (result == ARRIVAL_REFUSED)
            sleep_a_tick();
    }
    if (result == ARRIVAL_DONE) {
        seen_add(&in->seen, digest);
    } else {
        link->tally.counts[FATE_TOO_LARGE_KEPT]++;
        reply(link, *message, REPLY_LATER);
        natsMsg_Destroy(*message);
        *message = NULL;
    }
    return true;
}

static void forget_settled(struct stream_in *in)
{
    for (size_t i = 0; i < in->settled; i++)
        natsMsg_Destroy(in->window[i]);
    in->stored -= in->settled;
    in->count -= in->settled;
    memmove(in->window, in->window + in->settled, in->count * sizeof(natsMsg *));
    in->settled = 0;
}

static void give_back_the_rest(struct link *link)
{
    struct stream_in *in = link->state;
    for (; in->settled < in->count; in->settled++)
        reply(link, in->window[in->settled], REPLY_GIVE_BACK);
    in->stored = in->count;
    forget_settled(in);
}

static void exchange(struct link *link)
{
    struct stream_in *in = link->state;
    in->broken = false;
    pull(link);
    link_ready(link);
    while (!in->broken && link_tick(link)) {
        gather(link, in->count ? 0 : TICK_MS);
        while (in->stored < in->count && store(link, &in->window[in->stored]))
            in->stored++;
        /* Asked now, the next window travels while this one goes to the disk. */
        if (in->wanted_messages == 0 && !in->broken && link_runs(link))
            pull(link);
        acknowledge(link);
        forget_settled(in); /* what came during that wait stays for the next turn */
    }
    gather(link, 0);
    /* Else the open request would be given at once what we give back. */
    natsSubscription_Unsubscribe(in->subscription);
    give_back_the_rest(link);
}

static void carry(struct link *link)
{
    struct stream_in *in = link->state;
    if (!stream_ensure_consumer(link, in->pull_subject, &in->doubtful_end))
        return;
    natsConnection *connection = link->bridge->connection;
    natsStatus s = natsInbox_Create(&in->inbox);
    s = s ? s : natsConnection_SubscribeSync(&in->subscription, connection, in->inbox);
    s = s ? s : natsSubscription_SetPendingLimits(in->subscription, -1, -1);
    if (link_check(link, s, "cannot subscribe"))
        exchange(link);
    link_unsubscribe(link, in->subscription);
    natsInbox_Destroy(in->inbox);
    in->subscription = NULL;
    in->inbox = NULL;
}

const struct carrier stream_in = { "JetStream", sizeof(struct stream_in), carry };
