/* `make flood-times`, as root: how long one user's open takes while another misbehaves. */
#include "tests/support/client.h"
#include "tests/support/users.h"
#include "tests/support/wire.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SAMPLES     2000
#define CONNECTIONS 250
#define CHANNELS    1024

static void use_up_the_quota(void)
{
    struct lanebus *bus = connect_bus();
    for (int i = 0; i < CHANNELS; i++) {
        char name[16];
        snprintf(name, sizeof(name), "c%d", i);
        assert_ok(
            lanebus_channel_create(bus, name, SETTINGS(.max_bytes = MIB, .max_producers = 4)));
    }
}

static _Noreturn void flood(struct control_request request)
{
    int sockets[CONNECTIONS];
    for (int i = 0; i < CONNECTIONS; i++)
        wire_send(sockets[i] = wire_connect(), &request);
    raise(SIGSTOP);
    for (int i = 0;; i = (i + 1) % CONNECTIONS) {
        struct control_request close = wire_request(CONTROL_CLOSE, "");
        close.attachment = wire_receive(sockets[i], NULL).attachment;
        wire_send(sockets[i], &close);
        wire_send(sockets[i], &request);
    }
}

static void rest(void *argument)
{
    (void)argument;
    raise(SIGSTOP);
    pause();
}

static void stall(void *argument)
{
    for (int i = 0; i < CONNECTIONS; i++) {
        int socket = wire_connect();
        if (i % 2)
            assert_system(send(socket, "lane", 4, MSG_NOSIGNAL));
    }
    rest(argument);
}

static void open_and_close(void *argument)
{
    (void)argument;
    flood(wire_request(CONTROL_OPEN_PRODUCER, "mine"));
}

static void ask_past_the_quota(void *argument)
{
    (void)argument;
    use_up_the_quota();
    flood(wire_request(CONTROL_OPEN_PRODUCER, "mine"));
}

static void list_channels(void *argument)
{
    (void)argument;
    use_up_the_quota();
    struct lanebus *bus = connect_bus();
    raise(SIGSTOP);
    for (struct lanebus_stat *stat;; free(stat))
        assert_ok(lanebus_stat(bus, NULL, &stat));
}

static void connect_and_hang_up(void *argument)
{
    (void)argument;
    raise(SIGSTOP);
    for (;;)
        close(wire_connect());
}

static void open_many_and_die(void *argument)
{
    (void)argument;
    raise(SIGSTOP);
    for (;; wait(NULL)) {
        if (fork() != 0)
            continue;
        struct lanebus *bus;
        struct lanebus_consumer *in;
        if (lanebus_connect(NULL, &bus) == 0)
            while (lanebus_consumer_open(bus, "mine", NULL, &in) == 0) {
            }
        _exit(0);
    }
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void time_opens(void *title)
{
    static int64_t times[SAMPLES];
    struct lanebus *bus = connect_bus();
    open_consumer(bus, CHANNEL);
    for (int i = 0; i < SAMPLES; i++) {
        let_time_pass(MILLISECOND);
        int64_t start = lanebus_now();
        struct lanebus_producer *out = open_producer(bus, CHANNEL);
        times[i] = lanebus_now() - start;
        lanebus_producer_close(&out);
    }
    qsort(times, SAMPLES, sizeof(*times), compare_times);
    const int64_t median = times[SAMPLES / 2], p99 = times[SAMPLES * 99 / 100];
    printf("%-40s p50 %5.2f ms   p99 %5.2f ms   max %5.2f ms\n", (const char *)title,
           (double)median / MILLISECOND, (double)p99 / MILLISECOND,
           (double)times[SAMPLES - 1] / MILLISECOND);
    fflush(stdout);
}

static void time_opens_beside_each_nuisance(void **state)
{
    static const struct {
        const char *title;
        void (*body)(void *);
    } nuisances[] = {
        { "does nothing", rest },
        { "stalls 250 connections", stall },
        { "opens and closes on 250 connections", open_and_close },
        { "asks past its quota on 250 connections", ask_past_the_quota },
        { "lists its 1,024 channels", list_channels },
        { "connects and hangs up", connect_and_hang_up },
        { "opens 1,024 consumers and dies", open_many_and_die },
    };
    for (size_t i = 0; i < COUNT_OF(nuisances); i++) {
        start_for_other_users(*state, "[daemon]\nusers = *\n");
        struct child *nuisance = fork_as(BOB, nuisances[i].body, NULL);
        child_wait_stopped(nuisance);
        child_signal(nuisance, SIGCONT);
        run_as(ALICE, time_opens, (void *)nuisances[i].title);
        child_kill(nuisance);
        fixture_power_off(*state);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { BARE_TEST(time_opens_beside_each_nuisance) };
    return run_on_default_loop(tests);
}
