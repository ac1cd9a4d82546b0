/* Receives from a set. */
#include <poll.h>

#include "libclient/options.h"
#include "libclient/set.h"

/* See set.h. */
#define PATIENCE 256

struct errand {
    struct lanebus_set *set;
    struct lanebus_message *message;
    struct lanebus_consumer **from;
};

static int try_to_take(void *context, int64_t *look_by)
{
    (void)look_by;
    const struct errand *errand = context;
    struct lanebus_set *set = errand->set;
    set_catch_up(set);
    for (struct lanebus_consumer *member; (member = set_find_next(set));) {
        int r = consumer_take(member, errand->message);
        if (r == 0 || r == -EAGAIN) {
            member->membership.patience = PATIENCE;
            set_move_to_back(member);
            set_review(member);
        } else {
            lanebus_set_remove(set, member);
        }
        if (r != -EAGAIN) {
            set->served = r == 0 ? member : NULL;
            *errand->from = member;
            return r;
        }
    }
    return -EAGAIN;
}

static int wait_for_datagram(struct lanebus_set *set, int64_t deadline)
{
    /* Before the look for an interruption, since it drains the datagram that comes with one. */
    if (!set_prepare_to_sleep(set))
        return 0;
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
    return 0;
}

static int wait_and_take(struct errand *errand, int64_t deadline)
{
    int r = waiter_spin(&errand->set->waiter, deadline, try_to_take, errand);
    while (r == -EAGAIN && (r = wait_for_datagram(errand->set, deadline)) == 0)
        r = try_to_take(errand, NULL);
    return r;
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

    struct errand errand = { set, message, from };
    r = try_to_take(&errand, NULL);
    if (r == -EAGAIN && timeout_ns > 0)
        r = wait_and_take(&errand, deadline_after(timeout_ns));
    set_settle(set);
    return r;
}
