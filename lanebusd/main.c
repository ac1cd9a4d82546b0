/* lanebusd: the command line, the signals and the limits of the daemon's process. */
#include <argp.h>
#include <errno.h>
#include <lanebus.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <syslog.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "lanebusd/background.h"
#include "lanebusd/logger.h"

enum { EXIT_MISUSE = 2, EXIT_BUS_TAKEN = 3 };

enum { KEY_LOG_FORMAT = 0x100, KEY_LOG_LEVEL };

struct program {
    struct lanebusd_options options;
    struct logger logger;
    bool in_background;
    int ready_pipe;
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
    { "log-format", KEY_LOG_FORMAT, "text|json|journal", 0,
      "Lines of text (the default) or of JSON on stderr, or fields in systemd's journal", 0 },
    { "log-level", KEY_LOG_LEVEL, "LEVEL", 0, "error, warning, info (the default) or debug", 0 },
    { 0 },
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct program *program = state->input;
    switch (key) {
    case 'd':
        program->options.directory = value;
        return 0;
    case 's':
        program->options.state_directory = value;
        return 0;
    case 'c':
        program->options.config_file = value;
        return 0;
    case 'i':
        if (strcasecmp(value, "uring") != 0 && strcasecmp(value, "epoll") != 0)
            argp_error(state, "--io is \"%s\"; it must be uring or epoll", value);
        program->options.io =
            strcasecmp(value, "uring") == 0 ? LANEBUSD_IO_URING : LANEBUSD_IO_EPOLL;
        return 0;
    case 'b':
        program->in_background = true;
        return 0;
    case KEY_LOG_FORMAT:
        if (!logger_set_format(&program->logger, value))
            argp_error(state, "--log-format is \"%s\"; it must be text, json or journal", value);
        return 0;
    case KEY_LOG_LEVEL:
        if (!logger_set_level(&program->logger, value))
            argp_error(state, "--log-level is \"%s\"; it must be error, warning, info or debug",
                       value);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* NULL if the variable is empty too. */
static const char *environment(const char *variable)
{
    const char *value = getenv(variable);
    return value && value[0] ? value : NULL;
}

/* A private bus does not pick up the static channels of the user's usual one. */
static const char *default_config(const char *directory, char path[PATH_MAX])
{
    const char *folder = environment("XDG_CONFIG_HOME"), *home = environment("HOME");
    if (directory || environment("LANEBUS_DIR"))
        return NULL;
    if (folder)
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

static int watch_signals(void)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &endings, SFD_CLOEXEC);
}

/* Returns the exit status. */
__attribute__((format(printf, 2, 3))) static int fail(const struct program *program,
                                                      const char *format, ...)
{
    char cause[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    logger_write(&program->logger, &(struct lanebusd_event){ LOG_ERR, "failed", NULL, cause });
    return EXIT_FAILURE;
}

static int on_ready(void *context, const char *directory)
{
    const struct program *program = context;
    sd_notify(false, "READY=1");
    if (!program->in_background || background_ready(program->ready_pipe, directory) == 0)
        return 0;
    fail(program, "cannot move to the background, with a log in the bus folder: %m");
    return -ECANCELED;
}

static void on_event(void *context, const struct lanebusd_event *event)
{
    const struct program *program = context;
    logger_write(&program->logger, event);
}

static int run(struct program *program)
{
    static const int activated = SD_LISTEN_FDS_START;
    struct lanebusd_options chosen = program->options;
    char path[PATH_MAX];
    if (!chosen.config_file)
        chosen.config_file = default_config(chosen.directory, path);
    if (program->in_background && (program->ready_pipe = background_fork()) < 0)
        return fail(program, "cannot fork: %m");
    chosen.listener_fd = sd_listen_fds(true) > 0 ? &activated : NULL;
    int signals = watch_signals();
    if (signals < 0)
        return fail(program, "signalfd: %m");
    chosen.stop_fd = &signals;

    int r = lanebusd_run(&chosen);
    if (r < 0 && !(r == -EADDRINUSE && program->in_background)) /* clients race to start one */
        fail(program, "%s", lanebusd_last_error());
    return r == 0 ? EXIT_SUCCESS : r == -EADDRINUSE ? EXIT_BUS_TAKEN : EXIT_FAILURE;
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
    struct program program = {
        .options = { .size = sizeof program.options,
                     .catch_sigbus = 1,
                     .on_ready = on_ready,
                     .on_event = on_event,
                     .context = &program,
                     .trim_heap = 1 },
        .logger = logger_default(),
    };
    argp_err_exit_status = EXIT_MISUSE;
    argp_parse(&parser, argc, argv, 0, NULL, &program);
    raise_descriptor_limit();
    umask(077);
    /* Else malloc keeps the largest buffers of threads that have ended. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 64 << 10);
    return run(&program);
}
