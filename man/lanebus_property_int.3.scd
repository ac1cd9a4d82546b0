lanebus_property_int(3) "lanebus @VERSION@"

# NAME

lanebus_property_int, lanebus_property_bool, lanebus_property_double,
lanebus_property_string, lanebus_property_bytes, lanebus_property_next - read a
message's properties

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

As in JMS, a bool, an integer or a double also reads as a string, and a string
as any of those three; it is true if it is "true" in any letter case. Bytes read
only as bytes.

*lanebus_property_string*() copies the text, with a NUL, to the caller's buffer.
*lanebus_property_bytes*() points into the message, and so is valid as long as
its payload.

*lanebus_property_next*() lists the properties. *position* points to a 0 at
first.

@struct lanebus_property@

@enum lanebus_type@

# RETURN VALUE

*lanebus_property_string*() returns the length of the text.
*lanebus_property_next*() returns 1, or 0 after the last. The others return 0. A
failure is a negative errno.

# ERRORS

*-ENOENT*
	There is no such property.

*-EBADMSG*
	There is no such conversion, the string is no number, or the properties are
	damaged.

*-ERANGE*
	*capacity* is too small.

# THREADS AND BLOCKING

Any thread may call these while the message is valid. None blocks.

# EXAMPLE

```
int64_t width_of(const struct lanebus_message *m)
{
    int64_t width;
    return lanebus_property_int(m, "width", &width) == 0 ? width : 0;
}
```

# SEE ALSO

*lanebus_properties_new*(3), *lanebus_receive*(3), *lanebus*(7)
