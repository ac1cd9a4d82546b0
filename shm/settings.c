#include "shm/settings.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shm/accounts.h"
#include "shm/error.h"
#include "shm/layout.h"
#include "shm/name.h"
#include "shm/quantity.h"

/* All of a real-time channel's tables are locked in memory, so by default they are short. */
#define REALTIME_PRODUCERS 16
#define REALTIME_CONSUMERS 64

/* Each thread that a send wakes costs it some microseconds. */
#define CPUS_PER_FIRST_SENDER 4
#define FIRST_SENDERS_MAX     4

struct setting {
    struct lanebus_setting_info info;
    const struct unit *units; /* for a choice, its words */
    int64_t least, most, initial;
};

static const struct unit orders[] = {
    { "priority", LANEBUS_ORDER_PRIORITY },
    { "fifo", LANEBUS_ORDER_FIFO },
    { "any", LANEBUS_ORDER_ANY },
    { "" },
};

static const struct unit policies[] = {
    { "block", LANEBUS_FULL_BLOCK },
    { "oldest", LANEBUS_FULL_OLDEST },
    { "any", LANEBUS_FULL_OLDEST },
    { "lowest", LANEBUS_FULL_LOWEST },
    { "newest", LANEBUS_FULL_NEWEST },
    { "reject", LANEBUS_FULL_REJECT },
    { "" },
};

static const struct unit lifetimes[] = {
    { "none", LANEBUS_PERSIST_NONE },
    { "connections", LANEBUS_PERSIST_CONNECTIONS },
    { "all", LANEBUS_PERSIST_ALL },
    { "" },
};

static const struct unit kinds[] = {
    { "topic", LANEBUS_TOPIC },
    { "queue", LANEBUS_QUEUE },
    { "" },
};

static const struct unit reactions[] = {
    { "detach", LANEBUS_FAILURE_DETACH },
    { "keep", LANEBUS_FAILURE_KEEP },
    { "" },
};

static const struct unit yes_or_no[] = {
    { "no", 0 }, { "yes", 1 }, { "false", 0 }, { "true", 1 }, { "off", 0 }, { "on", 1 }, { "" },
};

#define FIXED true
#define LIVE  false

/* After `values`, which is for people, come the units or words, the range and the default. */
#define NUMBER(name, fixed, summary, values, ...)                                                  \
    .info = { name, values, summary, fixed, true }, __VA_ARGS__
#define CHOICE(name, fixed, summary, values, ...)                                                  \
    .info = { name, values, summary, fixed, false }, __VA_ARGS__
#define TEXT(name, fixed, summary, values) .info = { name, values, summary, fixed, false }

#define ACCOUNTS "users and @groups, * for all, or none"

