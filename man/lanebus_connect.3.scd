lanebus_connect(3) "lanebus @VERSION@"

# NAME

lanebus_connect, lanebus_close, lanebus_stop_daemon - join and leave a bus

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

*lanebus_connect*() connects to the daemon of a bus. It starts none. *options*
may be NULL, and is not used after the call.

@struct lanebus_options@

The caller owns the handle until *lanebus_close*(), which sets it to NULL, and
accepts one that is NULL already. That also closes the producers, consumers and
sets still open on the bus, whose handles then dangle. Stored messages outlive
their sender.

The handle outlives the daemon: a later call that needs one waits for the next.

*lanebus_stop_daemon*() ends the daemon, and the channels that have no clients
and do not persist. It returns once the daemon has left the bus. The handle must
still be closed.

# RETURN VALUE

0, or a negative errno. A failed connect sets the handle to NULL.

# ERRORS

*-ECONNREFUSED*
	No daemon runs, and none started within *wait_ns*.

*-EACCES*
	The bus is not shared with this user; or, for a stop, the user is no admin.

*-EDQUOT*
	The user has too many connections.

*-EPERM*
	The default bus folder is not the user's own, with mode 700.

*-ENAMETOOLONG*
	The folder's path has more than 84 bytes.

*-EINVAL*
	That path is empty, or a time is negative.

Also those of every call to the daemon: see *lanebus*(7).

# THREADS AND BLOCKING

A bus handle is thread-safe, but nothing else may use it or what is open on it
during *lanebus_close*(). That waits for running callbacks. The other two wait
for the daemon, up to the timeout; a connect first waits up to *wait_ns* for one
to start.

# EXAMPLE

```
struct lanebus *join_the_system_bus(void)
{
    struct lanebus_options options = {
        .size = sizeof options, .directory = "/run/lanebus"
    };
    struct lanebus *bus;
    if (lanebus_connect(&options, &bus) < 0)
        errx(1, "%s", lanebus_last_error());
    return bus;
}
```

# SEE ALSO

*lanebus_producer_open*(3), *lanebus_consumer_open*(3), *lanebusd*(8),
*lanebus*(7)
