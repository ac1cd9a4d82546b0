/* Every way to send. They share their keywords, and the payload is the last positional argument. */
#include "arguments.h"
#include "message.h"
#include "producer.h"
#include "properties.h"
#include "waits.h"

#define SEND_KEYWORDS (KEY(PRIORITY) | KEY(TTL) | KEY(PERSISTENT) | KEY(PROPERTIES) | KEY(TIMEOUT))

struct sending {
    struct lanebus_producer *producer;
    const struct lanebus_qos *qos; /* NULL, or the next field */
    struct lanebus_qos stated;
    int64_t usual_timeout_ns; /* -1 unless this call has its own */
    Py_buffer payload;
};

static bool read_qos(struct producer *self, PyObject *const given[KEYWORDS],
                     struct lanebus_qos *qos)
{
    *qos = lanebus_producer_qos(self->handle.producer);
    if (given[KEY_PRIORITY]) {
        long priority = PyLong_AsLong(given[KEY_PRIORITY]);
        if (priority == -1 && PyErr_Occurred())
            return false;
        /* Not INT_MIN, which would be taken for LANEBUS_PRIORITY_OF_CHANNEL. */
        qos->priority = (int)Py_MAX(Py_MIN(priority, INT_MAX), -INT_MAX);
    }
    if (given[KEY_TTL] && !to_ttl_ms(given[KEY_TTL], &qos->ttl_ms))
        return false;
    if (given[KEY_PERSISTENT]) {
        int is_persistent = PyObject_IsTrue(given[KEY_PERSISTENT]);
        if (is_persistent < 0)
            return false;
        qos->delivery_mode = is_persistent ? LANEBUS_PERSISTENT : LANEBUS_TRANSIENT;
    }
    if (given[KEY_PROPERTIES] && !dict_to_properties(given[KEY_PROPERTIES], &self->properties))
        return false;
    qos->properties = given[KEY_PROPERTIES] ? self->properties : NULL;
    return true;
}

static bool apply_keywords(struct producer *self, PyObject *const given[KEYWORDS],
                           struct sending *sending)
{
    if (given[KEY_PRIORITY] || given[KEY_TTL] || given[KEY_PERSISTENT] || given[KEY_PROPERTIES]) {
        sending->qos = &sending->stated;
        if (!read_qos(self, given, &sending->stated))
            return false;
    }
    if (given[KEY_TIMEOUT]) {
        int64_t ns;
        if (!to_nanoseconds(given[KEY_TIMEOUT], &ns))
            return false;
        sending->usual_timeout_ns = lanebus_producer_timeout(sending->producer);
        lanebus_producer_set_timeout(sending->producer, ns);
    }
    return true;
}

static inline int end(struct producer *self, struct sending *sending, int r)
{
    if (sending->payload.obj)
        PyBuffer_Release(&sending->payload);
    if (sending->usual_timeout_ns >= 0)
        lanebus_producer_set_timeout(sending->producer, sending->usual_timeout_ns);
    return handle_leave(&self->handle, r);
}

/* The handle is entered first, since converting an argument can run any Python code. */
static inline bool begin(struct producer *self, PyObject *const *args, Py_ssize_t count,
                         PyObject *names, Py_ssize_t required, struct sending *sending)
{
    if (!handle_enter(&self->handle))
        return false;
    sending->producer = self->handle.producer;
    sending->qos = NULL;
    sending->usual_timeout_ns = -1;
    sending->payload.obj = NULL;
    if (!names && count == required)
        return true;
    PyObject *given[KEYWORDS] = { 0 };
    if (read_arguments(args, count, names, required, SEND_KEYWORDS, given) &&
        apply_keywords(self, given, sending))
        return true;
    end(self, sending, 0);
    return false;
}

