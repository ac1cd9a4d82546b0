#include "journal/contents.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shm/error.h"
#include "shm/name.h"
#include "shm/settings.h"
#include "shm/unread.h"

static size_t offset_of(const struct journal_contents *contents,
                        const struct journal_record *record)
{
    return (const char *)record - contents->scan.data;
}

static const char *take_text(struct unread *unread)
{
    const char *end = memchr(unread->data, '\0', unread->size);
    return end ? unread_take(unread, end - unread->data + 1, 1) : NULL;
}

static int read_description(struct journal_contents *contents, const struct journal_record *record)
{
    if (!record)
        return error_set(-EBADMSG, "the description of its channel is damaged");
    struct unread unread = { (char *)journal_body(record), record->size };
    contents->name = take_text(&unread);
    contents->settings = settings_defaults();
    int r = name_check("channel", contents->name);
    for (const char *key, *value;
         r == 0 && (key = take_text(&unread)) && (value = take_text(&unread));)
        r = settings_parse(&contents->settings, key, value);
    return r < 0 ? -EBADMSG : 0;
}

static bool read_subscriber(struct unread *unread, uint32_t rings,
                            struct journal_subscriber *subscriber)
{
    const struct journal_subscription *head = unread_take(unread, 1, sizeof *head);
    const char *name = head && head->name_size <= LANEBUS_NAME_MAX
                           ? unread_take(unread, journal_padded(head->name_size), 1)
                           : NULL;
    if (!name)
        return false;
    memcpy(subscriber->name, name, head->name_size);
    subscriber->cursors = unread_take(unread, rings, sizeof *subscriber->cursors);
    subscriber->leases = unread_take(unread, head->lease_count, sizeof *subscriber->leases);
    subscriber->lease_count = head->lease_count;
    return subscriber->cursors && subscriber->leases;
}

static int read_progress(struct journal_contents *contents, const struct journal_record *record)
{
    if (!record)
        return 0;
    struct unread unread = { (char *)journal_body(record), record->size };
    const struct journal_progress *progress = unread_take(&unread, 1, sizeof *progress);
    bool is_whole =
        progress &&
        (contents->rings = unread_take(&unread, progress->ring_count, sizeof *contents->rings)) &&
        progress->subscription_count <= unread.size / sizeof(struct journal_subscription);
    if (is_whole && !(contents->subscribers =
                          calloc(progress->subscription_count + 1, sizeof *contents->subscribers)))
        return error_no_memory();
    for (uint32_t i = 0; is_whole && i < progress->subscription_count; i++)
        is_whole = read_subscriber(&unread, progress->ring_count, &contents->subscribers[i]);
    if (!is_whole)
        return error_set(-EBADMSG, "the record at byte %zu is shorter than it says",
                         offset_of(contents, record));
    contents->boot_time = progress->boot_time;
    contents->ring_count = progress->ring_count;
    contents->subscriber_count = progress->subscription_count;
    return 0;
}

static int add_message(struct journal_contents *contents, const struct journal_record *record)
{
    size_t count = contents->message_count;
    if ((count & (count - 1)) == 0) {
        void *grown =
            reallocarray(contents->messages, 2 * count + 1, sizeof(struct journal_record *));
        if (!grown)
            return error_no_memory();
        contents->messages = grown;
    }
    contents->messages[contents->message_count++] = record;
    return 0;
}

/* The transacted messages that are read, and wait for the end of their group. */
struct group {
    size_t first; /* in the list of messages */
    uint64_t count;
    size_t holes; /* in the file when it began */
};

static void end_group(struct journal_contents *contents, struct group *group,
                      const struct journal_record *end)
{
    const uint64_t *count = end && end->size == sizeof *count ? journal_body(end) : NULL;
    if (group->count &&
        (!count || *count != group->count || group->holes != contents->scan.holes)) {
        size_t kept = group->first;
        for (size_t i = group->first; i < contents->message_count; i++)
            if (!(contents->messages[i]->flags & JOURNAL_TRANSACTED))
                contents->messages[kept++] = contents->messages[i];
        contents->message_count = kept;
    }
    group->count = 0;
}

static int read_records(struct journal_contents *contents)
{
    const struct journal_record *description = NULL, *progress = NULL, *record;
    struct group group = { 0 };
    int r = 0;
    while (r == 0 && (record = journal_scan_next(&contents->scan))) {
        if (group.holes != contents->scan.holes || record->type == JOURNAL_GROUP_END)
            end_group(contents, &group, record->type == JOURNAL_GROUP_END ? record : NULL);
        if (record->type == JOURNAL_DESCRIPTION) {
            description = record;
        } else if (record->type == JOURNAL_PROGRESS) {
            progress = record;
        } else if (record->type == JOURNAL_MESSAGE &&
                   record->size >= sizeof(struct journal_message)) {
            if (group.count == 0)
                group = (struct group){ contents->message_count, 0, contents->scan.holes };
            group.count += (record->flags & JOURNAL_TRANSACTED) != 0;
            r = add_message(contents, record);
        }
    }
    end_group(contents, &group, NULL);
    contents->final = progress && (progress->flags & JOURNAL_FINAL) ? progress : NULL;
    if (r == 0)
        r = read_description(contents, description);
    return r < 0 ? r : read_progress(contents, progress);
}

