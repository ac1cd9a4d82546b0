/* Scenes in which the actor is a consumer that must acknowledge. */
#include "tests/stops/board.h"
#include "tests/stops/peers.h"
#include "tests/support/wait.h"

#include <errno.h>

#define TEAM "team"

/* While it was paused, other workers may have taken every job. */
static bool take_job(struct taker *worker)
{
    return taker_receive(worker, 0);
}

static void let_rival_win(void)
{
    cue(peers_drain);
}

static void share_jobs(struct lanebus *bus)
{
    struct taker worker = TAKER(bus);
    cue(peers_send_mixed);
    stop_point_divert("lease_attempt_named", let_rival_win);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 5 && take_job(&worker); i++) {
            assert_ok(lanebus_extend(worker.consumer, &worker.last, SECOND));
            (i % 2 ? taker_give_back : taker_ack)(&worker, &worker.last);
        }
        cue(peers_send_mixed);
    }
    take_job(&worker);
    taker_close(&worker);
}

/* It gives one back, and dies with others, while the other workers sleep. */
static void leave_jobs_to_sleepers(struct lanebus *bus)
{
    struct taker worker = TAKER(bus, .subscription = TEAM);
    cue(peers_send_mixed);
    bool has_job = false;
    for (int i = 0; i < 3; i++)
        has_job = take_job(&worker);
    cue(peers_fall_asleep);
    if (has_job)
        taker_give_back(&worker, &worker.last);
    die();
}

static void pass_over_lost_jobs(struct lanebus *bus)
{
    struct taker worker = TAKER(bus, .subscription = TEAM);
    cue(peers_overflow);
    taker_drain(&worker);
    cue(peers_send_expiring);
    taker_drain(&worker);
}

static void browse_held_jobs(struct lanebus *bus)
{
    struct taker worker = TAKER(bus);
    cue(peers_send_mixed);
    for (int i = 0; i < 4 && take_job(&worker); i++)
        if (i == 3)
            taker_give_back(&worker, &worker.last);
    struct lanebus_consumer *browser =
        open_consumer_with(bus, CHANNEL, CONSUMER_OPTIONS(.browse = 1));
    struct lanebus_message message;
    int result;
    while ((result = lanebus_receive(browser, &message, 0)) == 0)
        book_identify(&message);
    assert_result(result, -EAGAIN);
    taker_close(&worker);
}

static void time_out_and_fail(struct lanebus *bus)
{
    struct taker worker = TAKER(bus);
    cue(peers_send_mixed);
    if (take_job(&worker)) {
        wait_until(subscription_named(bus, NULL).held == 0);
        assert_false(taker_ack(&worker, &worker.last));
    }
    for (int i = 0; i < 3 && take_job(&worker); i++) {
        int result = lanebus_extend(worker.consumer, &worker.last, MILLISECOND);
        assert_true(result == 0 || result == -ESTALE);
        taker_give_back(&worker, &worker.last);
    }
    wait_until(subscription_named(bus, NULL).parked == 0);
}

static void confirm_some(struct lanebus *bus)
{
    struct taker taker = TAKER(bus);
    cue(peers_exchange);
    taker_drain(&taker);
    taker_check_account(&taker, NULL);
    cue(peers_exchange);
    take_job(&taker);
}

#define WORK .kind = LANEBUS_QUEUE

const struct scene working_scenes[] = {
    { "queue", share_jobs, ACTOR | DAEMON, { WORK, .max_deliveries = 100 } },
    { "team", leave_jobs_to_sleepers, ACTOR | DAEMON, .subscription = TEAM, .sleepers = 2 },
    { "lost-jobs",
      pass_over_lost_jobs,
      ACTOR,
      { .when_full = LANEBUS_FULL_OLDEST },
      .subscription = TEAM,
      .loses = true },
    { "browse", browse_held_jobs, ACTOR, { WORK } },
    { "late",
      time_out_and_fail,
      ACTOR | DAEMON,
      { WORK, .ack_timeout_ms = 10, .max_deliveries = 2, .dead_letter = DEAD_LETTERS } },
    { "confirm", confirm_some, ACTOR | DAEMON, { .confirm = 1 }, .may_fill = true },
    { 0 },
};
