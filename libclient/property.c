/* Reads the properties of a message, and converts them as JMS does. */
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libclient/properties.h"
#include "shm/error.h"
#include "shm/quantity.h"

/* Longer text is not taken for a number. */
#define NUMBER_TEXT_MAX 512

static bool has_size_of_type(struct property_head head)
{
    switch (head.type) {
    case LANEBUS_BOOL:
        return head.value_size == 1;
    case LANEBUS_INT:
    case LANEBUS_DOUBLE:
        return head.value_size == 8;
    default:
        return head.type == LANEBUS_STRING || head.type == LANEBUS_BYTES;
    }
}

int property_next(const char *encoded, size_t size, size_t *position, struct property_view *view)
{
    if (*position >= size)
        return 0;
    struct property_head head = { 0 };
    size_t left = size - *position;
    if (left >= sizeof head)
        memcpy(&head, encoded + *position, sizeof head);
    size_t used = sizeof head + head.name_size + head.value_size;
    if (used > left || !has_size_of_type(head))
        return error_set(-EBADMSG, "a message's properties are damaged at byte %zu", *position);
    const char *name = encoded + *position + sizeof head;
    *view = (struct property_view){ head.type, name, name + head.name_size, head.name_size,
                                    head.value_size };
    *position += used;
    return 1;
}

int property_find(const char *encoded, size_t size, const char *name, size_t *position,
                  struct property_view *view)
{
    size_t name_size = strlen(name);
    int r;
    while ((r = property_next(encoded, size, position, view)) > 0)
        if (view->name_size == name_size && memcmp(view->name, name, name_size) == 0)
            break;
    return r;
}

static const char *encoded_in(const struct lanebus_message *message)
{
    return (const char *)message->data + message->size;
}

int property_of(const struct lanebus_message *message, const char *name, struct property_view *view)
{
    int r =
        property_find(encoded_in(message), message->properties_size, name, &(size_t){ 0 }, view);
    if (r == 0)
        return error_set(-ENOENT, "the message has no property \"%.255s\"", name);
    return r < 0 ? r : 0;
}

/* The "C" locale, which glibc hands out without allocating. */
static locale_t plain_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* With the fewest digits that read back as the same number. */
static void format_double(double value, char text[PROPERTY_NUMBER_TEXT_SIZE])
{
    locale_t before = uselocale(plain_locale());
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, PROPERTY_NUMBER_TEXT_SIZE, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    uselocale(before);
}

static void decode(const struct property_view *view, int64_t *integer, double *real)
{
    if (view->type == LANEBUS_BOOL)
        *integer = view->value[0] != 0;
    else if (view->type == LANEBUS_INT)
        memcpy(integer, view->value, sizeof *integer);
    else if (view->type == LANEBUS_DOUBLE)
        memcpy(real, view->value, sizeof *real);
}

void property_to_string(struct property_view *view, char buffer[PROPERTY_NUMBER_TEXT_SIZE])
{
    int64_t integer = 0;
    double real = 0;
    decode(view, &integer, &real);
    if (view->type == LANEBUS_BOOL)
        snprintf(buffer, PROPERTY_NUMBER_TEXT_SIZE, "%s", integer ? "true" : "false");
    else if (view->type == LANEBUS_INT)
        snprintf(buffer, PROPERTY_NUMBER_TEXT_SIZE, "%" PRId64, integer);
    else if (view->type == LANEBUS_DOUBLE)
        format_double(real, buffer);
    else
        return;
    *view = (struct property_view){ LANEBUS_STRING, view->name, buffer, view->name_size,
                                    strlen(buffer) };
}

static int no_conversion(const char *name, enum lanebus_type from, enum lanebus_type to)
{
    static const char *const nouns[] = {
        "", "a bool", "an integer", "a double", "a string", "bytes"
    };
    return error_set(-EBADMSG, "property \"%s\" is %s, which does not convert to %s", name,
                     nouns[from], nouns[to]);
}