static int compare_place(const struct journal_record *record, uint32_t ring, uint64_t seq)
{
    uint64_t own = journal_message_of(record)->seq;
    return record->ring != ring ? (record->ring > ring) - (record->ring < ring)
                                : (own > seq) - (own < seq);
}

static int compare_messages(const void *a, const void *b)
{
    const struct journal_record *other = *(const struct journal_record *const *)b;
    return compare_place(*(const struct journal_record *const *)a, other->ring,
                         journal_message_of(other)->seq);
}

/* By ring in one pass. Within a ring they are in order already, unless leased ones were written. */
static int sort_messages(struct journal_contents *contents)
{
    size_t count = contents->message_count, *next = calloc(UINT16_MAX + 2, sizeof *next);
    const struct journal_record **sorted = calloc(count + 1, sizeof(struct journal_record *));
    if (!next || !sorted) {
        free(next);
        free(sorted);
        return error_no_memory();
    }
    for (size_t i = 0; i < count; i++)
        next[contents->messages[i]->ring + 1]++;
    for (size_t ring = 1; ring <= UINT16_MAX; ring++)
        next[ring] += next[ring - 1];
    for (size_t i = 0; i < count; i++)
        sorted[next[contents->messages[i]->ring]++] = contents->messages[i];
    free(next);
    free(contents->messages);
    contents->messages = sorted;

    size_t in_order = 1;
    while (in_order < count && compare_messages(&sorted[in_order - 1], &sorted[in_order]) <= 0)
        in_order++;
    if (in_order < count)
        qsort(sorted, count, sizeof(struct journal_record *), compare_messages);
    return 0;
}

size_t journal_find(const struct journal_contents *contents, uint32_t ring, uint64_t seq)
{
    size_t low = 0, high = contents->message_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_place(contents->messages[middle], ring, seq) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int drop_finished(struct journal_contents *contents)
{
    bool *is_finished = calloc(contents->message_count + 1, sizeof *is_finished);
    if (!is_finished)
        return error_no_memory();
    for (const struct journal_ring *ring = contents->rings;
         ring && ring < contents->rings + contents->ring_count; ring++)
        for (size_t i = journal_find(contents, ring->ring, 0),
                    end = journal_find(contents, ring->ring, ring->floor);
             i < end; i++)
            is_finished[i] = true;
    for (uint32_t s = 0; s < contents->subscriber_count; s++) {
        for (uint32_t l = 0; l < contents->subscribers[s].lease_count; l++) {
            const struct journal_lease *lease = &contents->subscribers[s].leases[l];
            size_t i = journal_find(contents, lease->ring, lease->seq);
            if (i < contents->message_count &&
                compare_place(contents->messages[i], lease->ring, lease->seq) == 0)
                is_finished[i] = false;
        }
    }

    /* A message that several leases hold may have been written for each. */
    size_t kept = 0;
    for (size_t i = 0; i < contents->message_count; i++)
        if (!is_finished[i] && (kept == 0 || compare_messages(&contents->messages[kept - 1],
                                                              &contents->messages[i]) != 0))
            contents->messages[kept++] = contents->messages[i];
    contents->message_count = kept;
    free(is_finished);
    return 0;
}

int journal_load(struct journal_contents *contents, int folder_fd, const char *file)
{
    *contents = (struct journal_contents){ 0 };
    int r = journal_scan_open(&contents->scan, folder_fd, file);
    if (r == 0)
        r = read_records(contents);
    if (r == 0)
        r = sort_messages(contents);
    return r < 0 ? r : drop_finished(contents);
}

void journal_free(struct journal_contents *contents)
{
    journal_scan_close(&contents->scan);
    free(contents->subscribers);
    free(contents->messages);
    *contents = (struct journal_contents){ 0 };
}

void journal_revoke_final(int folder_fd, const char *file)
{
    struct journal_contents contents;
    int fd = journal_load(&contents, folder_fd, file) == 0 && contents.final
                 ? openat(folder_fd, file, O_WRONLY | O_CLOEXEC)
                 : -1;
    if (fd >= 0) {
        if (ftruncate(fd, (const char *)contents.final - contents.scan.data) == 0)
            fdatasync(fd);
        close(fd);
    }
    journal_free(&contents);
}
