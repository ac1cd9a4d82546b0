lanebus_channel_create(3) "lanebus @VERSION@"

# NAME

lanebus_channel_create, lanebus_channel_set, lanebus_channel_settings,
lanebus_channel_delete - manage channels

# SYNOPSIS

@SYNOPSIS@

# DESCRIPTION

*lanebus_channel_create*() makes a static channel, or makes a dynamic one
static. Repeating it with the same settings succeeds. *settings* may be NULL.

*lanebus_channel_set*() changes all the stated settings, or none.

*lanebus_channel_settings*() reads every setting. The caller sets
*settings->size*.

After *lanebus_channel_delete*(), sends fail with *-EIDRM*; so do receives, once
they have taken what was stored.

A setting is stated if its field is not zero or empty, or if its bit, such as
*LANEBUS_SET_TTL*, is in *stated*. The struct stays the caller's. *lanebus*(7)
describes each setting.

@struct lanebus_settings@

@enum lanebus_kind@

@enum lanebus_order@

@enum lanebus_when_full@

@enum lanebus_on_failure@

@enum lanebus_persist@

# RETURN VALUE

0, or a negative errno.

# ERRORS

*-EEXIST*
	The channel to be created exists, and differs in a stated setting.

*-ENOENT*
	There is no such channel.

*-EPERM*
	The setting to be changed is fixed.

*-EUSERS*
	The bus has *max-channels* already.

*-EINVAL*
	A setting is out of range, or *dead-letter* is the channel itself.

*-ENOSPC*
	Shared memory is full.

*-ESTALE*
	The name is kept for a channel that cannot be served. Deleting frees it.

*-EIO*, *-ENOSPC*, *-EROFS*, *-EBUSY*
	The state folder or the journal of a channel that persists cannot be
	written. Other errors of the file system come as they are.

Also those of every call to the daemon: see *lanebus*(7).

# THREADS AND BLOCKING

Any thread may call these, at any time. Each waits for the daemon, up to the
bus's timeout.

# EXAMPLE

```
int make_job_queue(struct lanebus *bus)
{
    struct lanebus_settings settings = {
        .size = sizeof settings,
        .kind = LANEBUS_QUEUE,
        .ack_timeout_ms = 30000,
    };
    return lanebus_channel_create(bus, "jobs", &settings);
}
```

# SEE ALSO

*lanebus_settings_parse*(3), *lanebus_stat*(3), *lanebus_purge*(3), *lanebus*(7)
