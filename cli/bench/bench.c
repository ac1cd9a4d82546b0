/* lanebus bench: measures a private bus beside a Unix socket. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/bench/documents.h"
#include "cli/bench/histogram.h"
#include "cli/bench/table.h"
#include "cli/commands.h"
#include "cli/report.h"

static bool is_stdout(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static int cannot_write(const char *path)
{
    report("cannot write %s: %s", path, strerror(errno));
    return EXIT_FAILURE;
}

/* Changes nothing, so that a run that is cut short spares an earlier one's file. */
static int check_writable(const char *path)
{
    if (!path || is_stdout(path))
        return EXIT_SUCCESS;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0) {
        close(fd);
        unlink(path);
        return EXIT_SUCCESS;
    }
    struct stat status;
    if (errno != EEXIST || access(path, W_OK) < 0 || stat(path, &status) < 0)
        return cannot_write(path);
    errno = EISDIR;
    return S_ISDIR(status.st_mode) ? cannot_write(path) : EXIT_SUCCESS;
}

static int save(const char *path, document_writer *writer, const struct trials *trials,
                const struct plan *plan)
{
    if (!path)
        return EXIT_SUCCESS;
    if (is_stdout(path))
        return writer(stdout, trials, plan);
    FILE *file = fopen(path, "we");
    if (!file)
        return cannot_write(path);
    int status = writer(file, trials, plan);
    bool failed = ferror(file);
    return fclose(file) != 0 || failed ? cannot_write(path) : status;
}

static int measure(struct trials *trials, const struct plan *plan)
{
    bool shows_text = !is_stdout(plan->json_file) && !is_stdout(plan->svg_file);
    for (enum test test = 0; test < TESTS; test++) {
        for (enum carrier carrier = 0; plan->includes[test] && carrier < CARRIERS; carrier++) {
            struct trial *trial = &trials->each[trials->count++];
            *trial = (struct trial){ .test = test, .carrier = carrier };
            trials->latency_count += test != TEST_THROUGHPUT;
            if (!trial_run(trial, plan))
                return EXIT_FAILURE;
            if (shows_text)
                bench_table_extend(trials, plan);
        }
    }
    if (shows_text)
        histogram_print(trials);
    return EXIT_SUCCESS;
}

int command_bench(int argc, char **argv)
{
    const struct plan plan = plan_parse(argc, argv);
    struct trials trials = { 0 };
    int status = check_writable(plan.json_file);
    if (status == EXIT_SUCCESS)
        status = check_writable(plan.svg_file);
    if (status == EXIT_SUCCESS)
        status = measure(&trials, &plan);
    if (status == EXIT_SUCCESS)
        status = save(plan.json_file, document_json, &trials, &plan);
    if (status == EXIT_SUCCESS)
        status = save(plan.svg_file, document_svg, &trials, &plan);
    for (size_t i = 0; i < trials.count; i++)
        series_clear(&trials.each[i].result.samples);
    return status;
}
