/* The extension module lanebus._core. */
#include "arguments.h"
#include "exports.h"

PyTypeObject *connection_type, *handle_type, *message_type, *loop_type;

void object_free(void *object)
{
    PyTypeObject *type = Py_TYPE((PyObject *)object);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpecWithBases(spec, (PyObject *)base);
    if (type && PyModule_AddType(module, type) < 0)
        Py_CLEAR(type);
    return type;
}

static bool fill(PyObject *module)
{
    return results_init() == 0 && keywords_init() == 0 && exports_init() == 0 &&
           PyModule_AddStringConstant(module, "VERSION", LANEBUS_VERSION) == 0 &&
           (connection_type = add_type(module, &connection_spec, NULL)) &&
           (message_type = add_type(module, &message_spec, NULL)) &&
           (loop_type = add_type(module, &loop_spec, NULL)) &&
           (handle_type = add_type(module, &handle_spec, NULL)) &&
           add_type(module, &producer_spec, handle_type) &&
           add_type(module, &consumer_spec, handle_type);
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "lanebus._core", .m_size = -1 };
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module))
        Py_CLEAR(module);
    return module;
}
