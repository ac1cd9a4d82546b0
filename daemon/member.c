#include "daemon/member.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/log.h"
#include "shm/slots.h"

static int compare_ids(const void *a, const void *b)
{
    uint64_t first = ((const struct member *)a)->id, second = ((const struct member *)b)->id;
    return (first > second) - (first < second);
}

/* The lowest free slot, which keeps everyone's scans short. */
static int find_slot(struct hosted *hosted, enum role role)
{
    struct slot_table *table = &hosted->slots[role];
    const char *noun = role == PRODUCER ? "producers" : "consumers";
    int64_t limit =
        role == PRODUCER ? hosted->settings.max_producers : hosted->settings.max_consumers;
    if (table->count >= limit)
        return error_set(-EUSERS,
                         "channel \"%s\" has %u %s, its limit; create it with a higher max-%s",
                         hosted->channel.name, table->count, noun, noun);
    if (table->count == table->capacity) {
        struct member **grown =
            reallocarray(table->members, table->capacity + 1, sizeof(struct member *));
        if (!grown)
            return error_set(-ENOMEM, "the daemon is out of memory");
        table->members = grown;
        table->members[table->capacity++] = NULL;
    }
    int slot = 0;
    while (table->members[slot])
        slot++;
    return slot;
}

static int seat(struct members *members, struct member *member)
{
    struct hosted *hosted = member->hosted;
    int r = find_slot(hosted, member->role);
    if (r < 0)
        return r;
    member->slot = r;
    if (!tsearch(member, &members->by_id, compare_ids))
        return error_set(-ENOMEM, "the daemon is out of memory");
    r = member->role == PRODUCER
            ? slots_open_producer(&hosted->channel, member->slot)
            : slots_open_consumer(&hosted->channel, member->slot, member->pid, member->label);
    if (r < 0) {
        tdelete(member, &members->by_id, compare_ids);
        return r;
    }
    hosted->slots[member->role].members[member->slot] = member;
    hosted->slots[member->role].count++;
    TAILQ_INSERT_TAIL(member->list, member, link);
    return 0;
}

int members_admit(struct members *members, const struct member *applicant, struct member **out,
                  int fds[2])
{
    struct member *member = malloc(sizeof *member);
    if (!member)
        return error_set(-ENOMEM, "the daemon is out of memory");
    *member = *applicant;
    member->id = registry_new_id(members->registry);
    int r = hosted_open_for(member->hosted, member->id, member->role, fds);
    if (r == 0 && (r = seat(members, member)) < 0) {
        close(fds[0]);
        close(fds[1]);
    }
    if (r < 0)
        free(member);
    else
        *out = member;
    return r;
}

struct member *members_find(const struct members *members, uint64_t id)
{
    struct member **found = tfind(&(struct member){ .id = id }, &members->by_id, compare_ids);
    return found ? *found : NULL;
}

/* Returns its channel. */
static struct hosted *unseat(struct members *members, struct member *member)
{
    struct hosted *hosted = member->hosted;
    hosted->slots[member->role].members[member->slot] = NULL;
    hosted->slots[member->role].count--;
    TAILQ_REMOVE(member->list, member, link);
    tdelete(member, &members->by_id, compare_ids);
    free(member);
    return hosted;
}

void members_remove(struct members *members, struct member *member)
{
    struct channel *channel = &member->hosted->channel;
    if (member->role == CONSUMER)
        slots_close_consumer(channel, member->slot);
    else if (slots_close_producer(channel, member->slot) < 0)
        log_line("%s", error_text());
    registry_review(members->registry, unseat(members, member));
}

void members_orphan(struct members *members, struct member_list *list)
{
    struct member *member;
    TAILQ_FOREACH(member, list, link)
        member->list = &members->orphans;
    TAILQ_CONCAT(&members->orphans, list, link);
}

static bool is_alive(const struct member *member)
{
    return hosted_is_locked_by(member->hosted, member->id);
}

void members_reap(struct members *members, struct member_list *list)
{
    for (struct member *next = TAILQ_FIRST(list), *member; (member = next);) {
        next = TAILQ_NEXT(member, link);
        if (!is_alive(member))
            members_remove(members, member);
    }
}

void members_spot_check(struct members *members, struct member_list *list)
{
    struct member *member = TAILQ_FIRST(list);
    if (member && !is_alive(member)) {
        members_reap(members, list);
    } else if (member) {
        TAILQ_REMOVE(list, member, link);
        TAILQ_INSERT_TAIL(list, member, link);
    }
}

void members_close(struct members *members)
{
    for (struct member *next = TAILQ_FIRST(&members->orphans), *member; (member = next);) {
        next = TAILQ_NEXT(member, link);
        struct hosted *hosted = unseat(members, member);
        if (hosted->is_deleted)
            registry_review(members->registry, hosted);
    }
}
