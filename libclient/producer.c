/* Opens, sets up and closes a producer. Its sends are in send.c. */
#include "libclient/producer.h"

#include "libclient/options.h"
#include "shm/settings.h"

#define DEFAULT_SEND_TIMEOUT_NS (10 * NS_PER_S)

/* Each look for room pulls at the line where a consumer keeps its cursor. */
#define PAUSES_BETWEEN_CENSUSES 64

static void lay_out(struct attachment *attachment, struct carver *memory)
{
    struct lanebus_producer *producer = carve(memory, 1, sizeof *producer);
    struct writer unused;
    writer_init(producer ? &producer->writer : &unused, &attachment->channel, attachment->slot,
                memory);
}

int lanebus_producer_open(struct lanebus *bus, const char *channel,
                          const struct lanebus_producer_options *options,
                          struct lanebus_producer **out)
{
    struct lanebus_producer_options ours;
    struct attachment *attachment;
    *out = NULL;
    int r = options_read(&ours, sizeof ours, options, "lanebus_producer_options");
    if (r == 0)
        r = attachment_open(bus,
                            &(struct attachment_options){ .channel = channel,
                                                          .settings = ours.settings,
                                                          .if_missing = ours.if_missing,
                                                          .wait_ns = ours.wait_ns,
                                                          .lay_out = lay_out },
                            &attachment);
    if (r != 0)
        return r;

    struct lanebus_producer *producer = attachment->handle;
    producer->attachment = attachment;
    producer->own_qos = (struct lanebus_qos){ QOS_NOT_SET, QOS_NOT_SET };
    producer->timeout_ns = DEFAULT_SEND_TIMEOUT_NS;
    producer->waiter.event = &attachment->channel.signals->room;
    producer->waiter.is_streaming = true;
    producer->waiter.pauses = PAUSES_BETWEEN_CENSUSES;
    r = writer_open(&producer->writer, attachment->origin);
    producer_update_qos(producer);
    if (r < 0)
        lanebus_producer_close(&producer);
    *out = producer;
    return r;
}

void lanebus_producer_close(struct lanebus_producer **producer)
{
    if (!producer || !*producer)
        return;
    attachment_close((*producer)->attachment);
    *producer = NULL;
}

const char *lanebus_producer_channel(const struct lanebus_producer *producer)
{
    return producer->attachment ? producer->attachment->channel.name : "";
}

uint64_t lanebus_producer_id(const struct lanebus_producer *producer)
{
    return producer->writer.origin.sender;
}

static struct lanebus_qos own_qos_over(const struct lanebus_producer *producer,
                                       struct lanebus_qos qos)
{
    if (producer->own_qos.priority != QOS_NOT_SET)
        qos.priority = producer->own_qos.priority;
    if (producer->own_qos.ttl_ms != QOS_NOT_SET)
        qos.ttl_ms = producer->own_qos.ttl_ms;
    return qos;
}

void producer_update_qos(struct lanebus_producer *producer)
{
    producer->qos = own_qos_over(producer, producer->writer.admission.settings.qos);
    bool is_usual = !producer->qos.ttl_ms && !(producer->writer.hints & TIME_HINTS);
    producer->usual_tail = is_usual ? &producer->writer.tails[producer->qos.priority] : NULL;
}

struct lanebus_qos lanebus_producer_qos(const struct lanebus_producer *producer)
{
    if (!producer->attachment)
        return producer->qos;
    return own_qos_over(producer, admission_default_qos(&producer->attachment->channel));
}

int lanebus_producer_set_priority(struct lanebus_producer *producer, int priority)
{
    int r = producer->attachment ? settings_check_priority(priority) : error_forked();
    if (r == 0) {
        producer->own_qos.priority = priority;
        producer_update_qos(producer);
    }
    return r;
}

int lanebus_producer_set_ttl(struct lanebus_producer *producer, int64_t ttl_ms)
{
    int r = producer->attachment ? settings_check_ttl(ttl_ms) : error_forked();
    if (r == 0) {
        producer->own_qos.ttl_ms = ttl_ms;
        producer_update_qos(producer);
    }
    return r;
}

unsigned lanebus_producer_hints(const struct lanebus_producer *producer)
{
    return producer->writer.hints;
}

int lanebus_producer_set_hints(struct lanebus_producer *producer, unsigned hints)
{

    if ((hints & ~(TIME_HINTS | LANEBUS_HINT_NO_ID)) || (hints & TIME_HINTS) == TIME_HINTS)
        return error_set(
            -EINVAL,
            "hints are 0x%x; they must be enum lanebus_hint, with at most one for the time", hints);
    if (!producer->attachment)
        return error_forked();
    writer_set_hints(&producer->writer, hints);
    producer_update_qos(producer);
    return 0;
}

int64_t lanebus_producer_timeout(const struct lanebus_producer *producer)
{
    return producer->timeout_ns;
}

int lanebus_producer_set_timeout(struct lanebus_producer *producer, int64_t timeout_ns)
{
    int r =
        producer->attachment ? options_check_timeout("the timeout", timeout_ns) : error_forked();
    if (r == 0)
        producer->timeout_ns = timeout_ns;
    return r;
}

void lanebus_producer_interrupt(struct lanebus_producer *producer)
{
    waiter_interrupt(&producer->waiter);
}

struct audience {
    struct channel *channel;
    unsigned wanted, present;
};

static int count_audience(void *context, int64_t *look_by)
{
    (void)look_by;
    struct audience *audience = context;
    if (load_acquire(&audience->channel->header->deleted))
        return channel_gone(audience->channel);
    audience->present = channel_count_subscriptions(audience->channel, SUBSCRIPTION_READY);
    return audience->present >= audience->wanted ? 0 : -EAGAIN;
}

int lanebus_producer_wait_consumers(struct lanebus_producer *producer, unsigned count,
                                    int64_t timeout_ns)
{
    int r =
        producer->attachment ? options_check_timeout("the timeout", timeout_ns) : error_forked();
    if (r < 0)
        return r;
    struct audience audience = { &producer->attachment->channel, count, 0 };
    r = count_audience(&audience, NULL);
    if (r == -EAGAIN && timeout_ns > 0)
        r = waiter_wait(&producer->waiter, deadline_after(timeout_ns), count_audience, &audience);
    if (r == -EAGAIN)
        return error_set(-ETIMEDOUT, "channel \"%s\" has %u of the %u consumers that were awaited",
                         audience.channel->name, audience.present, count);

    /* The last consumer may not have announced itself yet, and the next send must find it. */
    writer_refresh(&producer->writer, true);
    producer_update_qos(producer);
    return r;
}
