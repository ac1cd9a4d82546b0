/* The real daemon on a private bus, in the thread of its clients: it takes a turn whenever the
 * library would wait for it. All its files and its shared memory are in one folder in $TMPDIR. */
#pragma once

#include "daemon/server.h"
#include "tests/fuzz/fuzz.h"

struct rig {
    struct server server;
    struct lanebus *bus;
    char folder[64], bus_folder[80]; /* the first is the state folder too */
};

extern struct rig rig;
extern _Thread_local bool rig_is_in_daemon;

/* Makes the folder if need be, and writes a file there for the next daemon to find. */
void rig_put_file(const char *name, const void *data, size_t size);

/* Starts a daemon and connects `bus`. */
void rig_open(void);

/* Empties the folder, and fails if a descriptor has leaked. */
void rig_close(void);

/* The daemon serves one request of each connection, and its timers. */
void rig_turn(void);
void rig_restart(void);

/* Makes times to live, and the daemon's timers, jump ahead. */
void rig_pass_time(int64_t ns);

/* A message and its properties have to lie in shared memory. */
void rig_check_message(const struct lanebus_message *message);

/* Whatever the input did, the bus still carries a message on a new channel. */
void rig_check_bus(void);
