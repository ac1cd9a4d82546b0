lanebus_ack(3) "lanebus @VERSION@"

# NAME

lanebus_ack, lanebus_ack_all, lanebus_give_back, lanebus_extend - settle
received messages

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

On a queue, on a named subscription and under *confirm=yes*, a message has a
*receipt*, and is the consumer's until it is acknowledged. If the consumer
closes, dies or passes *ack-timeout* first, it is delivered again.

*lanebus_ack*() acknowledges one message, and *lanebus_ack_all*() all that the
consumer holds. Acknowledging a message that needs none does nothing. Without
the option *manual_ack*, the next receive acknowledges too.

*lanebus_give_back*() has the message delivered again, ahead of its lane. After
*max-deliveries* it is parked or dead-lettered instead. Its payload is no longer
valid.

*lanebus_extend*() makes the message's *ack-timeout* end no sooner than this
many nanoseconds from now.

# RETURN VALUE

0, or a negative errno.

# ERRORS

*-ESTALE*
	The message is no longer the consumer's: it passed *ack-timeout*, or was
	settled already.

*-ENOTSUP*
	The message to be given back or extended has no receipt.

*-EINVAL*
	The timeout is negative.

*-ECHILD*
	The handle was inherited through a fork.

# THREADS AND BLOCKING

A consumer belongs to one thread at a time. None of these blocks.

# EXAMPLE

```
int work(struct lanebus_consumer *in,
         bool (*run)(const void *, size_t))
{
    struct lanebus_message job;
    int r = lanebus_receive(in, &job, LANEBUS_FOREVER);
    if (r < 0)
        return r;
    return run(job.data, job.size) ? lanebus_ack(in, &job)
                                   : lanebus_give_back(in, &job);
}
```

# SEE ALSO

*lanebus_receive*(3), *lanebus_retry*(3), *lanebus_wait_acknowledged*(3),
*lanebus*(7)