/* In the order of the fields of struct lanebus_settings. */
static const struct setting table[] = {
    { CHOICE("order", FIXED, "The order of delivery", "priority, fifo or any", orders,
             LANEBUS_ORDER_PRIORITY, LANEBUS_ORDER_ANY, LANEBUS_ORDER_PRIORITY) },
    { CHOICE("when-full", LIVE, "What a send to a full channel does",
             "block, oldest, lowest, newest or reject", policies, LANEBUS_FULL_BLOCK,
             LANEBUS_FULL_REJECT, LANEBUS_FULL_BLOCK) },
    { NUMBER("priority", LIVE, "The default priority; higher comes first", "0 to 9", plain_counts,
             0, LANEBUS_PRIORITY_MAX, 4) },
    { NUMBER("ttl", LIVE, "The default time to live",
             "0 for never, or whole milliseconds up to 1000000000s, with a unit as in 250ms",
             units_of_ms, 0, LANEBUS_TTL_MAX_MS, 0) },
    { NUMBER("max-messages", FIXED, "The most messages stored", "1 to 16777216", plain_counts, 1,
             SETTING_COUNT_MAX, 65536) },
    { NUMBER("max-bytes", FIXED, "The most payload stored; one message may be a quarter of it",
             "4KiB to 8GiB", units_of_bytes, 4096, INT64_C(8) << 30, 32 << 20) },
    { NUMBER("reserve", LIVE, "Further messages that only priority 9 may store", "0 to 16777216",
             plain_counts, 0, SETTING_COUNT_MAX, 0) },
    { NUMBER("history", LIVE, "Newest messages kept for consumers that come later", "0 to 16777216",
             plain_counts, 0, SETTING_COUNT_MAX, 0) },
    { CHOICE("realtime", FIXED, "Back and lock all memory at open", "yes or no", yes_or_no, 0, 1,
             0) },
    { NUMBER("max-producers", FIXED, "The most producers at a time", "1 to 4096", plain_counts, 1,
             SETTING_PRODUCERS_MAX, 256) },
    { NUMBER("max-consumers", FIXED, "The most consumers at a time", "1 to 16384", plain_counts, 1,
             16384, 1024) },
    { CHOICE("kind", FIXED, "Whether consumers each get every message, or divide them",
             "topic or queue", kinds, LANEBUS_TOPIC, LANEBUS_QUEUE, LANEBUS_TOPIC) },
    { CHOICE("confirm", FIXED, "Every consumer must acknowledge, and producers can wait for that",
             "yes or no", yes_or_no, 0, 1, 0) },
    { NUMBER("ack-timeout", LIVE, "How long a consumer may hold a message",
             "0 for none, or whole milliseconds up to 1000000000s, with a unit as in 30s",
             units_of_ms, 0, LANEBUS_TTL_MAX_MS, 0) },
    { CHOICE("on-failure", LIVE,
             "Under confirm, what becomes of a consumer that passes ack-timeout", "detach or keep",
             reactions, LANEBUS_FAILURE_DETACH, LANEBUS_FAILURE_KEEP, LANEBUS_FAILURE_DETACH) },
    { NUMBER("max-deliveries", LIVE, "Deliveries before a message is parked or dead-lettered",
             "1 to 1000000000", plain_counts, 1, 1000000000, 5) },
    { NUMBER("senders", LIVE, "Sender threads at first", "1 to 64", plain_counts, 1, SENDERS_MAX,
             1) },
    { NUMBER("max-senders", LIVE, "Sender threads at most", "1 to 64", plain_counts, 1, SENDERS_MAX,
             1) },
    { CHOICE("persist", FIXED, "What survives a reboot: nothing, the channel, or its messages too",
             "none, connections or all", lifetimes, LANEBUS_PERSIST_NONE, LANEBUS_PERSIST_ALL,
             LANEBUS_PERSIST_NONE) },
    { TEXT("dead-letter", LIVE, "Where messages go after max-deliveries",
           "a channel's name, or none") },
    { TEXT("owner", FIXED, "Who has every right to it, and whose quota it uses", "a user") },
    { TEXT("may-receive", LIVE, "On a shared bus, who else may receive", ACCOUNTS) },
    { TEXT("may-send", LIVE, "Who else may send and receive", ACCOUNTS) },
    { TEXT("may-administer", LIVE, "Who else may also change, purge and delete it", ACCOUNTS) },
};

#define FIRST_NUMBER offsetof(struct lanebus_settings, order)
#define FIRST_TEXT   offsetof(struct lanebus_settings, dead_letter)
#define TEXT_SIZE    LANEBUS_SETTING_TEXT_SIZE

#define ALL_STATED    ((UINT64_C(1) << COUNT_OF(table)) - 1)
#define INDEX_OF(bit) ((size_t)__builtin_ctz(bit))

/* All before it are numbers, and all after it lists of accounts. */
#define DEAD_LETTER INDEX_OF(LANEBUS_SET_DEAD_LETTER)

_Static_assert(FIRST_TEXT == FIRST_NUMBER + DEAD_LETTER * sizeof(int64_t) &&
                   sizeof(struct lanebus_settings) ==
                       FIRST_TEXT + (COUNT_OF(table) - DEAD_LETTER) * TEXT_SIZE,
               "each field needs its row");

static bool is_text(size_t index)
{
    return index >= DEAD_LETTER;
}

static int64_t *number_of(const struct lanebus_settings *settings, size_t index)
{
    return (int64_t *)((char *)settings + FIRST_NUMBER) + index;
}

static char *text_of(const struct lanebus_settings *settings, size_t index)
{
    return (char *)settings + FIRST_TEXT + (index - DEAD_LETTER) * TEXT_SIZE;
}

static bool is_stated(const struct lanebus_settings *settings, size_t index)
{
    return settings->stated >> index & 1;
}

static void mark_stated(struct lanebus_settings *settings, size_t index)
{
    settings->stated |= UINT64_C(1) << index;
}

