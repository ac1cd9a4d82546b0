/* A producer. Its sends are in send.c. */
#pragma once

#include "handle.h"

struct producer {
    struct handle handle;
    struct lanebus_properties *properties; /* reused by every send that has some */
};

typedef PyObject *send_method(struct producer *self, PyObject *const *args, Py_ssize_t count,
                              PyObject *names);
send_method send_one, send_named, send_many, send_request, send_reply;
