/* A connection's calls that manage channels. */
#include "arguments.h"
#include "connection.h"
#include "describe.h"

PyObject *admin_configure(struct connection *self, PyObject *args)
{
    const char *name;
    struct lanebus_settings settings;
    int creates;
    if (!PyArg_ParseTuple(args, "sO&p", &name, to_settings, &settings, &creates) ||
        !connection_enter(self))
        return NULL;
    int r = (creates ? lanebus_channel_create : lanebus_channel_set)(self->bus, name, &settings);
    return none_or_raise(connection_leave(self, r));
}

PyObject *admin_settings(struct connection *self, PyObject *name)
{
    const char *text;
    struct lanebus_settings settings = { .size = sizeof settings };
    if (!to_text(name, &text) || !connection_enter(self) ||
        checked(connection_leave(self, lanebus_channel_settings(self->bus, text, &settings))) < 0)
        return NULL;
    return describe_settings(&settings);
}

PyObject *admin_delete(struct connection *self, PyObject *name)
{
    const char *text;
    if (!to_text(name, &text) || !connection_enter(self))
        return NULL;
    return none_or_raise(connection_leave(self, lanebus_channel_delete(self->bus, text)));
}

PyObject *admin_stat(struct connection *self, PyObject *name)
{
    const char *text = NULL;
    struct lanebus_stat *stat = NULL;
    if ((name != Py_None && !to_text(name, &text)) || !connection_enter(self))
        return NULL;
    int r = checked(connection_leave(self, lanebus_stat(self->bus, text, &stat)));
    PyObject *channels = r < 0 ? NULL : describe_channels(stat);
    free(stat);
    return channels;
}

static PyObject *count_by(typeof(lanebus_purge) *call, struct connection *self, const char *channel,
                          const char *subscription)
{
    uint64_t count;
    if (!connection_enter(self) ||
        checked(connection_leave(self, call(self->bus, channel, subscription, &count))) < 0)
        return NULL;
    return PyLong_FromUnsignedLongLong(count);
}

PyObject *admin_purge(struct connection *self, PyObject *args)
{
    const char *channel, *subscription;
    int parked;
    if (!PyArg_ParseTuple(args, "szp", &channel, &subscription, &parked))
        return NULL;
    return count_by(parked ? lanebus_purge_parked : lanebus_purge, self, channel, subscription);
}

PyObject *admin_retry(struct connection *self, PyObject *args)
{
    const char *channel, *subscription;
    if (!PyArg_ParseTuple(args, "sz", &channel, &subscription))
        return NULL;
    return count_by(lanebus_retry, self, channel, subscription);
}

PyObject *admin_unsubscribe(struct connection *self, PyObject *args)
{
    const char *channel, *subscription;
    if (!PyArg_ParseTuple(args, "ss", &channel, &subscription) || !connection_enter(self))
        return NULL;
    return none_or_raise(
        connection_leave(self, lanebus_unsubscribe(self->bus, channel, subscription)));
}
