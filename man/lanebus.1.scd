lanebus(1) "lanebus @VERSION@"

# NAME

lanebus, lanebus-bridge - send, receive and watch messages on a shared-memory bus

# SYNOPSIS

*lanebus* _COMMAND_ [_OPTION_]... [_ARGUMENT_]...

# DESCRIPTION

_NAME_ is a channel. A _DURATION_ is 0, *forever*, or a number with ns, us, ms,
s, m, h or d. Put *--* before an argument that starts with a dash.

Each setting of *lanebus*(7) is an option of *create*, *set*, *pub*, *sub*,
*record* and *replay*, as in *--when-full oldest*. With the last four, a new
channel gets them, and an existing one must have them. *set* cannot change a
fixed one.

Every command takes *--help*, *--usage* and *--version*.

# COMMANDS

## pub NAME [MESSAGE]...

Sends each _MESSAGE_, or else each line of stdin. Only the newline is taken off:
a CR or a BOM is sent. It stops at the first message that is refused. It waits
for the disk under *persist=all*, and for acknowledgements under *confirm=yes*.

*--priority* _N_, *--ttl* _DURATION_
	Those of the messages. Default: the channel's.

*--property* _NAME_[:_TYPE_]=_VALUE_
	Gives each message a property; may be repeated. _TYPE_ is string (the
	default), bool, int, double, or bytes in hex.

*--delivery-mode* persistent|transient
	Default: persistent if the channel has *persist=all*.

*--transaction*
	Sends all the messages, at the end of the input, or none.

*--file* _FILE_
	Sends the file as one message; - is stdin.

*--framing* lines|netstring
	How stdin is split. A netstring, as in "5:hello,", can hold any bytes.

*--wait-for* _N_
	First waits until _N_ consumers are attached.

*--timeout* _DURATION_
	Limits the waits for consumers and acknowledgements (default: for ever), and
	each wait for room or the disk (default: 10s).

*--queue*
	Short for *--kind queue*.

## sub NAME

Prints the messages, one per line, and acknowledges each once it is written.

*--count* _N_, *--timeout* _DURATION_
	Ends after _N_ messages, or after that long without one.

*--subscription* _NAME_
	Resumes or shares a topic's subscription of that name.

*--exec* _COMMAND_
	Runs it with *sh*(1) for each message, which is its stdin. Status 0
	acknowledges the message; any other gives it back.

*--reply*
	Answers each request with that command's output.

*--lossy*
	Skips ahead rather than hold a full channel back.

*--depth* _N_
	Takes only the newest _N_ of each priority. Implies *--lossy*.

*--framing* lines|netstring, *--json*
	How messages are written. JSON has their priority, time, sender and
	properties too.

*--queue*
	Short for *--kind queue*.

## request NAME [MESSAGE]

Sends _MESSAGE_, or else all of stdin, and prints the reply. It fails at once if
nobody serves the channel.

*--timeout* _DURATION_
	Default: 10s.

*--priority* _N_, *--property* _NAME_[:_TYPE_]=_VALUE_
	As for *pub*.

*--framing* lines|netstring, *--json*
	As for *sub*.

## peek NAME

Prints stored messages without taking them.

*--subscription* _NAME_, *--parked*
	Only that subscription's, or only those that used up *max-deliveries*.

*--count* _N_, *--framing* lines|netstring, *--json*
	As for *sub*.

## list

Prints one line for each channel, or with *--json* an array.

## stat NAME

Shows a channel's settings, journal, depth by priority, losses by cause, and
each subscription with its processes. *--json* gives one object.

## top

Watches the channels' rates, depths and losses, and names the subscription that
holds each back. The arrow keys select a channel, Enter gives it the whole
screen, s changes the order, / filters, Esc goes back, and q quits.

*--interval* _DURATION_
	The time between samples. Default: 1s.

*--sort* trouble|rate|fill|age|loss|name
	Default: trouble.

*--filter* _TEXT_
	Only channels with that in their name, or in a subscription's or a
	consumer's.

*--once*
	Prints the table after one interval, and ends. This is the default without a
	terminal.

## metrics

Prints the figures of every channel, lane, subscription and consumer in
Prometheus's text format.

## record NAME... -o FILE

Writes the channels' messages, with their priorities, properties, senders and
timing, until SIGINT or SIGTERM. Like any consumer, it holds a full channel
back. A queue needs *--lossy* or *--drain*.

*-o*, *--output* _FILE_
	The recording; - is stdout.

*--force*
	Replaces the file if it exists.

*--lossy*
	Skips ahead rather than hold a channel back, and leaves a queue's messages
	to its workers.

*--drain*
	Takes a queue's messages as a worker, so that no other gets them.

*--count* _N_, *--timeout* _DURATION_, *--subscription* _NAME_, *--queue*
	As for *sub*.

## replay FILE

Sends a recording's messages again, with their priorities, properties and
timing; - is stdin. One that was cut short is replayed up to the cut. Damaged
parts are left out, and the exit status is then 1.

*--speed* _FACTOR_
	As in 2 or 0.5, or *max* for no pauses. Default: 1.