PyObject *send_one(struct producer *self, PyObject *const *args, Py_ssize_t count, PyObject *names)
{
    struct sending s;
    if (!begin(self, args, count, names, 1, &s))
        return NULL;
    int r = -EINVAL;
    if (to_payload(args[0], &s.payload))
        r = s.qos ? lanebus_send_with(s.producer, s.payload.buf, s.payload.len, s.qos)
                  : lanebus_send(s.producer, s.payload.buf, s.payload.len);
    return outcome_or_raise(end(self, &s, r));
}

PyObject *send_named(struct producer *self, PyObject *const *args, Py_ssize_t count,
                     PyObject *names)
{
    struct sending s;
    if (!begin(self, args, count, names, 2, &s))
        return NULL;
    SCOPED_TEXT channel = { 0 };
    int r = -EINVAL;
    if (to_text(args[0], &channel) && to_payload(args[1], &s.payload))
        r = lanebus_send_to_with(s.producer, channel.chars, s.payload.buf, s.payload.len, s.qos);
    return outcome_or_raise(end(self, &s, r));
}

PyObject *send_reply(struct producer *self, PyObject *const *args, Py_ssize_t count,
                     PyObject *names)
{
    struct sending s;
    if (!begin(self, args, count, names, 2, &s))
        return NULL;
    int r = -EINVAL;
    if (!Py_IS_TYPE(args[0], message_type)) {
        PyErr_Format(PyExc_TypeError, "the request is a %R, not a Message", Py_TYPE(args[0]));
    } else if (to_payload(args[1], &s.payload)) {
        struct lanebus_message request = message_envelope((struct message *)args[0]);
        r = lanebus_reply(s.producer, &request, s.payload.buf, s.payload.len, s.qos);
    }
    return outcome_or_raise(end(self, &s, r));
}

PyObject *send_request(struct producer *self, PyObject *const *args, Py_ssize_t count,
                       PyObject *names)
{
    struct sending s;
    if (!begin(self, args, count, names, 1, &s))
        return NULL;
    struct lanebus_message raw;
    int r = -EINVAL;
    if (to_payload(args[0], &s.payload))
        r = lanebus_request(s.producer, s.payload.buf, s.payload.len, s.qos, &raw,
                            lanebus_producer_timeout(s.producer));
    PyObject *reply = r == 0 ? message_new(NULL, &raw, true) : NULL;
    if (checked(end(self, &s, r)) < 0)
        Py_CLEAR(reply);
    return reply;
}

static int store_parts(const struct sending *s, const struct iovec *parts, size_t count,
                       size_t *stored)
{
    return ESCAPABLE(lanebus_send_batch(s->producer, parts, count, s->qos, stored));
}

static int store_tuple(const struct sending *s, PyObject *tuple, size_t *stored)
{
    Py_ssize_t count = Py_SIZE(tuple), ready = 0;
    struct iovec *parts = PyMem_Malloc(count * (sizeof(struct iovec) + sizeof(Py_buffer)));
    if (!parts) {
        PyErr_NoMemory();
        return -ENOMEM;
    }
    Py_buffer *payloads = (Py_buffer *)(parts + count);
    for (; ready < count && to_payload(PyTuple_GetItem(tuple, ready), &payloads[ready]); ready++)
        parts[ready] = (struct iovec){ payloads[ready].buf, payloads[ready].len };
    int r = ready < count ? -EINVAL : store_parts(s, parts, count, stored);
    while (ready--)
        if (payloads[ready].obj)
            PyBuffer_Release(&payloads[ready]);
    PyMem_Free(parts);
    return r;
}

PyObject *send_many(struct producer *self, PyObject *const *args, Py_ssize_t count, PyObject *names)
{
    struct sending s;
    if (!begin(self, args, count, names, 1, &s))
        return NULL;
    size_t stored = 0;
    PyObject *tuple = PySequence_Tuple(args[0]); /* a list could change while the send waits */
    int r = end(self, &s, tuple ? store_tuple(&s, tuple, &stored) : -EINVAL);
    Py_XDECREF(tuple);
    if (checked(r) >= 0)
        return PyLong_FromSize_t(stored);
    annotate_error("stored", PyLong_FromSize_t(stored));
    return NULL;
}
