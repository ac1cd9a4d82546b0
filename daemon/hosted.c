#include "daemon/hosted.h"

#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/ledger.h"
#include "daemon/locks.h"
#include "daemon/log.h"
#include "daemon/recorder.h"
#include "daemon/senders.h"
#include "shm/random.h"
#include "shm/slots.h"

/* `access` is O_RDONLY, O_RDWR or O_CREAT. */
static int open_object(const struct hosted *hosted, enum object object, int access)
{
    int fd = access == O_CREAT ? objects_create(hosted->home, &hosted->objects, object)
                               : objects_open(hosted->home, &hosted->objects, object, access);
    if (fd == -ESTALE)
        error_format("%s; channel \"%s\" takes no new clients", error_text(), hosted->channel.name);
    return fd;
}

static uint64_t object_size(const struct geometry *geometry, enum object object)
{
    return object == MESSAGES ? geometry->messages_size : geometry->cursors_size;
}

static int open_sized(const struct hosted *hosted, enum object object, int access)
{
    uint64_t size = object_size(&hosted->channel.geometry, object);
    int fd = open_object(hosted, object, access);
    if (fd >= 0 && ftruncate(fd, (off_t)size) < 0) {
        int r = error_from_errno("cannot size shared memory to %" PRIu64 " bytes: %m", size);
        close(fd);
        return r;
    }
    return fd;
}

bool hosted_has_its_size(const struct hosted *hosted)
{
    for (enum object object = 0; object < OBJECTS; object++)
        if (objects_is_shorter(hosted->home, &hosted->objects, object,
                               object_size(&hosted->channel.geometry, object)))
            return false;
    return true;
}

static void set_seals(const struct channel *channel, uint64_t seal)
{
    store_relaxed(&channel->header->seal, seal);
    store_relaxed(&channel->signals->seal, seal);
}

bool hosted_is_sealed(const struct hosted *hosted)
{
    atomic_thread_fence(memory_order_acquire); /* it vouches for what was read before */
    return load_relaxed(&hosted->channel.header->seal) == hosted->objects.id &&
           load_relaxed(&hosted->channel.signals->seal) == hosted->objects.id &&
           !load_relaxed(&hosted->channel.header->deleted);
}

void hosted_break_seals(const struct hosted *hosted)
{
    set_seals(&hosted->channel, 0);
}

void hosted_abandon(struct hosted *hosted)
{
    struct channel *channel = &hosted->channel;
    const struct iovec views[OBJECTS] = { { channel->header, channel->geometry.near_size },
                                          { channel->signals, channel->geometry.cursors_size } };
    log_event(
        LOG_ERR, "channel-replaced", channel->name,
        "the memory of channel \"%s\" was truncated or overwritten; its clients must open it again",
        channel->name);
    /* With their size back, a client that has not touched them meanwhile meets no SIGBUS. */
    for (enum object object = 0; object < OBJECTS; object++) {
        int fd = open_sized(hosted, object, O_RDWR);
        if (fd >= 0) {
            (void)mmap(views[object].iov_base, views[object].iov_len, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_FIXED, fd, 0);
            close(fd);
        }
    }
    slots_mark_deleted(channel);
    slots_wake_unannounced(channel);
}

static int map_memory(struct hosted *hosted, const char *name, const struct geometry *geometry,
                      bool is_new)
{
    struct channel *channel = &hosted->channel;
    channel->geometry = *geometry;
    snprintf(channel->name, sizeof channel->name, "%s", name);
    bool was_cut = !is_new && !hosted_has_its_size(hosted);
    int access = is_new ? O_CREAT : O_RDWR;
    hosted->lock_fd = open_sized(hosted, CURSORS, access);
    if (hosted->lock_fd < 0)
        return hosted->lock_fd;
    STOP_POINT(channel_half_made);
    int messages_fd = open_sized(hosted, MESSAGES, access);
    if (messages_fd < 0)
        return messages_fd;
    int r = channel_map(channel, name, geometry, messages_fd, hosted->lock_fd, true);
    close(messages_fd);
    if (r < 0)
        return r;
    guard_add(&hosted->guarded, channel);
    channel->doorbells = &hosted->home->doorbells;
    STOP_POINT(channel_mapped);
    if ((r = slots_format(channel)) < 0 || (r = slots_adopt(channel)) < 0)
        return r;
    if (is_new || was_cut)
        set_seals(channel, is_new ? hosted->objects.id : 0);

    slots_set_live(channel, hosted->settings);
    STOP_POINT(channel_formatted);
    /* A barrier interrupts every CPU that runs a client, and a daemon that cannot run one could
     * not restore the fences for a client that cannot either. */
    if (geometry->realtime || !fencing_can_join())
        slots_force_fences(channel);
    return 0;
}

static struct hosted *allocate(const struct home *home, const struct objects *objects)
{
    struct hosted *hosted = malloc(sizeof *hosted);
    if (hosted)
        *hosted = (struct hosted){ .home = home, .objects = *objects, .lock_fd = -1 };
    return hosted;
}

int hosted_create(const struct home *home, struct profiles *profiles, uint64_t id, const char *name,
                  const struct lanebus_settings *settings, struct hosted **out)
{
    struct geometry geometry = geometry_from_settings(settings);
    struct hosted *hosted = allocate(home, &(struct objects){ .id = id });
    if (!hosted)
        return daemon_out_of_memory();
    int r = random_fill(hosted->objects.secrets, sizeof hosted->objects.secrets);
    if (r == 0)
        r = profile_assign(profiles, &hosted->settings, settings);
    if (r == 0)
        r = map_memory(hosted, name, &geometry, true);
    if (r == 0)
        *out = hosted;
    else
        hosted_discard(hosted);
    return r;
}

int hosted_reopen(const struct home *home, struct profiles *profiles,
                  const struct ledger_head *head, struct hosted **out)
{
    struct hosted *hosted = allocate(home, &head->objects);
    if (!hosted)
        return daemon_out_of_memory();
    hosted->is_static = head->is_static;
    hosted->is_from_config = head->is_from_config;
    memcpy(hosted->journal_file, head->journal_file, sizeof hosted->journal_file - 1);
    int r = profile_assign(profiles, &hosted->settings, &head->settings);
    if (r == 0)
        r = map_memory(hosted, head->name, &head->geometry, false);
    if (r == 0)
        *out = hosted;
    else
        hosted_free(hosted);
    return r;
}

void hosted_discard(struct hosted *hosted)
{
    ledger_remove(hosted->home, hosted->objects.id);
    objects_unlink(hosted->home, &hosted->objects);
    hosted_free(hosted);
}

void hosted_free(struct hosted *hosted)
{
    recorder_stop(hosted, false);
    senders_stop(hosted);
    if (hosted->leases_due)
        remque(&hosted->leasing);
    if (hosted->user)
        user_refund(hosted->user, quota_of_channel(hosted->settings));
    profile_release(hosted->settings);
    guard_remove(&hosted->guarded);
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

int hosted_open_for(const struct hosted *hosted, uint64_t member, enum role role, int fds[OBJECTS])
{
    fds[MESSAGES] = open_object(hosted, MESSAGES, role == PRODUCER ? O_RDWR : O_RDONLY);
    if (fds[MESSAGES] < 0)
        return fds[MESSAGES];
    fds[CURSORS] = lock_take(open_object(hosted, CURSORS, O_RDWR), member);
    if (fds[CURSORS] < 0)
        close(fds[MESSAGES]);
    return MIN(fds[CURSORS], 0);
}

bool hosted_is_locked_by(const struct hosted *hosted, uint64_t member)
{
    return lock_is_held(hosted->lock_fd, member);
}
