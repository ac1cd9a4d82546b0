lanebusd(8) "lanebus @VERSION@"

# NAME

lanebusd - the daemon of a lanebus message bus

# SYNOPSIS

*lanebusd* [_OPTION_]...

# DESCRIPTION

Runs one bus, in the foreground, until SIGINT, SIGTERM, SIGHUP or *lanebus
stop*.

It can be killed or restarted under load: clients go on with their open
channels, and the next daemon adopts those. A signal leaves all messages in
shared memory. *lanebus stop* also removes the channels that have no clients,
apart from what they have on disk.

# OPTIONS

*-d*, *--dir* _FOLDER_
	The bus folder, with a path of at most 84 bytes. Default: *$LANEBUS_DIR*,
	else *$XDG_RUNTIME_DIR/lanebus*, else */tmp/lanebus-UID*.

*-s*, *--state-dir* _FOLDER_
	Where persistent channels are kept. Default: *$LANEBUS_STATE_DIR*, else a
	folder of this bus's own in *$XDG_STATE_HOME/lanebus* or
	*~/.local/state/lanebus*.

*-c*, *--config* _FILE_
	See *lanebusd.conf*(5).

*-i*, *--io* uring|epoll
	The event loop. Default: *io_uring*, or epoll where the host refuses that.

*-b*, *--background*
	Detach once the bus is up, and log to the file *log* in the bus folder.

*--log-format* text|json|journal
	Lines of text (the default) or of JSON on stderr, or entries in systemd's
	journal, with the fields *LANEBUS_EVENT* and *LANEBUS_CHANNEL*.

*--log-level* error|warning|info|debug
	Default: info.

*-?*, *--help*, *--usage*, *-V*, *--version*
	Describe the program.

# SYSTEMD

*lanebusd.socket* starts *lanebusd.service* for the first client. The system bus
is for the group *lanebus*:

```
sudo systemctl enable --now lanebusd.socket
sudo usermod -aG lanebus "$USER"    # and log in again
export LANEBUS_DIR=/run/lanebus
```

The user units run each user's default bus. It survives a logout only with
lingering:

```
systemctl --user enable --now lanebusd.socket
loginctl enable-linger
```

# EXIT STATUS

0 after a clean stop, 1 on failure, 2 on misuse, and 3 if another daemon has the
bus.

# FILES

/dev/shm/lanebus-\*
	Two sparse objects for each channel. *du*(1) shows how much is backed.

/run/lanebus, /var/lib/lanebus, @SYSCONFDIR@/lanebus/lanebusd.conf
	The folder, the state and the config file of the system bus.

# SEE ALSO

*lanebus*(1), *lanebusd_run*(3), *lanebusd.conf*(5), *lanebus*(7)

*daemon.md*, *systemd.md* and *containers.md* in @DOCDIR@.
