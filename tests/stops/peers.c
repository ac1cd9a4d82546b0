#include "tests/stops/peers.h"

#include "tests/stops/sleeper.h"
#include "tests/support/task.h"
#include "tests/support/wait.h"

#include <errno.h>
#include <inttypes.h>

enum { BURST = 6 };

/* The first is five laps of the arena. Each round with sleepers takes far longer. */
enum { ROUNDS = 50, ROUNDS_WITH_SLEEPERS = 8 };

static const struct scene *scene;
static struct lanebus *own_bus;
static struct lanebus_producer *producer, *blocking_producer;
static struct task *blocked_send;
static struct taker witness, laggard;
static struct sleeper sleepers[SLEEPERS_MAX];
static struct lanebus_consumer *dead_letters;
static struct lanebus_channel_stat at_start;

static struct lanebus_producer *open_impatient_producer(struct lanebus *bus)
{
    struct lanebus_producer *opened = open_producer(bus, CHANNEL);
    assert_ok(lanebus_producer_set_timeout(opened, 0));
    assert_ok(lanebus_producer_set_pipelined(opened, true));
    return opened;
}

void peers_open(struct lanebus *bus, const struct scene *played)
{
    scene = played;
    own_bus = bus;
    struct lanebus_settings settings = scene->settings;
    settings.size = sizeof(settings);
    settings.max_messages = CAPACITY;
    settings.max_bytes = CAPACITY * KIB;
    settings.max_producers = PRODUCERS_MAX;
    settings.senders = settings.max_senders = 2;
    assert_ok(lanebus_channel_create(bus, CHANNEL, &settings));
    if (settings.dead_letter[0])
        dead_letters = open_consumer_with(bus, DEAD_LETTERS, CONSUMER_OPTIONS(.settings = QUEUE()));

    struct lanebus_consumer_options options = { .subscription = scene->subscription };
    witness = taker_open(bus, options);
    if (scene->has_laggard)
        laggard = TAKER(bus, .lossy = 1);
    assert_true(scene->sleepers <= SLEEPERS_MAX);
    for (unsigned i = 0; i < scene->sleepers; i++) {
        options.direct_wake = i == 0;
        sleepers[i] = (struct sleeper){ .taker = taker_open(bus, options), .polls = i == 1 };
    }
    producer = open_impatient_producer(bus);
    if (scene->may_fill) {
        blocking_producer = open_producer(bus, CHANNEL);
        assert_ok(lanebus_producer_set_timeout(blocking_producer, LANEBUS_FOREVER));
    }
    at_start = stat_of(bus, CHANNEL);
}

struct parcel mixed_parcel(unsigned index)
{
    static const size_t sizes[BURST] = { SMALL, SMALL, MEDIUM, LARGE, SMALL, LARGE / 2 };
    static const int lanes[] = { MIDDLE_LANE, MIDDLE_LANE, HIGH_LANE, LOW_LANE, MIDDLE_LANE };
    return (struct parcel){ lanes[index % COUNT_OF(lanes)], sizes[index % BURST] };
}

void peers_close_producer(void)
{
    lanebus_producer_close(&producer);
    wait_until(stat_of(own_bus, CHANNEL).producers == 1);
}

static void send_parcel(struct parcel parcel)
{
    if (!producer)
        producer = open_impatient_producer(own_bus);
    int result = book_send(producer, parcel);
    if (result != -EAGAIN || !scene->may_fill)
        assert_ok(result);
}

static void send_small(unsigned count, int64_t ttl_ms)
{
    while (count-- > 0)
        send_parcel((struct parcel){ MIDDLE_LANE, SMALL, ttl_ms });
}

void peers_send_one(void)
{
    send_small(1, 0);
}

void peers_send_mixed(void)
{
    static unsigned sent;
    for (unsigned i = 0; i < BURST; i++)
        send_parcel(mixed_parcel(sent++));
}

void peers_send_expiring(void)
{
    send_small(3, 1);
    let_time_pass(12 * MILLISECOND); /* expiry goes by the kernel's tick */
}

void peers_overflow(void)
{
    send_small(CAPACITY + BURST, 0);
}

