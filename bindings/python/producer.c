#include "producer.h"

#include "arguments.h"
#include "describe.h"
#include "waits.h"

#define FAILURES_MAX 64

static PyObject *open_producer(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    struct connection *connection;
    SCOPED_TEXT channel = { 0 };
    struct lanebus_settings settings;
    struct lanebus_producer_options options = { .size = sizeof options };
    int64_t timeout_ns;
    int is_pipelined;
    if (!PyArg_ParseTuple(args, "O!O&O&LO&O&p", connection_type, &connection, to_optional_text,
                          &channel, to_settings, &settings, &options.if_missing, to_option_ns,
                          &options.wait_ns, to_nanoseconds, &timeout_ns, &is_pipelined))
        return NULL;
    options.settings = settings.stated ? &settings : NULL;
    struct handle *handle = handle_new(type, connection, channel.chars);
    if (!handle)
        return NULL;
    int r = lanebus_producer_open(connection->bus, channel.chars, &options, &handle->producer);
    if (r == 0)
        r = lanebus_producer_set_timeout(handle->producer, timeout_ns);
    if (r == 0)
        r = lanebus_producer_set_pipelined(handle->producer, is_pipelined);
    return handle_opened(handle, r);
}

static void dealloc(struct producer *self)
{
    lanebus_properties_free(&self->properties);
    handle_dealloc(&self->handle);
}

static PyObject *begin(struct handle *self, PyObject *Py_UNUSED(args))
{
    if (!handle_enter(self))
        return NULL;
    return none_or_raise(handle_leave(self, lanebus_transaction_begin(self->producer)));
}

static PyObject *commit(struct handle *self, PyObject *Py_UNUSED(args))
{
    if (!handle_enter(self))
        return NULL;
    int r = ESCAPABLE(lanebus_transaction_commit(self->producer));
    return outcome_or_raise(handle_leave(self, r));
}

static PyObject *rollback(struct handle *self, PyObject *Py_UNUSED(args))
{
    if (!handle_enter(self))
        return NULL;
    return none_or_raise(handle_leave(self, lanebus_transaction_rollback(self->producer)));
}

static PyObject *flush(struct handle *self, PyObject *timeout)
{
    int64_t ns;
    if (!to_nanoseconds(timeout, &ns) || !handle_enter(self))
        return NULL;
    return none_or_raise(handle_leave(self, lanebus_flush(self->producer, ns)));
}

static PyObject *wait_consumers(struct handle *self, PyObject *args)
{
    int count;
    int64_t ns;
    if (!PyArg_ParseTuple(args, "iO&", &count, to_nanoseconds, &ns))
        return NULL;
    if (count < 0)
        return PyErr_Format(PyExc_ValueError, "the count is %d; it must be 0 or more", count);
    if (!handle_enter(self))
        return NULL;
    int r = ESCAPABLE(lanebus_producer_wait_consumers(self->producer, count, ns));
    return none_or_raise(handle_leave(self, r));
}

static PyObject *wait_acknowledged(struct handle *self, PyObject *timeout)
{
    int64_t ns;
    if (!to_nanoseconds(timeout, &ns) || !handle_enter(self))
        return NULL;
    struct lanebus_failure failures[FAILURES_MAX];
    size_t count = FAILURES_MAX;
    int r = ESCAPABLE(lanebus_wait_acknowledged(self->producer, ns, failures, &count));
    handle_leave(self, r);
    PyObject *list = PyErr_Occurred() ? NULL : describe_failures(failures, count);
    if (checked(r) == 0)
        return list;
    annotate_error("failures", list);
    return NULL;
}

static bool is_readable(const struct handle *self)
{
    if (!handle_is_live(self))
        handle_refuse(self);
    return !PyErr_Occurred();
}

static PyObject *get_id(struct handle *self, void *Py_UNUSED(closure))
{
    return is_readable(self) ? PyLong_FromUnsignedLongLong(lanebus_producer_id(self->producer))
                             : NULL;
}

static PyObject *get_max_size(struct handle *self, void *Py_UNUSED(closure))
{
    return is_readable(self) ? PyLong_FromSize_t(lanebus_producer_max_size(self->producer)) : NULL;
}

#define SEND(name, function, arguments, summary)                                                   \
    name, METHOD(function), METH_FASTCALL | METH_KEYWORDS,                                         \
        name "($self, " arguments ", /, *, priority=None, ttl=None, persistent=None, "             \
             "properties=None, timeout=None)\n--\n\n" summary

static PyMethodDef methods[] = {
    { SEND("send", send_one, "data", "Send one message.") },
    { SEND("send_to", send_named, "channel, data", "Send through an unbound producer.") },
    { SEND("send_batch", send_many, "payloads", "Send until one is not stored; return how many.") },
    { SEND("request", send_request, "data", "Send a request, and wait for its reply.") },
    { SEND("reply", send_reply, "request, data", "Answer through an unbound producer.") },
    { "begin", METHOD(begin), METH_NOARGS, "Collect sends until commit() or rollback()." },
    { "commit", METHOD(commit), METH_NOARGS, "Store all the collected messages, or none." },
    { "rollback", METHOD(rollback), METH_NOARGS, "Drop the collected messages." },
    { "_flush", METHOD(flush), METH_O },
    { "_wait_consumers", METHOD(wait_consumers), METH_VARARGS },
    { "_wait_acknowledged", METHOD(wait_acknowledged), METH_O },
    { 0 },
};

static PyGetSetDef attributes[] = {
    { "id", (getter)get_id },
    { "max_size", (getter)get_max_size },
    { 0 },
};

PyType_Spec producer_spec = {
    .name = "lanebus._core.Producer",
    .basicsize = sizeof(struct producer),
    .flags = EXTENSIBLE,
    .slots = (PyType_Slot[]){ { Py_tp_new, open_producer },
                              { Py_tp_dealloc, dealloc },
                              { Py_tp_methods, methods },
                              { Py_tp_getset, attributes },
                              { 0 } },
};
