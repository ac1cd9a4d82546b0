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
    { 0 },
};

static const struct unit policies[] = {
    { "block", LANEBUS_FULL_BLOCK },
    { "oldest", LANEBUS_FULL_OLDEST },
    { "any", LANEBUS_FULL_OLDEST },
    { "lowest", LANEBUS_FULL_LOWEST },
    { "newest", LANEBUS_FULL_NEWEST },
    { "reject", LANEBUS_FULL_REJECT },
    { 0 },
};

static const struct unit lifetimes[] = { { "none", LANEBUS_PERSIST_NONE },
                                         { "connections", LANEBUS_PERSIST_CONNECTIONS },
                                         { "all", LANEBUS_PERSIST_ALL },
                                         { 0 } };

static const struct unit kinds[] = { { "topic", LANEBUS_TOPIC },
                                     { "queue", LANEBUS_QUEUE },
                                     { 0 } };

static const struct unit reactions[] = { { "detach", LANEBUS_FAILURE_DETACH },
                                         { "keep", LANEBUS_FAILURE_KEEP },
                                         { 0 } };

static const struct unit yes_or_no[] = {
    { "no", 0 }, { "yes", 1 }, { "false", 0 }, { "true", 1 }, { "off", 0 }, { "on", 1 }, { 0 },
};

#define FIXED  true
#define LIVE   false
#define NUMBER true
#define CHOICE false

#define ACCOUNTS "users and @groups, * for all, or none"

/* In the order of the fields of struct lanebus_settings. */
static const struct setting table[] = {
    { { "order", "priority, fifo or any", "The order of delivery", FIXED, CHOICE },
      orders,
      LANEBUS_ORDER_PRIORITY,
      LANEBUS_ORDER_ANY,
      LANEBUS_ORDER_PRIORITY },
    { { "when-full", "block, oldest, lowest, newest or reject",
        "What a send to a full channel does", LIVE, CHOICE },
      policies,
      LANEBUS_FULL_BLOCK,
      LANEBUS_FULL_REJECT,
      LANEBUS_FULL_BLOCK },
    { { "priority", "0 to 9", "The default priority; higher comes first", LIVE, NUMBER },
      plain_counts,
      0,
      LANEBUS_PRIORITY_MAX,
      4 },
    { { "ttl", "0 for never, or whole milliseconds up to 1000000000s, with a unit as in 250ms",
        "The default time to live", LIVE, NUMBER },
      units_of_ms,
      0,
      LANEBUS_TTL_MAX_MS,
      0 },
    { { "max-messages", "1 to 16777216", "The most messages stored", FIXED, NUMBER },
      plain_counts,
      1,
      SETTING_COUNT_MAX,
      65536 },
    { { "max-bytes", "4KiB to 8GiB", "The most payload stored; one message may be a quarter of it",
        FIXED, NUMBER },
      units_of_bytes,
      4096,
      INT64_C(8) << 30,
      32 << 20 },
    { { "reserve", "0 to 16777216", "Further messages that only priority 9 may store", LIVE,
        NUMBER },
      plain_counts,
      0,
      SETTING_COUNT_MAX,
      0 },
    { { "history", "0 to 16777216", "Newest messages kept for consumers that come later", LIVE,
        NUMBER },
      plain_counts,
      0,
      SETTING_COUNT_MAX,
      0 },
    { { "realtime", "yes or no", "Back and lock all memory at open", FIXED, CHOICE },
      yes_or_no,
      0,
      1,
      0 },
    { { "max-producers", "1 to 4096", "The most producers at a time", FIXED, NUMBER },
      plain_counts,
      1,
      SETTING_PRODUCERS_MAX,
      256 },
    { { "max-consumers", "1 to 16384", "The most consumers at a time", FIXED, NUMBER },
      plain_counts,
      1,
      16384,
      1024 },
    { { "kind", "topic or queue", "Whether consumers each get every message, or divide them", FIXED,
        CHOICE },
      kinds,
      LANEBUS_TOPIC,
      LANEBUS_QUEUE,
      LANEBUS_TOPIC },
    { { "confirm", "yes or no", "Every consumer must acknowledge, and producers can wait for that",
        FIXED, CHOICE },
      yes_or_no,
      0,
      1,
      0 },
    { { "ack-timeout", "0 for none, or whole milliseconds up to 1000000000s, with a unit as in 30s",
        "How long a consumer may hold a message", LIVE, NUMBER },
      units_of_ms,
      0,
      LANEBUS_TTL_MAX_MS,
      0 },
    { { "on-failure", "detach or keep",
        "Under confirm, what becomes of a consumer that passes ack-timeout", LIVE, CHOICE },
      reactions,
      LANEBUS_FAILURE_DETACH,
      LANEBUS_FAILURE_KEEP,
      LANEBUS_FAILURE_DETACH },
    { { "max-deliveries", "1 to 1000000000",
        "Deliveries before a message is parked or dead-lettered", LIVE, NUMBER },
      plain_counts,
      1,
      1000000000,
      5 },
    { { "senders", "1 to 64", "Sender threads at first", LIVE, NUMBER },
      plain_counts,
      1,
      SENDERS_MAX,
      1 },
    { { "max-senders", "1 to 64", "Sender threads at most", LIVE, NUMBER },
      plain_counts,
      1,
      SENDERS_MAX,
      1 },
    { { "persist", "none, connections or all",
        "What survives a reboot: nothing, the channel, or its messages too", FIXED, CHOICE },
      lifetimes,
      LANEBUS_PERSIST_NONE,
      LANEBUS_PERSIST_ALL,
      LANEBUS_PERSIST_NONE },
    { { "dead-letter", "a channel's name, or none", "Where messages go after max-deliveries", LIVE,
        CHOICE } },
    { { "owner", "a user", "Who has every right to it, and whose quota it uses", FIXED, CHOICE } },
    { { "may-receive", ACCOUNTS, "On a shared bus, who else may receive", LIVE, CHOICE } },
    { { "may-send", ACCOUNTS, "Who else may send and receive", LIVE, CHOICE } },
    { { "may-administer", ACCOUNTS, "Who else may also change, purge and delete it", LIVE,
        CHOICE } },
};

