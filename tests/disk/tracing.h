/* Daemons that run with the shim. */
#pragma once

#include "tests/disk/outage.h"
#include "tests/support/fixture.h"

/* Starts a daemon, and a trace that begins with what the state folder holds, as if synced. Later
 * daemons add to it until tracing_end(). Release it with trace_free(). */
struct trace *tracing_begin(struct fixture *fixture);

/* Powers off. */
void tracing_end(struct fixture *fixture);
void trace_free(struct trace *trace);

/* How many calls of that kind had that outcome, which is 0 or an errno. */
size_t trace_count(const struct trace *trace, enum call_kind kind, int error);

/* Powers off, and leaves in the state folder what the outage would. */
void suffer_outage(struct fixture *fixture, const struct trace *trace, struct outage outage);
