#include "cli/property_option.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/arguments.h"
#include "cli/hex.h"

/* A setter's result for a text that is not of its type. The others are the library's. */
#define MALFORMED 1

static int set_bool(struct lanebus_properties *properties, const char *name, const char *text)
{
    bool value = strcasecmp(text, "true") == 0;
    if (!value && strcasecmp(text, "false") != 0)
        return MALFORMED;
    return lanebus_properties_set_bool(properties, name, value);
}

/* strtoll() and strtod() skip spaces, and stop without complaint at what they cannot read. */
static bool was_all_read(const char *text, const char *end)
{
    return end != text && !*end && !isspace((unsigned char)*text);
}

static int set_int(struct lanebus_properties *properties, const char *name, const char *text)
{
    char *end = NULL;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (errno || !was_all_read(text, end))
        return MALFORMED;
    return lanebus_properties_set_int(properties, name, value);
}

static int set_double(struct lanebus_properties *properties, const char *name, const char *text)
{
    char *end = NULL;
    errno = 0;
    double value = strtod(text, &end);
    /* ERANGE also comes with subnormal numbers, which are good. */
    if ((errno && isinf(value)) || !was_all_read(text, end))
        return MALFORMED;
    return lanebus_properties_set_double(properties, name, value);
}

static int set_bytes(struct lanebus_properties *properties, const char *name, const char *text)
{
    unsigned char bytes[LANEBUS_PROPERTIES_SIZE_MAX];
    ssize_t size = strlen(text) / 2 <= sizeof bytes ? hex_decode(text, bytes) : -1;
    if (size < 0)
        return MALFORMED;
    return lanebus_properties_set_bytes(properties, name, bytes, (size_t)size);
}

static const struct type {
    const char *name;
    int (*set)(struct lanebus_properties *properties, const char *name, const char *text);
    const char *rule;
} types[] = {
    [LANEBUS_BOOL] = { "bool", set_bool, "true or false" },
    [LANEBUS_INT] = { "int", set_int, "a whole number that fits in 64 bits" },
    [LANEBUS_DOUBLE] = { "double", set_double, "a number that fits in a double" },
    [LANEBUS_STRING] = { "string", lanebus_properties_set_string, "text" },
    [LANEBUS_BYTES] = { "bytes", set_bytes, "pairs of hex digits, under 64 KiB" },
};

const char *property_type_name(enum lanebus_type type)
{
    return types[type].name;
}

static const struct type *find_type(const char *name)
{
    for (int i = LANEBUS_BOOL; i <= LANEBUS_BYTES; i++)
        if (strcmp(name, types[i].name) == 0)
            return &types[i];
    return NULL;
}

bool property_from_text(struct lanebus_properties *properties, const char *name,
                        const char *type_name, const char *text)
{
    const struct type *type = type_name ? find_type(type_name) : &types[LANEBUS_STRING];
    return type && type->set(properties, name, text) == 0;
}

/* Takes ":TYPE" off the end of `name`. An unknown one is a slip, not a part of the name. */
static const struct type *split_type(struct argp_state *state, char *name)
{
    char *colon = strrchr(name, ':');
    if (colon) {
        *colon = '\0';
        const struct type *type = find_type(colon + 1);
        if (type)
            return type;
        misuse(state,
               "--property has the type \"%s\"; it must be string, bool, int, double or bytes",
               colon + 1);
    }
    return &types[LANEBUS_STRING];
}

void argument_property(struct argp_state *state, const char *text,
                       struct lanebus_properties **properties)
{
    size_t name_size = strcspn(text, "=");
    if (!text[name_size])
        misuse(state, "--property is \"%s\"; its form must be " PROPERTY_FORM, text);
    char *name = strndup(text, name_size);
    if (!name || (!*properties && lanebus_properties_new(properties) < 0))
        exit(out_of_memory());

    const struct type *type = split_type(state, name);
    int r = type->set(*properties, name, text + name_size + 1);
    free(name);
    if (r == MALFORMED)
        misuse(state, "--property is \"%s\"; its value must be %s", text, type->rule);
    if (r < 0)
        misuse(state, "--property: %s", lanebus_last_error());
}