#define FIRST_NUMBER offsetof(struct lanebus_settings, order)
#define FIRST_TEXT   offsetof(struct lanebus_settings, dead_letter)
#define TEXT_SIZE    LANEBUS_SETTING_TEXT_SIZE

/* All before the first of these are numbers, and all after it lists of accounts. */
#define DEAD_LETTER ((size_t)__builtin_ctz(LANEBUS_SET_DEAD_LETTER))
#define OWNER       ((size_t)__builtin_ctz(LANEBUS_SET_OWNER))

_Static_assert(FIRST_TEXT == FIRST_NUMBER + DEAD_LETTER * sizeof(int64_t) &&
                   sizeof(struct lanebus_settings) ==
                       FIRST_TEXT + (COUNT_OF(table) - DEAD_LETTER) * TEXT_SIZE,
               "each field needs its row");

static bool is_text(size_t index)
{
    return index >= DEAD_LETTER;
}

static int64_t get(const struct lanebus_settings *settings, size_t index)
{
    if (is_text(index))
        return 0;
    return *(const int64_t *)((const char *)settings + FIRST_NUMBER + index * sizeof(int64_t));
}

static char *text_of(const struct lanebus_settings *settings, size_t index)
{
    return (char *)settings + FIRST_TEXT + (index - DEAD_LETTER) * TEXT_SIZE;
}

static void state(struct lanebus_settings *settings, size_t index, int64_t value)
{
    if (!is_text(index))
        *(int64_t *)((char *)settings + FIRST_NUMBER + index * sizeof(int64_t)) = value;
    settings->stated |= UINT64_C(1) << index;
}

