#include "cli/receive/printer.h"

#include <stdlib.h>

#include "cli/output.h"
#include "cli/receive/message_json.h"
#include "cli/report.h"

void printer_prepare(void)
{
    /* As much as a pipe holds; stdio would write a page at a time. */
    static char buffer[64 * 1024];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
}

int printer_print(const struct arguments *arguments, const struct lanebus_message *messages,
                  size_t count)
{
    const struct framing *framing = framing_or_lines(arguments->framing);
    for (size_t i = 0; i < count; i++) {
        if (!arguments->json)
            framing->print(messages[i].data, messages[i].size);
        else if (!message_json_write(stdout, &messages[i]))
            return out_of_memory();
    }
    /* On a busy channel the flush that would bring a failed write to light may never come. */
    return ferror(stdout) ? output_flush() : EXIT_SUCCESS;
}
