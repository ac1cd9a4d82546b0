lanebus_producer_wait_consumers(3) "lanebus @VERSION@"

# NAME

lanebus_producer_wait_consumers, lanebus_producer_fd,
lanebus_producer_interrupt - wait for consumers or for room

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

*lanebus_producer_wait_consumers*() waits until *count* consumers are attached.

*lanebus_producer_fd*() gives a descriptor to poll for _reading_. It stops being
readable when a send fills the channel or finds it full, and is readable again
once there may be room. The producer owns it: do not read or close it.

*lanebus_producer_interrupt*() makes the producer's call that waits now, or else
the next one that would wait, fail with *-EINTR*. A signal alone interrupts
nothing.

# RETURN VALUE

*lanebus_producer_wait_consumers*() returns 0, and *lanebus_producer_fd*() the
descriptor, or a negative errno.

# ERRORS

*-ETIMEDOUT*
	Too few consumers came in time.

*-EINTR*
	The wait was interrupted.

*-EIDRM*
	The channel was deleted.

*-EINVAL*
	The timeout is negative.

*-EDESTADDRREQ*
	The producer is unbound.

*-EMFILE*, *-ENOMEM*
	The descriptor, a socket in the bus folder, cannot be made. Other errors of
	*bind*(2) come as they are.

*-ECHILD*
	The handle was inherited through a fork.

# THREADS AND BLOCKING

A producer belongs to one thread at a time. Only *lanebus_producer_interrupt*()
is safe from any thread and in a signal handler. Only
*lanebus_producer_wait_consumers*() blocks.

# EXAMPLE

```
int greet_the_first_listener(struct lanebus_producer *out)
{
    int r = lanebus_producer_wait_consumers(out, 1, LANEBUS_FOREVER);
    return r < 0 ? r : lanebus_send(out, "hello", 5);
}
```

# SEE ALSO

*lanebus_send*(3), *lanebus_producer_set_timeout*(3), *lanebus*(7)
