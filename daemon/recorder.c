#include "daemon/recorder.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/log.h"
#include "daemon/snapshot.h"
#include "daemon/thread.h"
#include "daemon/transcript.h"
#include "journal/contents.h"

#define PROGRESS_PAUSE_NS      (100 * NS_PER_MS)
#define PROGRESS_PAUSE_IDLE_NS NS_PER_S
#define PROGRESS_NS_PER_BYTE   100 /* a long list of leases is written less often */
#define RETRY_PAUSE_NS         (200 * NS_PER_MS)

/* Long enough for a producer that it has just released to wake and send again. */
#define SPIN_NS (60 * NS_PER_US)

/* How much a journal may hold besides twice what is live. */
#define SLACK_BUSY (64 << 20)
#define SLACK_IDLE (1 << 20)

struct recorder {
    pthread_mutex_t turnstile, lock; /* the first lets the main thread in between two turns */
    pthread_t thread;
    _Atomic bool stop, has_news;
    struct event own_event; /* to sleep on, if messages are none of its business */

    const struct hosted *hosted; /* only for its seals */
    struct channel *channel;
    const struct store *store;
    const char *file, *boot_id;
    struct outline outline;
    struct transcript transcript;
    struct progress progress; /* the last that was written */
    bool has_been_busy;       /* since then */
    uint64_t copied;          /* bytes, since then */
    int64_t next_tick;
    _Atomic uint64_t size;
};

static void enter(struct recorder *recorder)
{
    pthread_mutex_lock(&recorder->turnstile);
    pthread_mutex_lock(&recorder->lock);
    pthread_mutex_unlock(&recorder->turnstile);
}

static int failure(const struct recorder *recorder)
{
    return recorder->transcript.segment.error;
}

static struct event *event_of(struct recorder *recorder)
{
    return recorder->channel->geometry.journals ? &recorder->channel->signals->message.direct
                                                : &recorder->own_event;
}

/* Tells producers and operators how the last commit went. */
static int report(struct recorder *recorder)
{
    struct channel *channel = recorder->channel;
    int error = failure(recorder);
    if (!error) {
        store_relaxed(&recorder->size, segment_size(&recorder->transcript.segment));
        transcript_publish(&recorder->transcript);
    }
    if (error != load_relaxed(&channel->header->journal_error)) {
        log_event(error ? LOG_ERR : LOG_INFO, error ? "journal-failed" : "journal-recovered",
                  channel->name, "the journal of channel \"%s\" %s%s", channel->name,
                  error ? "cannot be written: " : "is written again",
                  error ? strerrordesc_np(-error) : "");
        store_release(&channel->header->journal_error, error);
        channel_new_epoch(channel);
        event_wake(&channel->signals->durable);
    }
    return error;
}

/* Wiped memory reads as an empty channel, which must not take the place of what is on disk. */
static void fail_if_wiped(const struct recorder *recorder, struct segment *segment)
{
    for (uint32_t i = 0; i < recorder->outline.subscription_count; i++)
        if (!channel_subscription_holds(recorder->channel, recorder->outline.subscriptions[i].slot))
            hosted_break_seals(recorder->hosted);
    if (!hosted_is_sealed(recorder->hosted) && !segment->error)
        segment->error = -EBADMSG;
}

/* Returns whether it wrote anything. */
static bool add_progress(struct recorder *recorder, struct segment *segment, bool always,
                         unsigned flags)
{
    struct progress progress;
    int r = snapshot_progress(recorder->channel, &recorder->outline, &progress);
    bool is_due = r == 0 && (always || !progress_equals(&progress, &recorder->progress));
    if (r < 0 && !segment->error)
        segment->error = r;
    fail_if_wiped(recorder, segment);
    if (is_due) {
        segment_append(segment, JOURNAL_PROGRESS, flags, progress.body, progress.size);
        free(recorder->progress.body);
        recorder->progress = progress;
        recorder->copied = 0;
    } else {
        free(progress.body);
    }
    return is_due;
}

static int write_batch(struct recorder *recorder, struct transcript *transcript, unsigned flags)
{
    snapshot_describe(&transcript->segment, recorder->channel, &recorder->outline);
    add_progress(recorder, &transcript->segment, true, flags);
    if (recorder->channel->geometry.journals)
        transcript_catch_up(transcript);
    fail_if_wiped(recorder, &transcript->segment);
    return segment_commit(&transcript->segment);
}

