#include "libclient/attachment.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libclient/options.h"
#include "libclient/request.h"
#include "shm/subscription.h"

static int check_options(const struct attachment_options *options)
{
    if (options->if_missing < LANEBUS_MISSING_CREATE || options->if_missing > LANEBUS_MISSING_FAIL)
        return error_set(-EINVAL,
                         "if_missing is %" PRId64 "; it must be an enum lanebus_if_missing",
                         options->if_missing);
    return options_check_timeout("wait_ns", options->wait_ns);
}

static int ask_for_slot(struct lanebus *bus, const struct attachment_options *options,
                        struct control_reply *reply, int fds[CONTROL_FDS_MAX])
{
    struct control_request request;
    int r = request_init(&request,
                         options->consumer_label ? CONTROL_OPEN_CONSUMER : CONTROL_OPEN_PRODUCER,
                         options->channel, options->settings);
    if (r < 0)
        return r;
    request.flags = (options->if_missing == LANEBUS_MISSING_CREATE ? CONTROL_MAY_CREATE : 0) |
                    (bus->has_membarrier ? 0 : CONTROL_NO_MEMBARRIER);
    if (options->consumer_label)
        snprintf(request.label, sizeof request.label, "%s", options->consumer_label);

    int64_t wait_ns = options->wait_ns ? options->wait_ns : bus->timeout_ns;
    int64_t deadline = deadline_after(wait_ns), pause_ns = 0;
    for (;;) {
        r = request_call(bus, &request, reply, fds, CONTROL_FDS_MAX);
        if (r != -ENOENT || options->if_missing != LANEBUS_MISSING_WAIT)
            return r;
        if (!pause_before_retry(deadline, &pause_ns))
            return error_set(-ETIMEDOUT, "channel \"%s\" did not appear within %g s",
                             options->channel, (double)wait_ns / NS_PER_S);
    }
}

static int make_handle(struct attachment *attachment, const struct attachment_options *options)
{
    struct carver measure = { 0 };
    options->lay_out(attachment, &measure);
    attachment->handle_size = measure.used;
    int r = map_wiped_on_fork(measure.used, &attachment->handle);
    if (r == 0)
        options->lay_out(attachment, &(struct carver){ .base = attachment->handle });
    return r;
}

static int lock_memory(const struct attachment *attachment)
{
    const struct channel *channel = &attachment->channel;
    const struct geometry *g = &channel->geometry;
    if (mlock(channel->header, g->near_size) == 0 &&
        mlock(channel->signals, g->cursors_size) == 0 &&
        mlock(attachment->handle, attachment->handle_size) == 0)
        return 0;
    return error_from_errno(
        "cannot lock the %" PRIu64 " KiB of real-time channel \"%s\": %m; raise "
        "RLIMIT_MEMLOCK (ulimit -l), or lower max-bytes and max-messages",
        (g->near_size + g->cursors_size + attachment->handle_size) / 1024, channel->name);
}

static int attach(struct attachment *attachment, const struct attachment_options *options)
{
    struct lanebus *bus = attachment->bus;
    struct control_reply reply;
    int fds[CONTROL_FDS_MAX];
    int r = ask_for_slot(bus, options, &reply, fds);
    if (r < 0)
        return r;
    attachment->slot = reply.slot;
    attachment->origin =
        (struct origin){ .sender = reply.attachment, .pid = reply.pid, .uid = reply.uid };
    r = channel_map(&attachment->channel, options->channel, &reply.geometry, fds[0], fds[1],
                    !attachment->is_consumer);
    close(fds[0]);
    close(fds[1]);

    if (r == 0)
        r = make_handle(attachment, options);
    if (r == 0 && reply.geometry.realtime)
        r = lock_memory(attachment);
    else if (r == 0 && bus->has_membarrier)
        r = event_join_barriers();
    return r;
}

static void release(struct attachment *attachment)
{
    if (!bus_is_inherited(attachment->bus)) { /* a child has neither the mappings nor the slot */
        /* The daemon does this too, but it may be stopped. */
        if (attachment->is_consumer && attachment->channel.header)
            subscription_leave(&attachment->channel, attachment->slot);
        channel_unmap(&attachment->channel);
        if (attachment->origin.sender)
            request_close(attachment->bus, attachment->origin.sender);
    }
    if (attachment->handle)
        munmap(attachment->handle, attachment->handle_size);
    free(attachment);
}

int attachment_open(struct lanebus *bus, const struct attachment_options *options,
                    struct attachment **out)
{
    int r = check_options(options);
    if (r < 0)
        return r;
    struct attachment *attachment = malloc(sizeof *attachment);
    if (!attachment)
        return error_set(-ENOMEM, "out of memory");
    *attachment = (struct attachment){ .bus = bus, .is_consumer = options->consumer_label };
    r = attach(attachment, options);
    if (r < 0) {
        release(attachment);
        return r;
    }
    pthread_mutex_lock(&bus->attachments_lock);
    LIST_INSERT_HEAD(&bus->attachments, attachment, link);
    pthread_mutex_unlock(&bus->attachments_lock);
    *out = attachment;
    return 0;
}

void attachment_close(struct attachment *attachment)
{
    if (!attachment)
        return;
    pthread_mutex_lock(&attachment->bus->attachments_lock);
    LIST_REMOVE(attachment, link);
    pthread_mutex_unlock(&attachment->bus->attachments_lock);
    release(attachment);
}

void attachment_close_all(struct lanebus *bus)
{
    for (struct attachment *next = LIST_FIRST(&bus->attachments), *attachment;
         (attachment = next);) {
        next = LIST_NEXT(attachment, link);
        release(attachment);
    }
}
