#include "cli/receive/sub_print.h"

#include <stdlib.h>

#include "cli/output.h"
#include "cli/receive/printer.h"

/* The most messages to take at once, and to hold: enough to spread the cost of a write. */
#define BATCH_SIZE 256

/* Prints until no message waits, or a batch of them needs acknowledging. Returns an exit status. */
static int print_burst(struct receiver *receiver, const struct arguments *arguments)
{
    struct lanebus_message messages[BATCH_SIZE];
    size_t held = 0;
    size_t count = receiver_wait(receiver, messages, BATCH_SIZE);
    while (count > 0) {
        if (printer_print(arguments, messages, count) != EXIT_SUCCESS)
            return EXIT_FAILURE;
        for (size_t i = 0; i < count; i++)
            held += messages[i].receipt != 0;
        count = held < BATCH_SIZE ? receiver_poll(receiver, messages, BATCH_SIZE - held) : 0;
    }
    return output_flush();
}

void sub_print(struct receiver *receiver, const struct arguments *arguments)
{
    printer_prepare();
    while (receiver_goes_on(receiver)) {
        if (print_burst(receiver, arguments) == EXIT_SUCCESS)
            receiver_settled(receiver, lanebus_ack_all(receiver->consumer));
        else
            receiver->status = EXIT_FAILURE;
    }
}
