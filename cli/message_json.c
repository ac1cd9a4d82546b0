#include "cli/message_json.h"

#include <inttypes.h>
#include <math.h>

#include "cli/property_option.h"
#include "cli/property_walk.h"

/* JSON has numbers only for finite values. */
static json_t *double_json(double value)
{
    if (isfinite(value))
        return json_real(value);
    if (isnan(value))
        return json_string("NaN");
    return json_string(value < 0 ? "-Infinity" : "Infinity");
}

/* An object with one member, "value" or "value_hex". */
static json_t *value_json(const struct lanebus_property *property)
{
    switch (property->type) {
    case LANEBUS_BOOL:
        return json_pack("{s:b}", "value", property->integer != 0);
    case LANEBUS_INT:
        return json_pack("{s:o}", "value", json_sprintf("%" PRId64, property->integer));
    case LANEBUS_DOUBLE:
        return json_pack("{s:o}", "value", double_json(property->real));
    case LANEBUS_STRING:
        return json_bytes("value", property->data, property->size);
    default:
        return json_pack("{s:o}", "value_hex", json_hex(property->data, property->size));
    }
}

/* An array, because a name that is not UTF-8 cannot be a key. */
static json_t *properties_json(const struct lanebus_message *message)
{
    json_t *array = json_array();
    struct lanebus_property property;
    for (size_t position = 0; property_walk(message, &position, &property);) {
        json_t *object = json_with_member(json_text("name", property.name), "type",
                                          json_string(property_type_name(property.type)));
        array = json_with_element(array, json_with_members(object, value_json(&property)));
    }
    return array;
}

json_t *message_json(const struct lanebus_message *message)
{
    /* clang-format off */
    json_t *header = json_pack("{s:i, s:I, s:b, s:I, s:b, s:b, s:o, s:o, s:o, s:i, s:I, s:o}",
        "priority", message->priority,
        "missed", (json_int_t)message->missed,
        "history", message->history,
        "deliveries", (json_int_t)message->deliveries,
        "parked", message->parked,
        "maybe_redelivered", message->maybe_redelivered,
        "time_ns", json_digits((uint64_t)message->time_ns),
        "sender", json_digits(message->sender),
        "serial", json_digits(message->serial),
        "pid", message->sender_pid,
        "uid", (json_int_t)message->sender_uid,
        "properties", properties_json(message));
    /* clang-format on */
    return json_with_members(json_bytes("data", message->data, message->size), header);
}
