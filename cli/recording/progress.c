#include "cli/recording/progress.h"

#include <inttypes.h>
#include <lanebus.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/report.h"
#include "cli/units.h"

#define ERASE_LINE    "\r\033[K"
#define USUAL_COLUMNS 80

static const char full[] = "##############################";

struct progress progress_start(uint64_t size)
{
    return (struct progress){ .is_shown = isatty(STDERR_FILENO),
                              .start_ns = lanebus_now(),
                              .size = size };
}

static void draw(struct progress *progress)
{
    char bar[sizeof full + 16] = "", line[sizeof bar + 64];
    if (progress->size > 0) {
        const int width = sizeof full - 1;
        double done = MIN((double)progress->offset / (double)progress->size, 1);
        snprintf(bar, sizeof bar, "[%-*.*s] %3d%%  ", width, (int)(done * width), full,
                 (int)(done * 100));
    }
    progress->drawn_ns = lanebus_now();
    snprintf(line, sizeof line, "%s%" PRIu64 " message%s in %s", bar, progress->messages,
             plural(progress->messages),
             rounded_duration(progress->drawn_ns - progress->start_ns).text);

    /* A line that wrapped could not be erased. */
    struct winsize window = { 0 };
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "%.*s", (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1, line);
}

void progress_update(struct progress *progress)
{
    if (!progress->is_shown || lanebus_now() - progress->drawn_ns < PROGRESS_INTERVAL_NS)
        return;
    draw(progress);
    fflush(stderr);
    /* This waits in the line buffer, and so goes out ahead of the next bar or of any warning. */
    fputs(ERASE_LINE, stderr);
}

void progress_finish(struct progress *progress)
{
    if (!progress->is_shown)
        return;
    draw(progress);
    fputc('\n', stderr);
}
