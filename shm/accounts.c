#include "shm/accounts.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shm/error.h"
#include "shm/quantity.h"

#define SEPARATORS ", \t"

/* An entry is an id, with this bit for a group. */
#define GROUP    (UINT64_C(1) << 32)
#define EVERYONE UINT64_MAX

/* A group's record lists its members, who can be many. */
#define RECORD_SIZE_MAX (1 << 20)

struct entries {
    size_t count;
    uint64_t sorted[LANEBUS_ACCOUNTS_SIZE];
};

static int64_t look_up(const char *name, bool is_group)
{
    struct passwd user, *found_user = NULL;
    struct group group, *found_group = NULL;
    char *record = malloc(RECORD_SIZE_MAX);
    if (record && is_group)
        getgrnam_r(name, &group, record, RECORD_SIZE_MAX, &found_group);
    else if (record)
        getpwnam_r(name, &user, record, RECORD_SIZE_MAX, &found_user);
    free(record);
    return found_user ? user.pw_uid : found_group ? group.gr_gid : INT64_C(-1);
}

static int read_entry(const char *what, const char *word, unsigned rules, uint64_t *entry)
{
    bool is_group = word[0] == '@';
    int64_t id;
    *entry = EVERYONE;
    if (strcmp(word, "*") == 0)
        return 0;
    if (!quantity_parse(word + is_group, plain_counts, &id))
        id = rules & ACCOUNTS_LOOK_UP ? look_up(word + is_group, is_group) : -1;
    if (id < 0 || id >= UINT32_MAX)
        return error_set(-EINVAL, "%s has \"%.100s\", which is no %s", what, word,
                         is_group ? "group" : "user; a group starts with @");
    *entry = (is_group ? GROUP : 0) | id;
    return 0;
}

static void insert(struct entries *entries, uint64_t entry)
{
    uint64_t *place = entries->sorted, *end = place + entries->count;
    while (place < end && *place < entry)
        place++;
    if (place < end && *place == entry)
        return;
    memmove(place + 1, place, (end - place) * sizeof *place);
    *place = entry;
    entries->count++;
}

static int too_long(const char *what)
{
    return error_set(-E2BIG, "%s takes more than %d bytes as numbers; use a group", what,
                     LANEBUS_ACCOUNTS_SIZE - 1);
}

static int write_list(const char *what, const struct entries *entries, char *list)
{
    char text[2 * LANEBUS_ACCOUNTS_SIZE] = "";
    size_t used = 0;
    if (entries->count && entries->sorted[entries->count - 1] == EVERYONE)
        text[used++] = '*';
    for (size_t i = 0; i < entries->count && text[0] != '*'; i++) {
        used += snprintf(text + used, sizeof text - used, "%s%s%u", i ? "," : "",
                         entries->sorted[i] & GROUP ? "@" : "", (uint32_t)entries->sorted[i]);
        if (used >= LANEBUS_ACCOUNTS_SIZE)
            return too_long(what);
    }
    memcpy(list, text, LANEBUS_ACCOUNTS_SIZE);
    return 0;
}

int accounts_read(const char *what, const char *text, unsigned rules,
                  char list[LANEBUS_ACCOUNTS_SIZE])
{
    struct entries entries = { 0 };
    const char *rest = keyword_matches("none", text) ? "" : text;
    while (*(rest += strspn(rest, SEPARATORS))) {
        char word[LANEBUS_ACCOUNTS_SIZE];
        size_t length = strcspn(rest, SEPARATORS);
        snprintf(word, sizeof word, "%.*s", (int)length, rest);
        rest += length;
        uint64_t entry;
        int r = length >= sizeof word || entries.count == LANEBUS_ACCOUNTS_SIZE
                    ? too_long(what)
                    : read_entry(what, word, rules, &entry);
        if (r < 0)
            return r;
        insert(&entries, entry);
    }
    if ((rules & ACCOUNTS_ONE_USER) && (entries.count > 1 || entries.sorted[0] >= GROUP))
        return error_set(-EINVAL, "%s is \"%.100s\"; it must be one user", what, text);
    return write_list(what, &entries, list);
}

bool accounts_include(const char *list, const struct credentials *who)
{
    for (char *end; *list && *list != '*'; list = end + (*end != '\0')) {
        bool is_group = *list == '@';
        unsigned long id = strtoul(list + is_group, &end, 10);
        if (!is_group && id == who->uid)
            return true;
        for (size_t i = 0; is_group && i < who->group_count; i++)
            if (id == who->groups[i])
                return true;
    }
    return *list == '*';
}
