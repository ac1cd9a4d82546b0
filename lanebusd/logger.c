#include "lanebusd/logger.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <time.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

static const char *const levels[] = {
    [LOG_ERR] = "error", [LOG_WARNING] = "warning", [LOG_INFO] = "info", [LOG_DEBUG] = "debug"
};

static void write_text(const struct lanebusd_event *event)
{
    fprintf(stderr, "lanebusd: %s\n", event->text);
}

/* JSON has no place for bytes that are not UTF-8. */
static json_t *json_lossy(const char *text)
{
    json_t *string = json_string(text);
    char *ascii = string || !text ? NULL : strdup(text);
    for (char *c = ascii; c && *c; c++)
        if ((unsigned char)*c >= 0x80)
            *c = '?';
    string = string ? string : json_string(ascii);
    free(ascii);
    return string;
}

static void write_json(const struct lanebusd_event *event)
{
    struct timespec now;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &(struct tm){ 0 }));
    json_t *object = json_pack("{s:o, s:s, s:s, s:o*, s:o}", "time",
                               json_sprintf("%s.%06ldZ", seconds, now.tv_nsec / 1000), "level",
                               levels[event->level], "event", event->name, "channel",
                               json_lossy(event->channel), "message", json_lossy(event->text));
    char *line = json_dumps(object, JSON_COMPACT | JSON_ENSURE_ASCII);
    if (line)
        fprintf(stderr, "%s\n", line);
    free(line);
    json_decref(object);
}

static void write_journal(const struct lanebusd_event *event)
{
    sd_journal_send("MESSAGE=%s", event->text, "PRIORITY=%d", event->level, "LANEBUS_EVENT=%s",
                    event->name, event->channel ? "LANEBUS_CHANNEL=%s" : NULL, event->channel,
                    NULL);
}

struct logger logger_default(void)
{
    return (struct logger){ write_text, LOG_INFO };
}

bool logger_set_format(struct logger *logger, const char *name)
{
    logger->write = strcasecmp(name, "text") == 0      ? write_text
                    : strcasecmp(name, "json") == 0    ? write_json
                    : strcasecmp(name, "journal") == 0 ? write_journal
                                                       : NULL;
    return logger->write;
}

bool logger_set_level(struct logger *logger, const char *name)
{
    for (logger->level = LOG_DEBUG; logger->level >= LOG_ERR; logger->level--)
        if (levels[logger->level] && strcasecmp(levels[logger->level], name) == 0)
            return true;
    return false;
}

void logger_write(const struct logger *logger, const struct lanebusd_event *event)
{
    if (event->level <= logger->level)
        logger->write(event);
}
