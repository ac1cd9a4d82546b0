/* Clients that send the daemon rubbish, half a request or a flood. */
#include "tests/support/client.h"
#include "tests/support/random.h"
#include "tests/support/task.h"
#include "tests/support/users.h"
#include "tests/support/wire.h"

#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static void rubbish_and_half_requests_end_only_their_own_connection(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    static char bytes[2 * sizeof(struct control_request)];
    struct control_request whole = wire_request(CONTROL_DELETE, CHANNEL);
    const struct iovec packets[] = {
        { bytes, 1 },  { bytes, sizeof(whole) },      { bytes, sizeof(bytes) },
        { &whole, 4 }, { &whole, sizeof(whole) / 2 }, { &whole, sizeof(whole) - 1 },
    };
    payload_fill(bytes, sizeof(bytes), 1);
    int silent = wire_connect();
    for (size_t i = 0; i < COUNT_OF(packets); i++) {
        int socket = wire_connect();
        assert_system(writev(socket, &packets[i], 1));
        assert_int_equal(wire_receive(socket, NULL).status, -EPROTO);
        assert_int_equal(read(socket, bytes, 1), 0);
        close(socket);
    }
    send_words(open_producer(f->bus, CHANNEL), "still");
    expect_words(ends.in, "still");
    close(silent);
}

static void a_client_that_reads_no_replies_is_dropped_and_cleaned_up(void **state)
{
    struct fixture *f = *state;
    struct control_request request = wire_request(CONTROL_OPEN_CONSUMER, CHANNEL);
    int socket = wire_connect();
    while (send(socket, &request, sizeof(request), MSG_NOSIGNAL) > 0) {
    }
    assert_true(errno == EPIPE || errno == ECONNRESET);
    close(socket);
    wait_until(!channel_exists(f->bus, CHANNEL));
}

static void a_client_that_claims_the_highest_id_does_not_use_up_the_ids(void **state)
{
    struct fixture *f = *state;
    struct control_request hello = wire_request(CONTROL_HELLO, ""),
                           open = wire_request(CONTROL_OPEN_PRODUCER, CHANNEL);
    int fds[CONTROL_FDS_MAX], socket = wire_connect();
    hello.client = INT64_MAX;
    wire_send(socket, &hello);
    assert_ok(wire_receive(socket, NULL).status);
    wire_send(socket, &open);
    assert_ok(wire_receive(socket, fds).status);

    fixture_kill_daemon(f);
    fixture_start_daemon(f);
    assert_traffic_flows(open_ends(f->bus, NULL));
    close(fds[0]);
    close(fds[1]);
    close(socket);
}

#define FLOODING_CONNECTIONS 200

/* It stops when it has connected, and again when it has sent while the daemon was paused. */
static void flood_with_opens(void *last_id)
{
    int sockets[FLOODING_CONNECTIONS];
    struct control_request request = wire_request(CONTROL_OPEN_CONSUMER, "flooded");
    for (int i = 0; i < FLOODING_CONNECTIONS; i++) {
        wire_send(sockets[i] = wire_connect(), &request);
        *(uint64_t *)last_id = wire_receive(sockets[i], NULL).attachment;
    }
    raise(SIGSTOP);
    for (int i = 0; i < 3 * FLOODING_CONNECTIONS; i++)
        wire_send(sockets[i % FLOODING_CONNECTIONS], &request);
    raise(SIGSTOP);
    for (int i = 0; i < 3 * FLOODING_CONNECTIONS; i++)
        assert_ok(wire_receive(sockets[i % FLOODING_CONNECTIONS], NULL).status);
}

/* Ids are given out in order, so they show how much of the flood was served first. */
static void an_open_passes_the_flood_of_another_user(void **state)
{
    struct fixture *f = *state;
    uint64_t *last_id = shared_memory(sizeof(*last_id));
    start_for_other_users(f, SHARED_BUS);
    struct control_request request = wire_request(CONTROL_OPEN_PRODUCER, CHANNEL);
    int socket = wire_connect();
    struct child *flooder = fork_as(BOB, flood_with_opens, last_id);
    child_wait_stopped(flooder);
    child_pause(f->daemon);
    child_signal(flooder, SIGCONT);
    child_wait_stopped(flooder);
    wire_send(socket, &request);
    child_signal(f->daemon, SIGCONT);
    child_signal(flooder, SIGCONT);

    assert_in_range(wire_receive(socket, NULL).attachment - *last_id, 1, FLOODING_CONNECTIONS / 3);
    assert_int_equal(child_wait(flooder), 0);
    close(socket);
}

static void a_long_listing_lets_other_requests_in(void **state)
{
    struct fixture *f = *state;
    enum { CHANNELS = 300 };
    char name[16];
    for (int i = 0; i < CHANNELS; i++) {
        snprintf(name, sizeof(name), "c%03d", i);
        assert_ok(lanebus_channel_create(f->bus, name, NULL));
    }
    int lister = wire_connect(), deleter = wire_connect();
    struct control_request list = wire_request(CONTROL_STAT, ""),
                           delete = wire_request(CONTROL_DELETE, name);
    child_pause(f->daemon);
    wire_send(lister, &list);
    wire_send(deleter, &delete);
    child_signal(f->daemon, SIGCONT);
    assert_ok(wire_receive(deleter, NULL).status);
    assert_int_equal(wire_receive(lister, NULL).count, CHANNELS - 1);
    close(lister);
    close(deleter);
}

/* Each review of them takes many slices, and so does each move of the dead letters. */
static void a_mass_of_late_jobs_is_settled_whole(void **state)
{
    struct fixture *f = *state;
    enum { JOBS = 20000 };
    struct lanebus_message message;
    assert_ok(lanebus_channel_create(f->bus, CHANNEL,
                                     QUEUE(.max_deliveries = 1, .dead_letter = "morgue")));
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    struct lanebus_consumer *in =
        open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.manual_ack = 1));
    for (int i = 0; i < JOBS; i++) {
        send_words(out, "job");
        assert_ok(lanebus_receive(in, &message, 0));
    }
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.ack_timeout_ms = 1)));
    wait_until(stat_of(f->bus, CHANNEL).losses.dead_lettered == JOBS);
    assert_int_equal(stat_of(f->bus, "morgue").messages, JOBS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(rubbish_and_half_requests_end_only_their_own_connection),
        BUS_TEST(a_client_that_reads_no_replies_is_dropped_and_cleaned_up),
        BUS_TEST(a_client_that_claims_the_highest_id_does_not_use_up_the_ids),
        BARE_TEST(an_open_passes_the_flood_of_another_user),
        BUS_TEST(a_long_listing_lets_other_requests_in),
        BUS_TEST(a_mass_of_late_jobs_is_settled_whole),
    };
    return run_on_both_loops(tests);
}
