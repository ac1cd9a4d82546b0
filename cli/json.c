#include "cli/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/hex.h"
#include "cli/output.h"
#include "cli/report.h"

json_t *json_digits(uint64_t value)
{
    return json_sprintf("%" PRIu64, value);
}

static json_t *json_hex(const void *data, size_t size)
{
    char *hex = hex_encode(data, size);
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

json_t *json_text(const char *key, const char *text)
{
    json_t *string = json_string(text);
    return string ? json_pack("{s:o}", key, string)
                  : json_pack("{s+:o}", key, "_hex", json_hex(text, strlen(text)));
}

json_t *json_with_members(json_t *object, json_t *others)
{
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

bool json_needs_ascii(const FILE *stream)
{
    return stream == stdout && output_is_terminal();
}

bool json_write(FILE *stream, json_t *value)
{
    size_t flags =
        JSON_COMPACT | JSON_ENCODE_ANY | (json_needs_ascii(stream) ? JSON_ENSURE_ASCII : 0);
    char *text = json_dumps(value, flags);
    json_decref(value);
    if (!text)
        return false;
    fputs_unlocked(text, stream);
    free(text);
    return true;
}

int json_print(json_t *value)
{
    if (!json_write(stdout, value))
        return out_of_memory();
    putchar('\n');
    return EXIT_SUCCESS;
}
