#include "tests/disk/backlog.h"

#include "tests/support/random.h"

#include <errno.h>
#include <string.h>

static int send_next(struct backlog *backlog)
{
    return send_payload(backlog->out, BACKLOG_MESSAGE_SIZE, backlog->sent++);
}

struct backlog backlog_create(struct fixture *fixture, size_t count)
{
    assert_ok(lanebus_channel_create(fixture->bus, CHANNEL, QUEUE(.persist = LANEBUS_PERSIST_ALL)));
    struct backlog backlog = { fixture, open_producer(fixture->bus, CHANNEL), 0, UINT64_MAX };
    while (backlog.sent < count)
        assert_ok(send_next(&backlog));
    return backlog;
}

void backlog_reboot(struct backlog *backlog)
{
    fixture_reboot(backlog->fixture);
    assert_false(stat_of(backlog->fixture->bus, CHANNEL).journal_was_damaged);
    backlog->out = open_producer(backlog->fixture->bus, CHANNEL);
}

void backlog_send_until_failure(struct backlog *backlog, int error)
{
    int result;
    while ((result = send_next(backlog)) == 0)
        continue;
    assert_error(result, -error, CHANNEL, strerror(error));
    backlog->doubtful = backlog->sent - 1;
    backlog_expect_refusal(backlog, error);
}

void backlog_expect_refusal(struct backlog *backlog, int error)
{
    struct lanebus_channel_stat before = stat_of(backlog->fixture->bus, CHANNEL);
    assert_result(before.journal_error, -error);
    assert_error(send_text(backlog->out, "refused", NULL), -error, CHANNEL, strerror(error));
    assert_int_equal(stat_of(backlog->fixture->bus, CHANNEL).messages, before.messages);
    wait_until(strstr(output_read(&backlog->fixture->daemon->err), strerror(error)));
}

void backlog_resume(struct backlog *backlog)
{
    wait_until(stat_of(backlog->fixture->bus, CHANNEL).journal_error == 0);
    assert_ok(send_next(backlog));
}

void backlog_drain(struct backlog *backlog)
{
    struct lanebus_consumer *in = open_consumer(backlog->fixture->bus, CHANNEL);
    struct lanebus_message message;
    int result = lanebus_receive(in, &message, 0);
    for (uint64_t key = 0; key < backlog->sent; key++) {
        if (result == 0 && message.size == BACKLOG_MESSAGE_SIZE &&
            payload_matches(message.data, message.size, key))
            result = lanebus_receive(in, &message, 0);
        else
            check(key == backlog->doubtful, "message %ju is missing", (uintmax_t)key);
    }
    assert_result(result, -EAGAIN);
    lanebus_consumer_close(&in);
}
