#include "daemon/config.h"

#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/lines.h"
#include "daemon/log.h"
#include "shm/accounts.h"
#include "shm/name.h"
#include "shm/quantity.h"
#include "shm/settings.h"

#define MAX_CHANNELS_MAX 1000000

enum section { IN_NONE, IN_DAEMON, IN_DEFAULTS, IN_CHANNEL, IN_QUOTA, IN_USER_QUOTA };

#define SECTIONS "[daemon], [defaults], [channel NAME], [quota] and [quota USER]"

/* In a user's quota, until the whole file has been read. */
#define UNSTATED (-1)

const char *const resource_names[RESOURCES] = { "connections", "channels", "memory", "threads" };

struct parser {
    struct config *config;
    struct lines lines;
    enum section section;
    int status, error_line;
};

static int note(struct parser *parser, int status)
{
    if (status < 0) {
        parser->status = status;
        parser->error_line = parser->lines.number;
    }
    return status;
}

/* Makes room for one more element. The capacity follows from the count. */
static int grow(void *array, size_t count, size_t size)
{
    void *grown =
        count & (count - 1) ? *(void **)array : reallocarray(*(void **)array, 2 * count + 1, size);
    if (!grown)
        return daemon_out_of_memory();
    *(void **)array = grown;
    return 0;
}

/* They would become part of a name. */
static int refuse_quotes(const char *text)
{
    size_t length = strlen(text);
    return length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]
               ? error_set(-EINVAL, "%.100s is in quotes; write it without them", text)
               : 0;
}

static int add_quota(struct parser *parser, const char *user)
{
    struct config *config = parser->config;
    char number[LANEBUS_ACCOUNTS_SIZE];
    int r = accounts_read("[quota]", user, ACCOUNTS_LOOK_UP | ACCOUNTS_ONE_USER, number);
    if (r == 0 && !number[0])
        return error_set(-EINVAL, "[quota] is \"%.100s\"; it must be one user", user);
    if (r < 0 || (r = grow(&config->quotas, config->quota_count, sizeof *config->quotas)) < 0)
        return r;
    uid_t uid = strtoul(number, NULL, 10);
    if (config_quota(config, uid) != &config->quota)
        return error_set(-EEXIST, "user \"%s\" has a quota already", user);
    config->quotas[config->quota_count++] =
        (struct config_user){ uid, { { UNSTATED, UNSTATED, UNSTATED, UNSTATED } } };
    parser->section = IN_USER_QUOTA;
    return 0;
}

static int add_channel(struct parser *parser, const char *name)
{
    struct config *config = parser->config;
    int r = name_check("channel", name);
    if (r < 0)
        return r;
    for (size_t i = 0; i < config->channel_count; i++)
        if (strcmp(config->channels[i].name, name) == 0)
            return error_set(-EEXIST, "channel \"%s\" has a section already", name);
    r = grow(&config->channels, config->channel_count, sizeof *config->channels);
    if (r < 0)
        return r;
    struct config_channel *channel = &config->channels[config->channel_count++];
    *channel = (struct config_channel){ .settings.size = sizeof channel->settings,
                                        .line = parser->lines.number };
    memcpy(channel->name, name, strlen(name) + 1);
    parser->section = IN_CHANNEL;
    return 0;
}

/* inih would cut a section's name at 49 bytes, and say nothing of one without keys. */
static int enter_section(struct parser *parser, char *header)
{
    char *end = header + strlen(header) - 1;
    if (*end != ']')
        return error_set(-EINVAL, "\"%.100s\" is not a section; it must end with ]", header);
    *end = '\0';
    char *kind = lines_trim(header + 1), *name = kind + strcspn(kind, BLANKS);
    if (*name)
        *name++ = '\0';
    name = lines_trim(name);
    if (refuse_quotes(name) < 0)
        return -EINVAL;

    if (keyword_matches("channel", kind))
        return add_channel(parser, name);
    if (keyword_matches("quota", kind) && *name)
        return add_quota(parser, name);
    parser->section = keyword_matches("daemon", kind)     ? IN_DAEMON
                      : keyword_matches("quota", kind)    ? IN_QUOTA
                      : keyword_matches("defaults", kind) ? IN_DEFAULTS
                                                          : IN_NONE;
    if (parser->section == IN_NONE || *name)
        return error_set(-EINVAL, "[%.100s%s%.100s] is not a section; they are " SECTIONS, kind,
                         *name ? " " : "", name);
    return 0;
}

