/* The demo: a sender and a receiver, in two processes, play three scenes and check each claim.
 * The sender writes to the channel "there" and reads "back". An empty message ends a scene. */
#include <err.h>
#include <lanebus.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_NS     INT64_C(10000000000)
#define MEASURE_NS      500000000
#define BACKLOG         10000
#define READING_TTL_MS  50
#define BUSY_MS         200
#define ROUND_TRIPS_MAX 1000000

struct side {
    struct lanebus *bus;
    struct lanebus_producer *out;
    struct lanebus_consumer *in;
};

struct numbered {
    uint64_t number;
    char padding[56];
};

static void must(int result)
{
    if (result != 0)
        errx(1, "a call returned %d: %s", result, lanebus_last_error());
}

static void expect(bool holds, const char *claim)
{
    if (!holds)
        errx(1, "FAILED: expected %s", claim);
}

static struct side join(const char *outgoing, const char *incoming)
{
    struct side side;
    must(lanebus_connect(NULL, &side.bus));
    must(lanebus_consumer_open(side.bus, incoming, NULL, &side.in));
    must(lanebus_producer_open(side.bus, outgoing, NULL, &side.out));
    must(lanebus_producer_wait_consumers(side.out, 1, PATIENCE_NS));
    return side;
}

static void say(struct side side, const char *text, int priority, int64_t ttl_ms)
{
    must(lanebus_send_with(side.out, text, strlen(text),
                           &(struct lanebus_qos){ .priority = priority, .ttl_ms = ttl_ms }));
}

static struct lanebus_message next(struct side side)
{
    struct lanebus_message message;
    expect(lanebus_receive(side.in, &message, PATIENCE_NS) == 0, "a message from the other side");
    return message;
}

static bool says(struct lanebus_message message, const char *text)
{
    return message.size == strlen(text) && memcmp(message.data, text, message.size) == 0;
}

static void send_backlog(struct side side)
{
    puts("\n1. Priority and expiry. While the receiver is busy, the sender sends:");
    for (int i = 0; i < BACKLOG; i++)
        say(side, "routine log line", 4, 0);
    printf("     %5d x \"routine log line\"   priority 4\n", BACKLOG);
    say(side, "sensor reading", 6, READING_TTL_MS);
    printf("         1 x \"sensor reading\"     priority 6, good for %d ms\n", READING_TTL_MS);
    say(side, "EMERGENCY STOP", 9, 0);
    printf("         1 x \"EMERGENCY STOP\"     priority 9\n");
    say(side, "", 0, 0);
}

static void receive_backlog(struct side side)
{
    printf("   %d ms later the receiver gets:\n", BUSY_MS);
    expect(says(next(side), "EMERGENCY STOP"), "the urgent message first");
    printf("         1 x \"EMERGENCY STOP\"     first, though it was sent last\n");

    int routine = 0;
    for (struct lanebus_message message; (message = next(side)).size > 0; routine++)
        expect(says(message, "routine log line"), "no stale reading");
    expect(routine == BACKLOG, "the whole backlog");
    printf("     %5d x \"routine log line\"   all of them\n", routine);
    expect(lanebus_consumer_missed(side.in) == 1, "one message counted as missed");
    printf(
        "         0 x \"sensor reading\"     it expired, and the receiver is told it missed 1\n");
    say(side, "", 0, 0);
}

static int compare_times(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static void time_round_trips(struct side side)
{
    static int64_t times[ROUND_TRIPS_MAX];
    size_t count = 0;
    puts("\n2. Latency. A 64-byte message goes to the other process and back:");
    for (int64_t now = lanebus_now(), end = now + MEASURE_NS;
         now < end && count < ROUND_TRIPS_MAX;) {
        int64_t start = now;
        struct numbered ping = { .number = count };
        must(lanebus_send(side.out, &ping, sizeof ping));
        expect(((const struct numbered *)next(side).data)->number == count, "the same one back");
        now = lanebus_now();
        times[count++] = now - start;
    }
    say(side, "", 0, 0);
    next(side); /* or the next scene's messages, with their higher priority, could overtake that */

    qsort(times, count, sizeof *times, compare_times);
    size_t median = count / 2, p99 = count * 99 / 100;
    printf("     median %.2f us, 99%% within %.2f us, over %zu round trips\n",
           (double)times[median] / 1e3, (double)times[p99] / 1e3, count);
}

static void echo(struct side side)
{
    for (struct lanebus_message message; (message = next(side)).size > 0;)
        must(lanebus_send(side.out, message.data, message.size));
    say(side, "", 0, 0);
}

static void time_stream(struct side side)
{
    puts("\n3. Throughput. 64-byte messages stream one way, one call each:");
    struct numbered message = { 0 };
    int64_t start = lanebus_now();
    /* The clock costs more than a send, so read it seldom. */
    for (; message.number % 4096 != 0 || lanebus_now() - start < MEASURE_NS; message.number++)
        must(lanebus_send(side.out, &message, sizeof message));
    say(side, "", 0, 0);

    expect(*(const uint64_t *)next(side).data == message.number, "every message to arrive");
    printf("     %.1f million a second; all %llu arrived, in order\n",
           (double)message.number * 1e3 / (double)(lanebus_now() - start),
           (unsigned long long)message.number);
}

static void count_stream(struct side side)
{
    uint64_t count = 0;
    for (struct lanebus_message message; (message = next(side)).size > 0; count++)
        expect(((const struct numbered *)message.data)->number == count, "the order of sending");
    must(lanebus_send(side.out, &count, sizeof count));
}

static void play_receiver(int busy_until_closed)
{
    struct side side = join("back", "there");
    expect(read(busy_until_closed, &(char){ 0 }, 1) == 0, "the sender's cue");
    receive_backlog(side);
    echo(side);
    count_stream(side);
    lanebus_close(&side.bus);
}

static void play_sender(pid_t receiver, int cue)
{
    struct side side = join("there", "back");
    printf("lanebus demo: process %d sends to process %d through shared memory.\n", getpid(),
           receiver);
    send_backlog(side);
    usleep(BUSY_MS * 1000);
    close(cue);
    next(side); /* the receiver has had its say */
    time_round_trips(side);
    time_stream(side);
    lanebus_close(&side.bus);

    int status = 0;
    expect(waitpid(receiver, &status, 0) == receiver && status == 0, "the receiver to end well");
    puts("\nEvery check passed. `make bench` measures with more care, beside other transports.");
}

int main(void)
{
    setlinebuf(stdout); /* two processes print in turn */
    int cue[2];
    pid_t receiver = pipe(cue) < 0 ? -1 : fork();
    if (receiver < 0)
        err(1, "cannot start the receiver");
    if (receiver > 0) {
        play_sender(receiver, cue[1]);
    } else {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(cue[1]);
        play_receiver(cue[0]);
    }
}
