/* Turns the library's results into the exceptions and outcomes of lanebus._results. */
#include "core.h"

static PyObject *make_error, *outcomes[LANEBUS_DISCARDED + 1];

int results_init(void)
{
    PyObject *module = PyImport_ImportModule("lanebus._results");
    if (!module)
        return -1;
    make_error = PyObject_GetAttrString(module, "make_error");
    for (int i = 0; i <= LANEBUS_DISCARDED && !PyErr_Occurred(); i++)
        outcomes[i] = PyObject_CallMethod(module, "Outcome", "i", i);
    Py_DECREF(module);
    return PyErr_Occurred() ? -1 : 0;
}

PyObject *decode_text(const char *text, size_t size)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)size, "surrogateescape");
}

PyObject *raise_error(int code, const char *text)
{
    PyObject *error =
        PyObject_CallFunction(make_error, "iN", code, decode_text(text, strlen(text)));
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

int checked(int r)
{
    if (PyErr_Occurred()) /* by a signal handler, while the call waited */
        return -EINTR;
    if (r < 0)
        raise_error(-r, lanebus_last_error());
    return r;
}

PyObject *none_or_raise(int r)
{
    return checked(r) < 0 ? NULL : none();
}

PyObject *outcome_or_raise(int r)
{
    return checked(r) < 0 ? NULL : Py_NewRef(outcomes[r]);
}

void annotate_error(const char *name, PyObject *value)
{
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (value && PyObject_SetAttrString(error, name, value) < 0)
        PyErr_Clear();
    Py_XDECREF(value);
    PyErr_Restore(type, error, traceback);
}
