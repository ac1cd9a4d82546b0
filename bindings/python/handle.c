#include "handle.h"

struct handle *handle_new(PyTypeObject *type, struct connection *connection, const char *channel)
{
    struct handle *handle = (struct handle *)PyType_GenericAlloc(type, 0);
    if (!handle || (channel && !(handle->channel = decode_text(channel, strlen(channel)))) ||
        !connection_enter(connection)) {
        Py_XDECREF((PyObject *)handle);
        return NULL;
    }
    handle->connection = (struct connection *)Py_NewRef((PyObject *)connection);
    handle->fork_count = fork_count;
    handle->is_busy = true;
    return handle;
}

PyObject *handle_opened(struct handle *handle, int r)
{
    handle->is_busy = false;
    if (checked(r) == 0 && !handle->connection->is_open)
        raise_error(EBADF, "the bus was closed meanwhile");
    handle->is_open = !PyErr_Occurred();
    if (!handle->is_open)
        Py_CLEAR(handle);
    return (PyObject *)handle;
}

void handle_close_if_unused(struct handle *handle)
{
    if (handle->is_open || handle->is_busy || handle->viewed || !handle->connection)
        return;
    lanebus_producer_close(&handle->producer);
    lanebus_consumer_close(&handle->consumer);
    connection_leave(handle->connection, 0);
    Py_CLEAR(handle->connection);
}

void handle_dealloc(struct handle *handle)
{
    handle->is_open = false;
    handle_close_if_unused(handle);
    Py_XDECREF(handle->channel);
    object_free(handle);
}

void handle_refuse(const struct handle *handle)
{
    if (!handle->is_open)
        raise_error(EBADF, "this producer or consumer is closed");
    else if (handle->fork_count != fork_count)
        raise_error(ECHILD,
                    "this handle was opened before a fork; the child must connect for itself");
    else
        raise_error(EBUSY, "another call is in progress; a producer or a consumer belongs to one "
                           "thread at a time");
}

static PyObject *interrupt(struct handle *self, PyObject *Py_UNUSED(args))
{
    if (handle_is_live(self) && self->producer)
        lanebus_producer_interrupt(self->producer);
    else if (handle_is_live(self))
        lanebus_consumer_interrupt(self->consumer);
    return none();
}

static PyObject *close_handle(struct handle *self, PyObject *args)
{
    PyObject *result = interrupt(self, args);
    self->is_open = false;
    handle_close_if_unused(self);
    return result;
}

static PyObject *get_fd(struct handle *self, PyObject *Py_UNUSED(args))
{
    if (!handle_enter(self))
        return NULL;
    int fd =
        self->producer ? lanebus_producer_fd(self->producer) : lanebus_consumer_fd(self->consumer);
    return checked(handle_leave(self, fd)) < 0 ? NULL : PyLong_FromLong(fd);
}

static PyObject *get_channel(struct handle *self, void *Py_UNUSED(closure))
{
    return Py_NewRef(self->channel ? self->channel : Py_None);
}

static PyObject *get_closed(struct handle *self, void *Py_UNUSED(closure))
{
    return PyBool_FromLong(!self->is_open);
}

static PyMethodDef methods[] = {
    { "close", METHOD(close_handle), METH_NOARGS },
    { "interrupt", METHOD(interrupt), METH_NOARGS,
      "Make the call that waits now, or the next that would, fail with EINTR." },
    { "fileno", METHOD(get_fd), METH_NOARGS,
      "A descriptor that is readable while there may be a message, or room for one." },
    { 0 },
};

static PyGetSetDef attributes[] = {
    { "channel", (getter)get_channel },
    { "closed", (getter)get_closed },
    { 0 },
};

PyType_Spec handle_spec = {
    .name = "lanebus._core.Handle",
    .basicsize = sizeof(struct handle),
    .flags = SEALED | Py_TPFLAGS_BASETYPE,
    .slots = (PyType_Slot[]){ { Py_tp_dealloc, handle_dealloc },
                              { Py_tp_methods, methods },
                              { Py_tp_getset, attributes },
                              { 0 } },
};
