/* The encoded properties of a message: walks them, converts each to every type, and checks that
 * what can be built from them reads back the same. */
#include <errno.h>
#include <math.h>

#include "libclient/properties.h"
#include "tests/fuzz/fuzz.h"

static char text[LANEBUS_PROPERTIES_SIZE_MAX + 1];

static bool converts(int r)
{
    require(r >= 0 || r == -EBADMSG || r == -ENOENT);
    return r >= 0;
}

static struct lanebus_message message_with(const struct lanebus_properties *properties)
{
    return (struct lanebus_message){ .data = properties->encoded,
                                     .properties_size = properties->size };
}

/* A number or a bool that is read as a string converts back to itself. */
static void convert(const struct lanebus_message *message, const char *name)
{
    static struct lanebus_properties as_text;
    bool truth, truth_again;
    int64_t integer, integer_again;
    double real, real_again;
    const void *bytes;
    size_t size;
    converts(lanebus_property_bytes(message, name, &bytes, &size));
    int length = lanebus_property_string(message, name, text, sizeof text);
    if (!converts(length))
        return;
    require(lanebus_property_string(message, name, text, length) == -ERANGE);
    require(properties_set(&as_text, "text", LANEBUS_STRING, text, MIN(length, 1000)) == 0);

    struct lanebus_message again = message_with(&as_text);
    if (converts(lanebus_property_bool(message, name, &truth)))
        require(lanebus_property_bool(&again, "text", &truth_again) == 0 && truth_again == truth);
    if (converts(lanebus_property_int(message, name, &integer)))
        require(lanebus_property_int(&again, "text", &integer_again) == 0 &&
                integer_again == integer);
    if (converts(lanebus_property_double(message, name, &real)))
        require(lanebus_property_double(&again, "text", &real_again) == 0 &&
                (real_again == real || (isnan(real) && isnan(real_again))));
}

static void rebuild(struct lanebus_properties *built, const struct lanebus_property *property)
{
    int r = properties_set(built, property->name, property->type, property->data, property->size);
    require(r == 0 || r == -EINVAL || r == -E2BIG);
    if (r < 0)
        return;
    struct property_view view;
    struct lanebus_message message = message_with(built);
    require(property_of(&message, property->name, &view) == 0);
    if (view.type == property->type) /* else it is well known, and was made a string */
        require(view.value_size == property->size &&
                memcmp(view.value, property->data, property->size) == 0);
    converts(properties_check(built));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct lanebus_properties built;
    size = MIN(size, LANEBUS_PROPERTIES_SIZE_MAX);
    const struct lanebus_message message = { .data = data, .properties_size = size };
    struct lanebus_property property;
    size_t position = 0;
    int r;
    lanebus_properties_clear(&built);
    while ((r = lanebus_property_next(&message, &position, &property)) > 0) {
        require((const uint8_t *)property.data + property.size == data + position);
        convert(&message, property.name);
        rebuild(&built, &property);
    }
    require(r == 0 ? position == message.properties_size : r == -EBADMSG);
    return 0;
}
