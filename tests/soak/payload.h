/* Payloads that start with their label, if they have room for it, and depend on it throughout. */
#pragma once

#include "tests/soak/book.h"

#include <string.h>

static inline void labelled_fill(void *data, size_t size, union label label)
{
    size_t head = size < sizeof(label) ? 0 : sizeof(label);
    if (head)
        memcpy(data, &label, sizeof(label));
    payload_fill((char *)data + head, size - head, label.word);
}

static inline bool labelled_matches(const struct lanebus_message *message, union label label)
{
    size_t head = message->size < sizeof(label) ? 0 : sizeof(label);
    return (!head || memcmp(message->data, &label, sizeof(label)) == 0) &&
           payload_matches((const char *)message->data + head, message->size - head, label.word);
}

/* All zeros for an anonymous message. */
static inline union label label_of(const struct lanebus_message *message)
{
    union label label = { .word = 0 };
    if (message->size >= sizeof(label))
        memcpy(&label, message->data, sizeof(label));
    else if (message->properties_size)
        lanebus_property_int(message, LABEL_PROPERTY, &label.word);
    return label;
}
