#include "daemon/hosted.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/ledger.h"
#include "daemon/log.h"
#include "daemon/recorder.h"
#include "daemon/senders.h"
#include "shm/slots.h"

enum object { MESSAGES, CURSORS };

struct object_name {
    char text[SHM_PREFIX_SIZE + 32];
};

static struct object_name object_name(const struct home *home, uint64_t id, enum object object)
{
    struct object_name name;
    snprintf(name.text, sizeof name.text, "/%s%" PRIx64 ".%s", home->shm_prefix, id,
             object == MESSAGES ? "messages" : "cursors");
    return name;
}

static int open_object(const struct hosted *hosted, enum object object, int flags)
{
    struct object_name name = object_name(hosted->home, hosted->id, object);
    int fd = shm_open(name.text, flags, 0600);
    if (fd >= 0)
        return fd;
    if (errno == ENOENT && !(flags & O_CREAT))
        return error_set(-ESTALE, "/dev/shm%s was removed; channel \"%s\" takes no new clients",
                         name.text, hosted->channel.name);
    return error_from_errno("the daemon cannot open /dev/shm%s: %m", name.text);
}

static int open_sized(const struct hosted *hosted, enum object object, uint64_t size, bool is_new)
{
    int fd = open_object(hosted, object, O_RDWR | (is_new ? O_CREAT | O_EXCL : 0));
    if (fd >= 0 && ftruncate(fd, (off_t)size) < 0) {
        int r = error_from_errno("cannot size shared memory to %" PRIu64 " bytes: %m", size);
        close(fd);
        return r;
    }
    return fd;
}

static int map_memory(struct hosted *hosted, const char *name, const struct geometry *geometry,
                      bool is_new)
{
    hosted->lock_fd = open_sized(hosted, CURSORS, geometry->cursors_size, is_new);
    if (hosted->lock_fd < 0)
        return hosted->lock_fd;
    STOP_POINT(channel_half_made);
    int messages_fd = open_sized(hosted, MESSAGES, geometry->messages_size, is_new);
    if (messages_fd < 0)
        return messages_fd;
    struct channel *channel = &hosted->channel;
    int r = channel_map(channel, name, geometry, messages_fd, hosted->lock_fd, true);
    close(messages_fd);
    channel->doorbells = &hosted->home->doorbells;
    STOP_POINT(channel_mapped);
    if (r < 0 || (r = slots_format(channel)) < 0 || (r = slots_adopt(channel)) < 0)
        return r;

    slots_set_live(channel, &hosted->settings);
    STOP_POINT(channel_formatted);
    /* A barrier interrupts every CPU that runs a client, and a daemon that cannot run one could
     * not restore the fences for a client that cannot either. */
    if (geometry->realtime || !fencing_can_join())
        slots_force_fences(channel);
    return 0;
}

static int open_hosted(struct hosted wanted, const char *name, const struct geometry *geometry,
                       bool is_new, struct hosted **out)
{
    struct hosted *hosted = malloc(sizeof *hosted);
    if (!hosted)
        return daemon_out_of_memory();
    *hosted = wanted;
    int r = map_memory(hosted, name, geometry, is_new);
    if (r == 0)
        *out = hosted;
    else if (is_new)
        hosted_discard(hosted);
    else
        hosted_free(hosted);
    return r;
}

int hosted_create(const struct home *home, uint64_t id, const char *name,
                  const struct lanebus_settings *settings, struct hosted **out)
{
    struct geometry geometry = geometry_from_settings(settings);
    return open_hosted((struct hosted){ .home = home, .id = id, .settings = *settings }, name,
                       &geometry, true, out);
}

int hosted_reopen(const struct home *home, uint64_t id, const char *name,
                  const struct lanebus_settings *settings, const struct geometry *geometry,
                  struct hosted **out)
{
    return open_hosted((struct hosted){ .home = home, .id = id, .settings = *settings }, name,
                       geometry, false, out);
}

void hosted_unlink(const struct home *home, uint64_t id)
{
    shm_unlink(object_name(home, id, MESSAGES).text);
    STOP_POINT(channel_half_unlinked);
    shm_unlink(object_name(home, id, CURSORS).text);
}

void hosted_discard(struct hosted *hosted)
{
    ledger_remove(hosted->home, hosted->id);
    hosted_unlink(hosted->home, hosted->id);
    hosted_free(hosted);
}

void hosted_free(struct hosted *hosted)
{
    recorder_stop(hosted, false);
    senders_stop(hosted);
    if (hosted->leases_due)
        LIST_REMOVE(hosted, leasing);
    channel_unmap(&hosted->channel);
    if (hosted->lock_fd >= 0)
        close(hosted->lock_fd);
    for (uint32_t slot = 0; slot < hosted->subscriptions.size; slot++)
        free(hosted->subscriptions.entries[slot]);
    free(hosted->subscriptions.entries);
    free(hosted->members[PRODUCER].entries);
    free(hosted->members[CONSUMER].entries);
    free(hosted);
}

int hosted_open_for(const struct hosted *hosted, uint64_t member, enum role role, int fds[2])
{
    int messages = open_object(hosted, MESSAGES, role == PRODUCER ? O_RDWR : O_RDONLY);
    if (messages < 0)
        return messages;
    int cursors = open_object(hosted, CURSORS, O_RDWR), r = MIN(cursors, 0);
    if (r == 0 && (r = lock_byte(cursors, member)) < 0) {
        close(cursors);
    }
    if (r < 0) {
        close(messages);
        return r;
    }
    fds[0] = messages;
    fds[1] = cursors;
    return 0;
}

bool hosted_is_locked_by(const struct hosted *hosted, uint64_t member)
{
    return byte_is_locked(hosted->lock_fd, member);
}
