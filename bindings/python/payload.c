/* Access to a message's payload. While a borrowed one has views, its consumer refuses to receive or
 * to give it back, and puts off its close. Once the loan has ended there are no new views. */
#include "message.h"

static bool is_borrowed(const struct message *self)
{
    return self->receive && self->receive == self->consumer->receives &&
           handle_is_live(&self->consumer->handle);
}

PyObject *payload_data(struct message *self, void *Py_UNUSED(closure))
{
    if (!self->data && is_borrowed(self))
        self->data = PyBytes_FromStringAndSize(self->raw.data, (Py_ssize_t)self->raw.size);
    else if (!self->data)
        PyErr_SetString(PyExc_BufferError, "this payload was not copied, and is gone after a "
                                           "receive, a give-back, a close or a fork");
    return Py_XNewRef(self->data);
}

int payload_lend(struct message *self, Py_buffer *view, int flags)
{
    if (!is_borrowed(self)) {
        PyObject *data = payload_data(self, NULL);
        view->obj = NULL;
        int r = data ? PyObject_GetBuffer(data, view, flags) : -1;
        Py_XDECREF(data);
        return r;
    }
    if (PyBuffer_FillInfo(view, (PyObject *)self, (void *)self->raw.data,
                          (Py_ssize_t)self->raw.size, true, flags) < 0)
        return -1;
    if (self->views++ == 0) {
        exports_add(&self->exported, self->raw.data, self->raw.size);
        self->consumer->handle.viewed++;
    }
    return 0;
}

void payload_return(struct message *self, Py_buffer *Py_UNUSED(view))
{
    if (--self->views > 0)
        return;
    exports_remove(&self->exported);
    if (self->is_abandoned)
        settle_abandon(self);
    self->consumer->handle.viewed--;
    handle_close_if_unused(&self->consumer->handle);
}
