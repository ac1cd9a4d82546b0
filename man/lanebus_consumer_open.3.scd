lanebus_consumer_open(3) "lanebus @VERSION@"

# NAME

lanebus_consumer_open, lanebus_consumer_close, lanebus_consumer_channel,
lanebus_consumer_context, lanebus_consumer_missed - open a channel for receiving

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

*lanebus_consumer_open*() attaches a consumer to a channel. On a topic it gets
every message from now on, unless it shares a named subscription. The consumers
of a queue divide its messages. *options* may be NULL, and is not used after the
call.

@struct lanebus_consumer_options@

@enum lanebus_if_missing@

@enum lanebus_spin@

The caller owns the handle until it or its bus is closed.
*lanebus_consumer_close*() sets it to NULL, and accepts one that is NULL
already. It takes the consumer out of its set, and gives back the messages that
it has not acknowledged.

# RETURN VALUE

*lanebus_consumer_open*() returns 0, or a negative errno with the handle set to
NULL.

*lanebus_consumer_channel*() returns the channel's name, which lasts as long as
the consumer. *lanebus_consumer_context*() returns the *context* of the options.
*lanebus_consumer_missed*() returns all the losses that its subscription has
met, with those that no message has reported yet.

# ERRORS

*-EEXIST*
	The channel differs in a setting that *settings* states.

*-ENOENT*
	There is no such channel, under *LANEBUS_MISSING_FAIL* or for a browser; or
	no such subscription to browse.

*-ETIMEDOUT*
	It did not appear, under *LANEBUS_MISSING_WAIT*.

*-EUSERS*
	The channel has *max-consumers* already, or that many subscriptions; or the
	bus has *max-channels*.

*-ENOSPC*
	Shared memory is full.

*-ENOMEM*, *-EPERM*, *-EAGAIN*
	A real-time channel's memory cannot be locked; see *RLIMIT_MEMLOCK*.

*-ESTALE*
	The channel's files in /dev/shm were removed, or its name is kept for a
	journal that cannot be restored.

*-EBADMSG*
	The channel's memory is damaged.

*-EINVAL*
	An option is wrong, a lossy consumer browses or has a *subscription*, a
	queue is given one, or a channel that does not exist is asked to persist.

Also those of every call to the daemon: see *lanebus*(7).

# THREADS AND BLOCKING

A consumer belongs to one thread at a time. Several threads may open consumers
on one bus. An open waits for the daemon, and under *LANEBUS_MISSING_WAIT* for
the channel. A close waits for a running callback. The other calls never block.

# EXAMPLE

```
struct lanebus_consumer *resume_audit(struct lanebus *bus)
{
    struct lanebus_consumer_options options = {
        .size = sizeof options, .subscription = "audit"
    };
    struct lanebus_consumer *in;
    if (lanebus_consumer_open(bus, "orders", &options, &in) < 0)
        errx(1, "%s", lanebus_last_error());
    return in;
}
```

# SEE ALSO

*lanebus_receive*(3), *lanebus_ack*(3), *lanebus_set_open*(3),
*lanebus_consumer_listen*(3), *lanebus*(7)
