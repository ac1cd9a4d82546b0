/* Part of lanebus.hpp: producers, of bytes and of one type. */
#ifndef LANEBUS_PRODUCER_HPP
#define LANEBUS_PRODUCER_HPP

#include <lanebus/sending.hpp>
#include <lanebus/settings.hpp>

namespace lanebuspp
{

struct producer_options {
    lanebuspp::settings settings{}; /* what the channel must have */
    lanebuspp::if_missing if_missing = lanebuspp::if_missing::create;
    duration wait{}; /* 0: the bus's timeout */
};

/* What all producers can do, whatever they send. */
class basic_producer
{
  public:
    basic_producer() noexcept = default;

    /* For class bus. Without a channel it is unbound. */
    basic_producer(const detail::connection &bus, const char *name, const producer_options &options)
        : handle_(nullptr, { bus, nullptr })
    {
        const lanebus_settings wanted = detail::to_c(options.settings);
        lanebus_producer_options given{};
        given.size = sizeof given;
        given.settings = &wanted;
        given.if_missing = static_cast<int64_t>(options.if_missing);
        given.wait_ns = options.wait.get().count();
        lanebus_producer *opened = nullptr;
        detail::checked(lanebus_producer_open(bus.get(), name, name ? &given : nullptr, &opened));
        handle_.reset(opened);
    }

    explicit operator bool() const noexcept
    {
        return handle_ != nullptr;
    }

    lanebus_producer *native() const noexcept
    {
        return handle_.get();
    }

    /* Empty if it is unbound. */
    std::string_view channel() const noexcept
    {
        const char *name = lanebus_producer_channel(native());
        return name ? name : "";
    }

    size_t max_size() const noexcept
    {
        return lanebus_producer_max_size(native());
    }

    uint64_t id() const noexcept
    {
        return lanebus_producer_id(native());
    }

    lanebuspp::qos qos() const
    {
        const lanebus_qos own = lanebus_producer_qos(native());
        lanebuspp::qos known{ .delivery_mode = static_cast<delivery_mode>(own.delivery_mode) };
        if (own.priority != LANEBUS_PRIORITY_OF_CHANNEL)
            known.priority = own.priority;
        if (own.ttl_ms != LANEBUS_TTL_OF_CHANNEL)
            known.ttl = detail::limit_from_ms(own.ttl_ms);
        return known;
    }

    void set_priority(int priority)
    {
        detail::checked(lanebus_producer_set_priority(native(), priority));
    }

    void set_ttl(duration ttl)
    {
        detail::checked(lanebus_producer_set_ttl(native(), detail::limit_ms(ttl)));
    }

    void set_delivery_mode(delivery_mode mode)
    {
        detail::checked(
            lanebus_producer_set_delivery_mode(native(), static_cast<lanebus_delivery_mode>(mode)));
    }

    bool pipelined() const noexcept
    {
        return lanebus_producer_pipelined(native());
    }

    void set_pipelined(bool on)
    {
        detail::checked(lanebus_producer_set_pipelined(native(), on));
    }

    /* A set of LANEBUS_HINT_ flags. */
    unsigned hints() const noexcept
    {
        return lanebus_producer_hints(native());
    }

    void set_hints(unsigned flags)
    {
        detail::checked(lanebus_producer_set_hints(native(), flags));
    }

    duration timeout() const
    {
        return std::chrono::nanoseconds(lanebus_producer_timeout(native()));
    }

    void set_timeout(duration limit)
    {
        detail::checked(lanebus_producer_set_timeout(native(), detail::timeout_ns(limit)));
    }

    void flush()
    {
        detail::checked(lanebus_flush(native(), LANEBUS_FOREVER));
    }

    [[nodiscard]] bool flush(duration limit)
    {
        return detail::succeeded(lanebus_flush(native(), detail::timeout_ns(limit)), -ETIMEDOUT);
    }

    void wait_consumers(unsigned count)
    {
        detail::checked(lanebus_producer_wait_consumers(native(), count, LANEBUS_FOREVER));
    }

    [[nodiscard]] bool wait_consumers(unsigned count, duration limit)
    {
        return detail::succeeded(
            lanebus_producer_wait_consumers(native(), count, detail::timeout_ns(limit)),
            -ETIMEDOUT);
    }

