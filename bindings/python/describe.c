#include "describe.h"

/* Arguments for the formats "sL", "sO" and "sN". */
#define NUMBER(from, field) #field, (long long)(from)->field
#define FLAG(from, field)   #field, (from)->field ? Py_True : Py_False
#define TEXT(from, field)   #field, decode_text((from)->field, strlen((from)->field))

#define LIST(describe, items, count) list_of(describe, items, sizeof(typeof(*(items))), count)

static PyObject *list_of(PyObject *(*describe)(const void *), const void *items, size_t item_size,
                         size_t count)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = describe((const char *)items + i * item_size);
        if (!item || PyList_Append(list, item) < 0)
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}

PyObject *describe_settings(const struct lanebus_settings *settings)
{
    PyObject *dict = PyDict_New();
    const struct lanebus_setting_info *info;
    for (size_t i = 0; dict && (info = lanebus_setting_info(i)); i++) {
        char name[LANEBUS_SETTING_TEXT_SIZE], text[LANEBUS_SETTING_TEXT_SIZE];
        snprintf(name, sizeof name, "%s", info->name);
        for (char *dash; (dash = strchr(name, '-'));)
            *dash = '_';
        int64_t number = lanebus_settings_format(settings, i, text);
        bool is_count = info->numeric && !text[strspn(text, "0123456789")];
        PyObject *value = is_count ? PyLong_FromLongLong(number) : decode_text(text, strlen(text));
        if (!value || PyDict_SetItemString(dict, name, value) < 0)
            Py_CLEAR(dict);
        Py_XDECREF(value);
    }
    return dict;
}

static PyObject *describe_count(const void *item)
{
    return PyLong_FromUnsignedLongLong(*(const uint64_t *)item);
}

static PyObject *describe_consumer(const void *item)
{
    const struct lanebus_consumer_stat *c = item;
    return Py_BuildValue("{sL sL sL sL sO sN}", NUMBER(c, id), NUMBER(c, held), NUMBER(c, pid),
                         NUMBER(c, block), FLAG(c, detached), TEXT(c, label));
}

static PyObject *describe_subscription(const void *item)
{
    const struct lanebus_subscription_stat *s = item;
    return Py_BuildValue("{sN sO sO sL sL sL sL sL sN}", TEXT(s, name), FLAG(s, is_shared),
                         FLAG(s, lossy), NUMBER(s, backlog), NUMBER(s, held), NUMBER(s, parked),
                         NUMBER(s, missed), NUMBER(s, oldest_age_ns), "consumers",
                         LIST(describe_consumer, s->consumers, s->consumer_count));
}

static PyObject *describe_losses(const struct lanebus_losses *l)
{
    return Py_BuildValue("{sL sL sL sL sL sL sL sL}", NUMBER(l, unheard), NUMBER(l, rejected),
                         NUMBER(l, discarded), NUMBER(l, evicted), NUMBER(l, expired),
                         NUMBER(l, skipped), NUMBER(l, purged), NUMBER(l, dead_lettered));
}

static PyObject *describe_channel(const void *item)
{
    const struct lanebus_channel_stat *c = *(const struct lanebus_channel_stat *const *)item;
    return Py_BuildValue(
        "{sN sO sL sL sL sL sL sL sL sL sL sL sO sN sN sN sN}", TEXT(c, name), FLAG(c, is_static),
        NUMBER(c, producers), NUMBER(c, consumers), NUMBER(c, senders), NUMBER(c, sent),
        NUMBER(c, messages), NUMBER(c, bytes), NUMBER(c, memory), NUMBER(c, memory_in_use),
        NUMBER(c, journal_size), NUMBER(c, journal_error), FLAG(c, journal_was_damaged), "depth",
        LIST(describe_count, c->depth, LANEBUS_LANES), "losses", describe_losses(&c->losses),
        "subscriptions", LIST(describe_subscription, c->subscriptions, c->subscription_count),
        "settings", describe_settings(c->settings));
}

PyObject *describe_channels(const struct lanebus_stat *stat)
{
    return LIST(describe_channel, stat->channels, stat->channel_count);
}

static PyObject *describe_failure(const void *item)
{
    static const char *const causes[] = { [LANEBUS_FAILED_GONE] = "gone",
                                          [LANEBUS_FAILED_LATE] = "late",
                                          [LANEBUS_FAILED_SPENT] = "spent",
                                          [LANEBUS_FAILED_PENDING] = "pending" };
    const struct lanebus_failure *f = item;
    return Py_BuildValue("{sL sL sN sz}", NUMBER(f, consumer), NUMBER(f, pid), TEXT(f, label),
                         "cause", f->cause <= LANEBUS_FAILED_PENDING ? causes[f->cause] : NULL);
}

PyObject *describe_failures(const struct lanebus_failure *failures, size_t count)
{
    return LIST(describe_failure, failures, count);
}
