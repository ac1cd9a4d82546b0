/* The iterator of a `for` loop. Coming back for more is the only sign that the body succeeded, so
 * that acknowledges a message, and dropping the iterator gives it back. */
#include "message.h"

struct loop {
    PyObject ob_base;
    struct consumer *consumer;
    struct reception how;
    struct message *current; /* if it has a receipt */
};

PyObject *loop_new(struct consumer *consumer, struct reception how)
{
    if (!handle_is_live(&consumer->handle)) {
        handle_refuse(&consumer->handle);
        return NULL;
    }
    struct loop *self = (struct loop *)PyType_GenericAlloc(loop_type, 0);
    if (self) {
        self->consumer = (struct consumer *)Py_NewRef((PyObject *)consumer);
        self->how = how;
    }
    return (PyObject *)self;
}

static bool finish_current(struct loop *self)
{
    struct handle *handle = &self->consumer->handle;
    if (!handle_enter(handle))
        return false;
    struct message *message = self->current;
    /* If this is too late the message is on its way again, which is no reason to end the loop. */
    if (message_needs_ack(message) && !message->is_abandoned) {
        lanebus_ack(handle->consumer, &message->raw);
        message->is_settled = true;
    }
    Py_CLEAR(self->current);
    handle_leave(handle, 0);
    return true;
}

static PyObject *next(struct loop *self)
{
    const struct handle *handle = &self->consumer->handle;
    /* Nothing else runs signal handlers in a loop of C's, such as that of list(). */
    if (PyErr_CheckSignals() < 0 || !handle->is_open || (self->current && !finish_current(self)))
        return NULL;
    struct message *message = (struct message *)consumer_receive(self->consumer, self->how);
    if (message && message->raw.receipt)
        self->current = (struct message *)Py_NewRef((PyObject *)message);
    if (!message && !handle->is_open && PyErr_ExceptionMatches(PyExc_OSError))
        PyErr_Clear();
    return (PyObject *)message;
}

static void dealloc(struct loop *self)
{
    if (self->current)
        settle_abandon(self->current);
    Py_XDECREF((PyObject *)self->current);
    Py_DECREF(self->consumer);
    object_free(self);
}

PyType_Spec loop_spec = {
    .name = "lanebus._core.Loop",
    .basicsize = sizeof(struct loop),
    .flags = SEALED,
    .slots = (PyType_Slot[]){ { Py_tp_iter, PyObject_SelfIter },
                              { Py_tp_iternext, next },
                              { Py_tp_dealloc, dealloc },
                              { 0 } },
};
