/* Part of lanebus.hpp: std::chrono's durations in the library's units. */
#ifndef LANEBUS_DURATION_HPP
#define LANEBUS_DURATION_HPP

#include <lanebus/base.hpp>

#include <chrono>
#include <compare>

namespace lanebuspp
{

/* Any std::chrono::duration, rounded up to nanoseconds. One that is too long is `forever`. */
class duration
{
  public:
    constexpr duration() noexcept = default;

    template <class Rep, class Period>
    constexpr duration(std::chrono::duration<Rep, Period> given) : ns_(saturated(given))
    {
    }

    static duration parse(const text &words)
    {
        duration parsed;
        detail::checked(lanebus_parse_duration(words.c_str(), &parsed.ns_));
        return parsed;
    }

    constexpr std::chrono::nanoseconds get() const noexcept
    {
        return std::chrono::nanoseconds(ns_);
    }

    friend constexpr auto operator<=>(const duration &, const duration &) = default;

  private:
    template <class Rep, class Period>
    static constexpr int64_t saturated(std::chrono::duration<Rep, Period> given)
    {
        using scale = std::ratio_divide<Period, std::nano>;
        if constexpr (std::is_integral_v<Rep> && scale::den == 1) {
            int64_t ns = 0;
            if (__builtin_mul_overflow(given.count(), scale::num, &ns))
                return given.count() > 0 ? INT64_MAX : INT64_MIN;
            return ns;
        } else {
            const auto ns = static_cast<long double>(given.count()) * scale::num / scale::den;
            if (__builtin_isnan(ns))
                detail::throw_error(-EINVAL, "a duration is not a number");
            if (ns >= INT64_MAX || ns <= INT64_MIN)
                return ns > 0 ? INT64_MAX : INT64_MIN;
            const auto whole = static_cast<int64_t>(ns);
            return whole + (static_cast<long double>(whole) < ns);
        }
    }

    int64_t ns_ = 0;
};

inline constexpr duration forever = std::chrono::nanoseconds(LANEBUS_FOREVER);

namespace detail
{

/* As in the standard library, a time that has passed means not to wait. */
constexpr int64_t timeout_ns(duration timeout) noexcept
{
    return timeout.get().count() > 0 ? timeout.get().count() : 0;
}

/* For a TTL or an ack-timeout, where 0 means never. So it rounds away from 0. */
constexpr int64_t limit_ms(duration limit) noexcept
{
    constexpr int64_t ns_per_ms = 1'000'000;
    const int64_t ns = limit == forever ? 0 : limit.get().count();
    return ns / ns_per_ms + (ns % ns_per_ms > 0) - (ns % ns_per_ms < 0);
}

constexpr duration limit_from_ms(int64_t ms)
{
    return ms == 0 ? forever : std::chrono::milliseconds(ms);
}

} // namespace detail
} // namespace lanebuspp

#endif
