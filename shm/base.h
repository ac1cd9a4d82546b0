/* Shorthand that every protocol uses: atomics by their ordering, clocks, and hints to the CPU. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>
#include <time.h>

#include "shm/probe.h"
#include "shm/stop_point.h"

#define load_relaxed(p)     atomic_load_explicit(p, memory_order_relaxed)
#define load_acquire(p)     atomic_load_explicit(p, memory_order_acquire)
#define store_relaxed(p, v) atomic_store_explicit(p, v, memory_order_relaxed)
#define store_release(p, v) atomic_store_explicit(p, v, memory_order_release)
#define full_fence()        atomic_thread_fence(memory_order_seq_cst)

#define likely(x)       __builtin_expect(!!(x), 1)
#define unlikely(x)     __builtin_expect(!!(x), 0)
#define ASSUME(x)       ((x) ? (void)0 : __builtin_unreachable())
#define ALWAYS_INLINE   static inline __attribute__((always_inline))
#define LINE_ALIGNED    __attribute__((aligned(CACHE_LINE))) /* or its speed varies by a fifth */
#define COLD            __attribute__((cold))
#define FLATTEN         __attribute__((flatten))
#define NOINLINE        __attribute__((noinline))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Those of <sys/param.h> evaluate an argument twice, so a load could be checked with one value and
 * used with another. */
#undef MIN
#undef MAX
#define MIN(a, b)                   CHOOSE(a, <, b, __COUNTER__)
#define MAX(a, b)                   CHOOSE(a, >, b, __COUNTER__)
#define CHOOSE(a, beats, b, number) CHOOSE_ONCE(a, beats, b, number)
#define CHOOSE_ONCE(a, beats, b, number)                                                           \
    ({                                                                                             \
        __typeof__((a) + (b)) first##number = (a), second##number = (b);                           \
        first##number beats second##number ? first##number : second##number;                       \
    })

#define CACHE_LINE 64
#define NS_PER_US  INT64_C(1000)
#define NS_PER_MS  INT64_C(1000000)
#define NS_PER_S   INT64_C(1000000000)
#define NEVER      INT64_MAX

/* No peer wins this many races in a row, so a retry that does not end is a stray writer's doing. */
#ifdef LANEBUS_FUZZING
#define RACES_MAX 100 /* or retries would take most of its time */
#else
#define RACES_MAX UINT16_MAX
#endif

/* Times to live run on this clock: it is precise, ignores the date and counts a suspend. */
#define EXPIRY_CLOCK CLOCK_BOOTTIME

static inline uint64_t align_up(uint64_t value, uint64_t power_of_two)
{
    return (value + power_of_two - 1) & ~(power_of_two - 1);
}

/* a - b, or 0: counts that are read at different moments can cross. */
static inline uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/* A value that a rising counter will not have again. */
static inline uint64_t outdated(const _Atomic uint64_t *counter)
{
    return load_relaxed(counter) - 1;
}

/* As excess(), for counters that may wrap. */
static inline uint64_t lead(uint64_t a, uint64_t b)
{
    return (int64_t)(a - b) > 0 ? a - b : 0;
}

/* For a counter that has one writer, and so needs no locked instruction. */
static inline void counter_add(_Atomic uint64_t *counter, uint64_t amount)
{
    store_relaxed(counter, load_relaxed(counter) + amount);
}

/* Raises a word to at least `value`, and returns what it was. */
static inline uint64_t raise_to(_Atomic uint64_t *word, uint64_t value)
{
    uint64_t seen = load_acquire(word);
    while (seen < value && !atomic_compare_exchange_weak(word, &seen, value)) {
    }
    return seen;
}

ALWAYS_INLINE int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline struct timespec timespec_from_ns(int64_t ns)
{
    return (struct timespec){ .tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S };
}

static inline int64_t deadline_after(int64_t timeout_ns)
{
    int64_t deadline;
    if (timeout_ns == NEVER ||
        __builtin_add_overflow(clock_ns(CLOCK_MONOTONIC), timeout_ns, &deadline))
        return NEVER;
    return deadline;
}

/* Straight after a read-modify-write, which is a full fence already on x86 alone. */
ALWAYS_INLINE void full_fence_after_rmw(void)
{
#if defined(__x86_64__)
    atomic_signal_fence(memory_order_seq_cst);
#else
    full_fence();
#endif
}

ALWAYS_INLINE void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static inline void cpu_pause(uint64_t times)
{
    while (times-- > 0)
        cpu_relax();
}

ALWAYS_INLINE void prefetch_for_write(const void *address)
{
#if defined(__x86_64__) /* the builtin emits this only under -mprfchw */
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}
