/* Part of lanebus.hpp: consumers, of bytes and of one type, and their callbacks. */
#ifndef LANEBUS_CONSUMER_HPP
#define LANEBUS_CONSUMER_HPP

#include <lanebus/message.hpp>
#include <lanebus/settings.hpp>

#include <exception>

namespace lanebuspp
{

enum class spin {
    adaptive = LANEBUS_SPIN_ADAPTIVE,
    never = LANEBUS_SPIN_NEVER,
    always = LANEBUS_SPIN_ALWAYS,
};

struct consumer_options {
    lanebuspp::settings settings{}; /* what the channel must have */
    lanebuspp::if_missing if_missing = lanebuspp::if_missing::create;
    duration wait{}; /* 0: the bus's timeout */
    std::string label{};
    bool lossy = false;
    int64_t depth = 0;
    lanebuspp::spin spin = lanebuspp::spin::adaptive;
    std::string subscription{};
    bool manual_ack = false;
    bool direct_wake = false;
    bool browse = false;
    void *context = nullptr;
};

namespace detail
{

/* What a consumer and a reference to one have in common. */
template <class Pointer> class consumer_calls
{
  public:
    explicit operator bool() const noexcept
    {
        return handle_ != nullptr;
    }

    lanebus_consumer *native() const noexcept
    {
        return std::to_address(handle_);
    }

    std::string_view channel() const noexcept
    {
        return lanebus_consumer_channel(native());
    }

    void *context() const noexcept
    {
        return lanebus_consumer_context(native());
    }

    uint64_t missed() const noexcept
    {
        return lanebus_consumer_missed(native());
    }

    void interrupt() const noexcept
    {
        lanebus_consumer_interrupt(native());
    }

    void ack(const message &held) const
    {
        checked(lanebus_ack(native(), &held));
    }

    void ack_all() const
    {
        checked(lanebus_ack_all(native()));
    }

    void give_back(const message &held) const
    {
        checked(lanebus_give_back(native(), &held));
    }

    void extend(const message &held, duration by) const
    {
        checked(lanebus_extend(native(), &held, timeout_ns(by)));
    }

  protected:
    Pointer handle_{};
};

} // namespace detail

/* A consumer that something else owns, as a set or a callback names it. */
class consumer_ref : public detail::consumer_calls<lanebus_consumer *>
{
  public:
    explicit consumer_ref(lanebus_consumer *handle = nullptr) noexcept
    {
        handle_ = handle;
    }

    friend bool operator==(consumer_ref a, consumer_ref b) noexcept
    {
        return a.native() == b.native();
    }
};

namespace detail
{

template <class Message, class Handler, class OnError> struct listener {
    Handler handler;
    OnError on_error;

    static int call(void *context, lanebus_consumer *handle, const lanebus_message *given) noexcept
    {
        auto &self = *static_cast<listener *>(context);
        const consumer_ref from(handle);
        try {
            if (!given)
                throw_error(-ECONNABORTED, lanebus_last_error());
            const Message received(*given);
            if constexpr (std::is_invocable_v<Handler &, const Message &>)
                self.handler(received);
            else
                self.handler(received, from);
            return 0;
        } catch (...) {
            if constexpr (std::is_invocable_v<OnError &, std::exception_ptr>)
                self.on_error(std::current_exception());
            else
                self.on_error(std::current_exception(), from);
            return 1;
        }
    }
};

template <class Message, class Owner, class Start, class Handler, class OnError>
void listen(Owner &owner, Start start, Handler handler, OnError on_error)
{
    using type = listener<Message, Handler, OnError>;
    auto made = std::make_shared<type>(type{ std::move(handler), std::move(on_error) });
    checked(start(owner.get(), type::call, made.get()));
    owner.get_deleter().listener = std::move(made);
}

template <class Owner, class Stop> void unlisten(Owner &owner, Stop stop)
{
    checked(stop(owner.get()));
    owner.get_deleter().listener.reset();
}

} // namespace detail

template <class Message>
class basic_consumer
    : public detail::consumer_calls<detail::owner<lanebus_consumer, lanebus_consumer_close>>
{
  public:
    basic_consumer() noexcept = default;

    /* For class bus. */
    basic_consumer(const detail::connection &bus, const char *name, const consumer_options &options)
    {
        const lanebus_settings wanted = detail::to_c(options.settings);
        const text label(options.label), subscription(options.subscription);
        lanebus_consumer_options given{};
        given.size = sizeof given;
        given.settings = &wanted;
        given.if_missing = static_cast<int64_t>(options.if_missing);
        given.wait_ns = options.wait.get().count();
        given.label = label.null_if_empty();
        given.lossy = options.lossy;
        given.depth = options.depth;
        given.spin = static_cast<int64_t>(options.spin);
        given.subscription = subscription.null_if_empty();
        given.manual_ack = options.manual_ack;
        given.direct_wake = options.direct_wake;
        given.browse = options.browse;
        given.context = options.context;
        lanebus_consumer *opened = nullptr;
        detail::checked(lanebus_consumer_open(bus.get(), name, &given, &opened));
        handle_ = { opened, { bus, nullptr } };
    }

    int fd()
    {
        return detail::checked(lanebus_consumer_fd(native()));
    }

    [[nodiscard]] Message receive()
    {
        Message received(detail::unfilled{});
        detail::checked(lanebus_receive(native(), &received, LANEBUS_FOREVER));
        return received;
    }

    [[nodiscard]] std::optional<Message> receive(duration timeout)
    {
        return take(lanebus_receive, timeout);
    }

    [[nodiscard]] std::optional<Message> try_receive()
    {
        return receive(duration());
    }

    /* The steady clock is CLOCK_MONOTONIC, the clock of the library's deadlines. */
    template <class Unit>
    [[nodiscard]] std::optional<Message>
    receive_until(std::chrono::time_point<std::chrono::steady_clock, Unit> deadline)
    {
        return take(lanebus_receive_until, deadline.time_since_epoch());
    }

    /* Returns the part of `room` that it filled, which is empty if nothing came. */
    [[nodiscard]] std::span<Message> receive_batch(std::span<Message> room,
                                                   duration timeout = forever)
    {
        const int count =
            lanebus_receive_batch(native(), room.data(), room.size(), detail::timeout_ns(timeout));
        return room.first(detail::succeeded(count, -EAGAIN) ? static_cast<size_t>(count) : 0);
    }

    /* Calls handler(message) on a thread of its own. If that throws, on_error(exception_ptr) is
     * called and the message is given back. A failure of the consumer comes there as ECONNABORTED.
     * Both may take a consumer_ref as well. An exception from on_error ends the program. */
    template <class Handler, class OnError> void listen(Handler handler, OnError on_error)
    {
        detail::listen<Message>(handle_, lanebus_consumer_listen, std::move(handler),
                                std::move(on_error));
    }

    void unlisten()
    {
        detail::unlisten(handle_, lanebus_consumer_unlisten);
    }

  private:
    template <class Call> std::optional<Message> take(Call call, duration time)
    {
        std::optional<Message> received(std::in_place, detail::unfilled{});
        if (!detail::succeeded(call(native(), &*received, detail::timeout_ns(time)), -EAGAIN))
            received.reset();
        return received;
    }
};

using consumer = basic_consumer<message>;
template <plain_data T> using typed_consumer = basic_consumer<typed_message<T>>;

} // namespace lanebuspp

#endif
