/* Keeps track of which members of a set have messages, and receives from them. */
#include <poll.h>

#include "libclient/options.h"
#include "libclient/set.h"
#include "shm/probe.h"

#define SMALL_SET 32

static struct arm *arm_of(const struct lanebus_consumer *member)
{
    return &member->reader.channel->consumer_arms[member->reader.slot];
}

void set_unfile(struct lanebus_consumer *member)
{
    if (member->member.priority >= 0)
        TAILQ_REMOVE(&member->member.set->ready[member->member.priority], member, member.link);
    member->member.priority = -1;
}

static uint32_t lanes_to_watch(const struct lanebus_consumer *member, int peeked)
{
    if (peeked == -EAGAIN)
        return ALL_LANES;
    bool can_be_outranked = peeked >= 0 && !member->member.set->is_private &&
                            member->reader.channel->geometry.order == LANEBUS_ORDER_PRIORITY;
    return can_be_outranked ? ALL_LANES & ~((2u << peeked) - 1) : 0;
}

void set_review(struct lanebus_consumer *member)
{
    struct membership *own = &member->member;
    int peeked = reader_peek(&member->reader);
    for (uint32_t lanes; (lanes = lanes_to_watch(member, peeked)) & ~own->armed_lanes;) {
        doorbell_arm(&member->reader.channel->signals->message, arm_of(member), lanes);
        own->armed_lanes = lanes;
        peeked = reader_peek(&member->reader);
    }

    /* A failure comes first, so that the next receive reports it. */
    int priority = peeked == -EAGAIN ? -1 : peeked < 0 ? LANEBUS_PRIORITY_MAX : peeked;
    if (priority == own->priority)
        return;
    set_unfile(member);
    own->priority = priority;
    if (priority >= 0)
        TAILQ_INSERT_TAIL(&own->set->ready[priority], member, member.link);
}

static void review_if_rung(void *context, uint32_t cookie)
{
    const struct lanebus_set *set = context;
    struct lanebus_consumer *member = cookie < set->count ? set->members[cookie] : NULL;
    if (member && member->member.armed_lanes && doorbell_has_rung(arm_of(member))) {
        member->member.armed_lanes = 0;
        set_review(member);
    }
}

static void review_all_rung(struct lanebus_set *set)
{
    for (uint32_t cookie = 0; cookie < set->count; cookie++)
        review_if_rung(set, cookie);
}

static void drain(struct lanebus_set *set)
{
    if (set->count > SMALL_SET && !set->datagram_capacity)
        set->datagram_capacity = MAX(poller_measure_capacity(set->poller), 1);
    if (poller_drain(set->poller, review_if_rung, set) >= set->datagram_capacity ||
        set->count <= SMALL_SET)
        review_all_rung(set);
}

static struct lanebus_consumer *first_ready(const struct lanebus_set *set)
{
    for (int priority = LANEBUS_PRIORITY_MAX; priority >= 0; priority--)
        if (!TAILQ_EMPTY(&set->ready[priority]))
            return TAILQ_FIRST(&set->ready[priority]);
    return NULL;
}

void set_settle(struct lanebus_set *set)
{
    if (!set->is_polled)
        return;
    if (!first_ready(set))
        drain(set);
    if (first_ready(set))
        poller_ring(set->poller);
}

void set_after_receive(struct lanebus_consumer *consumer)
{
    set_review(consumer);
    set_settle(consumer->member.set);
}

static int take_from_first(struct lanebus_set *set, struct lanebus_message *message,
                           struct lanebus_consumer **from)
{
    for (struct lanebus_consumer *member; (member = first_ready(set));) {
        /* Its message may have expired, or gone to another consumer, since it was filed. */
        set_review(member);
        if (member != first_ready(set))
            continue;
        int r = consumer_take(member, message);
        set_unfile(member); /* to the back of its equals */
        if (r == 0 || r == -EAGAIN)
            set_review(member);
        else
            lanebus_set_remove(set, member);
        if (r != -EAGAIN) {
            set->served = r == 0 ? member : NULL;
            *from = member;
            return r;
        }
    }
    return -EAGAIN;
}

static int wait_for_datagram(struct lanebus_set *set, int64_t deadline)
{
    int r = interrupter_take(&set->interrupter);
    int64_t left = deadline - lanebus_now();
    if (r < 0 || left <= 0)
        return r < 0 ? r : -EAGAIN;
    struct timespec timeout = timespec_from_ns(left);
    const char *no_channel = "";
    PROBE(sleep, no_channel, IN_REGISTER(0));
    ppoll(&(struct pollfd){ set->poller->fd, POLLIN, 0 }, 1, deadline == NEVER ? NULL : &timeout,
          NULL);
    PROBE(woken, no_channel, IN_REGISTER(0));
    drain(set);
    return 0;
}

int lanebus_set_receive(struct lanebus_set *set, struct lanebus_message *message,
                        struct lanebus_consumer **from, int64_t timeout_ns)
{
    struct lanebus_consumer *unwanted;
    from = from ? from : &unwanted;
    *from = NULL;
    int r = bus_is_inherited(set->bus) ? error_forked()
                                       : options_check_timeout("the timeout", timeout_ns);
    if (r < 0)
        return r;
    if (set->served)
        reader_release(&set->served->reader);
    set->served = NULL;
    if (set->count > SMALL_SET)
        drain(set);
    else
        review_all_rung(set);

    r = take_from_first(set, message, from);
    if (r == -EAGAIN && timeout_ns > 0) {
        int64_t deadline = deadline_after(timeout_ns);
        while ((r = wait_for_datagram(set, deadline)) == 0 &&
               (r = take_from_first(set, message, from)) == -EAGAIN) {
        }
    }
    set_settle(set);
    return r;
}
