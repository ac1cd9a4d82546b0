lanebus_reserve(3) "lanebus @VERSION@"

# NAME

lanebus_reserve, lanebus_commit, lanebus_abort - write a message in place

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

*lanebus_reserve*() finds room as a send does, and points *data* at *size* bytes
to fill. They are the channel's memory, and valid until the commit, the abort or
the producer's close. A producer has one reservation at a time, which delays no
other producer.

*lanebus_commit*() sends the first *size* of those bytes; their TTL counts from
then. *lanebus_abort*() sends nothing, and does nothing if no reservation is
open.

# RETURN VALUE

*lanebus_reserve*() returns 0, or a negative errno. *lanebus_commit*() returns
as a send does: 0, *LANEBUS_UNHEARD*, *LANEBUS_DISCARDED*, or a negative errno.

# ERRORS

*lanebus_reserve*() has the errors of *lanebus_send*(3). Those of
*lanebus_commit*() are:

*-EINVAL*
	No reservation is open; or *size* is larger than it, and it stays open.

*-EIDRM*
	The channel was deleted.

*-ETIMEDOUT*, *-EINTR*, *-EIO*, *-ENOSPC*
	A persistent message is not known to be on disk; see *lanebus_flush*(3).

*-EDESTADDRREQ*
	The producer is unbound.

*-ECHILD*
	The handle was inherited through a fork.

# THREADS AND BLOCKING

A producer belongs to one thread at a time. The reserve may wait for room, and
the commit for the disk.

# EXAMPLE

```
int send_what_is_read(struct lanebus_producer *out, int fd)
{
    void *data;
    int r = lanebus_reserve(out, 65536, NULL, &data);
    if (r < 0)
        return r;
    ssize_t size = read(fd, data, 65536);
    if (size >= 0)
        return lanebus_commit(out, size);
    lanebus_abort(out);
    return -EIO;
}
```

# SEE ALSO

*lanebus_send*(3), *lanebus*(7)
