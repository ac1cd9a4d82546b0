#include "tests/soak/plan.h"

#include <stdio.h>
#include <sys/param.h>

uint64_t random_scale(uint64_t *random, uint64_t most)
{
    uint64_t bits = random_below(random, 65 - __builtin_clzll(most | 1));
    uint64_t value = random_below(random, UINT64_C(2) << bits);
    return MIN(value, most);
}

static int64_t between(uint64_t *random, int64_t least, int64_t most)
{
    return least + (int64_t)random_below(random, most - least + 1);
}

static int64_t seldom_up_to(uint64_t *random, int64_t most)
{
    return one_in(random, 3) ? (int64_t)random_scale(random, most) : 0;
}

void plan_change(struct plan *plan, uint64_t *random)
{
    struct lanebus_settings *settings = &plan->settings;
    settings->stated = LANEBUS_SET_TTL | LANEBUS_SET_RESERVE | LANEBUS_SET_HISTORY;
    if (plan->changes_policy && one_in(random, 2))
        settings->when_full = one_in(random, 3)
                                  ? LANEBUS_FULL_BLOCK
                                  : between(random, LANEBUS_FULL_BLOCK, LANEBUS_FULL_REJECT);
    if (plan->uses_ttl)
        settings->ttl_ms = seldom_up_to(random, 100);
    if (settings->ack_timeout_ms)
        settings->ack_timeout_ms = between(random, 5, 100);
    settings->reserve = seldom_up_to(random, 100);
    settings->history = seldom_up_to(random, 1000);
    settings->max_deliveries = between(random, 1, 8);
    settings->senders = between(random, 1, 3);
}

static void draw_anything(struct plan *plan, uint64_t *random)
{
    struct lanebus_settings *settings = &plan->settings;
    bool is_queue = one_in(random, 3), is_crowd = !is_queue && one_in(random, 3);
    settings->kind = is_queue ? LANEBUS_QUEUE : LANEBUS_TOPIC;
    settings->max_messages = 1 + (int64_t)random_scale(random, 1 << 17);
    settings->max_bytes = INT64_C(4096) << random_below(random, 13);
    settings->confirm = one_in(random, 6);
    settings->ack_timeout_ms = one_in(random, 4);
    if (one_in(random, 4))
        settings->persist = between(random, LANEBUS_PERSIST_CONNECTIONS, LANEBUS_PERSIST_ALL);
    plan->is_static = settings->persist || one_in(random, 2);
    plan->uses_ttl = one_in(random, 4);
    plan->changes_policy = one_in(random, 3);
    plan->producers = between(random, 1, MAX_PRODUCERS);
    plan->shared = is_queue ? 1 : between(random, 0, MAX_SHARED);
    plan->workers = between(random, 1, MAX_WORKERS);
    plan->loners = is_crowd ? MAX_LONERS : between(random, !plan->shared, 2);
    plan->large_one_in = 1 << between(random, 1, 12);
    plan->rest = 4 * plan->producers * (1 + plan->shared + plan->loners);
}

struct plan plan_draw(enum profile profile, unsigned serial, uint64_t *random)
{
    struct plan plan = { .is_static = true, .changes_policy = true, .producers = 2 };
    struct lanebus_settings *settings = &plan.settings;
    snprintf(plan.name, sizeof(plan.name), "soak-%u", serial);
    settings->size = sizeof(*settings);
    settings->order = between(random, LANEBUS_ORDER_PRIORITY, LANEBUS_ORDER_ANY);
    settings->when_full = between(random, LANEBUS_FULL_BLOCK, LANEBUS_FULL_REJECT);
    settings->on_failure = LANEBUS_FAILURE_KEEP;
    settings->max_senders = 4;
    if (profile == PROFILE_STREAM) {
        settings->max_messages = 1 << 16;
        settings->max_bytes = 4 << 20;
        plan.loners = 2;
        plan.large_one_in = 1 << 14;
        plan.rest = 2;
    } else if (profile == PROFILE_JOURNAL) {
        settings->kind = LANEBUS_QUEUE;
        settings->persist = LANEBUS_PERSIST_ALL;
        settings->max_messages = 1 << 12;
        settings->max_bytes = 1 << 20;
        plan.shared = 1;
        plan.workers = 2;
        plan.large_one_in = 1 << 10;
        plan.rest = 60;
    } else {
        draw_anything(&plan, random);
    }
    plan_change(&plan, random);
    return plan;
}

const char *plan_subscription(const struct plan *plan, unsigned index)
{
    static const char *const names[MAX_SHARED] = { "first", "second" };
    return plan->settings.kind == LANEBUS_QUEUE ? NULL : names[index];
}

bool plan_evicts(const struct plan *plan)
{
    return plan->settings.when_full == LANEBUS_FULL_OLDEST ||
           plan->settings.when_full == LANEBUS_FULL_LOWEST;
}

void plan_print(const struct plan *plan)
{
    fprintf(stderr, "channel %s: %u producers, %u shared subscriptions of %u, %u other consumers;",
            plan->name, plan->producers, plan->shared, plan->workers, plan->loners);
    char text[LANEBUS_SETTING_TEXT_SIZE];
    for (size_t i = 0; lanebus_setting_info(i); i++)
        if (lanebus_settings_format(&plan->settings, i, text))
            fprintf(stderr, " %s=%s", lanebus_setting_info(i)->name, text);
    fputc('\n', stderr);
}
