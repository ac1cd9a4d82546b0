/* Reads the arguments of calls. The converters return 1 or 0, as the format "O&" expects. */
#pragma once

#include "core.h"

enum keyword {
    KEY_TIMEOUT,
    KEY_COPY,
    KEY_PRIORITY,
    KEY_TTL,
    KEY_PERSISTENT,
    KEY_PROPERTIES,
    KEYWORDS,
};

#define KEY(name) (1u << KEY_##name)

int keywords_init(void);

/* Sorts a vectorcall's keyword arguments into `given`, leaving out those that are None. There must
 * be `required` positional ones; a receive, which allows `copy`, may have its timeout next. */
int read_arguments(PyObject *const *args, Py_ssize_t count, PyObject *names, Py_ssize_t required,
                   unsigned allowed, PyObject *given[KEYWORDS]);

/* From seconds to an int64_t of nanoseconds. None and NULL are forever. */
int to_nanoseconds(PyObject *seconds, void *ns);

/* Likewise for a field of options, where None selects the default. */
int to_option_ns(PyObject *seconds, void *ns);

/* Likewise to milliseconds, rounded up. Only 0 and infinity give 0, which is never. */
int to_ttl_ms(PyObject *seconds, void *ms);

/* From a dict of texts to a struct lanebus_settings. */
int to_settings(PyObject *texts, void *settings);

struct text {
    const char *chars;
    PyObject *encoded; /* owns them, unless the str does */
};

static inline void text_release(struct text *text)
{
    Py_XDECREF(text->encoded);
}

#define SCOPED_TEXT __attribute__((cleanup(text_release))) struct text

/* From a str without NULs to a zeroed struct text: the reverse of decode_text(). */
int to_text(PyObject *str, void *text);

/* Likewise, and None leaves it NULL. */
int to_optional_text(PyObject *str, void *text);

/* From a bytes-like object to a Py_buffer, for PyBuffer_Release(). */
int to_payload(PyObject *data, Py_buffer *payload);
