lanebusd_run(3) "lanebus @VERSION@"

# NAME

lanebusd_run, lanebusd_last_error - run a bus inside a program

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

Link with the flags of *pkg-config --libs lanebusd*.

*lanebusd_run*() serves a bus on the calling thread, until *stop_fd* is readable
or a client calls *lanebus_stop_daemon*(3). The first keeps the channels for the
next run. Clients in the same process use the client library like any other.

*options* may be NULL. What it points to, with the descriptors, stays the
caller's and must last for the run.

@struct lanebusd_options@

@enum lanebusd_io@

@struct lanebusd_event@

An event's strings last for the callback. The library leaves the umask, the
limits and the standard streams alone. Each channel and each connection takes a
descriptor. A forked child that does not exec keeps the bus folder locked.

# RETURN VALUE

*lanebusd_run*() returns 0, or a negative errno. *lanebusd_last_error*() returns
the cause of this thread's latest failed run, in a string of the library's that
holds until its next.

# ERRORS

*-EADDRINUSE*
	Another daemon has the bus.

*-EBUSY*
	Another bus has the state folder.

*-EINVAL*
	An option or the config file is wrong, *listener_fd* is another socket, or a
	shared bus lacks *catch_sigbus* or a named folder.

*-EEXIST*
	The config file has a section twice.

*-E2BIG*
	The options are of a later version, or a list of users is too long.

*-EPERM*
	The bus folder has the wrong owner or mode.

*-ENAMETOOLONG*
	A folder's path is too long.

*-EPROTO*
	Clients still use channels of another version.

Also what *on_ready* returns, and the errors of the system calls that open the
folders, the config file and the event loop.

# THREADS AND BLOCKING

The run blocks until the bus ends. Several buses can run in one process, each on
its own thread. The threads that a run starts have ended when it returns.
Neither callback may wait for this bus.

# EXAMPLE

```
void *run_bus(void *stop_fd)
{
    struct lanebusd_options options = {
        .size = sizeof options,
        .directory = "/run/robot/bus",
        .stop_fd = stop_fd,
    };
    if (lanebusd_run(&options) < 0)
        warnx("%s", lanebusd_last_error());
    return NULL;
}
```

# SEE ALSO

*lanebus_connect*(3), *lanebusd.conf*(5), *lanebusd*(8), *lanebus*(7)
