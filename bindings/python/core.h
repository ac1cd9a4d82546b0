/* What every file of the extension needs. A function that fails has set a Python exception. */
#pragma once

#define Py_LIMITED_API 0x030b0000 /* the first with the buffer protocol */
#include <Python.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lanebus.h"

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))
#define SEALED           (Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION)
#define EXTENSIBLE       (Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_BASETYPE)

extern PyTypeObject *connection_type, *handle_type, *message_type, *loop_type;
extern PyType_Spec connection_spec, handle_spec, producer_spec, consumer_spec, message_spec,
    loop_spec;

/* Py_RETURN_NONE from the headers of 3.12 takes no reference, which 3.11 needs. */
static inline PyObject *none(void)
{
    return Py_NewRef(Py_None);
}

/* The last step of every tp_dealloc. */
void object_free(void *object);

/* results.c */
int results_init(void);
PyObject *raise_error(int code, const char *text);

/* Passes on the result of a library call, and raises if it is negative. */
int checked(int r);
PyObject *none_or_raise(int r);
PyObject *outcome_or_raise(int r);

/* Gives the pending exception an attribute, and takes the reference to its value. */
void annotate_error(const char *name, PyObject *value);

/* Text that another process wrote need not be UTF-8. */
PyObject *decode_text(const char *text, size_t size);
