/* lanebus-bridge: opens the links, and runs them over one connection after another. */
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bridge/link.h"
#include "cli/bridge/server.h"
#include "cli/bus.h"
#include "cli/shutdown.h"

#define LONGEST_PAUSE_TICKS 32
#define FAREWELL_MS         500

/* One proves nothing: libnats 3.4 leaves out a signature that starts with a zero byte. */
#define REFUSALS_MAX 3

struct links {
    struct link *all;
    size_t count;
};

static int open_links(struct bridge *bridge, struct links *links)
{
    links->all = calloc(2 * bridge->options.route_count, sizeof *links->all);
    if (!links->all)
        return out_of_memory();
    int status = EXIT_SUCCESS;
    for (size_t i = 0; status == EXIT_SUCCESS && i < bridge->options.route_count; i++) {
        const struct route *route = &bridge->options.routes[i];
        if (route->in)
            status = link_open(&links->all[links->count++], bridge, route->channel, false);
        if (status != EXIT_SUCCESS || !route->out)
            continue;
        if (route->in && links->all[links->count - 1].settings.kind == LANEBUS_QUEUE) {
            report("\"%s\" is a queue, which goes only one way: the bridge would take the jobs "
                   "that it brought",
                   route->channel);
            return EXIT_MISUSE;
        }
        status = link_open(&links->all[links->count++], bridge, route->channel, true);
    }
    return status;
}

static void run_links(struct bridge *bridge, struct links *links)
{
    bridge->connected = true;
    size_t started = 0;
    for (; started < links->count; started++) {
        struct link *link = &links->all[started];
        int error = pthread_create(&link->thread, NULL, link_run, link);
        if (error) {
            report("%s: cannot start a thread: %s", link->title, strerror(error));
            bridge->failed = true;
            break;
        }
    }
    while (bridge_goes_on(bridge) && server_is_connected(bridge->connection))
        sleep_a_tick();
    if (bridge_goes_on(bridge))
        report("lost the server; what is published on transient channels meanwhile will not come");
    bridge->connected = false;
    while (started > 0)
        pthread_join(links->all[--started].thread, NULL);
    /* The last acknowledgements may still be in the buffer. */
    if (server_is_connected(bridge->connection))
        natsConnection_FlushTimeout(bridge->connection, FAREWELL_MS);
}

/* Before the first connection these are a mistake of the user's; later, perhaps the server's. */
static bool is_refusal(natsStatus status)
{
    return status == NATS_CONNECTION_AUTH_FAILED || status == NATS_SSL_ERROR ||
           status == NATS_SECURE_CONNECTION_WANTED || status == NATS_INVALID_ARG;
}

static void stay_connected(struct bridge *bridge, struct links *links, natsOptions *options)
{
    bool has_connected = false;
    int refusals = 0;
    natsStatus reported = NATS_OK;
    for (int pause = 1; bridge_goes_on(bridge); pause *= pause < LONGEST_PAUSE_TICKS ? 2 : 1) {
        natsStatus status = natsConnection_Connect(&bridge->connection, options);
        if (status == NATS_OK) {
            has_connected = true;
            pause = 1;
            run_links(bridge, links);
            natsConnection_Destroy(bridge->connection);
        } else if (!has_connected && is_refusal(status)) {
            bridge->failed = ++refusals == REFUSALS_MAX;
            if (bridge->failed)
                report("cannot connect: %s", server_error(status));
        } else if (status != reported) {
            report("waiting for the server: %s", server_error(status));
        }
        reported = status;
        for (size_t i = 0; i < links->count; i++)
            link_tick(&links->all[i]);
        for (int i = 0; i < pause && bridge_goes_on(bridge); i++)
            sleep_a_tick();
    }
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    setlinebuf(stderr);
    signal(SIGPIPE, SIG_IGN); /* OpenSSL writes without MSG_NOSIGNAL */

    struct bridge bridge = { .options = bridge_options_parse(argc, argv) };
    struct links links = { 0 };
    natsOptions *options = NULL;
    int status = server_options(&bridge.options, &options);
    if (status == EXIT_SUCCESS)
        status = bus_connect_or_start(&bridge.bus);
    if (status == EXIT_SUCCESS)
        status = open_links(&bridge, &links);
    if (status == EXIT_SUCCESS) {
        shutdown_catch_signals(SHUTDOWN_SOON);
        stay_connected(&bridge, &links, options);
    }

    for (size_t i = 0; i < links.count; i++)
        link_close(&links.all[i]);
    free(links.all);
    lanebus_close(&bridge.bus);
    natsOptions_Destroy(options);
    nats_CloseAndWait(FAREWELL_MS);
    free(bridge.options.routes);
    return bridge.failed ? EXIT_FAILURE : status;
}
