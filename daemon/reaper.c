#include "daemon/reaper.h"

#include <search.h>

#include "daemon/log.h"
#include "shm/bell.h"
#include "shm/relay.h"

/* A dying process often hangs up a moment before the kernel drops its lock. */
#define PAUSE_FIRST_NS (100 * NS_PER_US)
#define PAUSE_LAST_NS  NS_PER_S

/* Each test of a lock walks all the locks of its channel. */
#define FEW_MEMBERS 64

void reaper_init(struct reaper *reaper, struct members *members, struct sweeper *sweeper)
{
    *reaper = (struct reaper){ .members = members, .sweeper = sweeper, .pause_ns = PAUSE_LAST_NS };
}

static int compare_clients(const void *a, const void *b)
{
    const struct client *first = a, *second = b;
    return first->id != second->id ? (first->id > second->id) - (first->id < second->id)
                                   : (first->uid > second->uid) - (first->uid < second->uid);
}

static struct client *find_client(const struct reaper *reaper, uint64_t id, uid_t uid)
{
    struct client **found =
        tfind(&(struct client){ .id = id, .uid = uid }, &reaper->clients, compare_clients);
    return found ? *found : NULL;
}

static void forget_client(struct reaper *reaper, const struct client *client)
{
    if (find_client(reaper, client->id, client->uid) == client)
        tdelete(client, &reaper->clients, compare_clients);
}

void reaper_introduce(struct reaper *reaper, struct client *client, uint64_t id)
{
    forget_client(reaper, client);
    client->id = id;
    /* It takes the place of an older connection. Without memory, its orphans stay orphans. */
    struct client **place = tsearch(client, &reaper->clients, compare_clients);
    if (place)
        *place = client;
}

void reaper_look_now(struct reaper *reaper)
{
    reaper->next_round = 0;
}

static void orphan_all(struct reaper *reaper, struct member_list *list)
{
    struct member_list *orphans = &reaper->members->orphans;
    struct member *member;
    TAILQ_FOREACH(member, list, link)
        member->list = orphans;
    /* Ahead of the older ones, which have mostly been found alive. */
    TAILQ_CONCAT(list, orphans, link);
    TAILQ_CONCAT(orphans, list, link);
    reaper->pause_ns = PAUSE_FIRST_NS;
    reaper_look_now(reaper);
}

void reaper_see_off(struct reaper *reaper, struct client *client)
{
    forget_client(reaper, client);
    if (!TAILQ_EMPTY(&client->members))
        orphan_all(reaper, &client->members);
}

static bool is_alive(const struct member *member)
{
    return hosted_is_locked_by(member->hosted, member->id);
}

static void move_to_back(struct member *member, struct member_list *list)
{
    TAILQ_REMOVE(member->list, member, link);
    TAILQ_INSERT_TAIL(list, member, link);
    member->list = list;
}

void reaper_spot_check(struct reaper *reaper, struct client *client)
{
    struct member *member = TAILQ_FIRST(&client->members);
    if (member && is_alive(member))
        move_to_back(member, &client->members);
    else if (member)
        orphan_all(reaper, &client->members);
}

/* Returns its channel, which may be due to go. */
static struct hosted *bury(struct reaper *reaper, struct member *member)
{
    struct channel *channel = &member->hosted->channel;
    bool is_producer = member->role == PRODUCER;
    log_event(LOG_DEBUG, "client-gone", channel->name,
              "a %s of channel \"%s\" (pid %d) has gone without a close",
              is_producer ? "producer" : "consumer", channel->name, member->identity.pid);
    reaper->sweeper->is_wanted = true;
    relay_wake_block(channel, member->block);
    struct hosted *hosted = members_dismiss(reaper->members, member);
    /* It may have died before a wake-up, or in a transaction that has now gone ahead. */
    if (is_producer)
        bell_wake_consumers(channel);
    return hosted;
}

static void test_orphan(struct reaper *reaper, struct member *member)
{
    member->round = reaper->round;
    if (is_alive(member)) {
        struct client *client = find_client(reaper, member->client_id, member->uid);
        move_to_back(member, client ? &client->members : member->list);
    } else {
        registry_review(reaper->members->registry, bury(reaper, member));
    }
}

int64_t reaper_continue(struct reaper *reaper, int64_t deadline)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now >= reaper->next_round) {
        reaper->round++;
        reaper->next_round = now + reaper->pause_ns;
        reaper->pause_ns = MIN(2 * reaper->pause_ns, PAUSE_LAST_NS);
    }
    for (struct member *member; (member = TAILQ_FIRST(&reaper->members->orphans));) {
        if (member->round == reaper->round)
            return reaper->next_round;
        if (clock_ns(CLOCK_MONOTONIC) >= deadline)
            return now;
        test_orphan(reaper, member);
    }
    return NEVER;
}

bool reaper_check_channel(struct reaper *reaper, struct hosted *hosted)
{
    const struct member_list *orphans = &reaper->members->orphans;
    bool some_were_dead = false;
    for (enum role role = 0; role < ROLES && !TAILQ_EMPTY(orphans); role++) {
        const struct table *table = &hosted->members[role];
        for (uint32_t slot = 0; table->count <= FEW_MEMBERS && slot < table->size; slot++) {
            struct member *member = table->entries[slot];
            if (member && member->list == orphans && !is_alive(member)) {
                bury(reaper, member);
                some_were_dead = true;
            }
        }
    }
    return some_were_dead;
}
