#include "cli/json.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/output.h"
#include "cli/report.h"

json_t *json_digits(uint64_t value)
{
    return json_sprintf("%" PRIu64, value);
}

static json_t *hex_string(const unsigned char *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    char *hex = malloc(2 * size);
    if (!hex)
        return NULL;
    for (size_t i = 0; i < size; i++) {
        hex[2 * i] = digits[bytes[i] >> 4];
        hex[2 * i + 1] = digits[bytes[i] & 15];
    }
    json_t *string = json_stringn_nocheck(hex, 2 * size);
    free(hex);
    return string;
}

/* Output that lacks a part must not pass for whole. */
static json_t *unless_failed(json_t *container, int result)
{
    if (result == 0)
        return container;
    json_decref(container);
    return NULL;
}

json_t *json_with_bytes(const char *key, const void *data, size_t size, json_t *others)
{
    json_t *text = json_stringn(data, size);
    json_t *object = text ? json_pack("{s:o}", key, text)
                          : json_pack("{s+:o}", key, "_hex", hex_string(data, size));
    return unless_failed(object, json_object_update_new(object, others));
}

json_t *json_with_member(json_t *object, const char *key, json_t *value)
{
    return unless_failed(object, json_object_set_new(object, key, value));
}

json_t *json_with_element(json_t *array, json_t *element)
{
    return unless_failed(array, json_array_append_new(array, element));
}

int json_print(json_t *value)
{
    /* Plain JSON may hold C1 control characters, which a terminal would obey. */
    char *text = json_dumps(value, JSON_COMPACT | (output_is_terminal() ? JSON_ENSURE_ASCII : 0));
    json_decref(value);
    if (!text) {
        report("out of memory");
        return EXIT_FAILURE;
    }
    puts(text);
    free(text);
    return EXIT_SUCCESS;
}
