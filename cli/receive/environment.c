#include "cli/receive/environment.h"

#include <argz.h>
#include <ctype.h>
#include <envz.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/hex.h"
#include "cli/property_walk.h"

#define PROPERTY_PREFIX "LANEBUS_PROPERTY_"

/* An envz vector. setenv() would keep every value for the life of the process. */
struct variables {
    char *text;
    size_t size;
    bool failed;
};

static void set_text(struct variables *variables, const char *name, const char *value)
{
    variables->failed |= !value || envz_add(&variables->text, &variables->size, name, value) != 0;
}

static void set_number(struct variables *variables, const char *name, uint64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    set_text(variables, name, digits);
}

static void set_property(struct variables *variables, const struct lanebus_message *message,
                         const struct lanebus_property *property)
{
    /* A shell sees only names of letters, digits and underscores. */
    char name[sizeof PROPERTY_PREFIX + LANEBUS_NAME_MAX];
    snprintf(name, sizeof name, PROPERTY_PREFIX "%s", property->name);
    for (unsigned char *letter = (unsigned char *)name; *letter; letter++)
        *letter = isalnum(*letter) ? toupper(*letter) : '_';

    char text[LANEBUS_PROPERTIES_SIZE_MAX + 1];
    if (property->type == LANEBUS_BYTES) {
        char *hex = hex_encode(property->data, property->size);
        set_text(variables, name, hex);
        free(hex);
    } else if (lanebus_property_string(message, property->name, text, sizeof text) >= 0) {
        set_text(variables, name, text);
    }
}

/* The pointers, followed in the same allocation by the text that they point to. */
static char **as_array(const struct variables *variables)
{
    size_t pointers = argz_count(variables->text, variables->size) + 1;
    char **array = malloc(pointers * sizeof *array + variables->size);
    if (array)
        argz_extract(memcpy(array + pointers, variables->text, variables->size), variables->size,
                     array);
    return array;
}

char **environment_for(const char *channel, const struct lanebus_message *message)
{
    struct variables variables = { 0 };
    /* When one --exec runs another, the outer message's properties must not pass for these. */
    for (char **inherited = environ; *inherited; inherited++)
        if (strncmp(*inherited, PROPERTY_PREFIX, strlen(PROPERTY_PREFIX)) != 0)
            variables.failed |= argz_add(&variables.text, &variables.size, *inherited) != 0;

    set_text(&variables, "LANEBUS_CHANNEL", channel);
    set_number(&variables, "LANEBUS_SIZE", message->size);
    set_number(&variables, "LANEBUS_PRIORITY", (uint64_t)message->priority);
    set_number(&variables, "LANEBUS_MISSED", message->missed);
    set_number(&variables, "LANEBUS_HISTORY", message->history);
    set_number(&variables, "LANEBUS_DELIVERIES", message->deliveries);
    set_number(&variables, "LANEBUS_MAYBE_REDELIVERED", message->maybe_redelivered);
    set_number(&variables, "LANEBUS_TIME_NS", (uint64_t)message->time_ns);
    set_number(&variables, "LANEBUS_SENDER", message->sender);
    set_number(&variables, "LANEBUS_SERIAL", message->serial);
    set_number(&variables, "LANEBUS_PID", (uint64_t)message->sender_pid);
    set_number(&variables, "LANEBUS_UID", message->sender_uid);
    struct lanebus_property property;
    for (size_t position = 0; property_walk(message, &position, &property);)
        set_property(&variables, message, &property);

    char **array = variables.failed ? NULL : as_array(&variables);
    free(variables.text);
    return array;
}