static int state_text(struct lanebus_settings *settings, size_t index, const char *text,
                      unsigned rules)
{
    int r = index != DEAD_LETTER ? accounts_read(table[index].info.name, text,
                                                 rules | (index == OWNER ? ACCOUNTS_ONE_USER : 0),
                                                 text_of(settings, index))
            : text[0]            ? name_check("dead-letter channel", text)
                                 : 0;
    if (r == 0 && index == DEAD_LETTER)
        memmove(settings->dead_letter, text, strlen(text) + 1);
    if (r == 0)
        state(settings, index, 0);
    if (r == 0 && index == OWNER && !settings->owner[0]) /* every channel has one */
        settings->stated &= ~(uint64_t)LANEBUS_SET_OWNER;
    return r;
}

static bool is_stated(const struct lanebus_settings *settings, size_t index)
{
    return settings->stated >> index & 1;
}

struct lanebus_settings settings_defaults(void)
{
    struct lanebus_settings settings = { .size = sizeof settings };
    for (size_t i = 0; i < COUNT_OF(table); i++)
        state(&settings, i, table[i].initial);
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
    return check_range(__builtin_ctz(LANEBUS_SET_PRIORITY), priority);
}

int settings_check_ttl(int64_t ttl_ms)
{
    return check_range(__builtin_ctz(LANEBUS_SET_TTL), ttl_ms);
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
    if (settings->stated >> COUNT_OF(table))
        return error_set(-E2BIG, "a stated setting is unknown to lanebus " LANEBUS_VERSION);
    int r = 0;
    for (size_t i = 0; i < COUNT_OF(table) && r == 0; i++) {
        if (get(settings, i) != 0)
            state(settings, i, get(settings, i));
        if (is_text(i))
            r = check_text(settings, i, rules);
        else if (is_stated(settings, i))
            r = check_range(i, get(settings, i));
    }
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

int settings_parse(struct lanebus_settings *settings, const char *name, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const struct setting *setting = &table[i];
        if (!keyword_matches(setting->info.name, name))
            continue;
        if (is_text(i))
            return state_text(settings, i, keyword_matches("none", value) ? "" : value,
                              ACCOUNTS_LOOK_UP);
        if (setting->units == units_of_ms && keyword_matches("none", value))
            value = "0";
        int64_t parsed;
        bool understood = setting->info.numeric ? quantity_parse(value, setting->units, &parsed)
                                                : unit_lookup(value, setting->units, &parsed);
        if (!understood || !in_range(setting, parsed))
            return error_set(-EINVAL, "%s is \"%.100s\"; it must be %s", setting->info.name, value,
                             setting->info.values);
        state(settings, i, parsed);
        return 0;
    }

    char names[400] = "";
    for (size_t i = 0, used = 0; i < COUNT_OF(table) && used < sizeof names; i++)
        used +=
            snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", table[i].info.name);
    return error_set(-EINVAL, "\"%.100s\" is not a setting; they are %s", name, names);
}

int64_t settings_format(const struct lanebus_settings *settings, size_t index,
                        char text[LANEBUS_SETTING_TEXT_SIZE])
{
    text[0] = '\0';
    if (index >= COUNT_OF(table))
        return 0;
    if (is_text(index)) {
        snprintf(text, LANEBUS_SETTING_TEXT_SIZE, "%.255s",
                 text_of(settings, index)[0] ? text_of(settings, index) : "none");
        return 0;
    }
    int64_t value = get(settings, index);
    if (table[index].info.numeric) {
        quantity_format(value, table[index].units, text, LANEBUS_SETTING_TEXT_SIZE);
        return value;
    }
    for (const struct unit *word = table[index].units; word->name && !text[0]; word++)
        if (word->value == value)
            snprintf(text, LANEBUS_SETTING_TEXT_SIZE, "%s", word->name);
    return value;
}

void settings_overlay(struct lanebus_settings *settings, const struct lanebus_settings *stated)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (is_stated(stated, i))
            state(settings, i, get(stated, i));
        if (is_stated(stated, i) && is_text(i))
            memcpy(text_of(settings, i), text_of(stated, i), TEXT_SIZE);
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
                                  : get(stated, i) == get(actual, i);
        if (!is_stated(stated, i) || is_same || (only_fixed && !table[i].info.fixed))
            continue;
        char has[LANEBUS_SETTING_TEXT_SIZE], wanted[LANEBUS_SETTING_TEXT_SIZE];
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
