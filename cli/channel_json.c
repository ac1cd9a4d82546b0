#include "cli/channel_json.h"

#include <string.h>

#include "cli/losses.h"

static json_t *settings_json(const struct lanebus_settings *settings)
{
    json_t *object = json_object();
    const struct lanebus_setting_info *info;
    for (size_t i = 0; (info = lanebus_setting_info(i)); i++) {
        char text[LANEBUS_SETTING_TEXT_SIZE];
        int64_t value = lanebus_settings_format(settings, i, text);
        object = json_with_member(object, info->name,
                                  info->numeric ? json_integer(value) : json_string(text));
    }
    return object;
}

static json_t *depth_json(const uint64_t depth[LANEBUS_LANES])
{
    json_t *array = json_array();
    for (size_t lane = 0; lane < LANEBUS_LANES; lane++)
        array = json_with_element(array, json_integer((json_int_t)depth[lane]));
    return array;
}

static json_t *losses_json(const struct lanebus_losses *losses)
{
    json_t *object = json_object();
    for (const struct loss_cause *cause = loss_causes; cause->name; cause++)
        object = json_with_member(object, cause->name,
                                  json_integer((json_int_t)loss_count(losses, cause)));
    return object;
}

static json_t *subscription_json(const struct lanebus_subscription_stat *subscription)
{
    int64_t age = subscription->oldest_age_ns;
    /* clang-format off */
    json_t *figures = json_pack("{s:o, s:i, s:b, s:I, s:o, s:I}",
        "id", json_digits(subscription->id),
        "pid", subscription->pid,
        "lossy", subscription->lossy,
        "backlog", (json_int_t)subscription->backlog,
        "oldest_age_ns", age < 0 ? json_null() : json_integer(age),
        "missed", (json_int_t)subscription->missed);
    /* clang-format on */
    return json_with_bytes("label", subscription->label, strlen(subscription->label), figures);
}

json_t *channel_json(const struct lanebus_channel_stat *channel)
{
    json_t *subscriptions = json_array();
    for (size_t i = 0; i < channel->subscription_count; i++)
        subscriptions =
            json_with_element(subscriptions, subscription_json(&channel->subscriptions[i]));

    /* clang-format off */
    json_t *figures = json_pack("{s:b, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:o}",
        "static", channel->is_static,
        "producers", (json_int_t)channel->producers,
        "consumers", (json_int_t)channel->consumers,
        "sent", (json_int_t)channel->sent,
        "messages", (json_int_t)channel->messages,
        "bytes", (json_int_t)channel->bytes,
        "memory", (json_int_t)channel->memory,
        "memory_in_use", (json_int_t)channel->memory_in_use,
        "depth", depth_json(channel->depth),
        "losses", losses_json(&channel->losses),
        "settings", settings_json(channel->settings),
        "subscriptions", subscriptions);
    /* clang-format on */
    return json_with_bytes("name", channel->name, strlen(channel->name), figures);
}