static void checkpoint(struct recorder *recorder, unsigned flags)
{
    const struct store *store = recorder->store;
    struct transcript fresh;
    transcript_init(&fresh, recorder->channel);
    segment_open(&fresh.segment, store->fd, recorder->file, recorder->boot_id, store->may_use_ring);
    int r = write_batch(recorder, &fresh, flags);
    if (r == -ENOSPC || r == -EDQUOT)
        store_drop_ballast(store);

    /* The old segment goes on if it is sound and still has its name. */
    if (r == 0 || fresh.segment.is_installed || failure(recorder)) {
        transcript_free(&recorder->transcript);
        recorder->transcript = fresh;
    } else {
        transcript_free(&fresh);
    }
    if (failure(recorder))
        transcript_free(&recorder->transcript); /* which frees the room that it took */
    else if (r == 0)
        store_keep_ballast(store);
    recorder->has_been_busy = true;
}

static bool is_mostly_finished(const struct recorder *recorder, bool is_busy)
{
    uint64_t size = segment_size(&recorder->transcript.segment),
             kept = 2 * (recorder->progress.live_size + recorder->progress.size);
    if (size <= kept + SLACK_IDLE)
        return false;
    return !is_busy || size > kept + SLACK_BUSY ||
           store_free_space(recorder->store) < kept + SLACK_BUSY;
}

/* Returns how long until the next. */
static int64_t tick(struct recorder *recorder)
{
    struct segment *segment = &recorder->transcript.segment;
    if (failure(recorder)) {
        checkpoint(recorder, 0);
        return RETRY_PAUSE_NS;
    }
    /* After messages it is written even if unchanged: a later batch shows that theirs was whole. */
    bool is_busy = add_progress(recorder, segment, recorder->has_been_busy, 0);
    recorder->has_been_busy = false;
    if (segment_commit(segment) == 0 && is_mostly_finished(recorder, is_busy))
        checkpoint(recorder, 0);
    if (is_busy || recorder->has_been_busy)
        return MAX(PROGRESS_PAUSE_NS, (int64_t)recorder->progress.size * PROGRESS_NS_PER_BYTE);
    segment_rest(segment);
    return recorder->progress.live_size ? PROGRESS_PAUSE_IDLE_NS : NEVER;
}

/* A restore brings back all that came after the last progress, and it has to fit. */
static bool has_outrun_progress(const struct recorder *recorder)
{
    const struct geometry *g = &recorder->channel->geometry;
    return recorder->copied > MIN(g->max_bytes, g->max_messages * JOURNAL_MESSAGE_OVERHEAD) / 8;
}

/* Returns whether there were messages. */
static bool turn(struct recorder *recorder)
{
    struct transcript *transcript = &recorder->transcript;
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    bool has_copied = false;
    if (recorder->channel->geometry.journals && !failure(recorder)) {
        uint64_t size = segment_size(&transcript->segment);
        transcript_catch_up(transcript);
        has_copied = segment_size(&transcript->segment) != size;
        recorder->copied += segment_size(&transcript->segment) - size;
        if (has_copied && has_outrun_progress(recorder))
            add_progress(recorder, &transcript->segment, true, 0);
        if (has_copied)
            fail_if_wiped(recorder, &transcript->segment);
        segment_commit(&transcript->segment);
        recorder->has_been_busy |= has_copied;
        report(recorder);
    }
    if (recorder->has_been_busy || failure(recorder))
        recorder->next_tick = MIN(recorder->next_tick,
                                  now + (failure(recorder) ? RETRY_PAUSE_NS : PROGRESS_PAUSE_NS));
    if (now >= recorder->next_tick) {
        recorder->next_tick = deadline_after(tick(recorder));
        report(recorder);
    }
    return has_copied;
}

static bool has_work(struct recorder *recorder)
{
    enter(recorder);
    bool is_behind = recorder->channel->geometry.journals && !failure(recorder) &&
                     transcript_is_behind(&recorder->transcript);
    pthread_mutex_unlock(&recorder->lock);
    return is_behind || load_relaxed(&recorder->stop) || load_relaxed(&recorder->has_news);
}

