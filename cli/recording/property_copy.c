#include "cli/recording/property_copy.h"

#include <string.h>

static int copy(struct lanebus_properties *to, const struct lanebus_property *property)
{
    char text[LANEBUS_PROPERTIES_SIZE_MAX + 1];
    switch (property->type) {
    case LANEBUS_BOOL:
        return lanebus_properties_set_bool(to, property->name, property->integer);
    case LANEBUS_INT:
        return lanebus_properties_set_int(to, property->name, property->integer);
    case LANEBUS_DOUBLE:
        return lanebus_properties_set_double(to, property->name, property->real);
    case LANEBUS_STRING:
        *(char *)mempcpy(text, property->data, property->size) = '\0';
        return lanebus_properties_set_string(to, property->name, text);
    default:
        return lanebus_properties_set_bytes(to, property->name, property->data, property->size);
    }
}

int property_copy_all(struct lanebus_properties *to, const struct lanebus_message *from)
{
    struct lanebus_property property;
    size_t position = 0;
    int r = 0;
    lanebus_properties_clear(to);
    while (r == 0 && (r = lanebus_property_next(from, &position, &property)) > 0)
        r = copy(to, &property);
    return r;
}

bool properties_are_equal(const struct lanebus_message *a, const struct lanebus_message *b)
{
    return a->properties_size == b->properties_size &&
           (a->properties_size == 0 ||
            memcmp((const char *)a->data + a->size, (const char *)b->data + b->size,
                   a->properties_size) == 0);
}
