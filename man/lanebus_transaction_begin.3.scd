lanebus_transaction_begin(3) "lanebus @VERSION@"

# NAME

lanebus_transaction_begin, lanebus_transaction_commit,
lanebus_transaction_rollback - send all or none

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

Between begin and commit a bound producer's sends, in every form, are only
copied to private memory, and return 0.

The commit stores them all or none, and consumers see all or none, also across a
crash. It never waits for room or drops a message. *-ENOBUFS* and *-EBUSY* leave
the transaction open; any other result ends it. TTLs count from the commit.

A rollback drops the messages, and so does closing the producer.

# RETURN VALUE

0, or a negative errno. The commit can also return *LANEBUS_UNHEARD*, as a send
does.

# ERRORS

*-EALREADY*
	A transaction is open already.

*-EINVAL*
	None is open.

*-EBUSY*
	A reservation is open.

*-ENOBUFS*
	The messages do not fit in the channel now.

*-ENOMEM*, *-ENOSPC*
	Private or shared memory is full.

*-EIDRM*
	The channel was deleted.

*-EBADMSG*
	Its memory is damaged.

*-ETIMEDOUT*, *-EINTR*, *-EIO*, *-ENOSPC*
	The transaction is not known to be on disk. It may still be delivered,
	whole.

*-EDESTADDRREQ*
	The producer is unbound.

*-ECHILD*
	The handle was inherited through a fork.

# THREADS AND BLOCKING

A producer belongs to one thread at a time. Only a commit with a persistent
message blocks: it waits for the disk, even on a pipelined producer.

# EXAMPLE

```
int transfer(struct lanebus_producer *out)
{
    int r = lanebus_transaction_begin(out);
    if (r < 0)
        return r;
    if ((r = lanebus_send(out, "debit", 5)) == 0 &&
        (r = lanebus_send(out, "credit", 6)) == 0)
        r = lanebus_transaction_commit(out);
    if (r < 0)
        lanebus_transaction_rollback(out); /* if it is still open */
    return r;
}
```

# SEE ALSO

*lanebus_send*(3), *lanebus_flush*(3), *lanebus*(7)