static int state_dead_letter(struct lanebus_settings *settings, const char *name)
{
    int r = name[0] ? name_check("dead-letter channel", name) : 0;
    if (r < 0)
        return r;
    memmove(settings->dead_letter, name, strlen(name) + 1);
    mark_stated(settings, DEAD_LETTER);
    return 0;
}

/* `text` may be the field itself. */
static int state_text(struct lanebus_settings *settings, size_t index, const char *text,
                      unsigned rules)
{
    if (index == DEAD_LETTER)
        return state_dead_letter(settings, text);
    bool is_owner = index == INDEX_OF(LANEBUS_SET_OWNER);
    int r = accounts_read(table[index].info.name, text, rules | (is_owner ? ACCOUNTS_ONE_USER : 0),
                          text_of(settings, index));
    if (r < 0)
        return r;
    mark_stated(settings, index);
    if (is_owner && !settings->owner[0]) /* every channel has one, so "none" states nothing */
        settings->stated &= ~(uint64_t)LANEBUS_SET_OWNER;
    return 0;
}

struct lanebus_settings settings_defaults(void)
{
    struct lanebus_settings settings = { .size = sizeof settings, .stated = ALL_STATED };
    for (size_t i = 0; !is_text(i); i++)
        *number_of(&settings, i) = table[i].initial;
    cpu_set_t cpus;
    int cpu_count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : SENDERS_MAX;
    settings.max_senders = MIN(cpu_count, SENDERS_MAX);
    settings.senders = MIN(howmany(cpu_count, CPUS_PER_FIRST_SENDER), FIRST_SENDERS_MAX);
    return settings;
}

const struct lanebus_setting_info *settings_info(size_t index)
{
    return index < COUNT_OF(table) ? &table[index].info : NULL;
}

static bool in_range(const struct setting *setting, int64_t value)
{
    return value >= setting->least && value <= setting->most;
}

static int check_range(size_t index, int64_t value)
{
    const struct setting *setting = &table[index];
    if (in_range(setting, value))
        return 0;
    return error_set(-EINVAL, "%s is %" PRId64 "%s; it must be %s", setting->info.name, value,
                     setting->units == units_of_ms ? " ms" : "", setting->info.values);
}

int settings_check_priority(int64_t priority)
{
    return check_range(INDEX_OF(LANEBUS_SET_PRIORITY), priority);
}

int settings_check_ttl(int64_t ttl_ms)
{
    return check_range(INDEX_OF(LANEBUS_SET_TTL), ttl_ms);
}

static int check_number(struct lanebus_settings *settings, size_t index)
{
    int64_t value = *number_of(settings, index);
    if (value != 0)
        mark_stated(settings, index);
    return is_stated(settings, index) ? check_range(index, value) : 0;
}

static int check_text(struct lanebus_settings *settings, size_t index, unsigned rules)
{
    const char *text = text_of(settings, index);
    if (!memchr(text, '\0', TEXT_SIZE))
        return error_set(-EINVAL, "%s has no end; it has at most 255 bytes",
                         table[index].info.name);
    return text[0] ? state_text(settings, index, text, rules) : 0;
}

static int check_all(struct lanebus_settings *settings, unsigned rules)
{
    if (settings->stated & ~ALL_STATED)
        return error_set(-E2BIG, "a stated setting is unknown to lanebus " LANEBUS_VERSION);
    int r = 0;
    for (size_t i = 0; i < COUNT_OF(table) && r == 0; i++)
        r = is_text(i) ? check_text(settings, i, rules) : check_number(settings, i);
    return r;
}

int settings_check(struct lanebus_settings *settings)
{
    return check_all(settings, 0);
}

int settings_check_with_names(struct lanebus_settings *settings)
{
    return check_all(settings, ACCOUNTS_LOOK_UP);
}

static int parse_number(struct lanebus_settings *settings, size_t index, const char *text)
{
    const struct setting *setting = &table[index];
    int64_t value = 0;
    bool understood = (setting->units == units_of_ms && keyword_matches("none", text)) ||
                      (setting->info.numeric ? quantity_parse(text, setting->units, &value)
                                             : unit_lookup(text, setting->units, &value));
    if (!understood || !in_range(setting, value))
        return error_set(-EINVAL, "%s is \"%.100s\"; it must be %s", setting->info.name, text,
                         setting->info.values);
    *number_of(settings, index) = value;
    mark_stated(settings, index);
    return 0;
}

