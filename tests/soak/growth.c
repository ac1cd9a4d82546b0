#include "tests/soak/growth.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

/* In KiB. An idle journal is rewritten if it is 1 MiB over twice its history, and a channel's
 * memory stays backed up to the most that it has needed. So these have ceilings, whatever they were
 * at first. */
#define JOURNAL_CEILING (4 << 10)
#define TMPFS_CEILING   (64 << 10)

/* In KiB: for gaps in the heap, and the cached stacks of threads that have ended. */
#define HEAP_SLACK 768

static const char *const names[GAUGES] = {
    [MEMORY_KIB] = "daemon's own memory, KiB",
    [DESCRIPTORS] = "daemon's descriptors",
    [THREADS] = "daemon's threads",
    [BUS_FILES] = "files in the bus folder",
    [JOURNALS] = "journals",
    [SHM_OBJECTS] = "objects in tmpfs",
    [JOURNALS_KIB] = "journals, KiB",
    [TMPFS_KIB] = "tmpfs, KiB",
};

struct usage {
    uint64_t files, old_files, kib;
};

static struct usage measure_files(const char *prefix, const char *rest)
{
    char pattern[2 * FIXTURE_PATH_SIZE];
    snprintf(pattern, sizeof(pattern), "%s%s", prefix, rest);
    struct usage usage = { 0 };
    glob_t found = { 0 };
    glob(pattern, GLOB_NOSORT | GLOB_BRACE, NULL, &found);
    struct stat file;
    for (; usage.files < found.gl_pathc; usage.files++)
        if (stat(found.gl_pathv[usage.files], &file) == 0) {
            usage.kib += file.st_blocks / 2;
            usage.old_files += time(NULL) - file.st_mtime > PATIENCE / SECOND;
        }
    globfree(&found);
    return usage;
}

/* Leaves out the channels that it maps, which count as tmpfs. */
static uint64_t private_memory(pid_t pid)
{
    static const char key[] = "RssAnon:";
    char path[64], line[256];
    snprintf(path, sizeof(path), "/proc/%d/status", pid);
    FILE *status = fopen(path, "re");
    assert_non_null(status);
    uint64_t kib = 0;
    while (fgets(line, sizeof(line), status))
        if (strncmp(line, key, strlen(key)) == 0)
            kib = strtoull(line + strlen(key), NULL, 10);
    fclose(status);
    check(kib > 0, "%s has no %s", path, key);
    return kib;
}

/* Leaves out the worker that the kernel keeps for a thread that has written through io_uring. */
static uint64_t own_thread_count(pid_t pid)
{
    char pattern[64];
    snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/comm", pid);
    glob_t found = { 0 };
    glob(pattern, GLOB_NOSORT, NULL, &found);
    uint64_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char name[sizeof("iou-")];
        FILE *file = fopen(found.gl_pathv[i], "re");
        if (!file) /* it has just ended */
            continue;
        count += fgets(name, sizeof(name), file) && strcmp(name, "iou-") != 0;
        fclose(file);
    }
    globfree(&found);
    return count;
}

/* Returns whether the daemon has cleaned up after all the clients but the supervisor. */
static bool measure(struct fixture *fixture, uint64_t now[GAUGES])
{
    struct lanebus_stat *all;
    assert_ok(lanebus_stat(fixture->bus, NULL, &all));
    bool is_quiet = true;
    for (size_t i = 0; i < all->channel_count; i++)
        is_quiet &= all->channels[i]->producers == 1 && all->channels[i]->consumers == 0;
    free(all);

    struct stat folder;
    char objects[128];
    assert_system(stat(fixture->directory, &folder));
    snprintf(objects, sizeof(objects), "/dev/shm/lanebus-%jx-%jx-", (uintmax_t)folder.st_dev,
             (uintmax_t)folder.st_ino);
    struct usage tmpfs = measure_files(objects, "*"), state = measure_files(fixture->state, "/*");
    pid_t pid = fixture->daemon->pid;
    now[MEMORY_KIB] = private_memory(pid);
    now[DESCRIPTORS] = descriptor_count(pid);
    now[THREADS] = own_thread_count(pid);
    /* The daemon leaves the socket of a dead client for a few seconds. */
    now[BUS_FILES] = measure_files(fixture->directory, "/{*,channels/*}").files +
                     measure_files(fixture->directory, "/bells/*").old_files;
    now[JOURNALS] = state.files;
    now[JOURNALS_KIB] = state.kib;
    now[SHM_OBJECTS] = tmpfs.files;
    now[TMPFS_KIB] = tmpfs.kib;
    return is_quiet;
}

static uint64_t limit_of(const struct growth *growth, enum gauge gauge)
{
    if (gauge == JOURNALS_KIB || gauge == TMPFS_KIB)
        return gauge == JOURNALS_KIB ? JOURNAL_CEILING : TMPFS_CEILING;
    /* A sanitizer keeps freed memory aside, and looks for leaks itself when the daemon exits. */
    if (growth->samples == 0 || (gauge == MEMORY_KIB && SANITIZED))
        return UINT64_MAX;
    return growth->least[gauge] + (gauge == MEMORY_KIB ? HEAP_SLACK : 0);
}

void growth_sample(struct growth *growth, struct fixture *fixture)
{
    uint64_t *now = growth->last;
    wait_until(measure(fixture, now));
    int64_t deadline = lanebus_now() + PATIENCE;
    for (enum gauge gauge = 0; gauge < GAUGES; gauge++)
        while (now[gauge] > limit_of(growth, gauge)) { /* the daemon may still be tidying up */
            check(lanebus_now() < deadline, "%s: grown from %" PRIu64 " to %" PRIu64, names[gauge],
                  growth->least[gauge], now[gauge]);
            let_time_pass(MILLISECOND);
            measure(fixture, now);
        }
    for (enum gauge gauge = 0; gauge < GAUGES; gauge++) {
        growth->first[gauge] = growth->samples ? growth->first[gauge] : now[gauge];
        growth->least[gauge] = growth->samples ? MIN(growth->least[gauge], now[gauge]) : now[gauge];
        growth->peak[gauge] = MAX(growth->peak[gauge], now[gauge]);
    }
    growth->samples++;
}

void growth_print(const struct growth *growth)
{
    printf("at %u quiet points of one daemon: first, last, peak\n", growth->samples);
    for (enum gauge gauge = 0; gauge < GAUGES; gauge++)
        printf("  %-26s %8" PRIu64 " %8" PRIu64 " %8" PRIu64 "\n", names[gauge],
               growth->first[gauge], growth->last[gauge], growth->peak[gauge]);
}
