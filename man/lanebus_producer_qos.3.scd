lanebus_producer_qos(3) "lanebus @VERSION@"

# NAME

lanebus_producer_qos, lanebus_producer_set_priority, lanebus_producer_set_ttl,
lanebus_producer_set_delivery_mode, lanebus_producer_hints,
lanebus_producer_set_hints, lanebus_producer_timeout,
lanebus_producer_set_timeout - a producer's defaults

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

A send that is given no QoS has the producer's: its own values where it has set
them, else the channel's present ones. A QoS that is given replaces all of
those, so a priority of 0 in it means 0.

An unbound producer has no channel's values to read back. Where it has set none,
it gives *LANEBUS_PRIORITY_OF_CHANNEL*, *LANEBUS_TTL_OF_CHANNEL* and
*LANEBUS_MODE_OF_CHANNEL*, and each send replaces those by its channel's.

@struct lanebus_qos@

@enum lanebus_delivery_mode@

The hints are a set of these, with at most one for the time. There are none at
first.

@enum lanebus_hint@

The timeout, in nanoseconds, limits a send's wait for room under
*when-full=block*, and for the disk. It is 10 s at first. With 0 a send does not
wait for room, and waits for the disk up to the bus's timeout.

# RETURN VALUE

The setters return 0, or a negative errno. The others return the value, and
cannot fail.

# ERRORS

*-EINVAL*
	The priority is not 0 to 9, the TTL not 0 to *LANEBUS_TTL_MAX_MS*, the
	timeout is negative, or the mode or the hints are none of the above.

*-ENOTSUP*
	The mode is *LANEBUS_PERSISTENT*, and the channel does not have
	*persist=all*.

*-ECHILD*
	The handle was inherited through a fork.

# THREADS AND BLOCKING

A producer belongs to one thread at a time. None of these blocks.

# EXAMPLE

```
int send_urgently(struct lanebus_producer *out, const char *text)
{
    struct lanebus_qos qos = lanebus_producer_qos(out);
    qos.priority = LANEBUS_PRIORITY_MAX;
    return lanebus_send_with(out, text, strlen(text), &qos);
}
```

# SEE ALSO

*lanebus_send*(3), *lanebus_flush*(3), *lanebus_properties_new*(3), *lanebus*(7)
