lanebus_last_error(3) "lanebus @VERSION@"

# NAME

lanebus_last_error - why a call failed

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

Gives the cause of the calling thread's latest failure, in words that name the
object, the value and the rule. A call that succeeds does not clear it, and a
receive that finds nothing does not set it.

# RETURN VALUE

A string of the library's, never NULL. It holds until the thread's next call to
the library.

# ERRORS

None.

# THREADS AND BLOCKING

Each thread has its own text. The call never blocks.

# EXAMPLE

```
void delete_or_warn(struct lanebus *bus, const char *name)
{
    if (lanebus_channel_delete(bus, name) < 0)
        warnx("%s", lanebus_last_error());
}
```

# SEE ALSO

*lanebus_connect*(3), *lanebus*(7)
