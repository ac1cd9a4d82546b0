#include "cli/recording/source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/report.h"
#include "shm/error.h"

static int fail(struct source *source)
{
    report("%s: %s", source->name, error_text());
    source->has_failed = true;
    return EXIT_FAILURE;
}

static int choose(struct source *source, const struct choice *choice)
{
    const struct decoder *decoder = &source->decoder;
    bool is_found = false;
    for (size_t i = 0; i < decoder->channel_count; i++) {
        const char *name = decoder->channels[i].name;
        if (!choice->channel || strcmp(choice->channel, name) == 0) {
            source->targets[i] = choice->target ? choice->target : name;
            is_found = true;
        }
    }
    /* With no channel at all it was cut short, and the verdict says so. */
    if (is_found || decoder->channel_count == 0)
        return EXIT_SUCCESS;
    report("%s has no channel \"%s\"; --info lists those that it has", source->name,
           choice->channel);
    return EXIT_FAILURE;
}

static int open_file(struct source *source, const char *path)
{
    struct stat status;
    int fd = source->decoder.fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_from_errno("cannot open it: %m");
    if (isatty(fd))
        return error_set(-ENOTTY, "it is a terminal, not a recording");
    source->size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    return decoder_open(&source->decoder, fd);
}

int source_open(struct source *source, const char *path, const struct choice *choices, size_t count)
{
    bool is_stdin = strcmp(path, "-") == 0;
    *source = (struct source){ .name = is_stdin ? "standard input" : path };
    if (open_file(source, is_stdin ? NULL : path) < 0)
        return fail(source);
    source->targets = calloc(source->decoder.channel_count + 1, sizeof *source->targets);
    if (!source->targets)
        return out_of_memory();
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < count && status == EXIT_SUCCESS; i++)
        status = choose(source, &choices[i]);
    return status;
}

void source_close(struct source *source)
{
    if (source->decoder.fd >= 0)
        close(source->decoder.fd);
    decoder_close(&source->decoder);
    free(source->targets);
    source->targets = NULL;
}

size_t source_next(struct source *source, struct recorded_message messages[SOURCE_BATCH_SIZE])
{
    size_t kept = 0;
    ssize_t count = 0;
    while (kept == 0 && (count = decoder_next(&source->decoder, messages, SOURCE_BATCH_SIZE)) > 0)
        for (size_t i = 0; i < (size_t)count; i++) {
            if (!source->targets[messages[i].channel])
                continue;
            if (kept < i)
                messages[kept] = messages[i];
            kept++;
        }
    if (count < 0)
        fail(source);
    return kept;
}

int source_verdict(const struct source *source)
{
    const struct decoder *decoder = &source->decoder;
    for (size_t i = 0; i < decoder->channel_count; i++) {
        const struct recorded_channel *channel = &decoder->channels[i];
        if (channel->lost && source->targets[i])
            report("%s lacks %" PRIu64 " message%s of \"%s\" that the recorder missed",
                   source->name, channel->lost, plural(channel->lost), channel->name);
    }
    if (decoder->holes)
        report("%s is damaged in %" PRIu64 " place%s, first at byte %" PRIu64
               "; what it held there is left out",
               source->name, decoder->holes, plural(decoder->holes), decoder->first_hole);
    if (!decoder->is_whole && !decoder->is_in_hole && !source->has_failed)
        report("%s was cut short, or is still being written; it was read up to byte %" PRIu64,
               source->name, decoder->sound_end);
    return decoder->holes || source->has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