static int no_such_setting(const char *name)
{
    char names[400] = "";
    for (size_t i = 0, used = 0; i < COUNT_OF(table) && used < sizeof names; i++) {
        const char *comma = i ? ", " : "";
        used += snprintf(names + used, sizeof names - used, "%s%s", comma, table[i].info.name);
    }
    return error_set(-EINVAL, "\"%.100s\" is not a setting; they are %s", name, names);
}

int settings_parse(struct lanebus_settings *settings, const char *name, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (!keyword_matches(table[i].info.name, name))
            continue;
        if (!is_text(i))
            return parse_number(settings, i, value);
        const char *text = keyword_matches("none", value) ? "" : value;
        return state_text(settings, i, text, ACCOUNTS_LOOK_UP);
    }
    return no_such_setting(name);
}

static const char *word_for(const struct unit *words, int64_t value)
{
    while (words->name[0] && words->value != value)
        words++;
    return words->name;
}

int64_t settings_format(const struct lanebus_settings *settings, size_t index,
                        char text[LANEBUS_SETTING_TEXT_SIZE])
{
    text[0] = '\0';
    if (index >= COUNT_OF(table))
        return 0;
    if (is_text(index)) {
        const char *field = text_of(settings, index);
        snprintf(text, TEXT_SIZE, "%.255s", field[0] ? field : "none");
        return 0;
    }
    int64_t value = *number_of(settings, index);
    if (table[index].info.numeric)
        quantity_format(value, table[index].units, text, TEXT_SIZE);
    else
        snprintf(text, TEXT_SIZE, "%s", word_for(table[index].units, value));
    return value;
}

void settings_overlay(struct lanebus_settings *settings, const struct lanebus_settings *stated)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (!is_stated(stated, i))
            continue;
        mark_stated(settings, i);
        if (is_text(i))
            memcpy(text_of(settings, i), text_of(stated, i), TEXT_SIZE);
        else
            *number_of(settings, i) = *number_of(stated, i);
    }
}

struct lanebus_settings settings_resolve(const struct lanebus_settings *defaults,
                                         const struct lanebus_settings *stated)
{
    struct lanebus_settings chosen = *defaults, settings = settings_defaults();
    settings_overlay(&chosen, stated);
    if (chosen.realtime) {
        settings.max_producers = REALTIME_PRODUCERS;
        settings.max_consumers = REALTIME_CONSUMERS;
    }
    settings_overlay(&settings, &chosen);
    if (!(chosen.stated & LANEBUS_SET_MAX_SENDERS))
        settings.max_senders = MAX(settings.max_senders, settings.senders);
    return settings;
}

/* Fails with `code` at the first stated setting that differs, among all or only the fixed ones. */
static int compare(const char *channel, const struct lanebus_settings *actual,
                   const struct lanebus_settings *stated, bool only_fixed, int code)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        bool is_same = is_text(i) ? strcmp(text_of(stated, i), text_of(actual, i)) == 0
                                  : *number_of(stated, i) == *number_of(actual, i);
        if (!is_stated(stated, i) || is_same || (only_fixed && !table[i].info.fixed))
            continue;
        char has[TEXT_SIZE], wanted[TEXT_SIZE];
        settings_format(actual, i, has);
        settings_format(stated, i, wanted);
        return error_set(code, "channel \"%s\" exists with %s %s, not %s%s", channel,
                         table[i].info.name, has, wanted,
                         only_fixed ? ", and that is fixed at creation" : "");
    }
    return 0;
}

int settings_require(const char *channel, const struct lanebus_settings *actual,
                     const struct lanebus_settings *stated)
{
    return compare(channel, actual, stated, false, -EEXIST);
}

int settings_allow_change(const char *channel, const struct lanebus_settings *actual,
                          const struct lanebus_settings *stated)
{
    return compare(channel, actual, stated, true, -EPERM);
}

uint32_t settings_owner(const struct lanebus_settings *settings)
{
    return strtoul(settings->owner, NULL, 10);
}

uint64_t settings_fixed(void)
{
    uint64_t fixed = 0;
    for (size_t i = 0; i < COUNT_OF(table); i++)
        fixed |= (uint64_t)table[i].info.fixed << i;
    return fixed;
}