void peers_send_quiet_run(void)
{
    send_small(QUIET_RUN, 0);
}

static int send_when_there_is_room(void *unused)
{
    (void)unused;
    return book_send(blocking_producer, (struct parcel){ MIDDLE_LANE, SMALL });
}

void peers_block_on_full_channel(void)
{
    peers_overflow();
    peers_drain();
    blocked_send = task_start_blocked(send_when_there_is_room, NULL);
}

static bool is_shared(void)
{
    return scene->subscription || scene->settings.kind == LANEBUS_QUEUE;
}

/* The witness leaves the jobs to sleeping workers, to show that those are woken. */
void peers_drain(void)
{
    if (!is_shared() || !sleepers[0].task)
        taker_drain(&witness);
}

void peers_fall_asleep(void)
{
    for (unsigned i = 0; i < scene->sleepers; i++)
        sleeper_settle(&sleepers[i]);
}

static bool all_have_seen(uint32_t first, uint32_t end)
{
    peers_drain();
    for (unsigned i = 0; i < scene->sleepers; i++)
        if (!taker_has_seen(&sleepers[i].taker, first, end))
            return false;
    return taker_has_seen(&witness, first, end);
}

void peers_exchange(void)
{
    peers_fall_asleep();
    peers_drain();
    uint32_t first = book_end();
    peers_send_mixed();
    uint32_t end = book_end();
    wait_until(all_have_seen(first, end));
}

void peers_go_on(void)
{
    peers_drain();
    if (!is_shared())
        taker_check_transactions(&witness);
    for (int round = scene->sleepers ? ROUNDS_WITH_SLEEPERS : ROUNDS; round > 0; round--)
        peers_exchange();
    peers_fall_asleep();
}

bool peers_are_alone(struct lanebus *bus)
{
    struct lanebus_channel_stat now = stat_of(bus, CHANNEL);
    return now.producers + !producer == at_start.producers && now.consumers == at_start.consumers &&
           now.subscription_count == at_start.subscription_count;
}

static bool is_empty(struct lanebus *bus)
{
    peers_drain();
    return stat_of(bus, CHANNEL).messages == 0;
}

void peers_finish_work(struct lanebus *bus, bool daemon_was_killed)
{
    if (blocked_send)
        assert_ok(task_finish(blocked_send));
    blocked_send = NULL;
    peers_fall_asleep();
    wait_until(is_empty(bus));
    for (struct lanebus_message message;
         dead_letters && lanebus_receive(dead_letters, &message, 0) == 0;)
        takers_enter_dead_letter(&message, daemon_was_killed);
}

static void close_taker(struct taker *taker, const struct lanebus_channel_stat *stat)
{
    taker_drain(taker);
    taker_check_account(taker, stat);
    taker_close(taker);
}

void peers_close(struct lanebus *bus)
{
    assert_ok(lanebus_flush(producer, PATIENCE));
    if (scene->settings.confirm) {
        int result = lanebus_wait_acknowledged(producer, PATIENCE, NULL, NULL);
        check(result == 0 || result == -ECOMM, "%s", lanebus_last_error());
    }
    for (unsigned i = 0; i < scene->sleepers; i++)
        sleeper_stop(&sleepers[i]);
    taker_drain(&witness);
    if (!is_shared())
        taker_check_transactions(&witness);

    struct lanebus_channel_stat stat = stat_of(bus, CHANNEL);
    book_check_stat(&stat);
    uint64_t missed = taker_least_missed(&witness),
             explained = stat.losses.discarded + stat.losses.evicted + stat.losses.expired;
    check(missed <= (scene->loses ? explained : 0),
          "the witness missed %" PRIu64 " messages, and stat explains %" PRIu64, missed, explained);

    close_taker(&witness, &stat);
    if (scene->has_laggard)
        close_taker(&laggard, &stat);
    for (unsigned i = 0; i < scene->sleepers; i++)
        close_taker(&sleepers[i].taker, &stat);
    lanebus_consumer_close(&dead_letters);
    lanebus_producer_close(&producer);
    lanebus_producer_close(&blocking_producer);
}
