/* Reads the daemon's description of the channels. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libclient/request.h"
#include "shm/unread.h"

/* Fills in the pointers of the next channel. */
static struct lanebus_channel_stat *link_channel(struct unread *unread)
{
    struct lanebus_channel_stat *channel = unread_take(unread, 1, sizeof *channel);
    if (!channel || !(channel->settings = unread_take(unread, 1, sizeof *channel->settings)))
        return NULL;
    struct lanebus_subscription_stat *all =
        unread_take(unread, channel->subscription_count, sizeof *all);
    channel->subscriptions = all;
    for (size_t i = 0; all && i < channel->subscription_count; i++)
        if (!(all[i].consumers =
                  unread_take(unread, all[i].consumer_count, sizeof *all[i].consumers)))
            return NULL;
    return all ? channel : NULL;
}

static int read_stat(int fd, size_t count, struct lanebus_stat **out)
{
    struct stat file;
    if (fstat(fd, &file) < 0)
        return error_from_errno("cannot read the description of the channels: %m");
    count = MIN(count, (size_t)file.st_size);
    struct lanebus_stat *stat = malloc(sizeof *stat + count * sizeof(void *) + file.st_size);
    if (!stat)
        return error_no_memory();

    const struct lanebus_channel_stat **channels = (void *)(stat + 1);
    char *data = (char *)(channels + count);
    *stat = (struct lanebus_stat){ count, channels };
    ssize_t size = pread(fd, data, file.st_size, 0);
    struct unread unread = { data, MAX(size, 0) };
    for (size_t i = 0; i < count; i++) {
        if (!(channels[i] = link_channel(&unread))) {
            free(stat);
            return error_set(-EPROTO, "the daemon's description of the channels is cut short");
        }
    }
    *out = stat;
    return 0;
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
