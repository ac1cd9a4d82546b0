#include "daemon/hosted.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/senders.h"
#include "shm/slots.h"

enum object { MESSAGES, CURSORS };

struct object_name {
    char text[sizeof((struct hosted *)0)->shm_name + 16];
};

static struct object_name object_name(const struct hosted *hosted, enum object object)
{
    struct object_name name;
    snprintf(name.text, sizeof name.text, "/%s.%s", hosted->shm_name,
             object == MESSAGES ? "messages" : "cursors");
    return name;
}

static int open_object(const struct hosted *hosted, enum object object, int flags)
{
    struct object_name name = object_name(hosted, object);
    int fd = shm_open(name.text, flags, 0600);
    if (fd >= 0)
        return fd;
    if (errno == ENOENT && !(flags & O_CREAT))
        return error_set(-ESTALE, "/dev/shm%s was removed; channel \"%s\" takes no new clients",
                         name.text, hosted->channel.name);
    return error_from_errno("the daemon cannot open /dev/shm%s: %m", name.text);
}

static int create_object(const struct hosted *hosted, enum object object, uint64_t size)
{
    int fd = open_object(hosted, object, O_RDWR | O_CREAT | O_EXCL);
    if (fd >= 0 && ftruncate(fd, (off_t)size) < 0) {
        int r = error_from_errno("cannot size shared memory to %" PRIu64 " bytes: %m", size);
        close(fd);
        return r;
    }
    return fd;
}

static int make_memory(struct hosted *hosted, const char *name)
{
    struct geometry geometry = geometry_from_settings(&hosted->settings);
    hosted->lock_fd = create_object(hosted, CURSORS, geometry.cursors_size);
    if (hosted->lock_fd < 0)
        return hosted->lock_fd;
    int messages_fd = create_object(hosted, MESSAGES, geometry.messages_size);
    if (messages_fd < 0)
        return messages_fd;
    int r = channel_map(&hosted->channel, name, &geometry, messages_fd, hosted->lock_fd, true);
    close(messages_fd);
    return r < 0 ? r : slots_format(&hosted->channel);
}

int hosted_create(const struct home *home, uint64_t id, const char *name,
                  const struct lanebus_settings *settings, struct hosted **out)
{
    struct hosted *hosted = malloc(sizeof *hosted);
    if (!hosted)
        return error_set(-ENOMEM, "the daemon is out of memory");
    *hosted = (struct hosted){ .settings = *settings, .lock_fd = -1 };
    snprintf(hosted->shm_name, sizeof hosted->shm_name, "%s%" PRIx64, home->shm_prefix, id);
    int r = make_memory(hosted, name);
    if (r < 0) {
        hosted_unlink(hosted);
        hosted_free(hosted);
        return r;
    }
    hosted->channel.doorbells = &home->doorbells;
    slots_set_live(&hosted->channel, settings);
    /* A barrier interrupts every CPU that runs a client, and a daemon that cannot run one could
     * not restore the fences for a client that cannot either. */
    if (settings->realtime || !fencing_can_join())
        slots_force_fences(&hosted->channel);
    *out = hosted;
    return 0;
}

void hosted_unlink(struct hosted *hosted)
{
    shm_unlink(object_name(hosted, MESSAGES).text);
    shm_unlink(object_name(hosted, CURSORS).text);
}

void hosted_free(struct hosted *hosted)
{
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

static struct flock member_byte(uint64_t member)
{
    return (struct flock){ .l_type = F_WRLCK, .l_start = (off_t)member, .l_len = 1 };
}

int hosted_open_for(const struct hosted *hosted, uint64_t member, enum role role, int fds[2])
{
    int messages = open_object(hosted, MESSAGES, role == PRODUCER ? O_RDWR : O_RDONLY);
    if (messages < 0)
        return messages;
    int cursors = open_object(hosted, CURSORS, O_RDWR), r = MIN(cursors, 0);
    struct flock lock = member_byte(member);
    if (r == 0 && fcntl(cursors, F_OFD_SETLK, &lock) < 0) {
        r = error_from_errno("cannot lock a byte of channel \"%s\": %m", hosted->channel.name);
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
    struct flock lock = member_byte(member);
    return fcntl(hosted->lock_fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}
