/* The daemon's public calls. */
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/server.h"
#include "shm/sized.h"

static void stop_when_told(struct watch *watch)
{
    ((struct server *)watch->owner)->stopping = true;
}

static int serve(const struct lanebusd_options *options, const struct config *config)
{
    struct server server;
    struct watch stop = { options->stop_fd ? *options->stop_fd : -1, stop_when_told, &server,
                          NULL };
    int r = server_open(&server, options, config);
    if (r == 0 && options->stop_fd)
        r = loop_watch(server.loop, &stop);
    if (r == 0 && options->on_ready &&
        (r = options->on_ready(options->context, server.home.directory)) < 0)
        error_format("the bus in %s was given up as it became ready", server.home.directory);
    if (r >= 0) {
        log_event(LOG_INFO, "started", NULL,
                  "version " LANEBUS_VERSION ", pid %d, serves the bus in %s on %s", getpid(),
                  server.home.directory, server.loop->backend->name);
        r = server_run(&server);
    }
    char cause[ERROR_TEXT_SIZE]; /* which the clean-up must not hide */
    snprintf(cause, sizeof cause, "%s", error_text());
    loop_forget(server.loop, &stop);
    server_close(&server);
    return r < 0 ? error_set(r, "%s", cause) : 0;
}

/* Under RLIMIT_FSIZE a write then fails with an error, and does not end the host. */
static int serve_without_sigxfsz(const struct lanebusd_options *options,
                                 const struct config *config)
{
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    int r = serve(options, config);
    sigtimedwait(&signals, NULL, &(struct timespec){ 0 });
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return r;
}

static int check_options(const struct lanebusd_options *options, const struct config *config)
{
    if (options->io < LANEBUSD_IO_BEST || options->io > LANEBUSD_IO_EPOLL)
        return error_set(-EINVAL, "io is %" PRId64 "; it must be an enum lanebusd_io", options->io);
    if (config_is_shared(config) && !options->catch_sigbus)
        return error_set(-EINVAL, "%s shares the bus with other users, which needs catch_sigbus",
                         config->path);
    return 0;
}

int lanebusd_run(const struct lanebusd_options *options)
{
    struct lanebusd_options ours;
    struct config config = CONFIG_BUILT_IN;
    int r = sized_read(&ours, sizeof ours, options, "lanebusd_options");
    if (r == 0 && ours.config_file)
        r = config_read(&config, ours.config_file);
    if (r == 0 && (r = check_options(&ours, &config)) == 0) {
        if (ours.catch_sigbus)
            guard_install();
        log_host = &ours;
        r = serve_without_sigxfsz(&ours, &config);
        log_host = NULL;
    }
    config_free(&config);
    return r;
}

const char *lanebusd_last_error(void)
{
    return error_text();
}
