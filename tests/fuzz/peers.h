/* What the users of one channel do, through the public calls. Any call may fail. */
#pragma once

#include "tests/fuzz/steps.h"

#define PEERS_CHANNEL "channel"

/* Makes the channel, with a producer and a consumer. Others open when a step first names them. */
void peers_arrive(struct step step);

step_action peers_send, peers_reserve, peers_transact, peers_await, peers_close_producer;
step_action peers_receive, peers_settle, peers_poll, peers_close_consumer;
step_action peers_change_settings, peers_operate, peers_stat;
