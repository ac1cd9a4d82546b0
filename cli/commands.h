/* Each command takes its own part of the command line, and returns an exit status. */
#pragma once

int command_pub(int argc, char **argv);
int command_sub(int argc, char **argv);
int command_request(int argc, char **argv);
int command_peek(int argc, char **argv);
int command_list(int argc, char **argv);
int command_stat(int argc, char **argv);
int command_top(int argc, char **argv);
int command_metrics(int argc, char **argv);
int command_record(int argc, char **argv);
int command_replay(int argc, char **argv);
int command_bridge(int argc, char **argv);
int command_bench(int argc, char **argv);
int command_create(int argc, char **argv);
int command_set(int argc, char **argv);
int command_delete(int argc, char **argv);
int command_purge(int argc, char **argv);
int command_retry(int argc, char **argv);
int command_unsubscribe(int argc, char **argv);
int command_check(int argc, char **argv);
int command_stop(int argc, char **argv);
