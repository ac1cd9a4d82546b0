/* Stray writes into a channel, among the calls of its users and the daemon's work on it. They may
 * cause errors on that channel, but no crash, no hang, and no pointer outside its memory. */
#include "tests/fuzz/peers.h"
#include "tests/fuzz/rig.h"
#include "tests/fuzz/scribbler.h"

static void stray_write(struct step step)
{
    struct hosted *hosted = registry_find(&rig.server.registry, PEERS_CHANNEL);
    if (hosted)
        scribble(&hosted->channel, step);
}

static void pass_time(struct step step)
{
    if (step.how % 4 == 0)
        rig_restart();
    rig_pass_time(2 * NS_PER_S);
}

static step_action *const actions[] = {
    peers_send,
    peers_send,
    peers_send,
    peers_send,
    peers_reserve,
    peers_transact,
    peers_await,
    peers_close_producer,
    peers_receive,
    peers_receive,
    peers_receive,
    peers_settle,
    peers_settle,
    peers_poll,
    peers_close_consumer,
    peers_change_settings,
    peers_operate,
    peers_stat,
    pass_time,
    stray_write,
    stray_write,
    scribbler_lie_in_wait,
    scribbler_lie_in_wait,
    scribbler_lie_in_wait,
    stray_write,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct unread input = { (char *)data, size };
    struct step step = { 0 };
    step_next(&input, &step);
    rig_open();
    peers_arrive(step);
    while (step_next(&input, &step))
        actions[step.action % COUNT_OF(actions)](step);
    scribbler_leave();
    rig_check_bus();
    rig_close();
    return 0;
}
