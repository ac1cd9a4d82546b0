lanebus_properties_new(3) "lanebus @VERSION@"

# NAME

lanebus_properties_new, lanebus_properties_free, lanebus_properties_clear,
lanebus_properties_set_bool, lanebus_properties_set_int,
lanebus_properties_set_double, lanebus_properties_set_string,
lanebus_properties_set_bytes - give a message properties

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

Properties are named values that a send copies into its message, from the
*properties* of its QoS. They count towards the message's size.

*lanebus_properties_new*() makes an empty set of them, which the caller owns and
may use for any number of sends. *lanebus_properties_free*() sets the handle to
NULL, and accepts one that is NULL already. *lanebus_properties_clear*() empties
it.

Each setter copies its name and value, replaces a property of that name, and
allocates nothing. Names follow the rule for channels.

*LANEBUS_PROPERTY_TYPE*, *LANEBUS_PROPERTY_CORRELATION_ID* and
*LANEBUS_PROPERTY_REPLY_TO* are converted to strings. Only a correlation id may
be bytes.

# RETURN VALUE

0, or a negative errno.

# ERRORS

*-EINVAL*
	The name is not 1 to 255 bytes without control characters, or a string is
	NULL.

*-E2BIG*
	The names and values, with 4 bytes for each property, would pass
	*LANEBUS_PROPERTIES_SIZE_MAX* (65,535).

*-ENOMEM*
	There is no memory for a new set.

# THREADS AND BLOCKING

Several threads may send with the same properties while none changes them. None
of these blocks.

# EXAMPLE

```
int send_width(struct lanebus_producer *out,
               struct lanebus_properties *properties)
{
    struct lanebus_qos qos = lanebus_producer_qos(out);
    qos.properties = properties;
    int r = lanebus_properties_set_int(properties, "width", 640);
    return r < 0 ? r : lanebus_send_with(out, "frame", 5, &qos);
}
```

# SEE ALSO

*lanebus_property_int*(3), *lanebus_send*(3), *lanebus*(7)
