lanebus_wait_acknowledged(3) "lanebus @VERSION@"

# NAME

lanebus_wait_acknowledged - wait until consumers have acknowledged

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

On a channel with *confirm=yes*, waits until every subscription has acknowledged
all that this producer stored since its last wait that did not time out.

*count* points to the capacity of the caller's array *failures*. Whatever the
result, the consumers that failed meanwhile are written there, and their number
to *count*. The latest 16 are remembered. Both pointers may be NULL.

@struct lanebus_failure@

@enum lanebus_failure_cause@

# RETURN VALUE

0, or a negative errno.

# ERRORS

*-ECOMM*
	Nothing is left to wait for, but some message never will be acknowledged.

*-ETIMEDOUT*
	Some message is not acknowledged yet.

*-ENOTSUP*
	The channel does not have *confirm=yes*.

*-EINTR*
	The wait was interrupted.

*-EIDRM*
	The channel was deleted.

*-EINVAL*
	The timeout is negative.

*-EDESTADDRREQ*
	The producer is unbound.

*-ECHILD*
	The handle was inherited through a fork.

# THREADS AND BLOCKING

A producer belongs to one thread at a time. The call blocks up to its timeout.

# EXAMPLE

```
void name_the_laggards(struct lanebus_producer *out)
{
    struct lanebus_failure failures[16];
    size_t count = 16;
    lanebus_wait_acknowledged(out, 1000000000, failures, &count);
    for (size_t i = 0; i < count; i++)
        warnx("%s did not acknowledge", failures[i].label);
}
```

# SEE ALSO

*lanebus_send*(3), *lanebus_ack*(3), *lanebus*(7)
