#include "consumer.h"

#include "arguments.h"
#include "message.h"

#define BATCH_MAX 65536

static PyObject *open_consumer(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    struct connection *connection;
    SCOPED_TEXT channel = { 0 }, subscription = { 0 }, label = { 0 };
    struct lanebus_settings settings;
    struct lanebus_consumer_options o = { .size = sizeof o,
                                          .settings = &settings,
                                          .manual_ack = 1 };
    if (!PyArg_ParseTuple(args, "O!O&O&LO&O&O&LLLLL", connection_type, &connection, to_text,
                          &channel, to_settings, &settings, &o.if_missing, to_option_ns, &o.wait_ns,
                          to_optional_text, &subscription, to_optional_text, &label, &o.lossy,
                          &o.depth, &o.browse, &o.spin, &o.direct_wake))
        return NULL;
    o.subscription = subscription.chars;
    o.label = label.chars;
    struct handle *handle = handle_new(type, connection, channel.chars);
    if (!handle)
        return NULL;
    return handle_opened(
        handle, lanebus_consumer_open(connection->bus, channel.chars, &o, &handle->consumer));
}

static bool read_reception(PyObject *const *args, Py_ssize_t count, PyObject *names,
                           Py_ssize_t required, struct reception *how)
{
    PyObject *given[KEYWORDS] = { 0 };
    if (!read_arguments(args, count, names, required, KEY(TIMEOUT) | KEY(COPY), given) ||
        !to_nanoseconds(given[KEY_TIMEOUT], &how->timeout_ns))
        return false;
    int copies = given[KEY_COPY] ? PyObject_IsTrue(given[KEY_COPY]) : true;
    how->copies = copies;
    return copies >= 0;
}

static bool begin_receive(struct consumer *self)
{
    if (self->handle.viewed && handle_is_free(&self->handle)) {
        PyErr_SetString(PyExc_BufferError,
                        "release the views of earlier messages before receiving again");
        return false;
    }
    if (!handle_enter(&self->handle))
        return false;
    self->receives++;
    return true;
}

static void end_receive(struct consumer *self, int r)
{
    if (handle_leave(&self->handle, r) < 0 && r != -EAGAIN)
        checked(r);
}

PyObject *consumer_receive(struct consumer *self, struct reception how)
{
    struct lanebus_message raw;
    if (!begin_receive(self))
        return NULL;
    int r = lanebus_receive(self->handle.consumer, &raw, how.timeout_ns);
    PyObject *message = r == 0 ? message_new(self, &raw, how.copies) : NULL;
    end_receive(self, r);
    return message;
}

static PyObject *or_timeout(PyObject *result)
{
    return result || PyErr_Occurred() ? result : raise_error(EAGAIN, "no message came in time");
}

static PyObject *receive(struct consumer *self, PyObject *const *args, Py_ssize_t count,
                         PyObject *names)
{
    struct reception how;
    return read_reception(args, count, names, 0, &how) ? or_timeout(consumer_receive(self, how))
                                                       : NULL;
}

static PyObject *list_messages(struct consumer *self, const struct lanebus_message *raw, int count,
                               bool copies)
{
    PyObject *list = PyList_New(count);
    for (int i = 0; list && i < count; i++) {
        PyObject *message = message_new(self, &raw[i], copies);
        if (!message || PyList_SetItem(list, i, message) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *receive_batch(struct consumer *self, PyObject *const *args, Py_ssize_t count,
                               PyObject *names)
{
    struct reception how;
    if (!read_reception(args, count, names, 1, &how))
        return NULL;
    size_t limit = PyLong_AsSize_t(args[0]);
    if (PyErr_Occurred())
        return NULL;
    limit = Py_MIN(limit, BATCH_MAX);
    struct lanebus_message *raw = PyMem_Malloc(limit * sizeof *raw);
    if (!raw)
        return PyErr_NoMemory();
    PyObject *list = NULL;
    if (begin_receive(self)) {
        int r = lanebus_receive_batch(self->handle.consumer, raw, limit, how.timeout_ns);
        list = r > 0 ? list_messages(self, raw, r, how.copies) : NULL;
        end_receive(self, r);
    }
    PyMem_Free(raw);
    return or_timeout(list);
}

static PyObject *messages(struct consumer *self, PyObject *const *args, Py_ssize_t count,
                          PyObject *names)
{
    struct reception how;
    return read_reception(args, count, names, 0, &how) ? loop_new(self, how) : NULL;
}

static PyObject *ack_all(struct consumer *self, PyObject *Py_UNUSED(args))
{
    struct handle *handle = &self->handle;
    if (handle->viewed && handle_is_free(handle)) /* a failed job may be waiting to go back */
        return PyErr_Format(PyExc_BufferError, "release the views of its messages first");
    if (!handle_enter(handle))
        return NULL;
    self->acks_of_all++;
    return none_or_raise(handle_leave(handle, lanebus_ack_all(handle->consumer)));
}

static PyObject *get_missed(struct handle *self, void *Py_UNUSED(closure))
{
    if (!handle_enter(self))
        return NULL;
    uint64_t missed = lanebus_consumer_missed(self->consumer);
    handle_leave(self, 0);
    return PyLong_FromUnsignedLongLong(missed);
}

static PyMethodDef methods[] = {
    { "receive", METHOD(receive), METH_FASTCALL | METH_KEYWORDS,
      "receive($self, /, timeout=None, *, copy=True)\n--\n\n"
      "Wait for the next message, or raise Timeout." },
    { "receive_batch", METHOD(receive_batch), METH_FASTCALL | METH_KEYWORDS,
      "receive_batch($self, limit, /, timeout=None, *, copy=True)\n--\n\n"
      "Wait for one message, and add others that wait." },
    { "messages", METHOD(messages), METH_FASTCALL | METH_KEYWORDS,
      "messages($self, /, timeout=None, *, copy=True)\n--\n\n"
      "Iterate until none comes in time. Each step acknowledges the message before it." },
    { "ack_all", METHOD(ack_all), METH_NOARGS, "Acknowledge every message that it holds." },
    { 0 },
};

static PyGetSetDef attributes[] = { { "missed", (getter)get_missed }, { 0 } };

PyType_Spec consumer_spec = {
    .name = "lanebus._core.Consumer",
    .basicsize = sizeof(struct consumer),
    .flags = EXTENSIBLE,
    .slots = (PyType_Slot[]){ { Py_tp_new, open_consumer },
                              { Py_tp_dealloc, handle_dealloc },
                              { Py_tp_methods, methods },
                              { Py_tp_getset, attributes },
                              { 0 } },
};
