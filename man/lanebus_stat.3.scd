lanebus_stat(3) "lanebus @VERSION@"

# NAME

lanebus_stat - describe channels and their subscriptions

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

Describes one channel, or with a NULL *name* all that the user may receive from.
The result is one block of memory, which the caller releases with *free*(3).

@struct lanebus_stat@

@struct lanebus_channel_stat@

@struct lanebus_losses@

@struct lanebus_subscription_stat@

@struct lanebus_consumer_stat@

# RETURN VALUE

0, or a negative errno. A failure sets the result to NULL.

# ERRORS

*-ENOENT*
	There is no such channel.

Also those of every call to the daemon: see *lanebus*(7).

# THREADS AND BLOCKING

Any thread may call it, at any time. It waits for the daemon, up to the bus's
timeout.

# EXAMPLE

```
void print_depths(struct lanebus *bus)
{
    struct lanebus_stat *stat;
    if (lanebus_stat(bus, NULL, &stat) < 0)
        errx(1, "%s", lanebus_last_error());
    for (size_t i = 0; i < stat->channel_count; i++)
        printf("%s: %" PRIu64 "\\n", stat->channels[i]->name,
               stat->channels[i]->messages);
    free(stat);
}
```

# SEE ALSO

*lanebus_channel_settings*(3), *lanebus*(1), *lanebus*(7)
