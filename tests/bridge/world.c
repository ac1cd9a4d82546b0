#include "tests/bridge/world.h"

#include <arpa/inet.h>

struct world world;

static const char *const site_names[SITES] = { "east", "west", "north" };

static struct sockaddr_in server_address(void)
{
    return (struct sockaddr_in){ AF_INET, htons(world.port), { htonl(INADDR_LOOPBACK) } };
}

static void reserve_port(void)
{
    struct sockaddr_in address = server_address();
    world.reservation = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_system(bind(world.reservation, &address, sizeof address));
    assert_system(
        setsockopt(world.reservation, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
    assert_system(getsockname(world.reservation, &address, &(socklen_t){ sizeof address }));
    world.port = ntohs(address.sin_port);
    snprintf(world.url, sizeof world.url, "nats://127.0.0.1:%d", world.port);
}

static void forget_the_users_server(void)
{
    for (char **entry = environ; *entry;) {
        char name[64];
        if (strncmp(*entry, "NATS_", 5) == 0 && sscanf(*entry, "%63[^=]=", name) == 1 &&
            getenv(name))
            unsetenv(name);
        else
            entry++;
    }
}

int world_setup(void **state)
{
    fixture_bare(state);
    const struct fixture *fixture = *state;
    world = (struct world){ 0 };
    assert_system(chdir(fixture->scratch));
    forget_the_users_server();
    reserve_port();
    for (int i = 0; i < SITES; i++) {
        struct fixture *site = &world.sites[i];
        snprintf(site->directory, sizeof site->directory, "%s/%s", fixture->scratch, site_names[i]);
        snprintf(site->state, sizeof site->state, "%s/%s-state", fixture->scratch, site_names[i]);
        fixture_set_daemon_variable(site, "LANEBUS_STATE_DIR", site->state);
    }
    bus_at(EAST);
    bus_at(WEST);
    return 0;
}

int world_teardown(void **state)
{
    natsConnection_Destroy(world.client);
    if (world.client)
        nats_CloseAndWait(PATIENCE_MS / 10);
    if (world.server)
        server_kill();
    close(world.reservation);
    for (struct fixture *site = world.sites; site < world.sites + SITES; site++) {
        if (site->daemon)
            fixture_power_off(site);
        free(site->environment[0]);
    }
    assert_system(chdir("/"));
    return fixture_teardown(state);
}

struct lanebus *bus_at(enum site site)
{
    if (!world.sites[site].daemon)
        fixture_start_daemon(&world.sites[site]);
    return world.sites[site].bus;
}

void create_on_both(const struct lanebus_settings *settings)
{
    assert_ok(lanebus_channel_create(bus_at(EAST), CHANNEL, settings));
    assert_ok(lanebus_channel_create(bus_at(WEST), CHANNEL, settings));
}

void write_file(const char *name, const char *text)
{
    FILE *file = fopen(name, "we");
    assert_non_null(file);
    fputs(text, file);
    assert_system(fclose(file));
}

static void become_shell(void *command)
{
    execl("/bin/sh", "sh", "-c", (char *)command, NULL);
    fail_with("cannot run a shell");
}

void run_shell(const char *command)
{
    assert_int_equal(child_wait(child_fork(become_shell, (void *)command)), 0);
}

static bool server_is_ready(void)
{
    char log[8192] = "";
    FILE *file = fopen("server.log", "re");
    assert_non_null(file);
    log[fread(log, 1, sizeof log - 1, file)] = '\0';
    fclose(file);
    check(!child_has_ended(world.server), "nats-server has ended: %s", log);
    return strstr(log, "Server is ready");
}

static void launch_server(const char *config, const char *options)
{
    char command[256];
    snprintf(command, sizeof command,
             "PATH=$PATH:/usr/sbin exec nats-server -c server.conf -a 127.0.0.1 -p %d %s "
             ">>server.log 2>&1",
             world.port, options);
    write_file("server.conf", *config ? config : "debug: false");
    write_file("server.log", "");
    world.server = child_fork(become_shell, command);
    wait_until(server_is_ready());
}

void server_start(const char *config)
{
    launch_server(config, "-js -sd .");
}

void server_start_without_jetstream(const char *config)
{
    launch_server(config, "");
}

void server_kill(void)
{
    child_kill(world.server);
    world.server = NULL;
}

struct child *bridge_launch(enum site site, const char *const arguments[])
{
    const char *argv[32] = { "bin/lanebus", "bridge", "--name", site_names[site] };
    for (size_t i = 0; arguments[i]; i++)
        argv[4 + i] = arguments[i];
    char directory[FIXTURE_PATH_SIZE + 16], url[sizeof world.url + 16];
    snprintf(directory, sizeof directory, "LANEBUS_DIR=%s", world.sites[site].directory);
    snprintf(url, sizeof url, "NATS_URL=%s", world.url);
    return program_start(argv, STREAMS(.environment = (char *[]){ directory, url, NULL }));
}

static bool has_reported(struct child *bridge, const char *text, int times, int64_t deadline_ns)
{
    bool has_ended = child_has_ended(bridge);
    const char *reports = output_read(&bridge->err);
    for (const char *at = reports; times > 0 && (at = strstr(at, text)); at++)
        times--;
    check(times == 0 || (!has_ended && lanebus_now() < deadline_ns), "no \"%s\" in: %s", text,
          reports);
    return times == 0;
}

void bridge_expect(struct child *bridge, const char *text, int times)
{
    int64_t deadline_ns = lanebus_now() + PATIENCE - SECOND;
    wait_until(has_reported(bridge, text, times, deadline_ns));
}

struct child *bridge_await(struct child *bridge, int links)
{
    bridge_expect(bridge, ": ready", links);
    return bridge;
}

const char *bridge_stop(struct child *bridge)
{
    child_signal(bridge, SIGTERM);
    return ENDS(bridge, 0)->err.text;
}

natsConnection *client(void)
{
    if (!world.client)
        assert_nats(natsConnection_ConnectTo(&world.client, world.url));
    return world.client;
}

natsSubscription *client_subscribe(const char *subject)
{
    natsSubscription *subscription = NULL;
    assert_nats(natsConnection_SubscribeSync(&subscription, client(), subject));
    assert_nats(natsConnection_Flush(client()));
    return subscription;
}

void publish_raw(const char *headers, const char *payload)
{
    struct sockaddr_in address = server_address();
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_system(connect(fd, &address, sizeof address));
    assert_system(dprintf(fd,
                          "CONNECT {\"headers\":true,\"verbose\":false}\r\n"
                          "HPUB " SUBJECT " %zu %zu\r\n%s%s\r\nPING\r\n",
                          strlen(headers), strlen(headers) + strlen(payload), headers, payload));
    FILE *answers = fdopen(fd, "r");
    char line[1024];
    do
        assert_non_null(fgets(line, sizeof line, answers));
    while (strcmp(line, "PONG\r\n") != 0);
    fclose(answers);
}

void await_empty(enum site site)
{
    wait_until(stat_of(bus_at(site), CHANNEL).messages == 0);
}