/* Reads a property of the wanted type, or parses a string as one. */
static int read_scalar(const struct lanebus_message *message, const char *name,
                       enum lanebus_type wanted, int64_t *integer, double *real)
{
    struct property_view view;
    int r = property_of(message, name, &view);
    if (r < 0)
        return r;
    if (view.type == wanted) {
        decode(&view, integer, real);
        return 0;
    }
    if (view.type != LANEBUS_STRING)
        return no_conversion(name, view.type, wanted);

    char text[NUMBER_TEXT_MAX + 1], *end = text;
    snprintf(text, sizeof text, "%.*s", (int)view.value_size, view.value);
    if (wanted == LANEBUS_BOOL) {
        *integer = keyword_matches("true", text);
        return 0;
    }
    errno = 0;
    if (wanted == LANEBUS_DOUBLE)
        *real = strtod_l(text, &end, plain_locale());
    else if (text[0] > ' ') /* strtoll() would pass over blanks */
        *integer = strtoll(text, &end, 10);
    bool overflows = errno == ERANGE && (wanted == LANEBUS_INT || isinf(*real));
    if (end == text || (size_t)(end - text) != view.value_size || overflows)
        return error_set(-EBADMSG, "property \"%s\" is the string \"%.100s\", which is not %s",
                         name, text, wanted == LANEBUS_INT ? "a 64-bit integer" : "a double");
    return 0;
}

int lanebus_property_bool(const struct lanebus_message *message, const char *name, bool *value)
{
    int64_t integer = 0;
    int r = read_scalar(message, name, LANEBUS_BOOL, &integer, &(double){ 0 });
    if (r == 0)
        *value = integer;
    return r;
}

int lanebus_property_int(const struct lanebus_message *message, const char *name, int64_t *value)
{
    int64_t integer = 0;
    int r = read_scalar(message, name, LANEBUS_INT, &integer, &(double){ 0 });
    if (r == 0)
        *value = integer;
    return r;
}

int lanebus_property_double(const struct lanebus_message *message, const char *name, double *value)
{
    double real = 0;
    int r = read_scalar(message, name, LANEBUS_DOUBLE, &(int64_t){ 0 }, &real);
    if (r == 0)
        *value = real;
    return r;
}

int lanebus_property_string(const struct lanebus_message *message, const char *name, char *text,
                            size_t capacity)
{
    char number[PROPERTY_NUMBER_TEXT_SIZE];
    struct property_view view;
    int r = property_of(message, name, &view);
    if (r < 0)
        return r;
    property_to_string(&view, number);
    if (view.type != LANEBUS_STRING)
        return no_conversion(name, view.type, LANEBUS_STRING);
    if (view.value_size >= capacity)
        return error_set(-ERANGE, "property \"%s\" needs %zu bytes, and there is room for %zu",
                         name, view.value_size + 1, capacity);
    *(char *)mempcpy(text, view.value, view.value_size) = '\0';
    return (int)view.value_size;
}

int lanebus_property_bytes(const struct lanebus_message *message, const char *name,
                           const void **data, size_t *size)
{
    struct property_view view;
    int r = property_of(message, name, &view);
    if (r < 0)
        return r;
    if (view.type != LANEBUS_BYTES)
        return no_conversion(name, view.type, LANEBUS_BYTES);
    *data = view.value;
    *size = view.value_size;
    return 0;
}

int lanebus_property_next(const struct lanebus_message *message, size_t *position,
                          struct lanebus_property *property)
{
    struct property_view view;
    int r = property_next(encoded_in(message), message->properties_size, position, &view);
    if (r <= 0)
        return r;
    *property =
        (struct lanebus_property){ .type = view.type, .data = view.value, .size = view.value_size };
    memcpy(property->name, view.name, view.name_size);
    decode(&view, &property->integer, &property->real);
    return 1;
}