    confirmation wait_acknowledged(duration limit = forever)
    {
        lanebus_failure failures[16]; /* as many as the library remembers */
        size_t count = std::size(failures);
        const int result =
            lanebus_wait_acknowledged(native(), detail::timeout_ns(limit), failures, &count);
        auto verdict = confirmation::failed;
        if (result != -ECOMM)
            verdict = detail::succeeded(result, -ETIMEDOUT) ? confirmation::acknowledged
                                                            : confirmation::timed_out;
        return { verdict, { failures, failures + count } };
    }

    int fd()
    {
        return detail::checked(lanebus_producer_fd(native()));
    }

    void interrupt() const noexcept
    {
        lanebus_producer_interrupt(native());
    }

    [[nodiscard]] transaction begin_transaction() &
    {
        return transaction(native());
    }

  protected:
    detail::c_qos with(const lanebuspp::qos &given) const
    {
        return { native(), given };
    }

    outcome send(payload data)
    {
        return detail::outcome_of(lanebus_send(native(), data.iov_base, data.iov_len));
    }

    outcome send(payload data, const lanebuspp::qos &given)
    {
        return detail::outcome_of(
            lanebus_send_with(native(), data.iov_base, data.iov_len, with(given)));
    }

    batch_outcome send_batch(std::span<const payload> messages, const lanebuspp::qos &given = {})
    {
        size_t stored = 0;
        const int result =
            lanebus_send_batch(native(), messages.data(), messages.size(), with(given), &stored);
        return { stored, detail::outcome_of(result) };
    }

    response request(payload data, duration limit, const lanebuspp::qos &given = {})
    {
        message reply;
        const int result = lanebus_request(native(), data.iov_base, data.iov_len, with(given),
                                           &reply, detail::timeout_ns(limit));
        switch (result) {
        case 0:
            return { outcome::stored, reply };
        case -ETIMEDOUT:
            return { outcome::stored };
        case -ENOTCONN:
            return { outcome::unheard };
        default:
            return { detail::outcome_of(result) };
        }
    }

  private:
    detail::owner<lanebus_producer, lanebus_producer_close> handle_;
};

class producer : public basic_producer
{
  public:
    using basic_producer::basic_producer;
    using basic_producer::request;
    using basic_producer::send;
    using basic_producer::send_batch;

    outcome send_gather(std::span<const payload> parts, const lanebuspp::qos &given = {})
    {
        return detail::outcome_of(
            lanebus_send_gather(native(), parts.data(), parts.size(), with(given)));
    }

    [[nodiscard]] reservation reserve(size_t size, const lanebuspp::qos &given = {}) &
    {
        return { native(), size, with(given) };
    }

    /* These two are for an unbound producer. */
    outcome send_to(const text &name, payload data, const lanebuspp::qos &given = {})
    {
        const detail::c_qos quality = with(given);
        return detail::outcome_of(
            quality
                ? lanebus_send_to_with(native(), name.c_str(), data.iov_base, data.iov_len, quality)
                : lanebus_send_to(native(), name.c_str(), data.iov_base, data.iov_len));
    }

    outcome reply(const message &to, payload data, const lanebuspp::qos &given = {})
    {
        return detail::outcome_of(
            lanebus_reply(native(), &to, data.iov_base, data.iov_len, with(given)));
    }
};

template <plain_data T> class typed_producer : public basic_producer
{
  public:
    using basic_producer::basic_producer;

    outcome send(const T &value)
    {
        return basic_producer::send(whole(value));
    }

    outcome send(const T &value, const lanebuspp::qos &given)
    {
        return basic_producer::send(whole(value), given);
    }

    batch_outcome send_batch(std::span<const T> values, const lanebuspp::qos &given = {})
    {
        payload chunk[256];
        batch_outcome total;
        while (total.stored < values.size() && total.last == outcome::stored) {
            size_t count = 0;
            for (; count < std::size(chunk) && total.stored + count < values.size(); count++)
                chunk[count] = whole(values[total.stored + count]);
            const batch_outcome sent = basic_producer::send_batch({ chunk, count }, given);
            total = { total.stored + sent.stored, sent.last };
        }
        return total;
    }

    [[nodiscard]] typed_reservation<T> reserve(const lanebuspp::qos &given = {}) &
    {
        return { native(), with(given) };
    }

    response request(const T &value, duration limit, const lanebuspp::qos &given = {})
    {
        return basic_producer::request(whole(value), limit, given);
    }

  private:
    static payload whole(const T &value) noexcept
    {
        return { std::addressof(value), sizeof(T) };
    }
};

} // namespace lanebuspp

#endif
