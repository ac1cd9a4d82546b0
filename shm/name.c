#include "shm/name.h"

#include <string.h>

#include "shm/error.h"

#define NAME_RULE "a name is 1 to 255 bytes without control characters"

int name_check(const char *what, const char *name)
{
    if (!name || !name[0])
        return error_set(-EINVAL, "the %s name is empty; " NAME_RULE, what);
    size_t length = strlen(name);
    if (length > LANEBUS_NAME_MAX)
        return error_set(-EINVAL, "%s name \"%.24s...\" has %zu bytes; " NAME_RULE, what, name,
                         length);

    const unsigned char *bytes = (const unsigned char *)name;
    for (size_t i = 0; i < length; i++) {
        bool is_c1 = bytes[i] == 0xc2 && bytes[i + 1] >= 0x80 && bytes[i + 1] <= 0x9f;
        if (bytes[i] < ' ' || bytes[i] == 0x7f || is_c1)
            return error_set(-EINVAL,
                             "a %s name has control character 0x%02x after \"%.*s\"; " NAME_RULE,
                             what, bytes[i + is_c1], (int)i, name);
    }
    return 0;
}

void name_to_label(char label[LANEBUS_LABEL_MAX + 1], const char *name)
{
    size_t length = strnlen(name, LANEBUS_LABEL_MAX);
    while (length > 0 && (name[length] & 0xc0) == 0x80)
        length--;
    *(char *)mempcpy(label, name, length) = '\0';
}
