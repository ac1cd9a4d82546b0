#include "message.h"

#include <structmember.h>

#include "properties.h"

PyObject *message_new(struct consumer *consumer, const struct lanebus_message *raw, bool copies)
{
    struct message *self = PyObject_Malloc(sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    PyObject_Init((PyObject *)self, message_type);
    self->raw = *raw;
    self->data = self->packed = NULL;
    self->consumer = copies && !raw->receipt ? NULL : consumer;
    Py_XINCREF((PyObject *)self->consumer);
    self->receive = copies ? 0 : consumer->receives;
    self->acks_of_all = self->consumer ? consumer->acks_of_all : 0;
    self->views = 0;
    self->is_settled = !raw->receipt;
    self->is_abandoned = false;

    const char *payload = raw->data; /* the properties follow it */
    if ((copies && !(self->data = PyBytes_FromStringAndSize(payload, (Py_ssize_t)raw->size))) ||
        (raw->properties_size &&
         !(self->packed = PyBytes_FromStringAndSize(payload + raw->size, raw->properties_size))))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void dealloc(struct message *self)
{
    Py_XDECREF(self->data);
    Py_XDECREF(self->packed);
    Py_XDECREF((PyObject *)self->consumer);
    PyObject_Free(self);
    Py_DECREF(message_type);
}

struct lanebus_message message_envelope(const struct message *message)
{
    struct lanebus_message envelope = message->raw;
    envelope.data = message->packed ? PyBytes_AsString(message->packed) : "";
    envelope.size = 0;
    return envelope;
}

static PyObject *get_properties(struct message *self, void *Py_UNUSED(closure))
{
    struct lanebus_message envelope = message_envelope(self);
    return dict_from_properties(&envelope);
}

static PyObject *get_needs_ack(struct message *self, void *Py_UNUSED(closure))
{
    return PyBool_FromLong(message_needs_ack(self));
}

static PyObject *view(PyObject *self, PyObject *Py_UNUSED(args))
{
    return PyMemoryView_FromObject(self);
}

static PyObject *enter(PyObject *self, PyObject *Py_UNUSED(args))
{
    return Py_NewRef(self);
}

static PyObject *repr(struct message *self)
{
    return PyUnicode_FromFormat("<lanebus.Message of %zu bytes, priority %d>", self->raw.size,
                                self->raw.priority);
}

static PyMethodDef methods[] = {
    { "view", view, METH_NOARGS, "A read-only memoryview of the payload." },
    { "ack", METHOD(settle_ack), METH_NOARGS, "Acknowledge it, if it needs that." },
    { "give_back", METHOD(settle_give_back), METH_NOARGS, "Have it delivered again." },
    { "extend", METHOD(settle_extend), METH_O, "Keep it for at least this many seconds more." },
    { "__enter__", enter, METH_NOARGS },
    { "__exit__", METHOD(settle_on_exit), METH_VARARGS },
    { 0 },
};

static PyGetSetDef attributes[] = {
    { "data", (getter)payload_data },
    { "properties", (getter)get_properties },
    { "needs_ack", (getter)get_needs_ack },
    { 0 },
};

#define FIELD(name, type) #name, type, offsetof(struct message, raw.name), READONLY

static PyMemberDef fields[] = {
    { FIELD(size, T_PYSSIZET) },
    { FIELD(priority, T_INT) },
    { FIELD(serial, T_ULONGLONG) },
    { FIELD(sender, T_ULONGLONG) },
    { FIELD(sender_pid, T_INT) },
    { FIELD(sender_uid, T_UINT) },
    { FIELD(time_ns, T_LONGLONG) },
    { FIELD(missed, T_ULONGLONG) },
    { FIELD(deliveries, T_UINT) },
    { FIELD(history, T_BOOL) },
    { FIELD(parked, T_BOOL) },
    { FIELD(maybe_redelivered, T_BOOL) },
    { 0 },
};

PyType_Spec message_spec = {
    .name = "lanebus.Message",
    .basicsize = sizeof(struct message),
    .flags = SEALED,
    .slots = (PyType_Slot[]){ { Py_tp_doc, "A received message. `with` acknowledges it, or gives "
                                           "it back if the block raises." },
                              { Py_tp_dealloc, dealloc },
                              { Py_tp_repr, repr },
                              { Py_tp_methods, methods },
                              { Py_tp_getset, attributes },
                              { Py_tp_members, fields },
                              { Py_bf_getbuffer, payload_lend },
                              { Py_bf_releasebuffer, payload_return },
                              { 0 } },
};
