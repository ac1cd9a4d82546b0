/* The public calls that manage channels and the daemon. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libclient/options.h"
#include "libclient/request.h"

static int call(struct lanebus *bus, enum control_operation operation, const char *name,
                const struct lanebus_settings *settings, struct control_reply *reply)
{
    struct control_request request;
    int r = request_init(&request, operation, name, settings);
    return r < 0 ? r : request_call(bus, &request, reply, NULL, 0);
}

int lanebus_channel_create(struct lanebus *bus, const char *name,
                           const struct lanebus_settings *settings)
{
    return call(bus, CONTROL_CREATE, name, settings, &(struct control_reply){ 0 });
}

int lanebus_channel_set(struct lanebus *bus, const char *name,
                        const struct lanebus_settings *settings)
{
    return call(bus, CONTROL_SET, name, settings, &(struct control_reply){ 0 });
}

int lanebus_channel_delete(struct lanebus *bus, const char *name)
{
    return call(bus, CONTROL_DELETE, name, NULL, &(struct control_reply){ 0 });
}

int lanebus_channel_settings(struct lanebus *bus, const char *name,
                             struct lanebus_settings *settings)
{
    if (settings->size < sizeof settings->size)
        return error_set(-EINVAL,
                         "the size of a struct lanebus_settings must be set to its sizeof");
    struct control_reply reply;
    int r = call(bus, CONTROL_GET, name, NULL, &reply);
    if (r == 0)
        options_write_settings(settings, &reply.settings);
    return r;
}

int lanebus_stop_daemon(struct lanebus *bus)
{
    return request_call(bus, &(struct control_request){ .operation = CONTROL_STOP },
                        &(struct control_reply){ 0 }, NULL, 0);
}

/* Fills in the pointers of `count` channels that lie one after another in `size` bytes. */
static int link_channels(char *data, size_t size, const struct lanebus_channel_stat **channels,
                         size_t count)
{
    const size_t fixed = sizeof(struct lanebus_channel_stat) + sizeof(struct lanebus_settings);
    for (size_t i = 0; i < count; i++) {
        struct lanebus_channel_stat *channel = (void *)data;
        if (size < fixed ||
            channel->subscription_count > (size - fixed) / sizeof *channel->subscriptions)
            return error_set(-EPROTO, "the daemon's description of the channels is cut short");
        channel->settings = (void *)(channel + 1);
        channel->subscriptions = (void *)(data + fixed);
        channels[i] = channel;
        size_t used = fixed + channel->subscription_count * sizeof *channel->subscriptions;
        data += used;
        size -= used;
    }
    return 0;
}

static int read_stat(int fd, size_t count, struct lanebus_stat **out)
{
    struct stat file;
    if (fstat(fd, &file) < 0)
        return error_from_errno("cannot read the description of the channels: %m");
    count = MIN(count, (size_t)file.st_size);
    struct lanebus_stat *stat = malloc(sizeof *stat + count * sizeof(void *) + file.st_size);
    if (!stat)
        return error_set(-ENOMEM, "out of memory");

    const struct lanebus_channel_stat **channels = (void *)(stat + 1);
    char *data = (char *)(channels + count);
    *stat = (struct lanebus_stat){ count, channels };
    ssize_t size = pread(fd, data, file.st_size, 0);
    int r = link_channels(data, MAX(size, 0), channels, count);
    if (r < 0)
        free(stat);
    else
        *out = stat;
    return r;
}

int lanebus_stat(struct lanebus *bus, const char *name, struct lanebus_stat **stat)
{
    struct control_request request = { .operation = CONTROL_STAT };
    struct control_reply reply;
    int fd;
    *stat = NULL;
    int r = name ? request_init(&request, CONTROL_STAT, name, NULL) : 0;
    if (r == 0)
        r = request_call(bus, &request, &reply, &fd, 1);
    if (r != 0)
        return r;
    r = read_stat(fd, reply.count, stat);
    close(fd);
    return r;
}
