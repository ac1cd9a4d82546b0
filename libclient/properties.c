/* Builds the properties of a message that is to be sent. */
#include "libclient/properties.h"

#include <stdlib.h>
#include <string.h>

#include "shm/base.h"
#include "shm/error.h"
#include "shm/name.h"

int lanebus_properties_new(struct lanebus_properties **out)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return error_no_memory();
    lanebus_properties_clear(*out);
    return 0;
}

void lanebus_properties_free(struct lanebus_properties **properties)
{
    if (!properties)
        return;
    free(*properties);
    *properties = NULL;
}

void lanebus_properties_clear(struct lanebus_properties *properties)
{
    properties->size = 0;
    properties->is_suspect = false;
}

void properties_copy(struct lanebus_properties *to, const struct lanebus_properties *from)
{
    if (from)
        memcpy(to, from, offsetof(struct lanebus_properties, encoded) + from->size);
    else
        lanebus_properties_clear(to);
}

void properties_write(const struct lanebus_properties *properties, char *to)
{
    uint16_t size = properties->size;
    memcpy(mempcpy(to, properties->encoded, size), &size, sizeof size);
}

static int check_well_known(const char *name, const struct property_view *view)
{
    bool is_reply_to = property_is_named(view, LANEBUS_PROPERTY_REPLY_TO);
    if (!is_reply_to && !property_is_named(view, LANEBUS_PROPERTY_TYPE))
        return 0;
    if (view->type == LANEBUS_BYTES)
        return error_set(-EBADMSG, "property \"%s\" is bytes, which do not convert to a string",
                         name);
    if (!is_reply_to)
        return 0;
    char channel[LANEBUS_NAME_MAX + 2] = "";
    memcpy(channel, view->value, MIN(view->value_size, sizeof channel - 1));
    if (name_check("channel", channel) < 0)
        return error_set(-EBADMSG, "property \"%s\" cannot name a channel: %s", name, error_text());
    return 0;
}

int properties_check(const struct lanebus_properties *properties)
{
    static const char *const names[] = { LANEBUS_PROPERTY_TYPE, LANEBUS_PROPERTY_REPLY_TO };
    int r = 0;
    for (size_t i = 0; properties->is_suspect && r == 0 && i < COUNT_OF(names); i++) {
        struct property_view view;
        size_t position = 0;
        if (property_find(properties->encoded, properties->size, names[i], &position, &view) > 0)
            r = check_well_known(names[i], &view);
    }
    return r;
}

static bool is_well_known(const struct property_view *view)
{
    return property_is_named(view, LANEBUS_PROPERTY_TYPE) ||
           property_is_named(view, LANEBUS_PROPERTY_CORRELATION_ID) ||
           property_is_named(view, LANEBUS_PROPERTY_REPLY_TO);
}

int properties_set(struct lanebus_properties *properties, const char *name, enum lanebus_type type,
                   const void *value, size_t size)
{
    int r = name_check("property", name);
    if (r < 0)
        return r;
    char text[PROPERTY_NUMBER_TEXT_SIZE];
    struct property_view old, new = { type, name, size ? value : "", strlen(name), size };
    bool is_known = is_well_known(&new);
    if (is_known)
        property_to_string(&new, text);

    size_t end = 0, old_size = 0;
    if (property_find(properties->encoded, properties->size, name, &end, &old) > 0)
        old_size = sizeof(struct property_head) + old.name_size + old.value_size;
    size_t others = properties->size - old_size + sizeof(struct property_head) + new.name_size;
    if (new.value_size > sizeof properties->encoded ||
        others + new.value_size > sizeof properties->encoded)
        return error_set(-E2BIG,
                         "property \"%s\", of %zu bytes, would take a message's properties past "
                         "%d bytes",
                         name, new.value_size, LANEBUS_PROPERTIES_SIZE_MAX);

    if (old_size && end < properties->size)
        memmove(properties->encoded + end - old_size, properties->encoded + end,
                properties->size - end);
    struct property_head head = { new.type, new.name_size, new.value_size };
    char *at = mempcpy(properties->encoded + properties->size - old_size, &head, sizeof head);
    memcpy(mempcpy(at, name, new.name_size), new.value, new.value_size);
    properties->size = others + new.value_size;
    properties->is_suspect |= is_known && check_well_known(name, &new) < 0;
    return 0;
}

int lanebus_properties_set_bool(struct lanebus_properties *properties, const char *name, bool value)
{
    return properties_set(properties, name, LANEBUS_BOOL, &(uint8_t){ value }, 1);
}

int lanebus_properties_set_int(struct lanebus_properties *properties, const char *name,
                               int64_t value)
{
    return properties_set(properties, name, LANEBUS_INT, &value, sizeof value);
}

int lanebus_properties_set_double(struct lanebus_properties *properties, const char *name,
                                  double value)
{
    return properties_set(properties, name, LANEBUS_DOUBLE, &value, sizeof value);
}

int lanebus_properties_set_string(struct lanebus_properties *properties, const char *name,
                                  const char *value)
{
    if (!value)
        return error_set(-EINVAL, "the value of a string property is NULL");
    return properties_set(properties, name, LANEBUS_STRING, value, strlen(value));
}

int lanebus_properties_set_bytes(struct lanebus_properties *properties, const char *name,
                                 const void *data, size_t size)
{
    return properties_set(properties, name, LANEBUS_BYTES, data, size);
}
