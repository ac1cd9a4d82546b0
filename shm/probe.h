/* USDT probes (docs/tracing.md). Each is one nop until a tracer attaches. An argument that is a
 * variable or a field costs nothing; one that has to be computed would. */
#pragma once

#define SDT_USE_VARIADIC
#include <sys/sdt.h>

#define PROBE(name, ...) STAP_PROBEV(lanebus, name, __VA_ARGS__)

/* For an argument that may be a constant. `perf probe` leaves those out, and then refuses the whole
 * probe because its sites differ. */
#define IN_REGISTER(value)                                                                         \
    __extension__({                                                                                \
        __auto_type value_ = (value);                                                              \
        __asm__("" : "+r"(value_));                                                                \
        value_;                                                                                    \
    })

/* `cause` is the name of a count in struct lanebus_losses. */
#define PROBE_DISCARD(channel, cause, count)                                                       \
    PROBE(discard, channel, (const char *){ cause }, IN_REGISTER((uint64_t)(count)))
