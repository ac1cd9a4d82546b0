lanebus(7) "lanebus @VERSION@"

# NAME

lanebus - a shared-memory message bus for the processes of one host

# DESCRIPTION

Producers send messages to named _channels_, and consumers read them in place,
in shared memory. The daemon, *lanebusd*(8), hands out the channels, cleans up
after clients that die, and writes journals. Messages do not pass through it, so
open channels work while it is gone.

## Finding the bus

A bus is a folder. It is the first of *$LANEBUS_DIR*, *$XDG_RUNTIME_DIR/lanebus*
and */tmp/lanebus-UID*, unless the program names one. The last two are private
to the user. The system bus is /run/lanebus: join the group *lanebus*, and set
*LANEBUS_DIR*.

## Channels

A name is 1 to 255 bytes without control characters. A _dynamic_ channel is made
by the first open of its name, and goes when it has no user, named subscription
or message. A _static_ one is created, and stays until it is deleted.

Each _subscription_ gets every message, and the consumers that share one divide
its messages. On a _topic_, a consumer has its own, unless it names one; a named
one keeps its messages while nobody is attached. A _queue_ has one for all. A
message to a channel with no subscription and no *history* is not stored: it is
_unheard_.

On a queue, on a named subscription and under *confirm=yes*, a message is
delivered again unless its consumer acknowledges it.

# SETTINGS

Give these as options of *lanebus*(1), as keys of *lanebusd.conf*(5), or to
*lanebus_channel_create*(3). An open that states a setting fails unless the
channel has that value. A _fixed_ setting cannot change after creation.

Durations take ns, us, ms, s, m, h or d. Sizes take KiB, MiB or GiB (also K, M,
G), or the decimal kB, MB or GB.

*kind* (fixed)
	*topic*, the default, or *queue*.

*order* (fixed)
	*priority*, the default: the highest first, and then by time of sending.
	*fifo*: by time of sending. *any*: only each producer's messages of one
	priority stay in order.

*when-full*
	*block*, the default: the send waits for room. *reject*: it fails. *oldest*,
	or *any*: the first stored message goes. *lowest*: the oldest of a lower
	priority go, or else the incoming one. *newest*: the incoming one goes.

*priority*
	0 to 9, for messages that state none. Higher comes first. The messages of
	one priority are a _lane_. Default: 4.

*ttl*
	The time to live of messages that state none, in whole milliseconds.
	Default: 0, for never.

*max-messages* (fixed)
	The most messages stored, up to 16,777,216. Default: 65,536.

*max-bytes* (fixed)
	The most payload stored, 4KiB to 8GiB. One message may be a quarter of it.
	Default: 32MiB.

*reserve*
	Further messages that only priority 9 may store. Default: 0.

*history*
	The newest messages kept for consumers that come later. Default: 0.

*realtime* (fixed)
	*yes*: all memory is backed at creation and locked at each open. Default:
	*no*.

*persist* (fixed)
	What of a static channel survives a reboot. *none*, the default.
	*connections*: the channel and its named subscriptions. *all*: its messages
	too.

*confirm* (fixed)
	*yes*: every consumer must acknowledge, and producers can wait for that.
	Default: *no*.

*ack-timeout*
	How long a consumer may hold a message. Default: 0, for no limit.

*on-failure*
	Under *confirm*, for a consumer that passes *ack-timeout*: *detach*, the
	default, or *keep*.

*max-deliveries*
	After this many a message is _parked_, until it is retried or purged.
	Default: 5.

*dead-letter*
	The channel to which it goes instead. Default: *none*.

*senders*, *max-senders*
	The daemon's threads that wake this channel's consumers, at first and at
	most; 1 to 64. Default: a quarter of the CPUs, 1 to 4; and the number of
	CPUs.

*max-producers*, *max-consumers* (fixed)
	Up to 4,096 and 16,384. Default: 256 and 1,024; in real time, 16 and 64.

*owner* (fixed)
	The user who has every right, and whose quota it uses. Default: whoever
	makes it.

*may-receive*, *may-send*, *may-administer*
	Who else may, on a shared bus: users and @groups with commas between, *\**
	or *none*, the default. Each right includes those before it.

# THE C INTERFACE

```
cc program.c $(pkg-config --cflags --libs lanebus)
```

In CMake, use *find_package(lanebus)* and the target *lanebus::lanebus*.

The bus
	*lanebus_connect*(3), *lanebus_last_error*(3), *lanebusd_run*(3)

Channels
	*lanebus_channel_create*(3), *lanebus_settings_parse*(3), *lanebus_stat*(3),
	*lanebus_purge*(3)

Sending
	*lanebus_producer_open*(3), *lanebus_send*(3), *lanebus_reserve*(3),
	*lanebus_producer_qos*(3), *lanebus_producer_wait_consumers*(3),
	*lanebus_properties_new*(3), *lanebus_flush*(3),
	*lanebus_transaction_begin*(3), *lanebus_wait_acknowledged*(3),
	*lanebus_request*(3)

Receiving
	*lanebus_consumer_open*(3), *lanebus_receive*(3), *lanebus_ack*(3),
	*lanebus_property_int*(3), *lanebus_set_open*(3),
	*lanebus_consumer_listen*(3)

A call that fails returns a negative errno, and *lanebus_last_error*(3) then
names the cause. Timeouts are in nanoseconds, and may be *LANEBUS_FOREVER*. In a
struct that starts with *size*, set that to its sizeof; a zero in another field
selects the default.

A bus handle is thread-safe. A producer or a consumer belongs to one thread at a
time. In a forked child, inherited handles can only be closed. The library sets
no signal handler, and prints nothing.

## Errors of every call to the daemon

*-ETIMEDOUT*
	The daemon did not answer, or none came back, within the bus's timeout. It
	may have done what was asked.

*-EACCES*, *-EDQUOT*
	On a shared bus, the user lacks the right, or is past a quota.

*-EINVAL*
	A name or a setting is wrong, or the *size* of a struct is not set.

*-E2BIG*
	A struct uses a field of a later version, or a list of users is too long.

*-EPROTO*
	The daemon has another protocol.

*-EMFILE*, *-ENFILE*, *-ENOMEM*
	This process or the daemon has no descriptors or memory left. Other errors
	of their system calls come as they are.

*-ECHILD*
	The handle was inherited through a fork.

# SEE ALSO

*lanebus*(1), *lanebusd.conf*(5), *lanebusd*(8)

The guides and examples are in @DOCDIR@. There, _cpp.md_ describes the C++
interface, *<lanebus.hpp>*.
