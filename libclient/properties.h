/* The encoding of properties:  type:8 | name's length:8 | value's length:16 | name | value. */
#pragma once

#include <string.h>

#include "lanebus.h"
#include "shm/base.h"

struct property_head {
    uint8_t type, name_size;
    uint16_t value_size;
};

struct lanebus_properties {
    size_t size;
    bool is_suspect; /* a well-known property has had a value that a send must refuse */
    char encoded[LANEBUS_PROPERTIES_SIZE_MAX];
};

/* One property, in place. */
struct property_view {
    enum lanebus_type type;
    const char *name, *value;
    size_t name_size, value_size;
};

/* For a literal, whose length then costs nothing. */
ALWAYS_INLINE bool property_is_named(const struct property_view *view, const char *name)
{
    return view->name_size == strlen(name) && memcmp(view->name, name, strlen(name)) == 0;
}

/* Each returns 1, 0 if there is none, or -EBADMSG. `*position` ends up after the property. */
int property_next(const char *encoded, size_t size, size_t *position, struct property_view *view);
int property_find(const char *encoded, size_t size, const char *name, size_t *position,
                  struct property_view *view);

/* -ENOENT if the message has no such property. */
int property_of(const struct lanebus_message *message, const char *name,
                struct property_view *view);

#define PROPERTY_NUMBER_TEXT_SIZE 32

/* Makes a bool, an integer or a double a string, whose text is in `buffer`. */
void property_to_string(struct property_view *view, char buffer[PROPERTY_NUMBER_TEXT_SIZE]);

int properties_set(struct lanebus_properties *properties, const char *name, enum lanebus_type type,
                   const void *value, size_t size);

/* `from` may be NULL. */
void properties_copy(struct lanebus_properties *to, const struct lanebus_properties *from);

/* Whether a send may take them. */
int properties_check(const struct lanebus_properties *properties);

/* What they add to a message. Accepts NULL. */
static inline size_t properties_footprint(const struct lanebus_properties *properties)
{
    return properties && properties->size ? properties->size + sizeof(uint16_t) : 0;
}

void properties_write(const struct lanebus_properties *properties, char *to);
