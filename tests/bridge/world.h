/* Private buses and a NATS server on loopback. A WORLD_TEST begins with the buses EAST and WEST,
 * and with no server yet. */
#pragma once

#include "tests/test_cli.h"

#include <nats/nats.h>

#define SUBJECT     "lanebus." CHANNEL
#define PATIENCE_MS (PATIENCE / MILLISECOND)

enum site { EAST, WEST, NORTH, SITES };

extern struct world {
    struct fixture sites[SITES];
    int port, reservation; /* a bound socket keeps the port ours while the server is down */
    char url[64];
    struct child *server;
    natsConnection *client;
} world;

#define WORLD_TEST(test) cmocka_unit_test_setup_teardown(test, world_setup, world_teardown)
int world_setup(void **state);
int world_teardown(void **state);

/* Starts its daemon if need be. */
struct lanebus *bus_at(enum site site);

/* Makes CHANNEL on EAST and WEST. */
void create_on_both(const struct lanebus_settings *settings);

/* Writes a file in the working folder, which is the test's own. */
void write_file(const char *name, const char *text);

/* Runs a shell command there, which must succeed. */
void run_shell(const char *command);

/* With JetStream; `config` adds to its config file. Returns once it listens. */
void server_start(const char *config);
void server_start_without_jetstream(const char *config);
void server_kill(void);

/* The first returns at once, and the second once `links` are ready. */
#define LAUNCH(site, ...)        bridge_launch(site, ARGV(__VA_ARGS__))
#define BRIDGE(site, links, ...) bridge_await(LAUNCH(site, __VA_ARGS__), links)
struct child *bridge_launch(enum site site, const char *const arguments[]);
struct child *bridge_await(struct child *bridge, int links);

/* Waits until it has reported `text` that often. */
void bridge_expect(struct child *bridge, const char *text, int times);

/* Ends it with SIGTERM, checks its status, and returns what it reported. */
const char *bridge_stop(struct child *bridge);

#define assert_nats(call) check((call) == NATS_OK, "%s: %s", #call, nats_GetLastError(NULL))

/* A plain NATS client, which the teardown closes. */
natsConnection *client(void);
natsSubscription *client_subscribe(const char *subject);

/* Publishes to SUBJECT with a block of headers as it stands, however wrong. */
void publish_raw(const char *headers, const char *payload);

/* Waits until CHANNEL stores nothing. */
void await_empty(enum site site);
