/* What producers and consumers share: one call at a time, and a close that is safe at any time.
 * The library's handle is closed only when no call runs on it and no view points into its channel.
 * The GIL guards every field. */
#pragma once

#include "connection.h"
#include "exports.h"

struct handle {
    PyObject ob_base;
    struct connection *connection; /* set for as long as one of these two is: */
    struct lanebus_producer *producer;
    struct lanebus_consumer *consumer;
    PyObject *channel;
    size_t viewed; /* messages that have views */
    unsigned fork_count;
    bool is_open, is_busy;
};

/* The caller opens the library's handle, and passes the result to handle_opened(). */
struct handle *handle_new(PyTypeObject *type, struct connection *connection, const char *channel);
PyObject *handle_opened(struct handle *handle, int r);

void handle_dealloc(struct handle *handle);
void handle_close_if_unused(struct handle *handle);

/* Raises the reason why a call cannot start. */
void handle_refuse(const struct handle *handle);

static inline bool handle_is_live(const struct handle *handle)
{
    return handle->is_open && handle->fork_count == fork_count;
}

static inline bool handle_is_free(const struct handle *handle)
{
    return handle_is_live(handle) && !handle->is_busy;
}

static inline bool handle_enter(struct handle *handle)
{
    if (!handle_is_free(handle)) {
        handle_refuse(handle);
        return false;
    }
    handle->is_busy = true;
    return true;
}

/* Passes `r` on. If a close interrupted the call, it raises that. */
static inline int handle_leave(struct handle *handle, int r)
{
    handle->is_busy = false;
    if (!handle->is_open) {
        handle_close_if_unused(handle);
        if (r == -EINTR && !PyErr_Occurred())
            handle_refuse(handle);
    }
    return r;
}
