lanebusd.conf(5) "lanebus @VERSION@"

# NAME

lanebusd.conf - the config file of the lanebus daemon

# DESCRIPTION

*lanebusd*(8) reads the file of its *--config* option when it starts. For the
system bus that is @SYSCONFDIR@/lanebus/lanebusd.conf. Without the option, the
daemon of a user's default bus reads lanebus/lanebusd.conf in *$XDG_CONFIG_HOME*
or ~/.config, if that exists.

The file has sections of lines like "key = value". Comments start with # or with
a semicolon. CRLF, a UTF-8 BOM, indentation and the letter case of keys make no
difference. A wrong line stops the daemon, which names the line and the rule.

A list holds users and @groups, by name or number, with commas between; or it is
*\** or *none*.

## [daemon]

*max-channels*
	1 to 1,000,000. Default: 16,384.

*users*
	Who may connect, and make channels. Without it or *admins*, the bus is
	private to the daemon's user and root. A shared bus needs *--dir* or
	*LANEBUS_DIR*.

*admins*
	Who has every right on every channel, and may make persistent and real-time
	ones, and stop the bus. Root and the daemon's user always may.

## [quota] and [quota USER]

The limits of each user of a shared bus, and of one user.

*connections*
	Bus handles. Default: 256.

*channels*
	Channels that the user owns. Default: 1,024.

*memory*
	What those channels could take by their settings, which is 77MiB each with
	the defaults. Default: 8GiB.

*threads*
	Their sender threads. Past it nothing fails. Default: 128.

## [defaults]

Any setting of *lanebus*(7) but *owner*, for every channel that does not state
its own.

## [channel NAME]

A static channel, with any settings of *lanebus*(7), or none. For a channel that
an earlier daemon left, the file wins in the owner and in the settings that can
change. A difference in another fixed one is logged.

# EXAMPLE

```
[daemon]
users = @lanebus, alice

[defaults]
ttl = 30s

[channel orders]
kind = queue
persist = all
may-send = @shop
```

# SEE ALSO

*lanebus*(7), *lanebusd*(8)

*security.md* in @DOCDIR@.
