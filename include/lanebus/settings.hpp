/* Part of lanebus.hpp: the settings of a channel (docs/settings.md). */
#ifndef LANEBUS_SETTINGS_HPP
#define LANEBUS_SETTINGS_HPP

#include <lanebus/duration.hpp>

#include <optional>

namespace lanebuspp
{

enum class order {
    priority = LANEBUS_ORDER_PRIORITY,
    fifo = LANEBUS_ORDER_FIFO,
    any = LANEBUS_ORDER_ANY
};

enum class when_full {
    block = LANEBUS_FULL_BLOCK,
    oldest = LANEBUS_FULL_OLDEST,
    lowest = LANEBUS_FULL_LOWEST,
    newest = LANEBUS_FULL_NEWEST,
    reject = LANEBUS_FULL_REJECT,
};

enum class kind { topic = LANEBUS_TOPIC, queue = LANEBUS_QUEUE };

enum class on_failure { detach = LANEBUS_FAILURE_DETACH, keep = LANEBUS_FAILURE_KEEP };

enum class persist {
    none = LANEBUS_PERSIST_NONE,
    connections = LANEBUS_PERSIST_CONNECTIONS,
    all = LANEBUS_PERSIST_ALL,
};

enum class if_missing {
    create = LANEBUS_MISSING_CREATE,
    wait = LANEBUS_MISSING_WAIT,
    fail = LANEBUS_MISSING_FAIL,
};

/* A setting is stated if it has a value, even one of zero. */
struct settings {
    std::optional<lanebuspp::order> order{};
    std::optional<lanebuspp::when_full> when_full{};
    std::optional<int> priority{};
    std::optional<duration> ttl{};
    std::optional<int64_t> max_messages{}, max_bytes{}, reserve{}, history{};
    std::optional<bool> realtime{};
    std::optional<int64_t> max_producers{}, max_consumers{};
    std::optional<lanebuspp::kind> kind{};
    std::optional<bool> confirm{};
    std::optional<duration> ack_timeout{};
    std::optional<lanebuspp::on_failure> on_failure{};
    std::optional<int64_t> max_deliveries{}, senders{}, max_senders{};
    std::optional<lanebuspp::persist> persist{};
    std::optional<std::string> dead_letter{};
    std::optional<std::string> owner{}, may_receive{}, may_send{}, may_administer{};
};

namespace detail
{

/* Pairs the fields, in the order of the bits of `stated`. */
template <class Ours, class Theirs, class Visitor>
void each_setting(Ours &ours, Theirs &theirs, Visitor visit)
{
    visit(ours.order, theirs.order);
    visit(ours.when_full, theirs.when_full);
    visit(ours.priority, theirs.priority);
    visit(ours.ttl, theirs.ttl_ms);
    visit(ours.max_messages, theirs.max_messages);
    visit(ours.max_bytes, theirs.max_bytes);
    visit(ours.reserve, theirs.reserve);
    visit(ours.history, theirs.history);
    visit(ours.realtime, theirs.realtime);
    visit(ours.max_producers, theirs.max_producers);
    visit(ours.max_consumers, theirs.max_consumers);
    visit(ours.kind, theirs.kind);
    visit(ours.confirm, theirs.confirm);
    visit(ours.ack_timeout, theirs.ack_timeout_ms);
    visit(ours.on_failure, theirs.on_failure);
    visit(ours.max_deliveries, theirs.max_deliveries);
    visit(ours.senders, theirs.senders);
    visit(ours.max_senders, theirs.max_senders);
    visit(ours.persist, theirs.persist);
    visit(ours.dead_letter, theirs.dead_letter);
    visit(ours.owner, theirs.owner);
    visit(ours.may_receive, theirs.may_receive);
    visit(ours.may_send, theirs.may_send);
    visit(ours.may_administer, theirs.may_administer);
}

inline lanebus_settings to_c(const settings &ours)
{
    lanebus_settings theirs{};
    theirs.size = sizeof theirs;
    size_t next = 0;
    each_setting(ours, theirs, [&]<class T>(const std::optional<T> &value, auto &field) {
        const size_t index = next++;
        if (!value)
            return;
        theirs.stated |= uint64_t{ 1 } << index;
        if constexpr (std::is_same_v<T, std::string>)
            checked(lanebus_settings_parse(&theirs, lanebus_setting_info(index)->name,
                                           text(*value).c_str()));
        else if constexpr (std::is_same_v<T, duration>)
            field = limit_ms(*value);
        else
            field = static_cast<int64_t>(*value);
    });
    return theirs;
}

inline settings from_c(const lanebus_settings &theirs, uint64_t stated = UINT64_MAX)
{
    settings ours;
    size_t next = 0;
    each_setting(ours, theirs, [&]<class T>(std::optional<T> &value, const auto &field) {
        if (!(stated >> next++ & 1))
            return;
        if constexpr (std::is_same_v<T, duration>)
            value = limit_from_ms(field);
        else
            value = static_cast<T>(field);
    });
    return ours;
}

} // namespace detail

/* States one setting from text, as in ("ttl", "250ms"). */
inline void parse_setting(settings &into, const text &name, const text &value)
{
    lanebus_settings parsed = detail::to_c(into);
    detail::checked(lanebus_settings_parse(&parsed, name.c_str(), value.c_str()));
    into = detail::from_c(parsed, parsed.stated);
}

/* The setting that lanebus_setting_info(index) describes, as parse_setting() reads it. */
inline std::string format_setting(const settings &from, size_t index)
{
    if (!lanebus_setting_info(index))
        detail::throw_error(-EINVAL, "the index is past the last setting");
    const lanebus_settings theirs = detail::to_c(from);
    char formatted[LANEBUS_SETTING_TEXT_SIZE];
    lanebus_settings_format(&theirs, index, formatted);
    return formatted;
}

} // namespace lanebuspp

#endif
