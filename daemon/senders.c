#include "daemon/senders.h"

#include <stdlib.h>

#include "daemon/member.h"
#include "daemon/thread.h"
#include "shm/relay.h"

#define CONSUMERS_PER_THREAD 32

struct sender {
    const struct channel *channel;
    uint32_t block;
    _Atomic bool stop;
    pthread_t thread;
};

struct senders {
    uint32_t count;
    struct sender threads[SENDERS_MAX];
};

static void *run(void *argument)
{
    struct sender *sender = argument;
    /* So that waking it does not take the CPU from the producer that did. */
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){ 0 });
    relay_serve(sender->channel, sender->block, &sender->stop);
    return NULL;
}

static void rouse(void *sender)
{
    relay_rouse_threads(((struct sender *)sender)->channel);
}

static const struct quota one_thread = { .of[THREADS] = 1 };

static bool start_one(struct senders *senders, const struct channel *channel, struct user *owner)
{
    if (user_check_quota(owner, one_thread) < 0)
        return false;
    struct sender *sender = &senders->threads[senders->count];
    *sender = (struct sender){ .channel = channel, .block = senders->count };
    relay_reset(channel, sender->block);
    if (thread_start(&sender->thread, "lanebus-sender", run, sender) < 0)
        return false;
    senders->count++;
    user_charge(owner, one_thread);
    return true;
}

static void resize(struct hosted *hosted, uint32_t wanted)
{
    const struct channel *channel = &hosted->channel;
    if (wanted == senders_count(hosted) ||
        (!hosted->senders && !(hosted->senders = calloc(1, sizeof *hosted->senders))))
        return;
    struct senders *senders = hosted->senders;
    while (senders->count < wanted && start_one(senders, channel, hosted->user)) {
    }
    relay_set_count(channel, MIN(senders->count, wanted));

    while (senders->count > wanted) {
        struct sender *last = &senders->threads[--senders->count];
        atomic_store(&last->stop, true);
        thread_join(last->thread, rouse, last);
        user_refund(hosted->user, one_thread);
    }
    if (senders->count == 0) {
        free(senders);
        hosted->senders = NULL;
    }
}

static struct member *relayed_consumer(const struct hosted *hosted, uint32_t slot)
{
    struct member *member = hosted->members[CONSUMER].entries[slot];
    return member && member->may_relay ? member : NULL;
}

void senders_adjust(struct hosted *hosted)
{
    const struct lanebus_settings *settings = hosted->settings;
    uint32_t consumers = 0, slots = hosted->members[CONSUMER].size;
    for (uint32_t slot = 0; slot < slots; slot++)
        consumers += relayed_consumer(hosted, slot) != NULL;
    int64_t wanted = MAX(settings->senders, howmany(consumers, CONSUMERS_PER_THREAD));
    resize(hosted, consumers > RELAY_FEW ? MIN(MIN(wanted, settings->max_senders), consumers) : 0);

    /* One that sleeps in its old block is still woken there, or was woken when that went. */
    uint32_t count = senders_count(hosted), turn = 0;
    for (uint32_t slot = 0; slot < slots; slot++) {
        struct member *member = relayed_consumer(hosted, slot);
        uint32_t block = member && count ? turn++ % count : NO_BLOCK;
        if (member && (member->block != block ||
                       load_relaxed(&hosted->channel.consumers[slot].block) != block))
            store_relaxed(&hosted->channel.consumers[slot].block, member->block = block);
    }
}

void senders_stop(struct hosted *hosted)
{
    resize(hosted, 0);
}

uint32_t senders_count(const struct hosted *hosted)
{
    return hosted->senders ? hosted->senders->count : 0;
}
