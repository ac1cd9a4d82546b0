lanebus_send(3) "lanebus @VERSION@"

# NAME

lanebus_send, lanebus_send_with, lanebus_send_gather, lanebus_send_batch,
lanebus_send_to, lanebus_send_to_with - send messages

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

Each call copies its payload and properties into the channel, so they stay the
caller's. A NULL *qos* stands for the producer's; see *lanebus_producer_qos*(3).

*lanebus_send*() and *lanebus_send_with*() send one message. So does
*lanebus_send_gather*(), made of all the parts.

*lanebus_send_batch*() sends one message for each element. It stops at the first
whose result is not 0, and returns that result. The number before it is written
to *stored*, which may be NULL; it is 0 if the wait for the disk fails.

*lanebus_send_to*() and *lanebus_send_to_with*() are for an unbound producer.
They never create the channel. The producer stays attached to the last 64
channels that heard it, so only the first send to each calls the daemon.

# RETURN VALUE

0
	The message is stored. If it is persistent, and the producer is not
	pipelined, it is on disk too.

*LANEBUS_UNHEARD*
	The channel has no subscription and keeps no history, so nothing is stored.

*LANEBUS_DISCARDED*
	The channel is full, and its policy dropped this message.

Those two are positive. A failure is a negative errno.

# ERRORS

*-EAGAIN*
	No room came within the producer's timeout.

*-ENOBUFS*
	The channel is full, under *when-full=reject*; or the open transaction would
	be larger than the channel.

*-EMSGSIZE*
	The message is over a quarter of *max-bytes*.

*-EINVAL*
	The priority, TTL or delivery mode is out of range.

*-ENOTSUP*
	The message is persistent, and the channel is not.

*-ENOSPC*, *-ENOMEM*
	Shared memory is full, or cannot be mapped.

*-EIDRM*
	The channel was deleted.

*-EINTR*
	The wait was interrupted.

*-EBUSY*
	A reservation is open.

*-EBADMSG*
	The property *type* or *reply-to* is bytes, *reply-to* cannot name a
	channel, or the channel's memory is damaged.

*-ETIMEDOUT*, *-EIO*, *-ENOSPC*
	A persistent message is not known to be on disk; see *lanebus_flush*(3).

*-EDESTADDRREQ*
	The producer is unbound, and no channel is named.

*-EISCONN*
	A channel is named, and the producer is bound.

*-ENOENT*
	The named channel does not exist. Naming one can also give the errors of
	*lanebus_producer_open*(3).

*-ECHILD*
	The handle was inherited through a fork.

# THREADS AND BLOCKING

A producer belongs to one thread at a time. A send blocks only for room, under
*when-full=block*, and for the disk; each up to the producer's timeout. The
first one to a named channel also waits for the daemon.

# EXAMPLE

```
void report(struct lanebus_producer *out, double celsius)
{
    int r = lanebus_send(out, &celsius, sizeof celsius);
    if (r < 0)
        errx(1, "%s", lanebus_last_error());
    if (r == LANEBUS_UNHEARD)
        warnx("nobody listens");
}
```

# SEE ALSO

*lanebus_reserve*(3), *lanebus_transaction_begin*(3), *lanebus_request*(3),
*lanebus_producer_open*(3), *lanebus*(7)
