#include "cli/bridge/link.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bridge/server.h"

#define LABEL       "bridge"
#define RETRY_TICKS 5
#define REMINDER_NS (60 * NS_PER_S)

static bool is_durable(const struct lanebus_settings *settings)
{
    return settings->kind == LANEBUS_QUEUE || settings->persist == LANEBUS_PERSIST_ALL;
}

static int read_settings(struct link *link)
{
    link->settings.size = sizeof link->settings;
    return lanebus_channel_settings(link->bridge->bus, link->channel, &link->settings);
}

static int open_out(struct link *link)
{
    const struct bridge *bridge = link->bridge;
    /* A channel that is missing is about to be made, as a transient topic. */
    bool durable = read_settings(link) == 0 && is_durable(&link->settings);
    char subscription[sizeof LABEL + BRIDGE_WORD_MAX + 1];
    snprintf(subscription, sizeof subscription, LABEL ".%s", bridge->options.prefix);
    struct lanebus_consumer_options options = {
        .size = sizeof options,
        .label = LABEL,
        .lossy = !durable && bridge->options.lossy,
        .subscription = durable && link->settings.kind == LANEBUS_TOPIC ? subscription : NULL,
        .manual_ack = durable,
    };
    link->carrier = durable ? &stream_out : &core_out;
    int r = lanebus_consumer_open(bridge->bus, link->channel, &options, &link->consumer);
    if (r == 0 && !durable && (r = read_settings(link)) == 0 && is_durable(&link->settings)) {
        report("%s: the channel has only just become a queue or persistent", link->title);
        return EXIT_FAILURE;
    }
    return status_of(r);
}

static int open_in(struct link *link)
{
    int r = lanebus_producer_open(link->bridge->bus, link->channel, NULL, &link->producer);
    if (r == 0)
        r = lanebus_producer_set_pipelined(link->producer, true);
    if (r == 0)
        r = lanebus_properties_new(&link->properties);
    if (r == 0)
        r = read_settings(link);
    link->carrier = is_durable(&link->settings) ? &stream_in : &core_in;
    return status_of(r);
}

int link_open(struct link *link, struct bridge *bridge, const char *channel, bool out)
{
    *link = (struct link){ .bridge = bridge, .channel = channel };
    snprintf(link->title, sizeof link->title, "%s %s", channel, out ? "out" : "in");
    percent_encode(link->subject + sprintf(link->subject, "%s.", bridge->options.prefix), channel,
                   strlen(channel));
    int status = out ? open_out(link) : open_in(link);
    link->state = calloc(1, link->carrier->state_size);
    return link->state ? status : out_of_memory();
}

void link_close(struct link *link)
{
    if (link->state && link->carrier->release)
        link->carrier->release(link);
    free(link->state);
    tally_report(&link->tally, link->title, true);
    lanebus_properties_free(&link->properties);
    lanebus_producer_close(&link->producer);
    lanebus_consumer_close(&link->consumer);
}

void *link_run(void *argument)
{
    struct link *link = argument;
    link->is_ready = false;
    link->cause[0] = '\0';
    while (link_runs(link)) {
        link->carrier->carry(link);
        for (int i = 0; i < RETRY_TICKS && link_tick(link); i++)
            sleep_a_tick();
    }
    return NULL;
}

bool link_runs(const struct link *link)
{
    return link->bridge->connected && bridge_goes_on(link->bridge);
}

bool link_tick(struct link *link)
{
    if (link->consumer)
        link->tally.counts[FATE_MISSED] = lanebus_consumer_missed(link->consumer);
    tally_report(&link->tally, link->title, false);
    return link_runs(link);
}

void link_ready(struct link *link)
{
    if (!link->is_ready)
        report("%s: ready, on %s through %s", link->title, link->subject, link->carrier->way);
    link->is_ready = true;
}

bool link_stumble(struct link *link, const char *what, const char *cause)
{
    char text[CAUSE_SIZE];
    snprintf(text, sizeof text, "%s: %s", what, cause);
    bool is_news = strcmp(text, link->cause) != 0 || lanebus_now() - link->cause_ns > REMINDER_NS;
    if (is_news && server_is_connected(link->bridge->connection)) {
        report("%s: %s; trying again", link->title, text);
        memcpy(link->cause, text, sizeof text);
        link->cause_ns = lanebus_now();
    }
    return false;
}

bool link_check(struct link *link, natsStatus status, const char *what)
{
    return status == NATS_OK || link_stumble(link, what, server_error(status));
}

void link_unsubscribe(struct link *link, natsSubscription *subscription)
{
    if (!subscription)
        return;
    /* The reading thread of libnats 3.4 holds no reference while it delivers. Once that has read
     * the answer to a ping, it has let go. */
    natsSubscription_Unsubscribe(subscription);
    natsConnection_FlushTimeout(link->bridge->connection, 4 * (int64_t)TICK_MS);
    natsSubscription_Destroy(subscription);
}

void link_fail(struct link *link, const char *cause)
{
    report("%s: %s", link->title, cause);
    link->bridge->failed = true;
}

void link_note(struct link *link, const char *format, ...)
{
    if (lanebus_now() < link->quiet_until_ns)
        return;
    link->quiet_until_ns = lanebus_now() + NS_PER_S;
    char text[CAUSE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    report("%s: %s", link->title, text);
}
