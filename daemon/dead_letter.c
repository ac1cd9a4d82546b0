#include "daemon/dead_letter.h"

#include <string.h>

#include "daemon/access.h"
#include "daemon/log.h"
#include "daemon/own_writer.h"
#include "daemon/provision.h"
#include "daemon/recorder.h"
#include "shm/bell.h"
#include "shm/lease.h"
#include "shm/message.h"
#include "shm/settings.h"

#define MOVES_PER_SYNC   256
#define COPYING_SLICE_NS (500 * NS_PER_US)

/* Each review tries again, and would fill the log. */
#define LOG_INTERVAL_NS (60 * NS_PER_S)

/* The leases to look at. */
struct stretch {
    struct lease_scan *scan;
    uint32_t last;
    bool is_cut_short;
};

static void log_failure(struct hosted *from, const char *cause)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now < from->dead_letters_quiet_until)
        return;
    from->dead_letters_quiet_until = now + LOG_INTERVAL_NS;
    log_event(LOG_ERR, "dead-letters-failed", from->channel.name,
              "messages of channel \"%s\" stay parked, and cannot be moved to \"%s\": %s",
              from->channel.name, from->settings->dead_letter, cause);
}

/* The refusals of writer_admit() set no text. */
static const char *cause_of(int result)
{
    if (result == LANEBUS_UNHEARD)
        return "nobody hears it";
    if (result == LANEBUS_DISCARDED || result == -ENOBUFS || result == -EAGAIN)
        return "it is full";
    return error_text();
}

static int send_copy(struct writer *writer, struct channel *from, const struct lease *lease,
                     struct walker *walker)
{
    struct lanebus_message message;
    struct draft draft;
    int r = message_from_lease(lease, from, walker, &message);
    size_t size = record_size(walker->word);
    if (r != 0 || (r = writer_admit(writer, message.priority, size)) != 0 ||
        (r = writer_begin(writer, message.priority, size, &draft)) != 0)
        return r;
    memcpy(draft.payload, message.data, size);
    draft.flags = walker->word & RECORD_PROPERTIES;
    writer->origin.pid = message.sender_pid;
    writer->origin.uid = message.sender_uid;
    writer_set_hints(writer, 0); /* which states the origin again */
    writer_finish(writer, &draft, size, message.time_ns, writer->admission.settings.qos.ttl_ms);
    return 0;
}

/* Each is on the other channel's disk, if it has one, before it leaves this one. */
static uint64_t send_parked(struct writer *writer, struct hosted *from, struct hosted *to,
                            struct stretch *stretch)
{
    struct walker walker = { 0 };
    struct lease_scan *scan = stretch->scan, sent[MOVES_PER_SYNC];
    int64_t deadline = deadline_after(COPYING_SLICE_NS);
    size_t count = 0;
    while (!stretch->is_cut_short && lease_next(&from->channel, scan) &&
           scan->index <= stretch->last) {
        if (lease_state(scan->word) != LEASE_PARKED)
            continue;
        int r = writer->admission.settings.journal_error
                    ? error_set(-EIO, "its journal cannot be written")
                    : send_copy(writer, &from->channel, scan->lease, &walker);
        if (r == 0)
            sent[count++] = *scan;
        else
            log_failure(from, cause_of(r));
        if (r != 0 && r != -EMSGSIZE)
            break;
        stretch->is_cut_short = count == MOVES_PER_SYNC || clock_ns(CLOCK_MONOTONIC) >= deadline;
    }
    if (count && recorder_sync(to) < 0) { /* they stay parked: twice is better than never */
        log_failure(from, error_text());
        return 0;
    }

    STOP_POINT(dead_letters_sent);
    uint64_t moved = 0;
    for (size_t i = 0; i < count; i++)
        moved += lease_drop(&from->channel, sent[i].index, sent[i].word);
    return moved;
}

static uint64_t move_through_slot(struct registry *registry, struct hosted *from, struct hosted *to,
                                  uint32_t slot, struct stretch *stretch)
{
    struct own_writer own;
    struct origin origin = { .sender = registry_new_id(registry) };
    uint64_t moved = 0;
    if (own_writer_open(&own, &to->channel, slot, origin) < 0)
        log_failure(from, error_text());
    else
        moved = send_parked(&own.writer, from, to, stretch);
    own_writer_close(&own);
    if (moved)
        bell_wake_consumers(&to->channel);
    return moved;
}

/* A new one is a queue, which keeps what it is sent until somebody comes to look. */
static int find_or_create(struct registry *registry, const struct hosted *from, struct hosted **to)
{
    const char *name = from->settings->dead_letter;
    if ((*to = registry_find(registry, name)))
        return access_check_dead_letters(from->settings, *to);

    /* It has the same owner, and is open to the same users. */
    bool persists = from->channel.geometry.journals;
    struct lanebus_settings queue = { 0 }, inherited = *from->settings;
    inherited.stated = LANEBUS_SET_OWNER | SETTING_RIGHTS;
    settings_overlay(&queue, &inherited);
    queue.stated |= LANEBUS_SET_KIND | LANEBUS_SET_DEAD_LETTER | LANEBUS_SET_PERSIST;
    queue.kind = LANEBUS_QUEUE;
    queue.persist = persists ? LANEBUS_PERSIST_ALL : LANEBUS_PERSIST_NONE;
    return provision_create(registry, name, &queue, persists ? CREATE_STATIC : CREATE_DYNAMIC, to);
}

static bool move(struct registry *registry, struct hosted *from, struct stretch *stretch)
{
    struct hosted *to;
    int r = find_or_create(registry, from, &to);
    if (r < 0)
        log_failure(from, error_text());
    if (r < 0 || to == from)
        return false;

    /* No client can be given the slot meanwhile, since this thread does that too. */
    const struct table *producers = &to->members[PRODUCER];
    uint64_t moved = 0;
    if (producers->count < to->settings->max_producers)
        moved = move_through_slot(registry, from, to, table_free_slot(producers), stretch);
    else
        log_failure(from, "it has max-producers already");
    counter_add(&from->channel.header->dead_lettered, moved);
    registry_review_later(to);
    registry_review_later(from);
    return moved;
}

bool dead_letter_move_parked(struct registry *registry, struct hosted *from,
                             struct lease_scan *scan, uint32_t last)
{
    struct stretch stretch = { scan, last, false };
    bool has_moved = move(registry, from, &stretch);
    if (!stretch.is_cut_short)
        scan->index = last;
    return has_moved;
}
