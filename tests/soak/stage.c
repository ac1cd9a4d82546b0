/* Takes a channel through its rounds. */
#include "tests/soak/stage.h"

#include "tests/soak/payload.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

static void add_actors(struct stage *stage, bool produces, unsigned index, unsigned count)
{
    for (; count > 0; count--, stage->actor_count++)
        stage->actors[stage->actor_count] =
            (struct actor){ .plan = &stage->plan,
                            .book = stage->book,
                            .desk = &stage->book->desks[stage->actor_count],
                            .bus = stage->bus,
                            .produces = produces,
                            .index = index };
}

static void create_channel(struct stage *stage)
{
    struct plan *plan = &stage->plan;
    *plan = plan_draw(stage->profile, ++stage->totals->channels, &stage->random);
    if (plan->is_static)
        assert_ok(lanebus_channel_create(stage->bus, plan->name, &plan->settings));
    struct lanebus_producer_options options = { sizeof(options), &plan->settings };
    assert_ok(lanebus_producer_open(stage->bus, plan->name, &options, &stage->anchor));
    stage->sent_before = 0;
    stage->losses_before = (struct lanebus_losses){ 0 };

    stage->actor_count = 0;
    for (unsigned i = 0; i < plan->shared; i++) {
        struct lanebus_consumer *founder;
        struct lanebus_consumer_options named = { .size = sizeof(named),
                                                  .subscription = plan_subscription(plan, i) };
        assert_ok(lanebus_consumer_open(stage->bus, plan->name, &named, &founder));
        lanebus_consumer_close(&founder);
        stage->book->accounts[i].missed_before = 0;
        add_actors(stage, false, i, plan->workers);
    }
    for (unsigned i = 0; i < plan->loners; i++)
        add_actors(stage, false, MAX_SHARED + i, 1);
    for (unsigned i = 0; i < plan->producers; i++)
        add_actors(stage, true, i, 1);
}

void stage_delete_channel(struct stage *stage)
{
    assert_ok(lanebus_channel_delete(stage->bus, stage->plan.name));
    lanebus_producer_close(&stage->anchor);
}

static void enter_phase(struct stage *stage, enum phase phase)
{
    store(&stage->book->phase, phase);
    stage->phase_end = lanebus_now() + PATIENCE;
}

static void begin_round(struct stage *stage)
{
    struct book *book = stage->book;
    for (unsigned i = 0; i < ACCOUNTS; i++)
        account_wipe(book, &book->accounts[i]);
    for (unsigned i = 0; i < SEATS; i++)
        book->seats[i].begun = book->seats[i].returned = 0;
    book->may_evict = plan_evicts(&stage->plan);
    enter_phase(stage, RUNNING);
    stage->phase_end = lanebus_now() + (int64_t)random_below(&stage->random, SECOND);
    book->round++;
}

void stage_start(struct stage *stage)
{
    if (!stage->anchor)
        create_channel(stage);
    stage->rounds_left = stage->profile == PROFILE_ANY ? 1 + random_below(&stage->random, 6) : ~0u;
    stage->is_idle = false;
    begin_round(stage);
}

void stage_change_settings(struct stage *stage)
{
    if (load(&stage->book->phase) != RUNNING)
        return;
    plan_change(&stage->plan, &stage->random);
    if (plan_evicts(&stage->plan))
        stage->book->may_evict = true;
    const struct lanebus_settings *all = &stage->plan.settings;
    struct lanebus_settings live = { .size = sizeof(live),
                                     .stated = all->stated,
                                     .when_full = all->when_full,
                                     .ttl_ms = all->ttl_ms,
                                     .reserve = all->reserve,
                                     .history = all->history,
                                     .ack_timeout_ms = all->ack_timeout_ms,
                                     .max_deliveries = all->max_deliveries,
                                     .senders = all->senders };
    assert_ok(lanebus_channel_set(stage->bus, stage->plan.name, &live));
    assert_ok(lanebus_retry(stage->bus, stage->plan.name, NULL, NULL));
}

static bool has_finished(const struct actor *actor)
{
    return load(&actor->desk->finished_round) == load(&actor->book->round);
}

/* Whether all are open and unharmed, and the producers have stopped. */
static bool is_calm(const struct stage *stage)
{
    for (unsigned i = 0; i < stage->actor_count; i++) {
        const struct actor *actor = &stage->actors[i];
        if (actor->fault || !load(&actor->desk->is_open) ||
            (actor->produces && !has_finished(actor)))
            return false;
    }
    return true;
}