*--channel* _NAME_
	Only this channel; may be repeated.

*--to* _NAME_
	Sends the *--channel* before this option, or else everything, to that
	channel instead.

*--wait-for* _N_, *--ttl* _DURATION_, *--timeout* _DURATION_, *--queue*
	As for *pub*.

*--print*
	Sends nothing, and prints the messages. *--json* and *--framing* are as for
	*sub*.

*--info*
	Sends nothing, and prints a line for each channel.

## bridge

Carries channels between buses through a NATS server: queues and topics with
*persist=all* through JetStream, and other topics through core NATS. Create the
channels first. It waits for the server, reconnects for ever, reports losses on
stderr, and ends on SIGINT or SIGTERM. It runs the program *lanebus-bridge*,
which is built only with libnats. _@DOCDIR@/bridge.md_ has the guarantees and
the headers.

*--name* _BUS_
	This bus's name. It must be no other's, and the same at each start.

*--out* _NAME_, *--in* _NAME_, *--both* _NAME_
	A channel and its way; each may be repeated. A queue goes only one way.

*--prefix* _SUBJECT_
	What subjects start with. Default: lanebus.

*--lossy*
	Never holds a transient topic back; skips, and counts that.

*--ack-wait* _DURATION_
	When JetStream delivers again what a dead bridge held. Default: 10s.

*-s*, *--server* _URL_
	Or several, with commas. Else *NATS_URL*; there is no default.

*--user* _USER_, *--password* _PASSWORD_, *--token* _TOKEN_
	Else *NATS_USER*, *NATS_PASSWORD* and *NATS_TOKEN*, which other users cannot
	read.

*--creds* _FILE_, *--nkey* _FILE_
	A user's JWT and seed, or only a seed. Else *NATS_CREDS* and *NATS_NKEY*.

*--tlscert* _FILE_, *--tlskey* _FILE_, *--tlsca* _FILE_
	The bridge's certificate and key, and the authorities to trust. Else
	*NATS_CERT*, *NATS_KEY* and *NATS_CA*.

## bench

Measures one-way latency and throughput between two processes, on a private bus
and on a Unix socket.

*--tests* _LIST_
	Some of polling,sleeping,throughput. Default: all.

*--duration* _DURATION_
	Of each test on each transport. Default: 500ms.

*--size* _BYTES_
	Of each message, from 8 to 8MiB. Default: 64.

*--rate* _N_
	Messages per second in the latency tests. Default: 10000.

*--cpus* _A_[,_B_]
	Pins the producer to CPU _A_, and the consumer to _B_ or else _A_.

*--json* _FILE_, *--svg* _FILE_
	Writes the results, or a plot of latency by percentile; - is stdout.

## create NAME

Makes a channel that stays until it is deleted. Repeating it with the same
settings succeeds. *--queue* is short for *--kind queue*.

## set NAME --SETTING VALUE...

Changes a live channel: all the settings given, or none.

## delete NAME

Deletes a channel. Its consumers still get what was stored.

## purge NAME

Drops the stored messages that no consumer holds. *--subscription* and
*--parked* are as for *peek*.

## retry NAME

Has parked messages delivered again: all, or those of one *--subscription*.

## unsubscribe NAME SUBSCRIPTION

Deletes a named subscription that has no consumers, with what waits for it.

## check [STATE_FOLDER]

Checks the journals of persistent channels, and fails if one is damaged. It only
reads; stop the daemon first. *--json* gives one object.

## stop

Ends the daemon, and the channels that have no clients, apart from what they
have on disk.

# ENVIRONMENT

*LANEBUS_DIR*
	The bus folder; /run/lanebus for the system bus. Default:
	*$XDG_RUNTIME_DIR/lanebus*, else */tmp/lanebus-UID*. Unless it is set,
	*pub*, *sub*, *create*, *record*, *replay* and *bridge* start a daemon if
	none runs.

*LANEBUS_STATE_DIR*
	The state folder, for *check* and for a daemon that is started.

The command of *--exec* gets the facts of its message in *LANEBUS_CHANNEL*,
*LANEBUS_SIZE*, *LANEBUS_PRIORITY*, *LANEBUS_DELIVERIES*,
*LANEBUS_MAYBE_REDELIVERED*, *LANEBUS_MISSED*, *LANEBUS_HISTORY*,
*LANEBUS_SENDER*, *LANEBUS_SERIAL*, *LANEBUS_TIME_NS*, *LANEBUS_PID*,
*LANEBUS_UID*, and *LANEBUS_PROPERTY_NAME* for each property.

# EXIT STATUS

0 on success, 1 on failure, and 2 if the command line is wrong.

# EXAMPLES

```
lanebus sub alarms --count 1 &
lanebus pub alarms --wait-for 1 --priority 9 'pump 3 is dry'
```

A pool of workers:

```
lanebus create jobs --queue --ack-timeout 1m
lanebus sub jobs --exec 'gzip -- "$(cat)"' &
find . -name '*.log' | lanebus pub jobs
```

# SEE ALSO

*lanebus*(7), *lanebusd*(8)

*cli.md* in @DOCDIR@ describes each command's output.
