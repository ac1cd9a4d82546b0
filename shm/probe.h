/* USDT probes (docs/tracing.md). Each is one nop until a tracer attaches. An argument that is a
 * variable or a field costs nothing; one that has to be computed would. */
#pragma once

#define SDT_USE_VARIADIC
#include <sys/sdt.h>

#define PROBE(name, ...) STAP_PROBEV(lanebus, name, __VA_ARGS__)

/* `cause` is the name of a count in struct lanebus_losses. */
#define PROBE_DISCARD(channel, cause, count)                                                       \
    PROBE(discard, channel, (const char *){ cause }, (uint64_t)(count))
