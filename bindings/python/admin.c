/* A connection's calls that manage channels. */
#include "arguments.h"
#include "connection.h"
#include "describe.h"

PyObject *admin_configure(struct connection *self, PyObject *args)
{
    SCOPED_TEXT name = { 0 };
    struct lanebus_settings settings;
    int creates;
    if (!PyArg_ParseTuple(args, "O&O&p", to_text, &name, to_settings, &settings, &creates) ||
        !connection_enter(self))
        return NULL;
    int r =
        (creates ? lanebus_channel_create : lanebus_channel_set)(self->bus, name.chars, &settings);
    return none_or_raise(connection_leave(self, r));
}

PyObject *admin_settings(struct connection *self, PyObject *name)
{
    SCOPED_TEXT text = { 0 };
    struct lanebus_settings settings = { .size = sizeof settings };
    if (!to_text(name, &text) || !connection_enter(self) ||
        checked(
            connection_leave(self, lanebus_channel_settings(self->bus, text.chars, &settings))) < 0)
        return NULL;
    return describe_settings(&settings);
}

PyObject *admin_delete(struct connection *self, PyObject *name)
{
    SCOPED_TEXT text = { 0 };
    if (!to_text(name, &text) || !connection_enter(self))
        return NULL;
    return none_or_raise(connection_leave(self, lanebus_channel_delete(self->bus, text.chars)));
}

PyObject *admin_stat(struct connection *self, PyObject *name)
{
    SCOPED_TEXT text = { 0 };
    struct lanebus_stat *stat = NULL;
    if (!to_optional_text(name, &text) || !connection_enter(self))
        return NULL;
    int r = checked(connection_leave(self, lanebus_stat(self->bus, text.chars, &stat)));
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
    SCOPED_TEXT channel = { 0 }, subscription = { 0 };
    int parked;
    if (!PyArg_ParseTuple(args, "O&O&p", to_text, &channel, to_optional_text, &subscription,
                          &parked))
        return NULL;
    return count_by(parked ? lanebus_purge_parked : lanebus_purge, self, channel.chars,
                    subscription.chars);
}

PyObject *admin_retry(struct connection *self, PyObject *args)
{
    SCOPED_TEXT channel = { 0 }, subscription = { 0 };
    if (!PyArg_ParseTuple(args, "O&O&", to_text, &channel, to_optional_text, &subscription))
        return NULL;
    return count_by(lanebus_retry, self, channel.chars, subscription.chars);
}

PyObject *admin_unsubscribe(struct connection *self, PyObject *args)
{
    SCOPED_TEXT channel = { 0 }, subscription = { 0 };
    if (!PyArg_ParseTuple(args, "O&O&", to_text, &channel, to_text, &subscription) ||
        !connection_enter(self))
        return NULL;
    return none_or_raise(
        connection_leave(self, lanebus_unsubscribe(self->bus, channel.chars, subscription.chars)));
}
