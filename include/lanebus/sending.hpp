/* Part of lanebus.hpp: what sends take and return, and the guards of sends in progress.
 * Like a std::lock_guard, a guard stays in its scope, and its producer must outlive it. */
#ifndef LANEBUS_SENDING_HPP
#define LANEBUS_SENDING_HPP

#include <lanebus/message.hpp>

namespace lanebuspp
{

// clang-format off
enum class [[nodiscard]] outcome {
    stored = 0,
    unheard = LANEBUS_UNHEARD,
    discarded = LANEBUS_DISCARDED,
    no_room = -EAGAIN,   /* none came within the timeout */
    rejected = -ENOBUFS, /* under when-full=reject, or it would make a transaction too large */
};

struct [[nodiscard]] batch_outcome {
    size_t stored = 0;
    outcome last = outcome::stored; /* of the message at which it stopped */
};

struct [[nodiscard]] response {
    outcome request = outcome::stored;
    std::optional<message> reply{}; /* valid until the producer's next request */
};

struct [[nodiscard]] confirmation {
    enum { acknowledged, failed, timed_out } result = acknowledged;
    std::vector<lanebus_failure> failures{};
};
// clang-format on

enum class delivery_mode {
    of_channel = LANEBUS_MODE_OF_CHANNEL,
    transient = LANEBUS_TRANSIENT,
    persistent = LANEBUS_PERSISTENT,
};

/* For one send. What it leaves out is the producer's. */
struct qos {
    std::optional<int> priority{};
    std::optional<lanebuspp::delivery_mode> delivery_mode{};
    std::optional<duration> ttl{};
    const lanebuspp::properties *properties = nullptr;
};

namespace detail
{

inline outcome outcome_of(int result)
{
    if (result == 0) [[likely]]
        return outcome::stored;
    if (result != -EAGAIN && result != -ENOBUFS)
        checked(result);
    return static_cast<outcome>(result);
}

/* A qos as the library takes it, for the length of one call. */
class c_qos
{
  public:
    c_qos(const lanebus_producer *producer, const qos &given)
        : is_given_(given.priority || given.delivery_mode || given.ttl || given.properties)
    {
        if (!is_given_)
            return;
        if (!given.priority || !given.delivery_mode || !given.ttl)
            full_ = lanebus_producer_qos(producer);
        if (given.priority)
            full_.priority = *given.priority;
        if (given.delivery_mode)
            full_.delivery_mode = static_cast<lanebus_delivery_mode>(*given.delivery_mode);
        if (given.ttl)
            full_.ttl_ms = limit_ms(*given.ttl);
        full_.properties = given.properties ? given.properties->native() : nullptr;
    }

    operator const lanebus_qos *() const noexcept
    {
        return is_given_ ? &full_ : nullptr;
    }

  private:
    bool is_given_;
    lanebus_qos full_{};
};

} // namespace detail

/* Room in shared memory for one message. It is given up unless it is committed. */
class reservation
{
  public:
    reservation(lanebus_producer *producer, size_t size, const lanebus_qos *quality)
    {
        void *start;
        refusal_ = detail::outcome_of(lanebus_reserve(producer, size, quality, &start));
        if (refusal_ == outcome::stored) [[likely]] {
            producer_ = producer;
            room_ = { static_cast<std::byte *>(start), size };
        }
    }

    reservation(const reservation &) = delete;
    reservation &operator=(const reservation &) = delete;

    ~reservation()
    {
        abort();
    }

    /* False if there was no room, and once it has ended. */
    explicit operator bool() const noexcept
    {
        return producer_ != nullptr;
    }

    std::span<std::byte> bytes() const
    {
        if (!producer_) [[unlikely]]
            detail::throw_error(-EINVAL, "the reservation found no room, or has ended");
        return room_;
    }

    /* Sends the first `size` bytes. If there was no room, it returns why. */
    outcome commit(size_t size)
    {
        if (refusal_ != outcome::stored) [[unlikely]]
            return refusal_;
        if (size > bytes().size()) [[unlikely]] /* the library's error, which leaves it open */
            return detail::outcome_of(lanebus_commit(producer_, size));
        return detail::outcome_of(lanebus_commit(std::exchange(producer_, nullptr), size));
    }

    outcome commit()
    {
        return commit(room_.size());
    }

    void abort() noexcept
    {
        if (producer_)
            lanebus_abort(std::exchange(producer_, nullptr));
    }

  private:
    lanebus_producer *producer_ = nullptr;
    std::span<std::byte> room_;
    outcome refusal_;
};

/* A T to fill in place. Its members start with whatever the memory held. */
template <plain_data T> class typed_reservation : reservation
{
  public:
    typed_reservation(lanebus_producer *producer, const lanebus_qos *quality)
        : reservation(producer, sizeof(T), quality)
    {
    }

    using reservation::abort;
    using reservation::operator bool;

    T *operator->() const
    {
        return static_cast<T *>(static_cast<void *>(bytes().data()));
    }

    T &operator*() const
    {
        return *operator->();
    }

    outcome commit()
    {
        return reservation::commit();
    }
};

/* Collects its producer's sends. It is rolled back unless it is committed. */
class transaction
{
  public:
    explicit transaction(lanebus_producer *producer) : producer_(producer)
    {
        detail::checked(lanebus_transaction_begin(producer));
    }

    transaction(const transaction &) = delete;
    transaction &operator=(const transaction &) = delete;

    ~transaction()
    {
        rollback();
    }

    /* After outcome::no_room it is still open. */
    outcome commit()
    {
        if (!producer_)
            detail::throw_error(-EINVAL, "the transaction has ended");
        const int result = lanebus_transaction_commit(producer_);
        if (result == -ENOBUFS)
            return outcome::no_room;
        if (result != -EBUSY) /* an open reservation kept it from trying */
            producer_ = nullptr;
        return detail::outcome_of(result);
    }

    /* Also gives up a reservation that is open, which would keep the transaction open. */
    void rollback() noexcept
    {
        if (!producer_)
            return;
        lanebus_abort(producer_);
        lanebus_transaction_rollback(std::exchange(producer_, nullptr));
    }

  private:
    lanebus_producer *producer_;
};

} // namespace lanebuspp

#endif
