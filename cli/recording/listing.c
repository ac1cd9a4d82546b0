#include "cli/recording/listing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/output.h"
#include "cli/receive/message_json.h"
#include "cli/receive/printer.h"
#include "cli/report.h"
#include "cli/units.h"

static int print_json(const struct source *source, const struct recorded_message *recorded)
{
    const char *channel = source->targets[recorded->channel];
    return message_json_write_recorded(stdout, &recorded->message, channel, recorded->moment_ns)
               ? EXIT_SUCCESS
               : out_of_memory();
}

int listing_messages(struct source *source, const struct arguments *arguments)
{
    struct recorded_message messages[SOURCE_BATCH_SIZE];
    int status = EXIT_SUCCESS;
    printer_prepare();
    for (size_t count; status == EXIT_SUCCESS && (count = source_next(source, messages)) > 0;) {
        for (size_t i = 0; i < count && status == EXIT_SUCCESS; i++)
            status = arguments->json ? print_json(source, &messages[i])
                                     : printer_print(arguments, &messages[i].message, 1);
        if (status == EXIT_SUCCESS)
            status = output_flush();
    }
    return status;
}

struct tally {
    uint64_t messages, bytes;
    int64_t first_ns, last_ns;
};

static void tally_add(struct tally *tally, const struct recorded_message *recorded)
{
    if (tally->messages++ == 0)
        tally->first_ns = tally->last_ns = recorded->moment_ns;
    tally->first_ns = MIN(tally->first_ns, recorded->moment_ns);
    tally->last_ns = MAX(tally->last_ns, recorded->moment_ns);
    tally->bytes += recorded->message.size;
}

int listing_channels(struct source *source)
{
    const struct decoder *decoder = &source->decoder;
    struct tally *tallies = calloc(decoder->channel_count + 1, sizeof *tallies);
    if (!tallies)
        return out_of_memory();
    struct recorded_message messages[SOURCE_BATCH_SIZE];
    for (size_t count; (count = source_next(source, messages)) > 0;)
        for (size_t i = 0; i < count; i++)
            tally_add(&tallies[messages[i].channel], &messages[i]);

    printf("%10s %9s %8s %9s  %s\n", "MESSAGES", "BYTES", "SPAN", "MISSED", "CHANNEL");
    for (size_t i = 0; i < decoder->channel_count; i++) {
        const struct tally *tally = &tallies[i];
        if (!source->targets[i])
            continue;
        uint64_t span_ns = (uint64_t)tally->last_ns - (uint64_t)tally->first_ns;
        printf("%10" PRIu64 " %9s %8s %9" PRIu64 "  ", tally->messages,
               rounded_size(tally->bytes).text, rounded_duration((int64_t)span_ns).text,
               decoder->channels[i].lost);
        output_line(source->targets[i]);
    }
    free(tallies);
    return output_flush();
}
