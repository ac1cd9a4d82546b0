/* lanebus record: writes the messages of channels to a file. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/bus.h"
#include "cli/commands.h"
#include "cli/recording/format.h"
#include "cli/recording/recorder.h"
#include "cli/shutdown.h"

struct record {
    struct recorder_job job;
    size_t channel_count;
    const char *path;
    bool force, lossy, drain;
};

enum { KEY_TIMEOUT = FIRST_OPTION_KEY, KEY_FORCE, KEY_LOSSY, KEY_DRAIN };

static const struct argp_option options[] = {
    { "output", 'o', "FILE", .doc = "Write the recording to FILE; - is standard output" },
    { "force", KEY_FORCE, .doc = "Replace FILE if it exists" },
    { "timeout", KEY_TIMEOUT, "DURATION",
      .doc = "End after this long without a message, as in 5s" },
    { "lossy", KEY_LOSSY,
      .doc = "Skip ahead rather than hold a full channel back, and leave a queue's messages to its "
             "workers" },
    { "drain", KEY_DRAIN, .doc = "Take a queue's messages as a worker: no other gets them" },
    { 0 },
};

static void check_channels(struct argp_state *state, char **channels, size_t count)
{
    if (count > RECORDING_CHANNELS_MAX)
        misuse(state, "%zu channels are given; a recording holds up to %d", count,
               RECORDING_CHANNELS_MAX);
    for (size_t i = 0; i < count; i++) {
        argument_name(state, "NAME", channels[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(channels[earlier], channels[i]) == 0)
                misuse(state, "channel \"%s\" is given twice", channels[i]);
    }
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    const struct arguments *arguments = state->input;
    struct record *record = arguments->own;
    switch (key) {
    case 'o':
        record->path = value;
        return 0;
    case KEY_FORCE:
        record->force = true;
        return 0;
    case KEY_TIMEOUT:
        record->job.timeout_ns = argument_duration(state, "--timeout", value);
        return 0;
    case KEY_LOSSY:
        record->lossy = true;
        return 0;
    case KEY_DRAIN:
        record->drain = true;
        return 0;
    case ARGP_KEY_ARGS:
        record->job.channels = state->argv + state->next;
        record->channel_count = (size_t)(state->argc - state->next);
        check_channels(state, record->job.channels, record->channel_count);
        return 0;
    case ARGP_KEY_END:
        if (record->channel_count == 0)
            misuse(state, "the channel's NAME is missing");
        if (!record->path)
            misuse(state, "-o FILE is missing; - is standard output");
        if (record->lossy + record->drain + !!arguments->subscription > 1)
            misuse(state, "give only one of --lossy, --drain and --subscription");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct syntax syntax = {
    .argp.options = options,
    .argp.parser = parse_option,
    .argp.args_doc = "NAME... -o FILE",
    .argp.doc = "Write the messages of each channel NAME to FILE, for `lanebus replay'.\v"
                "It keeps priorities, properties, senders and timing, and runs until SIGINT or "
                "SIGTERM. Like any consumer it holds a full channel back, unless it is --lossy. A "
                "queue needs --lossy or --drain. A message is acknowledged once it is written.\n\n"
                "Examples:\n"
                "  lanebus record alarms frames -o monday.rec\n"
                "  lanebus record jobs --lossy --count 1000 -o - | zstd > jobs.rec.zst",
    .help[SHARED_COUNT] = "End after N messages, and take no more",
    .help[SHARED_SUBSCRIPTION] = "Resume the subscription of this name, which keeps a topic's "
                                 "messages between two recordings",
    .settings = SETTINGS_TO_REQUIRE,
};

static int record_from(struct lanebus *bus, const struct arguments *arguments)
{
    struct record *record = arguments->own;
    struct recorder_job *job = &record->job;
    const struct lanebus_consumer_options open = { .size = sizeof open,
                                                   .settings = &arguments->settings,
                                                   .label = "lanebus record",
                                                   .lossy = record->lossy,
                                                   .subscription = arguments->subscription,
                                                   .manual_ack = 1 };
    int status =
        taps_open(&job->taps, bus, job->channels, record->channel_count, &open, record->drain);
    if (status == EXIT_SUCCESS)
        status = destination_clear(&job->destination);
    if (status != EXIT_SUCCESS) {
        destination_abandon(&job->destination);
        return status;
    }
    shutdown_interrupts(job->taps.each->consumer);
    shutdown_interrupts_set(job->taps.set);
    status = recorder_run(job);
    shutdown_interrupts_set(NULL);
    shutdown_interrupts(NULL);
    return status;
}

int command_record(int argc, char **argv)
{
    struct record record = { .job.timeout_ns = LANEBUS_FOREVER };
    struct arguments arguments = arguments_parse(&syntax, argc, argv, &record);
    record.job.count = arguments.count;

    struct lanebus *bus = NULL;
    int status = bus_connect_or_start(&bus);
    /* Before any consumer, so that a wrong path leaves no subscription behind. */
    if (status == EXIT_SUCCESS)
        status = destination_open(&record.job.destination, record.path, record.force);
    shutdown_catch_signals(SHUTDOWN_SOON);
    /* A limit on the file's size is then reported as a full disk is. */
    signal(SIGXFSZ, SIG_IGN);
    if (status == EXIT_SUCCESS)
        status = record_from(bus, &arguments);
    lanebus_close(&bus);
    free(record.job.taps.each);
    return status;
}
