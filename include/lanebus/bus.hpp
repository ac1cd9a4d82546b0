/* Part of lanebus.hpp: the connection, which opens everything else and administers channels. */
#ifndef LANEBUS_BUS_HPP
#define LANEBUS_BUS_HPP

#include <lanebus/producer.hpp>
#include <lanebus/set.hpp>

#include <cstdlib>

namespace lanebuspp
{

/* A snapshot of channels, sorted by name. What it hands out is valid as long as it lives. */
class statistics
{
  public:
    explicit statistics(struct lanebus_stat *taken) noexcept : stat_(taken, std::free)
    {
    }

    std::span<const lanebus_channel_stat *const> channels() const &noexcept
    {
        return { stat_->channels, stat_->channel_count };
    }

    void channels() const && = delete;

  private:
    std::unique_ptr<struct lanebus_stat, void (*)(void *)> stat_;
};

inline std::span<const lanebus_subscription_stat> subscriptions_of(const lanebus_channel_stat &of)
{
    return { of.subscriptions, of.subscription_count };
}

inline std::span<const lanebus_consumer_stat> consumers_of(const lanebus_subscription_stat &of)
{
    return { of.consumers, of.consumer_count };
}

inline settings settings_of(const lanebus_channel_stat &of)
{
    return detail::from_c(*of.settings);
}

/* An empty or zero field selects the default. */
struct bus_options {
    std::string directory{};
    duration timeout{}; /* for each answer from the daemon */
    duration wait{};    /* for a daemon to start */
};

/* Thread-safe. The connection ends once this and all that it has opened are gone. */
class bus
{
  public:
    explicit bus(const bus_options &options = {})
    {
        const text directory(options.directory);
        lanebus_options given{};
        given.size = sizeof given;
        given.directory = directory.null_if_empty();
        given.timeout_ns = options.timeout.get().count();
        given.wait_ns = options.wait.get().count();
        ::lanebus *opened = nullptr;
        detail::checked(lanebus_connect(&given, &opened));
        handle_.reset(opened, [](::lanebus *last) { lanebus_close(&last); });
    }

    bus(bus &&) noexcept = default;
    bus &operator=(bus &&) noexcept = default;

    explicit operator bool() const noexcept
    {
        return handle_ != nullptr;
    }

    ::lanebus *native() const noexcept
    {
        return handle_.get();
    }

    lanebuspp::producer producer(const text &channel, const producer_options &options = {}) const
    {
        return { handle_, channel.c_str(), options };
    }

    template <plain_data T>
    typed_producer<T> producer(const text &channel, const producer_options &options = {}) const
    {
        return { handle_, channel.c_str(), options };
    }

    lanebuspp::producer unbound_producer() const
    {
        return { handle_, nullptr, {} };
    }

    lanebuspp::consumer consumer(const text &channel, const consumer_options &options = {}) const
    {
        return { handle_, channel.c_str(), options };
    }

    template <plain_data T>
    typed_consumer<T> consumer(const text &channel, const consumer_options &options = {}) const
    {
        return { handle_, channel.c_str(), options };
    }

    lanebuspp::consumer_set consumer_set() const
    {
        return lanebuspp::consumer_set(handle_);
    }

    void create_channel(const text &channel, const settings &stated = {}) const
    {
        const lanebus_settings given = detail::to_c(stated);
        detail::checked(lanebus_channel_create(native(), channel.c_str(), &given));
    }

    void change_channel(const text &channel, const settings &stated) const
    {
        const lanebus_settings given = detail::to_c(stated);
        detail::checked(lanebus_channel_set(native(), channel.c_str(), &given));
    }

    settings channel_settings(const text &channel) const
    {
        lanebus_settings found = detail::to_c({});
        detail::checked(lanebus_channel_settings(native(), channel.c_str(), &found));
        return detail::from_c(found);
    }

    void delete_channel(const text &channel) const
    {
        detail::checked(lanebus_channel_delete(native(), channel.c_str()));
    }

    /* These three return how many messages they met. Without a subscription they act on all. */
    uint64_t purge(const text &channel) const
    {
        return counted(lanebus_purge, channel, nullptr);
    }

    uint64_t purge_parked(const text &channel) const
    {
        return counted(lanebus_purge_parked, channel, nullptr);
    }

    uint64_t retry(const text &channel) const
    {
        return counted(lanebus_retry, channel, nullptr);
    }

    uint64_t purge(const text &channel, const text &subscription) const
    {
        return counted(lanebus_purge, channel, subscription.c_str());
    }

    uint64_t purge_parked(const text &channel, const text &subscription) const
    {
        return counted(lanebus_purge_parked, channel, subscription.c_str());
    }

    uint64_t retry(const text &channel, const text &subscription) const
    {
        return counted(lanebus_retry, channel, subscription.c_str());
    }

    void unsubscribe(const text &channel, const text &subscription) const
    {
        detail::checked(lanebus_unsubscribe(native(), channel.c_str(), subscription.c_str()));
    }

    statistics stat() const
    {
        return stat_of(nullptr);
    }

    statistics stat(const text &channel) const
    {
        return stat_of(channel.c_str());
    }

    void stop_daemon() const
    {
        detail::checked(lanebus_stop_daemon(native()));
    }

  private:
    uint64_t counted(decltype(lanebus_purge) call, const text &channel,
                     const char *subscription) const
    {
        uint64_t count = 0;
        detail::checked(call(native(), channel.c_str(), subscription, &count));
        return count;
    }

    statistics stat_of(const char *channel) const
    {
        struct lanebus_stat *taken = nullptr;
        detail::checked(lanebus_stat(native(), channel, &taken));
        return statistics(taken);
    }

    detail::connection handle_;
};

} // namespace lanebuspp

#endif
