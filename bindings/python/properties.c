#include "properties.h"

#include "arguments.h"

static int set_bytes(struct lanebus_properties *properties, const char *name, PyObject *value)
{
    Py_buffer bytes;
    if (!to_payload(value, &bytes))
        return -EINVAL;
    int r = lanebus_properties_set_bytes(properties, name, bytes.buf, bytes.len);
    PyBuffer_Release(&bytes);
    return r;
}

static int set_property(struct lanebus_properties *properties, const char *name, PyObject *value)
{
    SCOPED_TEXT text = { 0 };
    if (PyBool_Check(value))
        return lanebus_properties_set_bool(properties, name, value == Py_True);
    if (PyLong_Check(value))
        return lanebus_properties_set_int(properties, name, PyLong_AsLongLong(value));
    if (PyFloat_Check(value))
        return lanebus_properties_set_double(properties, name, PyFloat_AsDouble(value));
    if (PyUnicode_Check(value))
        return to_text(value, &text) ? lanebus_properties_set_string(properties, name, text.chars)
                                     : -EINVAL;
    if (PyBytes_Check(value) || PyByteArray_Check(value) || PyMemoryView_Check(value))
        return set_bytes(properties, name, value);
    PyErr_Format(PyExc_TypeError,
                 "property \"%s\" is a %R; it must be bool, int, float, str or bytes", name,
                 Py_TYPE(value));
    return -EINVAL;
}

bool dict_to_properties(PyObject *dict, struct lanebus_properties **properties)
{
    if (!PyDict_Check(dict)) {
        PyErr_Format(PyExc_TypeError, "properties are a %R; they must be a dict", Py_TYPE(dict));
        return false;
    }
    if (!*properties && checked(lanebus_properties_new(properties)) < 0)
        return false;
    lanebus_properties_clear(*properties);
    PyObject *key, *value;
    for (Py_ssize_t at = 0; PyDict_Next(dict, &at, &key, &value);) {
        SCOPED_TEXT name = { 0 };
        if (!to_text(key, &name) || checked(set_property(*properties, name.chars, value)) < 0)
            return false;
    }
    return true;
}

static PyObject *value_of(const struct lanebus_property *property)
{
    switch (property->type) {
    case LANEBUS_BOOL:
        return PyBool_FromLong(property->integer);
    case LANEBUS_INT:
        return PyLong_FromLongLong(property->integer);
    case LANEBUS_DOUBLE:
        return PyFloat_FromDouble(property->real);
    case LANEBUS_STRING:
        return decode_text(property->data, property->size);
    default:
        return PyBytes_FromStringAndSize(property->data, (Py_ssize_t)property->size);
    }
}

PyObject *dict_from_properties(const struct lanebus_message *message)
{
    PyObject *dict = PyDict_New();
    struct lanebus_property property;
    for (size_t at = 0; dict && checked(lanebus_property_next(message, &at, &property)) > 0;) {
        PyObject *name = decode_text(property.name, strlen(property.name));
        PyObject *value = name ? value_of(&property) : NULL;
        if (value)
            PyDict_SetItem(dict, name, value);
        Py_XDECREF(name);
        Py_XDECREF(value);
    }
    if (PyErr_Occurred())
        Py_CLEAR(dict);
    return dict;
}
