/* Acknowledges a message, gives it back, or keeps it longer. */
#include "arguments.h"
#include "message.h"

static struct handle *enter_holder(const struct message *self)
{
    if (!self->raw.receipt) {
        raise_error(ENOTSUP, "this message needs no acknowledgement; those of queues, named "
                             "subscriptions and confirm=yes do");
        return NULL;
    }
    return handle_enter(&self->consumer->handle) ? &self->consumer->handle : NULL;
}

PyObject *settle_ack(struct message *self, PyObject *Py_UNUSED(args))
{
    if (!self->raw.receipt)
        return none();
    struct handle *holder = enter_holder(self);
    if (!holder)
        return NULL;
    self->is_settled = true;
    return none_or_raise(handle_leave(holder, lanebus_ack(holder->consumer, &self->raw)));
}

static int give_back(struct message *self)
{
    self->is_settled = true;
    self->receive = 0;
    return lanebus_give_back(self->consumer->handle.consumer, &self->raw);
}

PyObject *settle_give_back(struct message *self, PyObject *Py_UNUSED(args))
{
    if (self->views)
        return PyErr_Format(PyExc_BufferError,
                            "release this message's views before giving it back");
    struct handle *holder = enter_holder(self);
    return holder ? none_or_raise(handle_leave(holder, give_back(self))) : NULL;
}

PyObject *settle_extend(struct message *self, PyObject *seconds)
{
    int64_t ns;
    struct handle *holder = to_nanoseconds(seconds, &ns) ? enter_holder(self) : NULL;
    if (!holder)
        return NULL;
    return none_or_raise(handle_leave(holder, lanebus_extend(holder->consumer, &self->raw, ns)));
}

void settle_abandon(struct message *self)
{
    self->is_abandoned = true;
    if (message_needs_ack(self) && !self->views && handle_is_free(&self->consumer->handle))
        give_back(self);
}

PyObject *settle_on_exit(struct message *self, PyObject *args)
{
    PyObject *type, *error, *traceback;
    if (!PyArg_UnpackTuple(args, "__exit__", 3, 3, &type, &error, &traceback))
        return NULL;
    if (type != Py_None)
        settle_abandon(self);
    else if (message_needs_ack(self) && !self->is_abandoned)
        return settle_ack(self, NULL);
    return none();
}
