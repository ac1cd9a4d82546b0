lanebus_purge(3) "lanebus @VERSION@"

# NAME

lanebus_purge, lanebus_purge_parked, lanebus_retry, lanebus_unsubscribe - manage
backlogs

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

*lanebus_purge*() drops the stored messages that no consumer holds, and on a
whole channel also its history, which is not counted.
*lanebus_purge_parked*() drops only the parked ones: those that used up
*max-deliveries*. *lanebus_retry*() makes parked messages wait for delivery
again.

These three act on one named subscription, or on all of a channel's if
*subscription* is NULL. Each writes how many messages it affected to *count*,
which may be NULL.

*lanebus_unsubscribe*() deletes a named subscription, with what waits for it.

None keeps a pointer to its arguments.

# RETURN VALUE

0, or a negative errno.

# ERRORS

*-ENOENT*
	There is no such channel or subscription.

*-EBUSY*
	The subscription to be deleted has consumers.

Also those of every call to the daemon: see *lanebus*(7).

# THREADS AND BLOCKING

Any thread may call these, at any time. Each waits for the daemon, up to the
bus's timeout.

# EXAMPLE

```
void retry_jobs(struct lanebus *bus)
{
    uint64_t count;
    if (lanebus_retry(bus, "jobs", NULL, &count) == 0)
        printf("%" PRIu64 " jobs will run again\\n", count);
}
```

# SEE ALSO

*lanebus_ack*(3), *lanebus_stat*(3), *lanebus*(7)
