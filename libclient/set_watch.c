/* Keeps track of which members of a set have messages. */
#include "libclient/set.h"

/* Up to here the arm words are read sooner than the socket. */
#define SMALL_SET 192

static void file(struct lanebus_consumer *member, int priority)
{
    struct lanebus_set *set = member->membership.set;
    member->membership.priority = priority;
    TAILQ_INSERT_TAIL(&set->filed[priority], member, membership.link);
    set->filed_priorities |= 1u << priority;
}

void set_unfile(struct lanebus_consumer *member)
{
    struct lanebus_set *set = member->membership.set;
    int priority = member->membership.priority;
    if (priority < 0)
        return;
    TAILQ_REMOVE(&set->filed[priority], member, membership.link);
    if (TAILQ_EMPTY(&set->filed[priority]))
        set->filed_priorities &= ~(1u << priority);
    member->membership.priority = -1;
}

void set_move_to_back(struct lanebus_consumer *member)
{
    if (!TAILQ_NEXT(member, membership.link))
        return;
    struct consumer_list *equals = &member->membership.set->filed[member->membership.priority];
    TAILQ_REMOVE(equals, member, membership.link);
    TAILQ_INSERT_TAIL(equals, member, membership.link);
}

/* A failure comes first, so that the next receive reports it. */
static int priority_to_file(const struct membership *own, int peeked)
{
    if (peeked == -EAGAIN)
        return own->patience ? own->priority : -1;
    return peeked < 0 ? LANEBUS_PRIORITY_MAX : peeked;
}

static uint32_t lanes_to_watch(const struct lanebus_consumer *member, int peeked)
{
    bool can_be_outranked =
        peeked == -EAGAIN || (!member->membership.set->is_private &&
                              member->reader.channel->geometry.order == LANEBUS_ORDER_PRIORITY);
    unsigned lowest = priority_to_file(&member->membership, peeked) + 1;
    return can_be_outranked ? ALL_LANES >> lowest << lowest : 0;
}

void set_review(struct lanebus_consumer *member)
{
    struct membership *own = &member->membership;
    int peeked = reader_peek(&member->reader);
    own->patience -= peeked == -EAGAIN && own->patience;
    for (uint32_t lanes; (lanes = lanes_to_watch(member, peeked)) & ~own->armed_lanes;) {
        doorbell_arm(&member->reader.channel->signals->message, own->set->seats[own->cookie].arm,
                     lanes);
        own->armed_lanes = lanes;
        peeked = reader_peek(&member->reader);
    }

    own->has_message = peeked != -EAGAIN;
    int priority = priority_to_file(own, peeked);
    if (priority == own->priority)
        return;
    set_unfile(member);
    if (priority >= 0)
        file(member, priority);
}

static void review_if_rung(void *context, uint32_t cookie)
{
    const struct lanebus_set *set = context;
    const struct seat *seat = cookie < set->count ? &set->seats[cookie] : NULL;
    if (seat && unlikely(doorbell_has_rung(seat->arm)) && seat->member->membership.armed_lanes) {
        seat->member->membership.armed_lanes = 0;
        set_review(seat->member);
    }
}

static void review_all_rung(struct lanebus_set *set)
{
    for (uint32_t cookie = 0; cookie < set->count; cookie++)
        review_if_rung(set, cookie);
}

static void drain(struct lanebus_set *set)
{
    bool is_large = set->count > SMALL_SET, goes_by_cookies = is_large && set->datagram_capacity;
    if (is_large && !goes_by_cookies)
        set->datagram_capacity = MAX(poller_measure_capacity(set->poller), 1);
    if (poller_drain(set->poller, review_if_rung, set) >= set->datagram_capacity ||
        !goes_by_cookies)
        review_all_rung(set);
}

void set_catch_up(struct lanebus_set *set)
{
    /* Where one datagram fills the socket, its own ring keeps those of the wakers out. */
    if (set->count <= SMALL_SET)
        review_all_rung(set);
    else if (set->datagram_capacity <= 1 || !poller_has_only_its_ring(set->poller))
        drain(set);
}

static struct lanebus_consumer *first_filed(const struct lanebus_set *set, uint32_t priorities)
{
    priorities &= set->filed_priorities;
    return priorities ? TAILQ_FIRST(&set->filed[31 - __builtin_clz(priorities)]) : NULL;
}

struct lanebus_consumer *set_find_next(struct lanebus_set *set)
{
    uint32_t priorities = ALL_LANES;
    const struct lanebus_consumer *first_empty = NULL;
    for (struct lanebus_consumer *member; (member = first_filed(set, priorities));) {
        int priority = member->membership.priority;
        if (member == first_empty) { /* all its equals are empty too */
            priorities &= (1u << priority) - 1;
            first_empty = NULL;
            continue;
        }
        /* Its message may have expired, or gone to another consumer, since it was filed. */
        set_review(member);
        if (member->membership.priority > priority) {
            priorities = ALL_LANES;
            first_empty = NULL;
        } else if (member->membership.priority == priority) {
            if (member->membership.has_message)
                return member;
            set_move_to_back(member);
            first_empty = first_empty ? first_empty : member;
        }
    }
    return NULL;
}

bool set_prepare_to_sleep(struct lanebus_set *set)
{
    for (struct lanebus_consumer *member; (member = first_filed(set, ALL_LANES));) {
        member->membership.patience = 0;
        set_review(member);
        if (member->membership.has_message)
            return false;
    }
    drain(set);
    return !set->filed_priorities;
}

void set_settle(struct lanebus_set *set)
{
    if (!set->is_polled)
        return;
    const struct lanebus_consumer *first = first_filed(set, ALL_LANES);
    if ((first && (first->membership.has_message || set_find_next(set))) ||
        !set_prepare_to_sleep(set))
        poller_ring(set->poller);
}

void set_after_receive(struct lanebus_consumer *consumer)
{
    set_review(consumer);
    set_settle(consumer->membership.set);
}
