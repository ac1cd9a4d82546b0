#include "daemon/config.h"

#include <iconv.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shm/accounts.h"
#include "shm/control.h"
#include "shm/quantity.h"
#include "shm/settings.h"

#define LINE_SIZE        1024
#define MAX_CHANNELS_MAX 1000000
#define BLANKS           " \t\r\n"
#define UTF8_BOM         "\xef\xbb\xbf"
#define NO_BREAK_SPACE   "\xc2\xa0"

enum section { IN_NONE, IN_DAEMON, IN_DEFAULTS, IN_CHANNEL, IN_QUOTA, IN_USER_QUOTA };

#define SECTIONS "[daemon], [defaults], [channel NAME], [quota] and [quota USER]"

/* In a user's quota, until the whole file has been read. */
#define UNSTATED (-1)

const char *const resource_names[RESOURCES] = { "connections", "channels", "memory", "threads" };

struct parser {
    struct config *config;
    FILE *file;
    enum section section;
    int line, error_line;
    int status;
};

static int note(struct parser *parser, int status)
{
    if (status < 0) {
        parser->status = status;
        parser->error_line = parser->line;
    }
    return status;
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length > 0 && strchr(BLANKS, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* Makes room for one more element. The capacity follows from the count. */
static int grow(void *array, size_t count, size_t size)
{
    void *grown =
        count & (count - 1) ? *(void **)array : reallocarray(*(void **)array, 2 * count + 1, size);
    if (!grown)
        return error_set(-ENOMEM, "out of memory");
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
    *channel =
        (struct config_channel){ .settings.size = sizeof channel->settings, .line = parser->line };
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
    char *kind = trim(header + 1), *name = kind + strcspn(kind, BLANKS);
    if (*name)
        *name++ = '\0';
    name = trim(name);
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

/* inih's own list of what starts a comment is a global, which is the host's to set.
 * A section's name may hold such marks, so there a comment starts only after a ]. */
static char *cut_comment(char *line)
{
    char last = '\0'; /* that was not a blank */
    for (char *c = line; *c; c++) {
        bool may_start = *line == '[' ? last == ']' : c == line || strchr(BLANKS, c[-1]);
        if (may_start && strchr(";#", *c)) {
            *c = '\0';
            break;
        }
        if (!strchr(BLANKS, *c))
            last = *c;
    }
    return trim(line);
}

/* A name in another encoding would silently be another name. */
static int check_encoding(char *text)
{
    char copy[LINE_SIZE], *to = copy;
    size_t size = strlen(text), room = sizeof copy;
    iconv_t converter = iconv_open("UTF-8", "UTF-8");
    if ((intptr_t)converter == -1)
        return error_from_errno("cannot check the line's encoding: %m");
    bool is_valid = iconv(converter, &text, &size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    return is_valid ? 0 : error_set(-EINVAL, "the line is not UTF-8; save the file as that");
}

/* `text` is a line without its comment and its outer blanks. */
static int check_text(struct parser *parser, char *text, size_t size_max)
{
    int r = check_encoding(text);
    if (r < 0)
        return r;
    if (strstr(text, NO_BREAK_SPACE))
        return error_set(-EINVAL, "the line holds a no-break space (U+00A0); use a plain one");
    if (*text == '[')
        return enter_section(parser, text);
    if (strlen(text) > size_max)
        return error_set(-EINVAL, "the line is too long");
    if (*text && !strpbrk(text, "=:"))
        return error_set(-EINVAL, "\"%.100s\" is not of the form key = value", text);
    return 0;
}

/* Returns 1 with a line that is whole and has no zero byte, 0 at the end, or an error. */
static int read_line(struct parser *parser, char line[LINE_SIZE])
{
    size_t size = 0;
    int c = 0;
    while (size < LINE_SIZE - 1 && (c = getc(parser->file)) != EOF && c != '\n')
        line[size++] = (char)c;
    line[size] = '\0';
    if (c == EOF && size == 0)
        return 0;
    if (++parser->line == 1 && (unsigned char)line[0] >= 0xfe)
        return error_set(-EINVAL, "the file is UTF-16; it must be UTF-8");
    if (strlen(line) < size)
        return error_set(-EINVAL, "the line holds a zero byte; the file must be UTF-8 text");
    if (strchr(trim(line), '\r'))
        return error_set(-EINVAL, "lines end with CR alone; they must end with LF or CRLF");
    return c == EOF || c == '\n' ? 1 : error_set(-EINVAL, "the line is too long");
}

/* Gives inih one line at a time, without the indentation that it would take for a continuation. */
static char *next_line(char *line, int size, void *context)
{
    struct parser *parser = context;
    char whole[LINE_SIZE] = "";
    if (parser->status < 0 || note(parser, read_line(parser, whole)) <= 0)
        return NULL;
    bool has_bom = strncmp(whole, UTF8_BOM, strlen(UTF8_BOM)) == 0;
    char *text = cut_comment(trim(whole + (has_bom ? strlen(UTF8_BOM) : 0)));
    if (note(parser, check_text(parser, text, (size_t)size - 1)) < 0)
        return NULL;
    snprintf(line, size, "%s", *text == '[' ? "" : text);
    return line;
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
    struct parser parser = { .config = config, .file = fopen(path, "re") };
    config->path = path;
    if (!parser.file)
        return error_from_errno("cannot open the config file %s: %m", path);

    int bad_line = ini_parse_stream(next_line, &parser, on_key, &parser);

    int r = 0;
    if (ferror(parser.file))
        r = error_from_errno("cannot read the config file %s: %m", path);
    else if (bad_line != 0 && bad_line != parser.error_line)
        r = error_set(-EINVAL, "%s:%d: the line is not of the form key = value", path, bad_line);
    else if (parser.status < 0)
        r = error_set(parser.status, "%s:%d: %s", path, parser.error_line, error_text());
    fclose(parser.file);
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
