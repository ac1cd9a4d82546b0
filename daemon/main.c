/* lanebusd: the command line, the signals and the limits of the daemon's process. */
#include <argp.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/background.h"
#include "daemon/log.h"
#include "daemon/server.h"
#include "shm/control.h"

enum { EXIT_MISUSE = 2, EXIT_BUS_TAKEN = 3 };

struct arguments {
    const char *directory, *state_directory, *config;
    enum loop_kind loop;
    bool background;
};

const char *argp_program_version = "lanebusd " LANEBUS_VERSION;

static const struct argp_option options[] = {
    { "dir", 'd', "FOLDER", 0,
      "The bus folder. Default: $LANEBUS_DIR, else $XDG_RUNTIME_DIR/lanebus, else /tmp/lanebus-UID",
      0 },
    { "state-dir", 's', "FOLDER", 0,
      "Where persistent channels are kept. Default: $LANEBUS_STATE_DIR, else a folder of this "
      "bus's own in $XDG_STATE_HOME/lanebus or ~/.local/state/lanebus",
      0 },
    { "config", 'c', "FILE", 0,
      "The config file. Default, for the default bus alone: lanebus/lanebusd.conf in "
      "$XDG_CONFIG_HOME or ~/.config, if it exists",
      0 },
    { "io", 'i', "uring|epoll", 0,
      "The event loop. Default: io_uring, or epoll if the host refuses it", 0 },
    { "background", 'b', NULL, 0,
      "Detach once the bus is up, and log to the file \"log\" in the bus folder", 0 },
    { 0 },
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    switch (key) {
    case 'd':
        arguments->directory = value;
        return 0;
    case 's':
        arguments->state_directory = value;
        return 0;
    case 'c':
        arguments->config = value;
        return 0;
    case 'i':
        if (strcasecmp(value, "uring") != 0 && strcasecmp(value, "epoll") != 0)
            argp_error(state, "--io is \"%s\"; it must be uring or epoll", value);
        arguments->loop = strcasecmp(value, "uring") == 0 ? LOOP_URING : LOOP_EPOLL;
        return 0;
    case 'b':
        arguments->background = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* A private bus does not pick up the static channels of the user's usual one. */
static const char *default_config(const char *directory, char path[PATH_MAX])
{
    bool is_implicit;
    const char *folder = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (control_directory(directory, path, &is_implicit) < 0 || !is_implicit)
        return NULL;
    if (folder && folder[0])
        snprintf(path, PATH_MAX, "%s/lanebus/lanebusd.conf", folder);
    else
        snprintf(path, PATH_MAX, "%s/.config/lanebus/lanebusd.conf", home ? home : "");
    return access(path, F_OK) == 0 ? path : NULL;
}

/* Each channel and each connection takes a descriptor. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static void stop_on_signal(struct watch *watch)
{
    ((struct server *)watch->owner)->stopping = true;
}

static int serve(const struct arguments *arguments, const struct config *config, int ready_pipe)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    guard_install();

    struct server server;
    struct watch signals = { signalfd(-1, &endings, SFD_CLOEXEC), stop_on_signal, &server, NULL };
    if (signals.fd < 0)
        return error_from_errno("signalfd: %m");
    int r = server_open(&server, arguments->directory, arguments->state_directory, config,
                        arguments->loop);
    if (r == 0)
        r = loop_watch(server.loop, &signals);
    if (r == 0 && arguments->background)
        r = background_ready(ready_pipe, &server.home);
    if (r == 0) {
        log_line("version " LANEBUS_VERSION ", pid %d, serves the bus in %s on %s", getpid(),
                 server.home.directory, server.loop->backend->name);
        r = server_run(&server);
    }
    loop_forget(server.loop, &signals);
    server_close(&server);
    close(signals.fd);
    return r;
}

int main(int argc, char **argv)
{
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .doc = "Runs one lanebus bus, in the foreground, until SIGINT, SIGTERM or `lanebus stop`.\v"
               "Exit status: 0 after a clean stop, 1 on failure, 2 on misuse, 3 if another daemon "
               "has the bus.",
    };
    struct arguments arguments = { 0 };
    argp_err_exit_status = EXIT_MISUSE;
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    raise_descriptor_limit();
    umask(077);
    /* Else malloc keeps, for each thread that comes and goes, the largest buffer that it has had.
     */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 64 << 10);

    char path[PATH_MAX];
    const char *config_path =
        arguments.config ? arguments.config : default_config(arguments.directory, path);
    struct config config = CONFIG_BUILT_IN;
    int r = config_path ? config_read(&config, config_path) : 0;
    if (r == 0 && arguments.background)
        r = background_fork();
    if (r >= 0)
        r = serve(&arguments, &config, r);
    config_free(&config);

    bool bus_taken = r == -EADDRINUSE;
    if (r < 0 && !(bus_taken && arguments.background)) /* clients race to start one */
        log_line("%s", error_text());
    return r == 0 ? EXIT_SUCCESS : bus_taken ? EXIT_BUS_TAKEN : EXIT_FAILURE;
}
