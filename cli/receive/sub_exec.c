#include "cli/receive/sub_exec.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/reader.h"

/* Bounds the memory that a runaway command can take. The requester's channel may allow less. */
#define REPLY_SIZE_MAX ((size_t)64 * 1024 * 1024)

enum outcome {
    DONE,
    FAILED, /* for this message */
    BROKEN, /* for any message, so going on would only use up their deliveries */
};

static enum outcome cannot_start(int error)
{
    report("cannot run the command: %s", strerror(error));
    /* This message's properties do not fit in an environment. */
    return error == E2BIG ? FAILED : BROKEN;
}

static enum outcome run(const struct shell_command *command, const struct lanebus_message *message)
{
    pid_t pid = 0;
    int error = shell_start(command, message, STDOUT_FILENO, &pid);
    if (error)
        return cannot_start(error);
    if (shell_succeeds(pid))
        return DONE;
    if (!output_is_abandoned())
        return FAILED;
    report("nobody reads the output any more");
    return BROKEN;
}

static enum outcome reply(struct lanebus_producer *replier, const struct lanebus_message *request,
                          struct iovec answer)
{
    int r = lanebus_reply(replier, request, answer.iov_base, answer.iov_len, NULL);
    if (r < 0)
        report("cannot reply: %s", lanebus_last_error());
    else if (r > 0)
        report("the reply was not delivered: the requester has gone, or its channel is full");
    return r < 0 ? FAILED : DONE;
}

static enum outcome run_and_reply(const struct shell_command *command,
                                  const struct lanebus_message *request,
                                  struct lanebus_producer *replier)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return cannot_start(errno);
    pid_t pid = 0;
    int error = shell_start(command, request, ends[1], &pid);
    close(ends[1]);

    struct reader output = { .fd = ends[0],
                             .source = "the command's output",
                             .framing = &framing_whole,
                             .size_max = REPLY_SIZE_MAX,
                             .limit = "the most that --reply takes" };
    struct iovec answer;
    enum outcome outcome = FAILED;
    if (error) {
        outcome = cannot_start(error);
    } else if (reader_next(&output, &answer, 1) < 0) {
        reader_close(&output); /* or the command would wait for ever to write the rest */
        shell_succeeds(pid);
    } else if (shell_succeeds(pid)) {
        outcome = reply(replier, request, answer);
    }
    reader_close(&output);
    return outcome;
}

static bool has_reply_to(const struct lanebus_message *message)
{
    char name[LANEBUS_NAME_MAX + 1];
    return lanebus_property_string(message, LANEBUS_PROPERTY_REPLY_TO, name, sizeof name) >= 0;
}

void sub_exec(struct receiver *receiver, const struct shell_command *command,
              struct lanebus_producer *replier)
{
    /* One at a time, so that the rest stay free for other workers. */
    struct lanebus_message message;
    while (receiver_wait(receiver, &message, 1) > 0) {
        enum outcome outcome = replier && has_reply_to(&message)
                                   ? run_and_reply(command, &message, replier)
                                   : run(command, &message);
        if (outcome == DONE)
            receiver_settled(receiver, lanebus_ack(receiver->consumer, &message));
        else if (message.receipt)
            receiver_settled(receiver, lanebus_give_back(receiver->consumer, &message));
        if (outcome == BROKEN)
            receiver->status = EXIT_FAILURE;
    }
}
