/* Part of lanebus.hpp: payloads and properties to send, and messages that were received. */
#ifndef LANEBUS_MESSAGE_HPP
#define LANEBUS_MESSAGE_HPP

#include <lanebus/duration.hpp>

#include <concepts>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <variant>
#include <vector>

namespace lanebuspp
{

using bytes = std::span<const std::byte>;

inline constexpr size_t payload_alignment = 16;

/* What a typed channel can carry. */
template <class T>
concept plain_data =
    std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && alignof(T) <= payload_alignment;

namespace detail
{

template <class Range>
using element_of = std::remove_cvref_t<decltype(*std::data(std::declval<const Range &>()))>;

template <class Range>
concept byte_range = sizeof(element_of<Range>) == 1 &&
                     !std::is_convertible_v<const Range &, const char *>;

/* Selects a constructor that leaves the fields for the library to write. */
struct unfilled {
};

} // namespace detail

/* A view of bytes to send: a string without its NUL, or a span or container of bytes. */
struct payload : iovec {
    payload() noexcept = default;

    payload(const void *data, size_t size) noexcept : iovec{ const_cast<void *>(data), size }
    {
    }

    payload(const char *string) noexcept : payload(std::string_view(string))
    {
    }

    template <detail::byte_range Range>
    payload(const Range &range) noexcept : payload(std::data(range), std::size(range))
    {
    }

    payload(std::nullptr_t) = delete;
};

static_assert(sizeof(payload) == sizeof(iovec), "arrays of them go to the library as they are");

/* Properties to send. Setting one replaces any of that name. */
class properties
{
  public:
    properties()
    {
        lanebus_properties *made = nullptr;
        detail::checked(lanebus_properties_new(&made));
        handle_.reset(made);
    }

    template <std::integral T> properties &set(const text &name, T value)
    {
        if constexpr (std::is_same_v<T, bool>)
            return after(lanebus_properties_set_bool(native(), name.c_str(), value));
        else if (std::cmp_greater(+value, INT64_MAX))
            detail::throw_error(-ERANGE, "an integer property must fit in an int64_t");
        else
            return after(
                lanebus_properties_set_int(native(), name.c_str(), static_cast<int64_t>(value)));
    }

    properties &set(const text &name, double value)
    {
        return after(lanebus_properties_set_double(native(), name.c_str(), value));
    }

    properties &set(const text &name, const text &value)
    {
        return after(lanebus_properties_set_string(native(), name.c_str(), value.c_str()));
    }

    properties &set(const text &name, bytes value)
    {
        return after(
            lanebus_properties_set_bytes(native(), name.c_str(), value.data(), value.size()));
    }

    void clear() noexcept
    {
        lanebus_properties_clear(native());
    }

    lanebus_properties *native() const noexcept
    {
        return handle_.get();
    }

  private:
    properties &after(int result)
    {
        detail::checked(result);
        return *this;
    }

    detail::owner<lanebus_properties, lanebus_properties_free> handle_;
};

/* A property as it was sent. A view points into its message. */
struct property {
    std::string name;
    std::variant<bool, int64_t, double, std::string_view, bytes> value;
};

/* A view of a message in shared memory. lanebus.h gives its fields, and how long it is valid. */
struct message : lanebus_message {
    message() noexcept : lanebus_message{}
    {
    }

    explicit message(detail::unfilled) noexcept // NOLINT(*UninitializedObject)
    {
    }

    explicit message(const lanebus_message &given) noexcept : lanebus_message(given)
    {
    }

    lanebuspp::bytes bytes() const noexcept
    {
        return { static_cast<const std::byte *>(data), size };
    }

    std::string_view string() const noexcept
    {
        return { static_cast<const char *>(data), size };
    }

    /* In place. EBADMSG unless it has the size of a T. */
    template <plain_data T> const T &as() const
    {
        if (size != sizeof(T)) [[unlikely]]
            refuse_size(size, sizeof(T));
        return *static_cast<const T *>(data);
    }

    std::chrono::sys_time<std::chrono::nanoseconds> time() const noexcept
    {
        return std::chrono::sys_time<std::chrono::nanoseconds>(std::chrono::nanoseconds(time_ns));
    }

    /* As a bool, int64_t, double, std::string or bytes; nothing if it has none of that name. */
    template <class T> std::optional<T> property(const text &name) const
    {
        T value{};
        if (!detail::succeeded(read(name.c_str(), value), -ENOENT))
            return std::nullopt;
        return value;
    }

    std::vector<lanebuspp::property> properties() const
    {
        std::vector<lanebuspp::property> all;
        lanebus_property next;
        for (size_t at = 0; detail::checked(lanebus_property_next(this, &at, &next));)
            all.push_back({ next.name, value_of(next) });
        return all;
    }

  private:
    [[noreturn, gnu::cold, gnu::noinline]] static void refuse_size(size_t found, size_t wanted)
    {
        const std::string why = "the message has " + std::to_string(found) +
                                " bytes, and its type has " + std::to_string(wanted);
        detail::throw_error(-EBADMSG, why.c_str());
    }

    static decltype(lanebuspp::property::value) value_of(const lanebus_property &from)
    {
        switch (from.type) {
        case LANEBUS_BOOL:
            return from.integer != 0;
        case LANEBUS_INT:
            return from.integer;
        case LANEBUS_DOUBLE:
            return from.real;
        case LANEBUS_STRING:
            return std::string_view(static_cast<const char *>(from.data), from.size);
        default:
            return lanebuspp::bytes(static_cast<const std::byte *>(from.data), from.size);
        }
    }

    int read(const char *name, bool &value) const
    {
        return lanebus_property_bool(this, name, &value);
    }

    int read(const char *name, int64_t &value) const
    {
        return lanebus_property_int(this, name, &value);
    }

    int read(const char *name, double &value) const
    {
        return lanebus_property_double(this, name, &value);
    }

    int read(const char *name, std::string &value) const
    {
        constexpr size_t room_for_a_number = 64;
        value.resize(properties_size + room_for_a_number);
        const int length = lanebus_property_string(this, name, value.data(), value.size());
        value.resize(length > 0 ? static_cast<size_t>(length) : 0);
        return length;
    }

    int read(const char *name, lanebuspp::bytes &value) const
    {
        const void *start = nullptr;
        size_t length = 0;
        const int result = lanebus_property_bytes(this, name, &start, &length);
        value = { static_cast<const std::byte *>(start), length };
        return result;
    }
};

static_assert(sizeof(message) == sizeof(lanebus_message), "the library fills arrays of them");

/* Its size is checked as it is read, so that a wrong one can still be given back or dropped. */
template <plain_data T> struct typed_message : message {
    using message::message;

    const T &value() const
    {
        return as<T>();
    }
};

} // namespace lanebuspp

#endif
