#include "cli/bridge/arrival.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bridge/headers.h"
#include "cli/bridge/server.h"
#include "cli/property_option.h"

static void ignore(struct link *link, struct arrival *arrival, const char *what, const char *why)
{
    link->tally.counts[FATE_RUBBISH] += !arrival->has_rubbish;
    arrival->has_rubbish = true;
    link_note(link, "ignored %s: %.200s", what, why);
}

static const char *header(const struct arrival *arrival, const char *name)
{
    const char *value = NULL;
    if (arrival->has_headers)
        natsMsgHeader_Get(arrival->message, name, &value);
    return value;
}

/* Returns -1 if `text` is NULL or rubbish. */
static int64_t read_number(struct link *link, struct arrival *arrival, const char *what,
                           const char *text, int64_t max)
{
    if (!text)
        return -1;
    char *end = NULL;
    uint64_t number = strtoull(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end && number <= (uint64_t)max)
        return (int64_t)number;
    ignore(link, arrival, what, text);
    return -1;
}

#define READ_HEADER(link, arrival, name, max)                                                      \
    read_number(link, arrival, "a bad " name, header(arrival, name), max)

static void read_origin(struct link *link, struct arrival *arrival, const char *text)
{
    size_t size = strcspn(text, " ");
    if (size > BRIDGE_WORD_MAX) {
        ignore(link, arrival, "a bad " HEADER_ORIGIN, text);
        return;
    }
    memcpy(arrival->origin, text, size);
    int64_t number = read_number(link, arrival, "a bad number in " HEADER_ORIGIN,
                                 text[size] ? text + size + 1 : NULL, INT64_MAX);
    arrival->number = number > 0 ? (uint64_t)number : 0;
    /* Only a bridge's ids are never used twice. */
    const char *id = header(arrival, HEADER_ID);
    arrival->id = id && strlen(id) < ID_SIZE ? id : NULL;
    arrival->maybe_repeat = header(arrival, HEADER_REPEAT);
}

static void read_ttl(struct link *link, struct arrival *arrival, int64_t published_ms)
{
    int64_t left_ms = READ_HEADER(link, arrival, HEADER_TTL, LANEBUS_TTL_MAX_MS);
    if (left_ms < 0)
        return;
    int64_t from_ms = READ_HEADER(link, arrival, HEADER_TTL_FROM, INT64_MAX);
    if (from_ms < 0)
        from_ms = published_ms;
    /* A clock that is behind the sender's must not lengthen it. */
    int64_t spent_ms = from_ms > 0 ? nats_Now() - from_ms : 0;
    left_ms -= MIN(MAX(spent_ms, 0), left_ms);
    arrival->expiry_ns = lanebus_now() + left_ms * NS_PER_MS;
}

/* NAME[:TYPE]=VALUE. The marks are for this bridge to set. */
static bool read_property(struct lanebus_properties *properties, const char *text)
{
    char *name = strdup(text), *value = name, *type = name;
    strsep(&value, "=");
    strsep(&type, ":");
    bool valid = value && percent_decode(name) && percent_decode(value) &&
                 (strcmp(name, MARK_ID) == 0 || strcmp(name, MARK_REPEAT) == 0 ||
                  property_from_text(properties, name, type, value));
    free(name);
    return valid;
}

static void read_properties(struct link *link, struct arrival *arrival)
{
    const char **values = NULL;
    int count = 0;
    lanebus_properties_clear(link->properties);
    if (arrival->has_headers)
        natsMsgHeader_Values(arrival->message, HEADER_PROPERTY, &values, &count);
    for (int i = 0; i < count; i++)
        if (!read_property(link->properties, values[i]))
            ignore(link, arrival, "a bad " HEADER_PROPERTY, values[i]);
    free(values);
}

struct arrival arrival_read(struct link *link, natsMsg *message, int64_t published_ms)
{
    struct arrival arrival = { .message = message, .expiry_ns = LANEBUS_FOREVER };
    /* The first look parses them all, and must not be repeated if it fails. */
    const char *origin = NULL;
    natsStatus status = natsMsgHeader_Get(message, HEADER_ORIGIN, &origin);
    arrival.has_headers = status == NATS_OK || status == NATS_NOT_FOUND;
    if (!arrival.has_headers)
        ignore(link, &arrival, "all headers", server_error(status));
    if (origin)
        read_origin(link, &arrival, origin);
    arrival.priority = (int)READ_HEADER(link, &arrival, HEADER_PRIORITY, LANEBUS_PRIORITY_MAX);
    read_ttl(link, &arrival, published_ms);
    read_properties(link, &arrival);
    return arrival;
}

bool arrival_is_own(const struct link *link, const struct arrival *arrival)
{
    return strcmp(arrival->origin, link->bridge->options.name) == 0;
}

static int send_marked(struct link *link, const struct arrival *arrival, struct lanebus_qos *qos)
{
    int r = lanebus_properties_set_string(link->properties, MARK_CHANNEL, link->channel);
    if (r == 0 && arrival->id)
        r = lanebus_properties_set_string(link->properties, MARK_ID, arrival->id);
    if (r == 0 && arrival->maybe_repeat)
        r = lanebus_properties_set_bool(link->properties, MARK_REPEAT, true);
    qos->properties = link->properties;
    return r < 0 ? r
                 : lanebus_send_with(link->producer, natsMsg_GetData(arrival->message),
                                     (size_t)natsMsg_GetDataLength(arrival->message), qos);
}

static enum arrival_result judge(struct link *link, const struct arrival *arrival, int result)
{
    switch (result) {
    case 0:
    case LANEBUS_UNHEARD:
        link->tally.counts[result == 0 ? FATE_CARRIED : FATE_UNHEARD]++;
        return ARRIVAL_DONE;
    case -EAGAIN:
        return ARRIVAL_WAITS;
    case -EMSGSIZE:
    case -E2BIG:
        link_note(link, "a message of %d bytes is too large for the channel: %s",
                  natsMsg_GetDataLength(arrival->message), lanebus_last_error());
        return ARRIVAL_TOO_LARGE;
    case -EIDRM:
    case -EBADMSG:
        link_fail(link, lanebus_last_error());
        return ARRIVAL_REFUSED;
    case -ENOBUFS:
    case LANEBUS_DISCARDED:
        return ARRIVAL_REFUSED;
    default:
        link_note(link, "%s", lanebus_last_error());
        return ARRIVAL_REFUSED;
    }
}

enum arrival_result arrival_store(struct link *link, struct arrival *arrival)
{
    struct lanebus_qos qos = lanebus_producer_qos(link->producer);
    if (arrival->priority >= 0)
        qos.priority = arrival->priority;
    bool expires = arrival->expiry_ns != LANEBUS_FOREVER;
    if (expires && (qos.ttl_ms = (arrival->expiry_ns - lanebus_now()) / NS_PER_MS) <= 0) {
        link->tally.counts[FATE_EXPIRED]++;
        return ARRIVAL_DONE;
    }

    /* A TTL runs from the moment of storing, so a wait inside the send would lengthen it. */
    lanebus_producer_set_timeout(link->producer, expires ? 0 : TICK_NS);
    int r = send_marked(link, arrival, &qos);
    if (r == -EBADMSG) {
        ignore(link, arrival, "all properties", lanebus_last_error());
        lanebus_properties_clear(link->properties);
        r = send_marked(link, arrival, &qos);
    }
    if (r == -EAGAIN && expires)
        poll(&(struct pollfd){ lanebus_producer_fd(link->producer), POLLIN }, 1, TICK_MS);
    return judge(link, arrival, r);
}
