lanebus_set_open(3) "lanebus @VERSION@"

# NAME

lanebus_set_open, lanebus_set_close, lanebus_set_add, lanebus_set_remove,
lanebus_set_receive, lanebus_set_fd, lanebus_set_interrupt - receive from many
consumers as one

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

The caller owns a set until it or its bus is closed. *lanebus_set_close*() sets
the handle to NULL, and accepts one that is NULL already. It leaves the
consumers open. Closing a consumer removes it from its set.

*lanebus_set_receive*() receives from the consumer whose next message has the
highest priority; equals take turns. It counts as the next receive of the
consumer that it served last. If a consumer fails, its error is returned and it
leaves the set. In both cases that consumer is written to *from*, which may be
NULL.

*lanebus_set_fd*() and *lanebus_set_interrupt*() are as *lanebus_consumer_fd*(3)
and *lanebus_consumer_interrupt*(3). The set owns its descriptor.

# RETURN VALUE

*lanebus_set_fd*() returns the descriptor, and the others 0; or a negative
errno.

# ERRORS

*-EBUSY*
	The consumer to be added is in a set, has its own descriptor, or listens.

*-EINVAL*
	It belongs to another bus handle, or the timeout is negative.

*-ENOENT*
	The consumer to be removed is not in this set.

*-EMFILE*, *-ENOMEM*
	The set, or its socket in the bus folder, cannot be made. Other errors of
	*bind*(2) come as they are.

*-ECHILD*
	The handle was inherited through a fork.

*lanebus_set_receive*() also has those of *lanebus_receive*(3).

# THREADS AND BLOCKING

A set and its consumers belong to one thread at a time. Only
*lanebus_set_interrupt*() is safe from any thread and in a signal handler. The
receive blocks up to its timeout, and a close waits for a running callback.

# EXAMPLE

```
void print_sources(struct lanebus_set *set)
{
    struct lanebus_message m;
    struct lanebus_consumer *from;
    while (lanebus_set_receive(set, &m, &from, LANEBUS_FOREVER) == 0)
        puts(lanebus_consumer_channel(from));
}
```

# SEE ALSO

*lanebus_receive*(3), *lanebus_set_listen*(3), *lanebus*(7)
