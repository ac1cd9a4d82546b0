/* Part of lanebus.hpp: sets of consumers. */
#ifndef LANEBUS_SET_HPP
#define LANEBUS_SET_HPP

#include <lanebus/consumer.hpp>

namespace lanebuspp
{

struct delivery : message {
    using message::message;
    consumer_ref from;
};

/* A member has failed. The set no longer receives from it, and owns it until it is removed. */
struct member_error : std::system_error {
    member_error(int result, consumer_ref member)
        : system_error(-result, std::generic_category(), lanebus_last_error()), from(member)
    {
    }

    consumer_ref from;
};

/* It owns its members, so that none can be closed under its listener. */
class consumer_set
{
  public:
    consumer_set() noexcept = default;

    /* For class bus. */
    explicit consumer_set(const detail::connection &bus)
    {
        lanebus_set *opened = nullptr;
        detail::checked(lanebus_set_open(bus.get(), &opened));
        handle_ = { opened, { bus, nullptr } };
    }

    consumer_set(consumer_set &&) noexcept = default;

    consumer_set &operator=(consumer_set &&other) noexcept
    {
        consumer_set old(std::move(other)); /* its listener must end before its members do */
        members_.swap(old.members_);
        handle_.swap(old.handle_);
        return *this;
    }

    explicit operator bool() const noexcept
    {
        return handle_ != nullptr;
    }

    lanebus_set *native() const noexcept
    {
        return handle_.get();
    }

    /* If it throws, the caller keeps the consumer. */
    consumer_ref add(consumer &&member)
    {
        if (members_.size() == members_.capacity())
            members_.reserve(2 * members_.size() + 1);
        detail::checked(lanebus_set_add(native(), member.native()));
        return consumer_ref(members_.emplace_back(std::move(member)).native());
    }

    consumer remove(consumer_ref member)
    {
        for (consumer &owned : members_) {
            if (owned.native() != member.native())
                continue;
            /* One that failed has left already. */
            detail::succeeded(lanebus_set_remove(native(), member.native()), -ENOENT);
            std::swap(owned, members_.back());
            consumer removed = std::move(members_.back());
            members_.pop_back();
            return removed;
        }
        detail::throw_error(-ENOENT, "the consumer is not in this set");
    }

    int fd()
    {
        return detail::checked(lanebus_set_fd(native()));
    }

    void interrupt() const noexcept
    {
        lanebus_set_interrupt(native());
    }

    [[nodiscard]] delivery receive()
    {
        return receive(forever).value();
    }

    [[nodiscard]] std::optional<delivery> receive(duration timeout)
    {
        std::optional<delivery> received(std::in_place, detail::unfilled{});
        lanebus_consumer *from = nullptr;
        const int result =
            lanebus_set_receive(native(), &*received, &from, detail::timeout_ns(timeout));
        received->from = consumer_ref(from);
        if (result < 0 && from) [[unlikely]]
            throw member_error(result, received->from);
        if (!detail::succeeded(result, -EAGAIN))
            received.reset();
        return received;
    }

    [[nodiscard]] std::optional<delivery> try_receive()
    {
        return receive(duration());
    }

    /* As a consumer's. */
    template <class Handler, class OnError> void listen(Handler handler, OnError on_error)
    {
        detail::listen<message>(handle_, lanebus_set_listen, std::move(handler),
                                std::move(on_error));
    }

    void unlisten()
    {
        detail::unlisten(handle_, lanebus_set_unlisten);
    }

  private:
    std::vector<consumer> members_; /* first, so that it is destroyed last */
    detail::owner<lanebus_set, lanebus_set_close> handle_;
};

} // namespace lanebuspp

#endif
