/* How a producer sends: its own values, over those of its channel. */
#include "libclient/options.h"
#include "libclient/sending.h"
#include "shm/settings.h"

static int check_delivery_mode(const struct lanebus_producer *producer,
                               enum lanebus_delivery_mode mode)
{
    const struct channel *channel = producer->writer.channel;
    if (mode == LANEBUS_PERSISTENT && channel && !channel->geometry.journals)
        return error_set(-ENOTSUP,
                         "the delivery mode is persistent, and channel \"%s\" does not have "
                         "persist all",
                         channel->name);
    if ((unsigned)mode > LANEBUS_PERSISTENT)
        return error_set(-EINVAL,
                         "the delivery mode is %d; it must be an enum lanebus_delivery_mode", mode);
    return 0;
}

int producer_check_qos(const struct lanebus_producer *producer, const struct lanebus_qos *qos)
{
    int r = settings_check_priority(qos->priority);
    if (r == 0)
        r = settings_check_ttl(qos->ttl_ms);
    if (r == 0)
        r = check_delivery_mode(producer, qos->delivery_mode);
    return r == 0 && qos->properties ? properties_check(qos->properties) : r;
}

void qos_resolve(struct lanebus_qos *resolved, const struct lanebus_qos *own,
                 struct lanebus_qos of_channel)
{
    resolved->priority =
        own->priority == LANEBUS_PRIORITY_OF_CHANNEL ? of_channel.priority : own->priority;
    resolved->delivery_mode = own->delivery_mode == LANEBUS_MODE_OF_CHANNEL
                                  ? of_channel.delivery_mode
                                  : own->delivery_mode;
    resolved->ttl_ms = own->ttl_ms == LANEBUS_TTL_OF_CHANNEL ? of_channel.ttl_ms : own->ttl_ms;
    resolved->properties = own->properties;
}

static unsigned plain_modes(const struct lanebus_producer *producer)
{
    const struct live_settings *settings = &producer->writer.admission.settings;
    bool must_wait = settings->qos.delivery_mode == LANEBUS_PERSISTENT &&
                     (!producer->is_pipelined || settings->journal_error);
    bool states_each_time = producer->writer.hints & LANEBUS_HINT_PRECISE_TIME;
    return must_wait || states_each_time || producer->in_transaction
               ? 0
               : 1u << LANEBUS_MODE_OF_CHANNEL | 1u << settings->qos.delivery_mode;
}

void producer_update_qos(struct lanebus_producer *producer)
{
    qos_resolve(&producer->qos, &producer->own_qos, producer->writer.admission.settings.qos);
    producer->plain_modes = plain_modes(producer);
    producer->usual_tail = plain_tail(producer, &producer->qos);
}

void producer_refresh(struct lanebus_producer *producer, bool forced)
{
    writer_refresh(&producer->writer, forced);
    producer_update_qos(producer);
}

struct lanebus_qos lanebus_producer_qos(const struct lanebus_producer *producer)
{
    struct lanebus_qos qos = producer->own_qos;
    if (producer->attachment)
        qos_resolve(&qos, &qos, admission_default_qos(&producer->attachment->channel));
    return qos;
}

int lanebus_producer_set_priority(struct lanebus_producer *producer, int priority)
{
    int r = producer_check_original(producer);
    if (r < 0 || (r = settings_check_priority(priority)) < 0)
        return r;
    producer->own_qos.priority = priority;
    producer_update_qos(producer);
    return 0;
}

int lanebus_producer_set_ttl(struct lanebus_producer *producer, int64_t ttl_ms)
{
    int r = producer_check_original(producer);
    if (r < 0 || (r = settings_check_ttl(ttl_ms)) < 0)
        return r;
    producer->own_qos.ttl_ms = ttl_ms;
    producer_update_qos(producer);
    return 0;
}

int lanebus_producer_set_delivery_mode(struct lanebus_producer *producer,
                                       enum lanebus_delivery_mode mode)
{
    int r = producer_check_original(producer);
    if (r < 0 || (r = check_delivery_mode(producer, mode)) < 0)
        return r;
    producer->own_qos.delivery_mode = mode;
    producer_update_qos(producer);
    return 0;
}

bool lanebus_producer_pipelined(const struct lanebus_producer *producer)
{
    return producer->is_pipelined;
}

int lanebus_producer_set_pipelined(struct lanebus_producer *producer, bool pipelined)
{
    int r = producer_check_original(producer);
    if (r == 0) {
        producer->is_pipelined = pipelined;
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
        return error_set(-EINVAL,
                         "hints are 0x%x; they must be enum lanebus_hint, with at most one for "
                         "the time",
                         hints);
    int r = producer_check_original(producer);
    if (r < 0)
        return r;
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
    int r = producer_check_original(producer);
    if (r == 0 && (r = options_check_timeout("the timeout", timeout_ns)) == 0)
        producer->timeout_ns = timeout_ns;
    return r;
}
