/* A bus handle. Closing it takes effect when its last user has left, so nothing dangles. */
#pragma once

#include "core.h"

struct connection {
    PyObject ob_base;
    struct lanebus *bus;
    size_t users; /* calls in progress, producers and consumers */
    bool is_open;
};

bool connection_enter(struct connection *connection);

/* Passes `r` on. */
int connection_leave(struct connection *connection, int r);

/* admin.c */
PyObject *admin_configure(struct connection *self, PyObject *args);
PyObject *admin_settings(struct connection *self, PyObject *name);
PyObject *admin_delete(struct connection *self, PyObject *name);
PyObject *admin_stat(struct connection *self, PyObject *name);
PyObject *admin_purge(struct connection *self, PyObject *args);
PyObject *admin_retry(struct connection *self, PyObject *args);
PyObject *admin_unsubscribe(struct connection *self, PyObject *args);
