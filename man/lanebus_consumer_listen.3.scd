lanebus_consumer_listen(3) "lanebus @VERSION@"

# NAME

lanebus_consumer_listen, lanebus_consumer_unlisten, lanebus_set_listen,
lanebus_set_unlisten - receive through a callback

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

A listen starts a thread, with all signals blocked, that receives and calls back
with each message. *context* stays the caller's, and must last until the
listening ends.

```
typedef int lanebus_callback(void *context,
        struct lanebus_consumer *consumer,
        const struct lanebus_message *message);
```

Returning 0 acknowledges the message, unless the consumer has *manual_ack*;
anything else gives it back. *message* is NULL if the consumer has failed, and
*lanebus_last_error*(3) then says why. That consumer gets no further calls.

An unlisten ends the thread, and does nothing if there is none. So does closing
the consumer, the set or the bus.

# RETURN VALUE

0, or a negative errno.

# ERRORS

*-EBUSY*
	It listens already, or the consumer is in a set.

*-EINVAL*
	The callback is NULL.

*-EDEADLK*
	An unlisten comes from the callback.

*-ENOMEM*, *-EAGAIN*
	The thread cannot be started.

*-ECHILD*
	The handle was inherited through a fork.

# THREADS AND BLOCKING

The consumer or the set belongs to the new thread until it is unlistened or
closed, which waits for a running callback. The callback must not close what it
listens to; that of a set may close a member. A listen does not block.

# EXAMPLE

```
static int count(void *total, struct lanebus_consumer *in,
                 const struct lanebus_message *m)
{
    if (m)
        *(_Atomic size_t *)total += m->size;
    return 0;
}

int count_bytes(struct lanebus_consumer *in, _Atomic size_t *total)
{
    return lanebus_consumer_listen(in, count, total);
}
```

# SEE ALSO

*lanebus_receive*(3), *lanebus_set_open*(3), *lanebus*(7)