/* Also waits for the daemon to have cleaned up after all who have gone. */
static bool is_empty(struct stage *stage, const struct lanebus_channel_stat *stat)
{
    uint64_t waiting = stat->messages, parked = 0;
    for (size_t i = 0; i < stat->subscription_count; i++) {
        waiting += stat->subscriptions[i].backlog + stat->subscriptions[i].held;
        parked += stat->subscriptions[i].parked;
    }
    if (parked)
        assert_ok(lanebus_retry(stage->bus, stage->plan.name, NULL, NULL));
    return waiting + parked == 0 && stat->producers == stage->plan.producers + 1 &&
           stat->consumers == stage->actor_count - stage->plan.producers;
}

static void send_closing_message(struct stage *stage)
{
    struct seat *seat = &stage->book->seats[CLOSING_SEAT];
    union label label = { .seat = CLOSING_SEAT, .round = stage->book->round };
    seat->entries[0] = (struct entry){ .size = sizeof(label) };
    seat->begun = 1;
    int r = lanebus_send_with(stage->anchor, &label, sizeof(label),
                              &(struct lanebus_qos){ .delivery_mode = LANEBUS_TRANSIENT });
    check(r == 0 || r == LANEBUS_UNHEARD, "an empty channel refused a message with %d: %s", r,
          lanebus_last_error());
    seat->entries[0].fate = r == 0 ? STORED : UNHEARD;
    seat->returned = 1;
}

/* Returns whether all have answered. */
static bool ask_for_reports(const struct stage *stage)
{
    bool all = true;
    for (unsigned i = 0; i < stage->actor_count; i++) {
        const struct actor *actor = &stage->actors[i];
        if (!has_finished(actor) && !actor->produces && load(&actor->desk->is_open))
            child_signal(actor->child, SIGUSR1);
        all &= has_finished(actor);
    }
    return all;
}

static void fail_as_hung(const struct stage *stage, const struct lanebus_channel_stat *stat)
{
    for (unsigned i = 0; i < stage->actor_count; i++) {
        const struct actor *actor = &stage->actors[i];
        if (actor->child)
            fprintf(stderr, "%s %u: pid %d, open %d, finished %d, signal %d\n",
                    actor->produces ? "producer" : "consumer", actor->index, actor->child->pid,
                    load(&actor->desk->is_open), has_finished(actor), actor->fault);
    }
    for (size_t i = 0; i < stat->subscription_count; i++) {
        const struct lanebus_subscription_stat *each = &stat->subscriptions[i];
        fprintf(stderr, "subscription \"%s\": pid %d, backlog %" PRIu64 ", held %" PRIu64 "\n",
                each->name, each->consumer_count ? each->consumers[0].pid : 0, each->backlog,
                each->held);
    }
    fail_with("it hangs in phase %d, with %" PRIu64 " messages, %u producers and %u consumers",
              load(&stage->book->phase), stat->messages, stat->producers, stat->consumers);
}

static void end_round(struct stage *stage, bool wind_down)
{
    enum phase phase = load(&stage->book->phase);
    /* Before the stat, so that it counts all that they did. */
    bool is_ready = phase == REPORTING ? ask_for_reports(stage) : is_calm(stage);
    struct lanebus_stat *all;
    assert_ok(lanebus_stat(stage->bus, stage->plan.name, &all));
    const struct lanebus_channel_stat *stat = all->channels[0];
    stage->totals->most_senders = MAX(stage->totals->most_senders, stat->senders);

    if (!is_empty(stage, stat) || !is_ready) {
        if (lanebus_now() > stage->phase_end)
            fail_as_hung(stage, stat);
    } else if (phase != REPORTING) {
        if (phase == DRAINING)
            send_closing_message(stage);
        enter_phase(stage, phase + 1);
    } else {
        audit_round(stage, stat);
        if (wind_down || --stage->rounds_left == 0)
            enter_phase(stage, DISMISSED);
        else
            begin_round(stage);
    }
    free(all);
}

static void become_idle(struct stage *stage)
{
    for (unsigned i = 0; i < stage->actor_count; i++)
        if (stage->actors[i].child) {
            check(lanebus_now() < stage->phase_end, "a client hangs as it closes");
            return;
        }
    if (stage->profile == PROFILE_ANY)
        stage_delete_channel(stage);
    stage->is_idle = true;
}

static bool has_run_enough(const struct stage *stage)
{
    for (unsigned i = 0; i < stage->plan.producers; i++)
        if (load(&stage->book->seats[i].begun) + MAX_GROUP > ROUND_MESSAGES)
            return true;
    return lanebus_now() > stage->phase_end;
}

void stage_advance(struct stage *stage, bool wind_down)
{
    enum phase phase = load(&stage->book->phase);
    if (phase == DISMISSED)
        become_idle(stage);
    else if (phase != RUNNING)
        end_round(stage, wind_down);
    else if (wind_down || has_run_enough(stage))
        enter_phase(stage, DRAINING);
}
