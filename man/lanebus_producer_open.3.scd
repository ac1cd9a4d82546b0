lanebus_producer_open(3) "lanebus @VERSION@"

# NAME

lanebus_producer_open, lanebus_producer_close, lanebus_producer_channel,
lanebus_producer_max_size, lanebus_producer_id - open a channel for sending

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

*lanebus_producer_open*() attaches a producer to a channel. With a NULL
*channel* the producer is _unbound_, and names a channel in each
*lanebus_send_to*(3). *options* may be NULL, and is not used after the call.

@struct lanebus_producer_options@

@enum lanebus_if_missing@

The caller owns the handle until it or its bus is closed.
*lanebus_producer_close*() sets it to NULL, and accepts one that is NULL
already. It drops an open reservation or transaction, and does not flush.

# RETURN VALUE

*lanebus_producer_open*() returns 0, or a negative errno with the handle set to
NULL.

*lanebus_producer_channel*() returns the channel's name, which lasts as long as
the producer. *lanebus_producer_max_size*() returns the largest message, with
its properties, that the channel takes. *lanebus_producer_id*() returns the
*sender* of its messages. For an unbound producer these are NULL, 0 and 0.

# ERRORS

*-EEXIST*
	The channel differs in a setting that *settings* states.

*-ENOENT*
	There is no such channel, under *LANEBUS_MISSING_FAIL*.

*-ETIMEDOUT*
	It did not appear, under *LANEBUS_MISSING_WAIT*.

*-EUSERS*
	The channel has *max-producers* already; or the bus has *max-channels*.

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
	An option is wrong, an unbound producer has *settings*, or a channel that
	does not exist is asked to persist.

Also those of every call to the daemon: see *lanebus*(7).

# THREADS AND BLOCKING

A producer belongs to one thread at a time. Several threads may open producers
on one bus. An open waits for the daemon, and under *LANEBUS_MISSING_WAIT* for
the channel. The other calls wait for nobody.

# EXAMPLE

```
struct lanebus_producer *open_when_it_exists(struct lanebus *bus)
{
    struct lanebus_producer_options options = {
        .size = sizeof options, .if_missing = LANEBUS_MISSING_WAIT
    };
    struct lanebus_producer *out;
    if (lanebus_producer_open(bus, "jobs", &options, &out) < 0)
        errx(1, "%s", lanebus_last_error());
    return out;
}
```

# SEE ALSO

*lanebus_send*(3), *lanebus_producer_qos*(3),
*lanebus_producer_wait_consumers*(3), *lanebus*(7)