/* Gives the next line that is inih's to parse, and "" for any other. Returns as lines_next(). */
static int next_key_line(struct parser *parser, char *line, size_t size)
{
    char *text;
    int r = lines_next(&parser->lines, &text);
    *line = '\0';
    if (r <= 0 || !*text)
        return r;
    if (*text == '[')
        return (r = enter_section(parser, text)) < 0 ? r : 1;
    if (strlen(text) >= size)
        return error_set(-EINVAL, "the line is too long");
    if (!strpbrk(text, "=:"))
        return error_set(-EINVAL, "\"%.100s\" is not of the form key = value", text);
    memcpy(line, text, strlen(text) + 1);
    return 1;
}

static char *on_read(char *line, int size, void *context)
{
    struct parser *parser = context;
    return parser->status == 0 && note(parser, next_key_line(parser, line, size)) > 0 ? line : NULL;
}

static int set_daemon_key(struct config *config, const char *key, const char *value)
{
    if (keyword_matches("users", key))
        return accounts_read("users", value, ACCOUNTS_LOOK_UP, config->users);
    if (keyword_matches("admins", key))
        return accounts_read("admins", value, ACCOUNTS_LOOK_UP, config->admins);
    if (!keyword_matches("max-channels", key))
        return error_set(
            -EINVAL, "\"%.100s\" is not a key of [daemon]; it has max-channels, users and admins",
            key);
    if (!quantity_parse(value, plain_counts, &config->max_channels) || config->max_channels < 1 ||
        config->max_channels > MAX_CHANNELS_MAX)
        return error_set(-EINVAL, "max-channels is \"%.100s\"; it must be 1 to %d", value,
                         MAX_CHANNELS_MAX);
    return 0;
}

static int set_quota_key(struct quota *quota, const char *key, const char *value)
{
    for (enum resource i = 0; i < RESOURCES; i++) {
        if (!keyword_matches(resource_names[i], key))
            continue;
        if (quantity_parse(value, i == MEMORY ? units_of_bytes : plain_counts, &quota->of[i]))
            return 0;
        return error_set(-EINVAL, "%s is \"%.100s\"; it must be %s", resource_names[i], value,
                         i == MEMORY ? "a size, as in 2GiB" : "a whole number");
    }
    return error_set(
        -EINVAL,
        "\"%.100s\" is not a key of [quota]; it has connections, channels, memory and threads",
        key);
}

static int set_key(struct parser *parser, const char *key, const char *value)
{
    struct config *config = parser->config;
    switch (parser->section) {
    case IN_DAEMON:
        return set_daemon_key(config, key, value);
    case IN_QUOTA:
        return set_quota_key(&config->quota, key, value);
    case IN_USER_QUOTA:
        return set_quota_key(&config->quotas[config->quota_count - 1].quota, key, value);
    case IN_DEFAULTS:
        if (keyword_matches("owner", key))
            return error_set(-EINVAL, "owner has no default: it is whoever makes the channel");
        return settings_parse(&config->defaults, key, value);
    case IN_CHANNEL:
        return settings_parse(&config->channels[config->channel_count - 1].settings, key, value);
    default:
        return error_set(-EINVAL, "\"%.100s\" must come after one of " SECTIONS, key);
    }
}

static int on_key(void *context, const char *section, const char *key, const char *value)
{
    (void)section;
    int r = refuse_quotes(value);
    return note(context, r < 0 ? r : set_key(context, key, value)) == 0;
}

static void complete_quotas(struct config *config)
{
    for (size_t user = 0; user < config->quota_count; user++)
        for (enum resource i = 0; i < RESOURCES; i++)
            if (config->quotas[user].quota.of[i] == UNSTATED)
                config->quotas[user].quota.of[i] = config->quota.of[i];
}

int config_read(struct config *config, const char *path)
{
    struct parser parser = { .config = config, .lines.file = fopen(path, "re") };
    config->path = path;
    if (!parser.lines.file)
        return error_from_errno("cannot open the config file %s: %m", path);

    int bad_line = ini_parse_stream(on_read, &parser, on_key, &parser);
    int r = 0;
    if (ferror(parser.lines.file))
        r = error_from_errno("cannot read the config file %s: %m", path);
    else if (bad_line != 0 && bad_line != parser.error_line)
        r = error_set(-EINVAL, "%s:%d: the line is not of the form key = value", path, bad_line);
    else if (parser.status < 0)
        r = error_set(parser.status, "%s:%d: %s", path, parser.error_line, error_text());
    fclose(parser.lines.file);
    complete_quotas(config);
    return r;
}

void config_free(struct config *config)
{
    free(config->channels);
    free(config->quotas);
    *config = CONFIG_BUILT_IN;
}

const struct quota *config_quota(const struct config *config, uid_t uid)
{
    for (size_t i = 0; i < config->quota_count; i++)
        if (config->quotas[i].uid == uid)
            return &config->quotas[i].quota;
    return &config->quota;
}
