#include "arguments.h"

#include <math.h>

static PyObject *keywords[KEYWORDS];

int keywords_init(void)
{
    static const char *const names[KEYWORDS] = {
        [KEY_TIMEOUT] = "timeout",       [KEY_COPY] = "copy",
        [KEY_PRIORITY] = "priority",     [KEY_TTL] = "ttl",
        [KEY_PERSISTENT] = "persistent", [KEY_PROPERTIES] = "properties",
    };
    for (int i = 0; i < KEYWORDS; i++)
        if (!(keywords[i] = PyUnicode_InternFromString(names[i])))
            return -1;
    return 0;
}

static int find_keyword(PyObject *name)
{
    for (int i = 0; i < KEYWORDS; i++)
        if (name == keywords[i])
            return i;
    int i = 0;
    while (i < KEYWORDS && PyUnicode_Compare(name, keywords[i]) != 0)
        i++;
    return i;
}

int read_arguments(PyObject *const *args, Py_ssize_t count, PyObject *names, Py_ssize_t required,
                   unsigned allowed, PyObject *given[KEYWORDS])
{
    if (count == required + 1 && (allowed & KEY(COPY))) {
        given[KEY_TIMEOUT] = args[required];
        allowed &= ~KEY(TIMEOUT);
    } else if (count != required) {
        PyErr_Format(PyExc_TypeError, "expected %zd positional arguments, got %zd", required,
                     count);
        return 0;
    }
    for (Py_ssize_t i = 0; names && i < Py_SIZE(names); i++) {
        PyObject *name = PyTuple_GetItem(names, i);
        int keyword = find_keyword(name);
        if (!(allowed >> keyword & 1)) {
            PyErr_Format(PyExc_TypeError, "unexpected keyword argument %R", name);
            return 0;
        }
        if (args[count + i] != Py_None)
            given[keyword] = args[count + i];
    }
    return 1;
}

/* Negative if it fails. */
static double read_seconds(PyObject *seconds)
{
    double value = !seconds || seconds == Py_None ? INFINITY
                   : PyLong_CheckExact(seconds)   ? PyLong_AsDouble(seconds)
                                                  : PyFloat_AsDouble(seconds);
    if (value >= 0)
        return value;
    if (!PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "a time is %R; it must be 0 seconds or more", seconds);
    return -1;
}

static int64_t nanoseconds_in(double seconds)
{
    double ns = seconds * 1e9 + 0.5;
    return ns < (double)LANEBUS_FOREVER ? (int64_t)ns : LANEBUS_FOREVER;
}

int to_nanoseconds(PyObject *seconds, void *ns)
{
    double value = read_seconds(seconds);
    if (value < 0)
        return 0;
    *(int64_t *)ns = nanoseconds_in(value);
    return 1;
}

int to_ttl_ms(PyObject *seconds, void *ms)
{
    double value = read_seconds(seconds);
    if (value < 0)
        return 0;
    bool is_never = value == 0 || isinf(value);
    *(int64_t *)ms = is_never ? 0 : (nanoseconds_in(value) - 1) / 1000000 + 1;
    return 1;
}

int to_option_ns(PyObject *seconds, void *ns)
{
    int64_t *field = ns;
    *field = 0;
    if (seconds == Py_None)
        return 1;
    if (!to_nanoseconds(seconds, field))
        return 0;
    *field += *field == 0; /* which would select the default too */
    return 1;
}

int to_text(PyObject *str, void *text)
{
    struct text *out = text;
    if (PyArg_Parse(str, "s", &out->chars))
        return 1;
    if (!PyErr_ExceptionMatches(PyExc_UnicodeEncodeError))
        return 0;
    PyErr_Clear();
    out->encoded = PyUnicode_AsEncodedString(str, "utf-8", "surrogateescape");
    return out->encoded && PyArg_Parse(out->encoded, "y", &out->chars);
}

int to_optional_text(PyObject *str, void *text)
{
    return str == Py_None || to_text(str, text);
}

int to_settings(PyObject *texts, void *settings)
{
    *(struct lanebus_settings *)settings =
        (struct lanebus_settings){ .size = sizeof(struct lanebus_settings) };
    PyObject *key, *item;
    for (Py_ssize_t at = 0; PyDict_Next(texts, &at, &key, &item);) {
        SCOPED_TEXT name = { 0 }, value = { 0 };
        if (!to_text(key, &name) || !to_text(item, &value) ||
            checked(lanebus_settings_parse(settings, name.chars, value.chars)) < 0)
            return 0;
    }
    return 1;
}

int to_payload(PyObject *data, Py_buffer *payload)
{
    if (!PyBytes_CheckExact(data))
        return PyObject_GetBuffer(data, payload, PyBUF_SIMPLE) == 0;
    payload->obj = NULL; /* the caller's reference keeps it */
    payload->buf = PyBytes_AsString(data);
    payload->len = Py_SIZE(data);
    return 1;
}
