lanebus_flush(3) "lanebus @VERSION@"

# NAME

lanebus_flush, lanebus_producer_pipelined, lanebus_producer_set_pipelined - wait
for the disk once for many sends

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

On a channel with *persist=all*, a persistent send returns 0 only once its
message is on disk. A _pipelined_ producer's sends do not wait for that. No
producer is pipelined at first.

*lanebus_flush*() waits until all that the producer has stored is on disk. On
another channel it returns at once. For an unbound producer it covers every
channel.

# RETURN VALUE

*lanebus_producer_pipelined*() returns the mode. The others return 0, or a
negative errno.

# ERRORS

*-ETIMEDOUT*
	The daemon did not write the messages in time.

*-EINTR*
	The wait was interrupted.

*-ENOSPC*, *-EIO*
	The journal cannot be written. Its other errors come as they are.

*-EIDRM*
	The channel was deleted.

*-EINVAL*
	The timeout is negative.

*-ECHILD*
	The handle was inherited through a fork.

After a failed wait the messages may still be delivered. A send that finds the
journal failing already stores nothing.

# THREADS AND BLOCKING

A producer belongs to one thread at a time. Only *lanebus_flush*() blocks.

# EXAMPLE

```
int store_all(struct lanebus_producer *out, char **lines)
{
    int r = lanebus_producer_set_pipelined(out, true);
    for (; r == 0 && *lines; lines++)
        r = lanebus_send(out, *lines, strlen(*lines));
    return r != 0 ? r : lanebus_flush(out, LANEBUS_FOREVER);
}
```

# SEE ALSO

*lanebus_send*(3), *lanebus_producer_set_delivery_mode*(3), *lanebus*(7)
