#include "cli/bridge/departure.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bridge/headers.h"
#include "cli/hex.h"
#include "cli/property_option.h"
#include "cli/property_walk.h"

#define NUMBER_SIZE 32

bool departure_receive(struct link *link, struct lanebus_message *message, int64_t timeout_ns)
{
    int r = lanebus_receive(link->consumer, message, timeout_ns);
    if (r == -ENOBUFS) /* the channel allows no more to be held */
        poll(NULL, 0, (int)(timeout_ns / NS_PER_MS));
    else if (r < 0 && r != -EAGAIN)
        link_fail(link, lanebus_last_error());
    return r == 0;
}

bool departure_was_imported(const struct link *link, const struct lanebus_message *message)
{
    char channel[LANEBUS_NAME_MAX + 1];
    return message->properties_size > 0 &&
           lanebus_property_string(message, MARK_CHANNEL, channel, sizeof channel) >= 0 &&
           strcmp(channel, link->channel) == 0;
}

/* `text` has room for any number, and for the value at three times its size. */
static void write_value(char *text, const struct lanebus_property *property)
{
    switch (property->type) {
    case LANEBUS_BOOL:
        sprintf(text, "%s", property->integer ? "true" : "false");
        break;
    case LANEBUS_INT:
        sprintf(text, "%" PRId64, property->integer);
        break;
    case LANEBUS_DOUBLE:
        sprintf(text, "%.17g", property->real);
        break;
    case LANEBUS_STRING:
        percent_encode(text, property->data, property->size);
        break;
    default:
        hex_write(text, property->data, property->size);
        text[2 * property->size] = '\0';
    }
}

static natsStatus add_properties(natsMsg *packed, const struct lanebus_message *message)
{
    char *text = malloc(PERCENT_SIZE(message->properties_size) + sizeof ":string=" + NUMBER_SIZE);
    natsStatus s = text ? NATS_OK : NATS_NO_MEMORY;
    struct lanebus_property property;
    for (size_t position = 0; s == NATS_OK && property_walk(message, &position, &property);) {
        char *end = percent_encode(text, property.name, strlen(property.name));
        end += sprintf(end, ":%s=", property_type_name(property.type));
        write_value(end, &property);
        s = natsMsgHeader_Add(packed, HEADER_PROPERTY, text);
    }
    free(text);
    return s;
}

static natsStatus set_number(natsMsg *packed, const char *header, int64_t number)
{
    char text[NUMBER_SIZE];
    snprintf(text, sizeof text, "%" PRId64, number);
    return natsMsgHeader_Set(packed, header, text);
}

static natsStatus add_ttl(natsMsg *packed, const struct lanebus_message *message)
{
    if (message->expiry_ns == LANEBUS_FOREVER)
        return NATS_OK;
    int64_t date_ms = nats_Now();
    int64_t left_ms = (message->expiry_ns - clock_ns(EXPIRY_CLOCK)) / NS_PER_MS;
    natsStatus s = set_number(packed, HEADER_TTL, MAX(left_ms, 0));
    return s ? s : set_number(packed, HEADER_TTL_FROM, date_ms);
}

static natsStatus add_origin(natsMsg *packed, const char *bus,
                             const struct lanebus_message *message, uint64_t number)
{
    char text[ID_SIZE];
    if (number > 0) {
        snprintf(text, sizeof text, "%s %" PRIu64, bus, number);
        return natsMsgHeader_Set(packed, HEADER_ORIGIN, text);
    }
    natsStatus s = natsMsgHeader_Set(packed, HEADER_ORIGIN, bus);
    if (s == NATS_OK && (message->deliveries > 1 || message->maybe_redelivered))
        s = natsMsgHeader_Set(packed, HEADER_REPEAT, "true");
    if (s != NATS_OK || message->serial == 0)
        return s;
    snprintf(text, sizeof text, "%s.%" PRIu64 ".%" PRIu64, bus, message->sender, message->serial);
    return natsMsgHeader_Set(packed, HEADER_ID, text);
}

natsMsg *departure_pack(struct link *link, const struct lanebus_message *message, uint64_t number,
                        const char *reply)
{
    natsMsg *packed = NULL;
    /* What an int cannot count is far too large for any server, and so is half of it. */
    int size = (int)MIN(message->size, INT32_MAX / 2);
    const char priority[] = { (char)('0' + message->priority), '\0' };
    natsStatus s = natsMsg_Create(&packed, link->subject, reply, message->data, size);
    s = s ? s : add_origin(packed, link->bridge->options.name, message, number);
    s = s ? s : natsMsgHeader_Set(packed, HEADER_PRIORITY, priority);
    s = s ? s : add_ttl(packed, message);
    if (s == NATS_OK && message->properties_size > 0)
        s = add_properties(packed, message);
    if (s == NATS_OK)
        return packed;
    natsMsg_Destroy(packed);
    link_fail(link, natsStatus_GetText(s));
    return NULL;
}
