#include "cli/recording/player.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "cli/recording/progress.h"
#include "shm/base.h"

/* Every message is due at a fixed distance from the first, so that delays do not add up. */
struct schedule {
    double speed;
    int64_t start_ns;  /* when the first message was sent */
    int64_t origin_ns; /* its moment */
};

/* A double, because neither a file nor a slow speed can make that overflow. */
static double time_left(const struct schedule *schedule, const struct recorded_message *message,
                        int64_t now)
{
    double distance = (double)message->moment_ns - (double)schedule->origin_ns;
    return distance / schedule->speed - (double)(now - schedule->start_ns);
}

/* Sends those that are due, or else sleeps, but no longer than the progress bar can wait. */
static int play(const struct schedule *schedule, struct outlets *outlets,
                const struct recorded_message *messages, size_t count, size_t *sent)
{
    int64_t now = lanebus_now();
    for (*sent = 0; *sent < count && time_left(schedule, &messages[*sent], now) <= 0;)
        ++*sent;
    if (*sent > 0)
        return outlets_send(outlets, messages, *sent);
    int64_t until = now + (int64_t)MIN(time_left(schedule, messages, now), PROGRESS_INTERVAL_NS);
    struct timespec wake = timespec_from_ns(until);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
    return EXIT_SUCCESS;
}

int player_run(struct source *source, struct outlets *outlets, double speed)
{
    struct recorded_message messages[SOURCE_BATCH_SIZE];
    size_t count = source_next(source, messages);
    const struct schedule schedule = { speed, lanebus_now(), count ? messages[0].moment_ns : 0 };
    struct progress progress = progress_start(source->size);
    for (; count > 0; count = source_next(source, messages))
        for (size_t done = 0, sent = 0; done < count; done += sent) {
            int status = play(&schedule, outlets, messages + done, count - done, &sent);
            if (status != EXIT_SUCCESS)
                return status;
            progress.messages += sent;
            if (sent > 0)
                progress.offset = messages[done + sent - 1].end;
            progress_update(&progress);
        }
    if (!source->has_failed)
        progress.offset = progress.size;
    progress_finish(&progress);
    return EXIT_SUCCESS;
}
