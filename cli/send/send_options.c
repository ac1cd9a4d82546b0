#include "cli/send/send_options.h"

struct send_options send_options_default(int64_t timeout_ns)
{
    return (struct send_options){ .qos.size = sizeof(struct lanebus_settings),
                                  .timeout_ns = timeout_ns };
}

error_t send_options_parse(struct send_options *options, int key, const char *value,
                           struct argp_state *state)
{
    switch (key) {
    case KEY_PRIORITY:
        argument_setting(state, "priority", value, &options->qos);
        return 0;
    case KEY_TTL:
        argument_setting(state, "ttl", value, &options->qos);
        return 0;
    case KEY_PROPERTY:
        argument_property(state, value, &options->properties);
        return 0;
    case KEY_TIMEOUT:
        options->timeout_ns = argument_duration(state, "--timeout", value);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int64_t send_options_patience(const struct send_options *options)
{
    return options->timeout_ns == TIMEOUT_UNSTATED ? LANEBUS_FOREVER : options->timeout_ns;
}

struct lanebus_qos send_options_qos(const struct send_options *options,
                                    const struct lanebus_producer *producer)
{
    struct lanebus_qos qos = lanebus_producer_qos(producer);
    if (options->qos.stated & LANEBUS_SET_PRIORITY)
        qos.priority = (int)options->qos.priority;
    if (options->qos.stated & LANEBUS_SET_TTL)
        qos.ttl_ms = options->qos.ttl_ms;
    qos.properties = options->properties;
    return qos;
}
