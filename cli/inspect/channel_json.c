#include "cli/inspect/channel_json.h"

#include <string.h>

#include "cli/inspect/figures.h"
#include "cli/inspect/losses.h"

static json_t *settings_json(const struct lanebus_settings *settings)
{
    json_t *object = json_object();
    const struct lanebus_setting_info *info;
    for (size_t i = 0; (info = lanebus_setting_info(i)); i++) {
        char text[LANEBUS_SETTING_TEXT_SIZE];
        int64_t value = lanebus_settings_format(settings, i, text);
        object = info->numeric ? json_with_member(object, info->name, json_integer(value))
                               : json_with_members(object, json_text(info->name, text));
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

static json_t *blocks_json(const struct lanebus_channel_stat *channel)
{
    json_t *array = json_array();
    for (uint32_t block = 0; block < channel->senders; block++)
        array = json_with_element(array, json_integer(block_size(channel, block)));
    return array;
}

static json_t *journal_json(const struct lanebus_channel_stat *channel)
{
    if (!has_journal(channel))
        return json_null();
    /* clang-format off */
    return json_pack("{s:I, s:s?, s:b}",
        "size", (json_int_t)channel->journal_size,
        "error", channel->journal_error ? strerror(-channel->journal_error) : NULL,
        "was_damaged", channel->journal_was_damaged);
    /* clang-format on */
}

static json_t *consumer_json(const struct lanebus_consumer_stat *consumer)
{
    /* clang-format off */
    json_t *figures = json_pack("{s:o, s:i, s:I, s:o, s:b}",
        "id", json_digits(consumer->id),
        "pid", consumer->pid,
        "held", (json_int_t)consumer->held,
        "block", consumer->block < 0 ? json_null() : json_integer(consumer->block),
        "detached", consumer->detached);
    /* clang-format on */
    return json_with_members(json_text("label", consumer->label), figures);
}

static json_t *subscription_json(const struct lanebus_subscription_stat *subscription)
{
    json_t *consumers = json_array();
    for (size_t i = 0; i < subscription->consumer_count; i++)
        consumers = json_with_element(consumers, consumer_json(&subscription->consumers[i]));

    int64_t age = subscription->oldest_age_ns;
    /* clang-format off */
    json_t *figures = json_pack("{s:b, s:b, s:I, s:I, s:I, s:o, s:I, s:o}",
        "shared", subscription->is_shared,
        "lossy", subscription->lossy,
        "backlog", (json_int_t)subscription->backlog,
        "held", (json_int_t)subscription->held,
        "parked", (json_int_t)subscription->parked,
        "oldest_age_ns", age < 0 ? json_null() : json_integer(age),
        "missed", (json_int_t)subscription->missed,
        "consumers", consumers);
    /* clang-format on */
    return json_with_members(json_text("name", subscription->name), figures);
}

json_t *channel_json(const struct lanebus_channel_stat *channel)
{
    json_t *subscriptions = json_array();
    for (size_t i = 0; i < channel->subscription_count; i++)
        subscriptions =
            json_with_element(subscriptions, subscription_json(&channel->subscriptions[i]));

    /* clang-format off */
    json_t *figures = json_pack(
        "{s:s, s:b, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:o, s:o, s:o}",
        "kind", kind_name(channel),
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
        "blocks", blocks_json(channel),
        "journal", journal_json(channel),
        "settings", settings_json(channel->settings),
        "subscriptions", subscriptions);
    /* clang-format on */
    return json_with_members(json_text("name", channel->name), figures);
}
