#include "cli/recording/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/recording/encoder.h"
#include "cli/recording/stopwatch.h"
#include "cli/report.h"
#include "cli/shutdown.h"
#include "shm/base.h"

#define BATCH_SIZE 256

/* The most messages that wait for their acknowledgement. */
#define HELD_MAX 1024

/* How long a message may stay in the buffer. A write at every pause would be one per message. */
#define LINGER_NS (20 * NS_PER_MS)

struct recorder {
    struct recorder_job *job;
    struct encoder encoder;
    struct stopwatch watch;
    int64_t flushed_ns; /* on the watch, as is the next */
    int64_t arrival_ns; /* of the latest message */
    size_t held;
    bool needs_sync; /* a held message is on the bus's disk, so it must get to ours first */
    int status;
    uint64_t lost, late;
    struct warning lost_warning, late_warning;
};

static void warn(struct recorder *recorder, bool last)
{
    if (warning_is_due(&recorder->lost_warning, recorder->lost, last))
        report("missed %" PRIu64 " message%s so far; the recording notes where", recorder->lost,
               plural(recorder->lost));
    if (warning_is_due(&recorder->late_warning, recorder->late, last))
        report("%" PRIu64 " late acknowledgement%s so far: messages that pass ack-timeout may be "
               "recorded twice",
               recorder->late, plural(recorder->late));
}

static void acknowledge(struct recorder *recorder)
{
    const struct taps *taps = &recorder->job->taps;
    for (struct tap *tap = taps->each; tap < taps->each + taps->count; tap++) {
        int r = tap->holds ? lanebus_ack_all(tap->consumer) : 0;
        tap->holds = false;
        if (r == -ESTALE)
            recorder->late++;
        else if (r < 0)
            recorder->status = status_of(r);
    }
    recorder->held = 0;
    recorder->needs_sync = false;
}

static void flush(struct recorder *recorder)
{
    struct encoder *encoder = &recorder->encoder;
    if (encoder_flush(encoder) == 0 && recorder->needs_sync)
        encoder->error = destination_sync(&recorder->job->destination);
    if (!encoder->error && recorder->held > 0)
        acknowledge(recorder);
    recorder->flushed_ns = recorder->watch.elapsed_ns;
    warn(recorder, false);
}

static void note_loss(struct recorder *recorder, struct tap *tap, uint64_t count)
{
    encoder_add_loss(&recorder->encoder, (size_t)(tap - recorder->job->taps.each), count);
    tap->lost += count;
    recorder->lost += count;
}

/* Those that no later message has reported. */
static void note_last_losses(struct recorder *recorder)
{
    const struct taps *taps = &recorder->job->taps;
    for (struct tap *tap = taps->each; tap < taps->each + taps->count; tap++) {
        uint64_t missed = lanebus_consumer_missed(tap->consumer);
        if (missed > tap->missed_before + tap->lost)
            note_loss(recorder, tap, missed - tap->missed_before - tap->lost);
    }
}

static void add(struct recorder *recorder, struct tap *tap, const struct lanebus_message *message)
{
    if (message->missed)
        note_loss(recorder, tap, message->missed);
    encoder_add_message(&recorder->encoder, (size_t)(tap - recorder->job->taps.each), message,
                        stopwatch_moment(&recorder->watch, message));
    recorder->arrival_ns = recorder->watch.elapsed_ns;
    if (message->receipt) {
        tap->holds = true;
        recorder->held++;
        recorder->needs_sync |= tap->is_persistent;
    }
}

/* Until the buffer is due, which is at once if a producer may be waiting; else until --timeout. */
static int64_t patience(const struct recorder *recorder)
{
    int64_t now = recorder->watch.elapsed_ns;
    int64_t ns = recorder->job->timeout_ns;
    if (ns != LANEBUS_FOREVER)
        ns -= now - recorder->arrival_ns;
    if (recorder->encoder.used > 0)
        ns = MIN(ns, recorder->flushed_ns + LINGER_NS - now);
    return recorder->held > 0 ? 0 : MAX(ns, 0);
}

/* Takes one batch, or waits in vain. Returns whether to go on. */
static bool step(struct recorder *recorder)
{
    struct recorder_job *job = recorder->job;
    struct lanebus_message messages[BATCH_SIZE];
    struct tap *tap = NULL;
    size_t capacity = MIN(job->count - recorder->encoder.messages, BATCH_SIZE);
    bool holds = recorder->held > 0;
    int r = taps_receive(&job->taps, messages, capacity, patience(recorder), &tap);
    bool is_idle = r == -EAGAIN || (r == -ENOBUFS && holds);
    if (r < 0 && !is_idle && r != -EINTR)
        recorder->status = status_of(r);

    stopwatch_read(&recorder->watch);
    for (int i = 0; i < r; i++)
        add(recorder, tap, &messages[i]);
    int64_t now = recorder->watch.elapsed_ns;
    if (is_idle || recorder->held >= HELD_MAX || now - recorder->flushed_ns >= LINGER_NS)
        flush(recorder);
    /* Silence counts only if it was not this consumer's holding back that caused it. */
    return r != -EAGAIN || holds || now - recorder->arrival_ns < job->timeout_ns;
}

int recorder_run(struct recorder_job *job)
{
    struct recorder recorder = { .job = job, .watch = stopwatch_start() };
    struct encoder *encoder = &recorder.encoder;
    encoder_begin(encoder, job->destination.fd, job->channels, job->taps.count);
    flush(&recorder);
    for (bool goes_on = true; goes_on && recorder.status == EXIT_SUCCESS && !encoder->error &&
                              encoder->messages < job->count && !shutdown_requested();)
        goes_on = step(&recorder);

    note_last_losses(&recorder);
    flush(&recorder);
    warn(&recorder, true);
    if (encoder_end(encoder) == 0)
        return recorder.status;
    report("cannot write %s: %s; it holds at least %" PRIu64 " message%s", job->destination.name,
           strerror(-encoder->error), encoder->messages_written, plural(encoder->messages_written));
    return EXIT_FAILURE;
}
