/* Part of lanebus.hpp: how errors, text and ownership cross to C. */
#ifndef LANEBUS_BASE_HPP
#define LANEBUS_BASE_HPP

#include <lanebus.h>

#include <cerrno>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

namespace lanebuspp
{
namespace detail
{

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_error(int result, const char *text)
{
    throw std::system_error(-result, std::generic_category(), text);
}

inline int checked(int result)
{
    if (result < 0) [[unlikely]]
        throw_error(result, lanebus_last_error());
    return result;
}

/* False if the result is the `routine` one. */
inline bool succeeded(int result, int routine)
{
    if (result >= 0) [[likely]]
        return true;
    if (result != routine)
        checked(result);
    return false;
}

using connection = std::shared_ptr<::lanebus>;

/* The deleter of a handle. It holds what must outlive the handle. */
template <class Handle, void (*close)(Handle **)> struct closer {
    connection bus;                 /* lanebus_close() would leave the handle dangling */
    std::shared_ptr<void> listener; /* its callback may run until the close returns */

    void operator()(Handle *handle) const noexcept
    {
        close(&handle);
    }
};

template <class Handle, void (*close)(Handle **)>
using owner = std::unique_ptr<Handle, closer<Handle, close>>;

} // namespace detail

/* A parameter that takes any string. Only a string_view is copied, to end it with a NUL. */
class text
{
  public:
    text(const char *string) noexcept : start_(string ? string : "")
    {
    }

    text(const std::string &string) : start_(string.c_str())
    {
        refuse_nul(string);
    }

    text(std::string_view string) : copy_(string), start_(copy_.c_str())
    {
        refuse_nul(string);
    }

    text(std::nullptr_t) = delete;
    text(const text &) = delete;
    text &operator=(const text &) = delete;

    const char *c_str() const noexcept
    {
        return start_;
    }

    const char *null_if_empty() const noexcept
    {
        return *start_ ? start_ : nullptr;
    }

  private:
    static void refuse_nul(std::string_view string)
    {
        if (string.find('\0') != std::string_view::npos)
            detail::throw_error(-EINVAL, "a name or a string cannot contain a NUL");
    }

    std::string copy_;
    const char *start_;
};

/* Throws unless it can name a channel or a subscription. */
inline void check_name(const text &name)
{
    detail::checked(lanebus_check_name(name.c_str()));
}

} // namespace lanebuspp

#endif
