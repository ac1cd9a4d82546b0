#include "cli/receive/message_json.h"

#include <math.h>
#include <string.h>

#include "cli/decimal.h"
#include "cli/json.h"
#include "cli/property_option.h"
#include "cli/property_walk.h"
#include "cli/receive/json_stream.h"

static char *put_signed(char *text, int64_t value)
{
    if (value < 0)
        *text++ = '-';
    return decimal_write(text, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static char *put_truth(char *text, bool value)
{
    return value ? stpcpy(text, "true") : stpcpy(text, "false");
}

/* JSON has numbers only for finite values. */
static json_t *double_json(double value)
{
    if (isfinite(value))
        return json_real(value);
    if (isnan(value))
        return json_string("NaN");
    return json_string(value < 0 ? "-Infinity" : "Infinity");
}

/* One member, "value" or "value_hex". */
static bool write_value(FILE *stream, const struct lanebus_property *property)
{
    char digits[1 + DECIMAL_MAX];
    switch (property->type) {
    case LANEBUS_BOOL:
        fputs_unlocked(property->integer ? "\"value\":true" : "\"value\":false", stream);
        return true;
    case LANEBUS_INT:
        return json_write_bytes(stream, "value", digits,
                                (size_t)(put_signed(digits, property->integer) - digits));
    case LANEBUS_DOUBLE:
        fputs_unlocked("\"value\":", stream);
        return json_write(stream, double_json(property->real));
    case LANEBUS_STRING:
        return json_write_bytes(stream, "value", property->data, property->size);
    default:
        json_write_hex(stream, "value", property->data, property->size);
        return true;
    }
}

/* The elements of an array, because a name that is not UTF-8 cannot be a key. */
static bool write_properties(FILE *stream, const struct lanebus_message *message)
{
    struct lanebus_property property;
    const char *opening = "{";
    for (size_t position = 0; property_walk(message, &position, &property); opening = ",{") {
        fputs_unlocked(opening, stream);
        if (!json_write_bytes(stream, "name", property.name, strlen(property.name)))
            return false;
        fputs_unlocked(",\"type\":\"", stream);
        fputs_unlocked(property_type_name(property.type), stream);
        fputs_unlocked("\",", stream);
        if (!write_value(stream, &property))
            return false;
        putc_unlocked('}', stream);
    }
    return true;
}

/* What may pass 2^53 is a string, as in json_digits(). */
static void write_facts(FILE *stream, const struct lanebus_message *message)
{
    char text[512], *end = text;
    end = put_signed(stpcpy(end, ",\"priority\":"), message->priority);
    end = decimal_write(stpcpy(end, ",\"missed\":"), message->missed);
    end = put_truth(stpcpy(end, ",\"history\":"), message->history);
    end = decimal_write(stpcpy(end, ",\"deliveries\":"), message->deliveries);
    end = put_truth(stpcpy(end, ",\"parked\":"), message->parked);
    end = put_truth(stpcpy(end, ",\"maybe_redelivered\":"), message->maybe_redelivered);
    end = decimal_write(stpcpy(end, ",\"time_ns\":\""), (uint64_t)message->time_ns);
    end = decimal_write(stpcpy(end, "\",\"sender\":\""), message->sender);
    end = decimal_write(stpcpy(end, "\",\"serial\":\""), message->serial);
    end = put_signed(stpcpy(end, "\",\"pid\":"), message->sender_pid);
    end = decimal_write(stpcpy(end, ",\"uid\":"), message->sender_uid);
    end = stpcpy(end, ",\"properties\":[");
    fwrite_unlocked(text, 1, (size_t)(end - text), stream);
}

/* Everything after the opening brace and any members that lead. */
static bool write_rest(FILE *stream, const struct lanebus_message *message)
{
    if (!json_write_bytes(stream, "data", message->data, message->size))
        return false;
    write_facts(stream, message);
    if (!write_properties(stream, message))
        return false;
    fputs_unlocked("]}\n", stream);
    return true;
}

bool message_json_write(FILE *stream, const struct lanebus_message *message)
{
    putc_unlocked('{', stream);
    return write_rest(stream, message);
}

bool message_json_write_recorded(FILE *stream, const struct lanebus_message *message,
                                 const char *channel, int64_t moment_ns)
{
    putc_unlocked('{', stream);
    if (!json_write_bytes(stream, "channel", channel, strlen(channel)))
        return false;
    char text[64];
    stpcpy(put_signed(stpcpy(text, ",\"moment_ns\":\""), moment_ns), "\",");
    fputs_unlocked(text, stream);
    return write_rest(stream, message);
}
