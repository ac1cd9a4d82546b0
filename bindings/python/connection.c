#include "connection.h"

#include "arguments.h"
#include "waits.h"

bool connection_enter(struct connection *connection)
{
    if (!connection->is_open) {
        raise_error(EBADF, "the bus is closed");
        return false;
    }
    connection->users++;
    return true;
}

static void close_if_unused(struct connection *connection)
{
    if (!connection->is_open && !connection->users)
        lanebus_close(&connection->bus);
}

int connection_leave(struct connection *connection, int r)
{
    connection->users--;
    close_if_unused(connection);
    return r;
}

static PyObject *connect_to_bus(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    struct lanebus_options options = { .size = sizeof options };
    const char *directory;
    if (!PyArg_ParseTuple(args, "yO&O&", &directory, to_option_ns, &options.timeout_ns,
                          to_option_ns, &options.wait_ns))
        return NULL;
    options.directory = directory[0] ? directory : NULL;
    struct connection *self = (struct connection *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    bool dropped = gil_drop();
    int r = lanebus_connect(&options, &self->bus);
    gil_retake(dropped);
    self->is_open = true;
    if (checked(r) < 0)
        Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *close_connection(struct connection *self, PyObject *Py_UNUSED(args))
{
    self->is_open = false;
    close_if_unused(self);
    return none();
}

static void dealloc(struct connection *self)
{
    self->is_open = false;
    close_if_unused(self);
    object_free(self);
}

static PyMethodDef methods[] = {
    { "close", METHOD(close_connection), METH_NOARGS },
    { "configure", METHOD(admin_configure), METH_VARARGS },
    { "settings", METHOD(admin_settings), METH_O },
    { "delete", METHOD(admin_delete), METH_O },
    { "stat", METHOD(admin_stat), METH_O },
    { "purge", METHOD(admin_purge), METH_VARARGS },
    { "retry", METHOD(admin_retry), METH_VARARGS },
    { "unsubscribe", METHOD(admin_unsubscribe), METH_VARARGS },
    { 0 },
};

PyType_Spec connection_spec = {
    .name = "lanebus._core.Connection",
    .basicsize = sizeof(struct connection),
    .flags = Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){ { Py_tp_new, connect_to_bus },
                              { Py_tp_dealloc, dealloc },
                              { Py_tp_methods, methods },
                              { 0 } },
};
