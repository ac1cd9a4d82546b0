#include "cli/bridge/stream.h"

#include <inttypes.h>
#include <string.h>

#include "cli/bridge/digest.h"

#define STREAM_BYTES   (INT64_C(256) * 1024 * 1024)
#define ANSWER_WAIT_MS 1000
#define PENDING_MAX    65536
#define QUEUE_CONSUMER "workers"

/* A subject may be too long for a stream's name, which cannot hold its dots either. */
static void name_stream(const struct link *link, char name[STREAM_NAME_SIZE])
{
    snprintf(name, STREAM_NAME_SIZE, "%.100s_%016" PRIx64, link->subject,
             digest_of(link->subject).low);
    while ((name = strpbrk(name, ".%")))
        *name = '_';
}

static natsStatus add_stream(struct link *link, jsCtx *js, const char *name, uint64_t *last)
{
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = name;
    config.Subjects = (const char *[]){ link->subject };
    config.SubjectsLen = 1;
    config.Retention =
        link->settings.kind == LANEBUS_QUEUE ? js_WorkQueuePolicy : js_InterestPolicy;
    config.Storage = js_FileStorage;
    config.MaxBytes = MAX(STREAM_BYTES, link->settings.max_bytes);
    config.Discard = js_DiscardNew;

    jsStreamInfo *info = NULL;
    natsStatus status = js_GetStreamInfo(&info, js, name, NULL, NULL);
    *last = info ? info->State.LastSeq : 0;
    jsStreamInfo_Destroy(info);
    return status == NATS_NOT_FOUND ? js_AddStream(NULL, js, &config, NULL, NULL) : status;
}

static natsStatus add_consumer(struct link *link, jsCtx *js, const char *stream, const char *name)
{
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.Durable = name;
    config.DeliverPolicy = js_DeliverAll;
    config.AckPolicy = js_AckExplicit;
    config.AckWait = link->bridge->options.ack_wait_ns;
    config.MaxAckPending = PENDING_MAX;

    jsConsumerInfo *info = NULL;
    natsStatus status = js_GetConsumerInfo(&info, js, stream, name, NULL, NULL);
    jsConsumerInfo_Destroy(info);
    return status == NATS_NOT_FOUND ? js_AddConsumer(NULL, js, stream, &config, NULL, NULL)
                                    : status;
}

/* The buses divide a queue's jobs, and each gets all of a topic. */
static const char *consumer_name(const struct link *link)
{
    return link->settings.kind == LANEBUS_QUEUE ? QUEUE_CONSUMER : link->bridge->options.name;
}

static natsStatus open_context(struct link *link, jsCtx **js)
{
    return natsConnection_JetStream(js, link->bridge->connection,
                                    &(jsOptions){ .Wait = ANSWER_WAIT_MS });
}

static bool ensure(struct link *link, const char *stream, const char *consumer, uint64_t *last)
{
    jsCtx *js = NULL;
    natsStatus s = open_context(link, &js);
    s = s ? s : add_stream(link, js, stream, last);
    if (s == NATS_OK && consumer)
        s = add_consumer(link, js, stream, consumer);
    bool made = s == NATS_NO_RESPONDERS
                    ? link_stumble(link, "cannot make its stream", "the server has no JetStream")
                    : link_check(link, s, "cannot make its stream");
    jsCtx_Destroy(js);
    return made;
}

bool stream_ensure(struct link *link)
{
    char stream[STREAM_NAME_SIZE];
    name_stream(link, stream);
    return ensure(link, stream, NULL, &(uint64_t){ 0 });
}

bool stream_ensure_consumer(struct link *link, char pull_subject[PULL_SUBJECT_SIZE], uint64_t *last)
{
    char stream[STREAM_NAME_SIZE];
    name_stream(link, stream);
    const char *consumer = consumer_name(link);
    snprintf(pull_subject, PULL_SUBJECT_SIZE, "$JS.API.CONSUMER.MSG.NEXT.%s.%s", stream, consumer);
    return ensure(link, stream, consumer, last);
}

bool stream_check_progress(struct link *link, struct stream_progress *before)
{
    char stream[STREAM_NAME_SIZE];
    name_stream(link, stream);
    jsCtx *js = NULL;
    jsConsumerInfo *info = NULL;
    natsStatus s = open_context(link, &js);
    s = s ? s : js_GetConsumerInfo(&info, js, stream, consumer_name(link), NULL, NULL);
    bool is_stuck = false;
    if (s == NATS_OK) {
        struct stream_progress now = { info->Delivered.Consumer, info->NumPending,
                                       (uint64_t)info->NumRedelivered };
        is_stuck = now.delivered == before->delivered &&
                   (before->waiting > 0 ? now.waiting > 0 : now.retried > before->retried);
        *before = now;
    }
    if (is_stuck && link->settings.kind == LANEBUS_QUEUE)
        s = js_DeleteConsumer(js, stream, QUEUE_CONSUMER, NULL, NULL);
    bool flows =
        link_check(link, s, "cannot check its consumer") &&
        (!is_stuck || link_stumble(link, "cannot receive", "the server's consumer is stuck"));
    jsConsumerInfo_Destroy(info);
    jsCtx_Destroy(js);
    return flows;
}