static void *run(void *argument)
{
    struct recorder *recorder = argument;
    struct bell *bell = &recorder->channel->signals->message;
    while (!load_acquire(&recorder->stop)) {
        store_relaxed(&recorder->has_news, false);
        enter(recorder);
        int64_t spin_end = turn(recorder) ? deadline_after(SPIN_NS) : 0,
                next_tick = recorder->next_tick;
        struct event *event = failure(recorder) ? &recorder->own_event : event_of(recorder);
        pthread_mutex_unlock(&recorder->lock);

        bool is_needed = has_work(recorder);
        for (; !is_needed && clock_ns(CLOCK_MONOTONIC) < spin_end; is_needed = has_work(recorder))
            sched_yield();
        if (is_needed)
            continue;
        uint32_t prepared = event_prepare(event);
        if (event == &bell->direct)
            fencing_restore(&bell->fencing);
        if (!has_work(recorder))
            event_sleep(event, prepared, next_tick);
    }
    return NULL;
}

static void rouse(void *argument)
{
    struct recorder *recorder = argument;
    event_wake(&recorder->own_event);
    event_rouse(event_of(recorder));
}

static int explain(const struct recorder *recorder, int error)
{
    return error ? error_set(error, "cannot write %s/%s, the journal of channel \"%s\": %s",
                             recorder->store->path, recorder->file, recorder->channel->name,
                             strerrordesc_np(-error))
                 : 0;
}

static void free_recorder(struct hosted *hosted)
{
    transcript_free(&hosted->recorder->transcript);
    free(hosted->recorder->outline.subscriptions);
    free(hosted->recorder->progress.body);
    free(hosted->recorder);
    hosted->recorder = NULL;
}

int recorder_start(struct hosted *hosted, struct store *store)
{
    int r = store_create(store);
    if (r < 0)
        return r;
    struct recorder *recorder = hosted->recorder = malloc(sizeof *recorder);
    if (!recorder)
        return daemon_out_of_memory();
    *recorder = (struct recorder){ .turnstile = PTHREAD_MUTEX_INITIALIZER,
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .hosted = hosted,
                                   .channel = &hosted->channel,
                                   .store = store,
                                   .file = hosted->journal_file,
                                   .boot_id = hosted->home->boot_id,
                                   .next_tick = NEVER };
    transcript_init(&recorder->transcript, &hosted->channel);
    r = outline_update(&recorder->outline, hosted);
    if (r == 0) {
        checkpoint(recorder, 0);
        int error = report(recorder);
        if (error)
            journal_revoke_final(store->fd, recorder->file);
        r = thread_start(&recorder->thread, "lanebus-journal", run, recorder);
        if (r == 0)
            return explain(recorder, error);
    }
    free_recorder(hosted);
    return r;
}

static int write_everything(struct recorder *recorder, unsigned flags)
{
    if (failure(recorder) || write_batch(recorder, &recorder->transcript, flags) < 0)
        checkpoint(recorder, flags);
    recorder->has_been_busy = true;
    return report(recorder);
}

int recorder_sync(struct hosted *hosted)
{
    struct recorder *recorder = hosted->recorder;
    if (!recorder)
        return 0;
    enter(recorder);
    int r = outline_update(&recorder->outline, hosted);
    if (r == 0)
        r = explain(recorder, write_everything(recorder, 0));
    pthread_mutex_unlock(&recorder->lock);
    atomic_store(&recorder->has_news, true);
    rouse(recorder);
    return r;
}

bool recorder_stop(struct hosted *hosted, bool is_final)
{
    struct recorder *recorder = hosted->recorder;
    if (!recorder)
        return true;
    atomic_store(&recorder->stop, true);
    thread_join(recorder->thread, rouse, recorder);
    /* Twice, so that damage to the batch with the last messages cannot pass for a torn tail. */
    bool is_written =
        hosted->is_deleted || (write_everything(recorder, 0) == 0 &&
                               write_everything(recorder, is_final ? JOURNAL_FINAL : 0) == 0);
    free_recorder(hosted);
    return is_written;
}

void recorder_describe(const struct hosted *hosted, struct lanebus_channel_stat *stat)
{
    if (!hosted->recorder)
        return;
    stat->journal_size = load_relaxed(&hosted->recorder->size);
    stat->journal_error = load_relaxed(&hosted->channel.header->journal_error);
    stat->journal_was_damaged = hosted->journal_was_damaged;
}
