/* Reads --property NAME[:TYPE]=VALUE. */
#pragma once

#include <argp.h>
#include <lanebus.h>

#define PROPERTY_FORM "NAME[:TYPE]=VALUE"
#define PROPERTY_HELP                                                                              \
    "a property; may be repeated. TYPE is string (the default), bool, int, double, or bytes in "   \
    "hex"

/* Adds it to `*properties`, which starts as NULL and is the caller's to free; or ends
 * in misuse(). */
void argument_property(struct argp_state *state, const char *text,
                       struct lanebus_properties **properties);

/* Sets it from the three parts of that form, or returns false. `type_name` may be NULL. */
bool property_from_text(struct lanebus_properties *properties, const char *name,
                        const char *type_name, const char *text);

/* The TYPE that stands for it. */
const char *property_type_name(enum lanebus_type type);
