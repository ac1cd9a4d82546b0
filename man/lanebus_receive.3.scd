lanebus_receive(3) "lanebus @VERSION@"

# NAME

lanebus_receive, lanebus_receive_until, lanebus_receive_batch,
lanebus_consumer_fd, lanebus_consumer_interrupt, lanebus_now - receive messages

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

*lanebus_receive*() waits for a message up to a timeout, which may be 0 or
*LANEBUS_FOREVER*. *lanebus_receive_until*() takes a deadline on the clock of
*lanebus_now*(), which is *CLOCK_MONOTONIC*. All three are in nanoseconds.

*lanebus_receive_batch*() waits for one message, then adds others that wait,
though perhaps not all. All stay valid until the next receive.

A message is read in place: its payload is the channel's, and read-only. Unless
the consumer has *manual_ack*, a receive acknowledges the messages before it.

@struct lanebus_message@

*lanebus_consumer_fd*() gives a descriptor to poll for reading. It is readable
while a message waits, and at times with none; a receive that returns *-EAGAIN*
clears it. The consumer owns it: do not read or close it.

*lanebus_consumer_interrupt*() makes the receive that waits now, or else the
next one that would wait, fail with *-EINTR*. A signal alone interrupts nothing.

# RETURN VALUE

A receive returns 0, a batch the number of its messages, and
*lanebus_consumer_fd*() the descriptor; or a negative errno. *lanebus_now*()
cannot fail.

# ERRORS

*-EAGAIN*
	Nothing came in time. This sets no text for *lanebus_last_error*(3).

*-EINTR*
	The wait was interrupted.

*-EIDRM*
	The channel was deleted, and nothing is left in it.

*-ENOBUFS*
	Too many messages are not acknowledged.

*-ECONNABORTED*
	The consumer passed *ack-timeout*, and was detached.

*-EBADMSG*
	The channel's memory is damaged.

*-ENOSPC*
	Shared memory is full.

*-EINVAL*
	There is no message and the timeout is negative, or *capacity* is 0.

*-EBUSY*
	A descriptor is asked of a consumer that is in a set, or that listens and
	has none yet.

*-EMFILE*, *-ENOMEM*
	The descriptor, a socket in the bus folder, or a mapping cannot be made.
	Other errors of *bind*(2) come as they are.

*-ECHILD*
	The handle was inherited through a fork.

# THREADS AND BLOCKING

A consumer belongs to one thread at a time. *lanebus_consumer_interrupt*() and
*lanebus_now*() are safe from any thread and in a signal handler. Only the
receives block; they spin for up to 60 microseconds first, as the option *spin*
allows.

# EXAMPLE

```
void print_what_waits(struct lanebus_consumer *in)
{
    struct lanebus_message m;
    int r;
    while ((r = lanebus_receive(in, &m, 0)) == 0)
        printf("%.*s\\n", (int)m.size, (const char *)m.data);
    if (r != -EAGAIN)
        errx(1, "%s", lanebus_last_error());
}
```

# SEE ALSO

*lanebus_ack*(3), *lanebus_property_int*(3), *lanebus_set_receive*(3),
*lanebus_consumer_listen*(3), *lanebus*(7)
