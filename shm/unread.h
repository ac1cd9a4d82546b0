/* Takes pieces off the front of a buffer whose contents cannot be trusted. */
#pragma once

#include <stddef.h>

struct unread {
    char *data;
    size_t size;
};

/* Returns NULL if fewer are left. */
static inline void *unread_take(struct unread *unread, size_t count, size_t size)
{
    if (count > unread->size / size)
        return NULL;
    void *taken = unread->data;
    unread->data += count * size;
    unread->size -= count * size;
    return taken;
}
