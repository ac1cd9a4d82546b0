#include "libclient/attachment.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libclient/options.h"
#include "libclient/request.h"

static int check_options(const struct attachment_options *options)
{
    if (options->if_missing < LANEBUS_MISSING_CREATE || options->if_missing > LANEBUS_MISSING_FAIL)
        return error_set(-EINVAL,
                         "if_missing is %" PRId64 "; it must be an enum lanebus_if_missing",
                         options->if_missing);
    return options_check_timeout("wait_ns", options->wait_ns);
}

static void close_resource(struct resource *resource)
{
    struct attachment *attachment = (struct attachment *)resource;
    bus_remove(attachment->bus, resource);
    if (!bus_is_inherited(attachment->bus)) { /* a child has neither the mappings nor the slot */
        if (attachment->leave)
            attachment->leave(attachment->handle);
        channel_unmap(&attachment->channel);
        STOP_POINT(close_unmapped);
        if (attachment->origin.sender)
            packet_tell(attachment->bus, CONTROL_CLOSE, attachment->origin.sender);
    }
    if (attachment->handle)
        munmap(attachment->handle, attachment->handle_size);
    free(attachment);
}

static bool is_attached(struct lanebus *bus, const char *name)
{
    const struct resource *resource;
    pthread_mutex_lock(&bus->resources_lock);
    LIST_FOREACH(resource, &bus->resources, link) {
        const struct attachment *attachment = (const struct attachment *)resource;
        if (resource->close == close_resource && load_acquire(&attachment->is_mapped) &&
            strcmp(attachment->channel.name, name) == 0)
            break;
    }
    pthread_mutex_unlock(&bus->resources_lock);
    return resource;
}

static int ask_for_slot(struct lanebus *bus, struct control_request *request,
                        const struct attachment_options *options, struct control_reply *reply,
                        int fds[CONTROL_FDS_MAX])
{
    request->flags |= (options->if_missing == LANEBUS_MISSING_CREATE ? CONTROL_MAY_CREATE : 0) |
                      (bus->has_membarrier ? 0 : CONTROL_NO_MEMBARRIER);
    int64_t wait_ns = options->wait_ns ? options->wait_ns : bus->timeout_ns;
    int64_t deadline = deadline_after(wait_ns), pause_ns = 0;
    for (;;) {
        int r = request_call(bus, request, reply, fds, CONTROL_FDS_MAX);
        /* This daemon may not have heard of our closes, and think that we keep the name taken. */
        if (r == -ESTALE && !is_attached(bus, request->name)) {
            request->flags |= CONTROL_HAS_LEFT;
            r = request_call(bus, request, reply, fds, CONTROL_FDS_MAX);
        }
        if (r != -ENOENT || options->if_missing != LANEBUS_MISSING_WAIT)
            return r;
        if (!pause_before_retry(deadline, &pause_ns))
            return error_set(-ETIMEDOUT, "channel \"%s\" did not appear within %g s", request->name,
                             (double)wait_ns / NS_PER_S);
    }
}

static int make_handle(struct attachment *attachment, const struct control_reply *reply,
                       const struct attachment_options *options)
{
    struct carver measure = { 0 };
    options->lay_out(attachment, reply, options->context, &measure);
    attachment->handle_size = measure.used;
    int r = map_wiped_on_fork(measure.used, &attachment->handle);
    if (r == 0)
        options->lay_out(attachment, reply, options->context,
                         &(struct carver){ .base = attachment->handle });
    return r;
}

static int lock_memory(struct attachment *attachment)
{
    struct channel *channel = &attachment->channel;
    const struct geometry *g = &channel->geometry;
    channel->is_locked = mlock(channel->header, g->near_size) == 0 &&
                         mlock(channel->signals, g->cursors_size) == 0 &&
                         mlock(attachment->handle, attachment->handle_size) == 0;
    if (channel->is_locked)
        return 0;
    size_t size = g->near_size + g->cursors_size + attachment->handle_size;
    return error_from_errno("cannot lock the %zu KiB of real-time channel \"%s\": %m; raise "
                            "RLIMIT_MEMLOCK (ulimit -l), or lower max-bytes and max-messages",
                            size / 1024, channel->name);
}

static int attach(struct attachment *attachment, struct control_request *request,
                  const struct attachment_options *options)
{
    struct lanebus *bus = attachment->bus;
    struct control_reply reply;
    int fds[CONTROL_FDS_MAX];
    int r = ask_for_slot(bus, request, options, &reply, fds);
    if (r < 0)
        return r;
    STOP_POINT(open_answered);
    attachment->slot = reply.slot;
    attachment->origin =
        (struct origin){ .sender = reply.attachment, .pid = reply.pid, .uid = reply.uid };
    r = channel_map(&attachment->channel, request->name, &reply.geometry, fds[0], fds[1],
                    request->operation == CONTROL_OPEN_PRODUCER);
    attachment->channel.doorbells = &bus->doorbells;
    store_release(&attachment->is_mapped, r == 0);
    close(fds[0]);
    close(fds[1]);

    STOP_POINT(open_mapped);
    if (r == 0)
        r = make_handle(attachment, &reply, options);
    if (r == 0 && reply.geometry.realtime)
        r = lock_memory(attachment);
    else if (r == 0 && bus->has_membarrier)
        r = fencing_join();
    return r;
}

int attachment_open(struct lanebus *bus, struct control_request *request,
                    const struct attachment_options *options, struct attachment **out)
{
    int r = check_options(options);
    if (r < 0)
        return r;
    struct attachment *attachment = bus_new_resource(bus, sizeof *attachment, close_resource);
    if (!attachment)
        return error_no_memory();
    attachment->bus = bus;
    r = attach(attachment, request, options);
    if (r < 0)
        attachment_close(attachment);
    else
        *out = attachment;
    return r;
}

void attachment_close(struct attachment *attachment)
{
    if (attachment)
        close_resource(&attachment->resource);
}
