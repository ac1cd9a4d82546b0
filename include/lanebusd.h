/* The lanebus daemon as a library: runs a bus on a thread of the caller's.
 *
 * It sets no signal handler unless asked, and leaves the umask, the limits and the standard streams
 * alone. Several buses can run in one process, each on its own thread. */
#ifndef LANEBUSD_H
#define LANEBUSD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Its strings last for the callback. They may quote users' names, which need not be UTF-8. */
struct lanebusd_event {
    int level;           /* as in syslog: LOG_ERR, LOG_WARNING, LOG_INFO or LOG_DEBUG */
    const char *name;    /* as in "journal-failed" */
    const char *channel; /* NULL if it is about none */
    const char *text;    /* one line, without control characters */
};

enum lanebusd_io {
    LANEBUSD_IO_BEST, /* io_uring, or epoll where the host refuses that */
    LANEBUSD_IO_URING,
    LANEBUSD_IO_EPOLL,
};

/* A zero in a field selects the default. The descriptors stay the caller's. */
struct lanebusd_options {
    size_t size;                 /* sizeof(struct lanebusd_options) */
    const char *directory;       /* default: as for lanebus_connect() */
    const char *state_directory; /* default: $LANEBUS_STATE_DIR, else in the XDG state folder */
    const char *config_file;     /* default: none */
    int64_t io;                  /* enum lanebusd_io */
    const int *stop_fd;          /* the run ends once this is readable; it is not read */
    const int *listener_fd;      /* a SOCK_SEQPACKET socket that listens at DIRECTORY/socket */

    /* 1: handle SIGBUS, and so survive a client that truncates a channel. Other faults go to the
     * earlier handler. A bus that is shared between users needs it. */
    int64_t catch_sigbus;

    /* Called once clients can connect. A negative errno ends the run. */
    int (*on_ready)(void *context, const char *directory);

    /* Called from any of the daemon's threads, at times from several at once. */
    void (*on_event)(void *context, const struct lanebusd_event *event);
    void *context;

    /* 1: call malloc_trim() within a second of freeing a channel, to give its memory back. */
    int64_t trim_heap;
};

/* Serves until `stop_fd` is readable or a client calls lanebus_stop_daemon(), and returns 0.
 * -EADDRINUSE: another daemon has the bus. -EINVAL: a wrong option or config file.
 * `options` may be NULL. Neither callback may wait for this bus. */
int lanebusd_run(const struct lanebusd_options *options);

/* The cause of this thread's latest failed run. */
const char *lanebusd_last_error(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
