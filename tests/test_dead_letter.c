/* Jobs that use up max-deliveries on a channel with a dead-letter channel. */
#include "tests/support/random.h"
#include "tests/support/work.h"

#include <errno.h>
#include <string.h>

#define MORGUE "morgue"

static struct lanebus_producer *create_with_a_morgue(struct lanebus *bus)
{
    return work_create(bus, SETTINGS(.max_deliveries = 1, .dead_letter = MORGUE));
}

static void wait_until_moved(struct lanebus *bus, uint64_t count)
{
    wait_until(stat_of(bus, CHANNEL).losses.dead_lettered == count);
    assert_int_equal(stat_of(bus, CHANNEL).messages, 0);
    expect_counts(bus, .parked = 0);
}

static void wait_until_logged(struct fixture *f, const char *cause)
{
    wait_until(strstr(output_read(&f->daemon->err), cause));
    assert_contains(f->daemon->err.text, "\"" CHANNEL "\" stay parked", "\"" MORGUE "\"");
}

static void a_dead_letter_keeps_its_payload_properties_and_priority_in_a_new_queue(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = create_with_a_morgue(f->bus);
    struct lanebus_properties *properties = new_properties();
    assert_ok(lanebus_properties_set_int(properties, "order", 17));
    assert_ok(send_text(out, "poison", QOS(.priority = 7, .properties = properties)));
    lanebus_properties_free(&properties);
    assert_ok(send_payload(out, MIB, 1));
    struct lanebus_consumer *worker = open_worker(f->bus);
    refuse_job(worker, "poison", 1);
    expect_payload(worker, MIB, 1);
    lanebus_consumer_close(&worker);
    wait_until_moved(f->bus, 2);

    assert_int_equal(settings_of(f->bus, MORGUE).kind, LANEBUS_QUEUE);
    assert_false(stat_of(f->bus, MORGUE).is_static);
    struct lanebus_consumer *coroner = open_consumer(f->bus, MORGUE);
    struct lanebus_message letter = expect_delivery(coroner, "poison", 1);
    assert_int_equal(letter.priority, 7);
    assert_property(&letter, "order", "17");
    expect_payload(coroner, MIB, 1);
    expect_nothing(coroner);
    lanebus_consumer_close(&coroner);
    wait_until(!channel_exists(f->bus, MORGUE));
}

static void a_job_stays_parked_while_the_dead_letter_channel_is_full(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, MORGUE, QUEUE(.max_messages = 1)));
    send_words(open_producer(f->bus, MORGUE), "fills");
    send_words(create_with_a_morgue(f->bus), "poison");
    park_job(f->bus, "poison");
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.dead_lettered, 0);
    wait_until_logged(f, "it is full");
    struct lanebus_consumer *coroner = open_consumer(f->bus, MORGUE);
    expect_text(coroner, "fills");
    expect_text(coroner, "poison");
    wait_until_moved(f->bus, 1);
    expect_nothing(coroner);
}

static void a_job_stays_parked_while_nobody_hears_the_dead_letter_topic(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, MORGUE, NULL));
    send_words(create_with_a_morgue(f->bus), "poison");
    park_job(f->bus, "poison");
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.dead_lettered, 0);
    wait_until_logged(f, "nobody hears it");
    expect_text(open_consumer(f->bus, MORGUE), "poison");
    wait_until_moved(f->bus, 1);
}

static void a_job_that_is_too_large_is_logged_once_and_holds_up_no_other(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, MORGUE, QUEUE(.max_bytes = 4096)));
    struct lanebus_producer *out = create_with_a_morgue(f->bus);
    assert_ok(send_payload(out, 2000, 1));
    struct lanebus_consumer *worker = open_worker(f->bus);
    expect_payload(worker, 2000, 1);
    lanebus_consumer_close(&worker);
    wait_until_logged(f, "max-bytes");

    send_words(out, "small");
    refuse_job(open_worker(f->bus), "small", 1);
    expect_text(open_consumer(f->bus, MORGUE), "small");
    expect_counts(f->bus, .parked = 1);
    assert_null(strstr(strstr(output_read(&f->daemon->err), "stay parked") + 1, "stay parked"));
}

static void a_job_stays_parked_while_the_dead_letter_channel_has_max_producers(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, MORGUE, QUEUE(.max_producers = 1)));
    open_producer(f->bus, MORGUE);
    send_words(create_with_a_morgue(f->bus), "poison");
    park_job(f->bus, "poison");
    wait_until_logged(f, "max-producers");
}

static void a_channel_cannot_be_its_own_dead_letter_channel(void **state)
{
    struct fixture *f = *state;
    const struct lanebus_settings *circular = QUEUE(.dead_letter = CHANNEL);
    assert_error(lanebus_channel_create(f->bus, CHANNEL, circular), -EINVAL, "dead-letter");
    assert_false(channel_exists(f->bus, CHANNEL));
    create_with_a_morgue(f->bus);
    assert_error(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.dead_letter = CHANNEL)), -EINVAL,
                 "dead-letter");
    assert_error(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.dead_letter = "two\nlines")),
                 -EINVAL, "dead-letter");
    assert_string_equal(settings_of(f->bus, CHANNEL).dead_letter, MORGUE);
}

static void jobs_are_parked_again_once_the_setting_is_cleared(void **state)
{
    struct fixture *f = *state;
    send_words(create_with_a_morgue(f->bus), "poison");
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.stated = LANEBUS_SET_DEAD_LETTER)));
    assert_string_equal(settings_of(f->bus, CHANNEL).dead_letter, "");
    park_job(f->bus, "poison");
    assert_false(channel_exists(f->bus, MORGUE));
}

static void
a_dead_letter_keeps_its_time_and_process_and_gets_the_ttl_of_its_new_channel(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, MORGUE, QUEUE()));
    struct lanebus_producer *out = create_with_a_morgue(f->bus);
    assert_ok(lanebus_producer_set_hints(out, LANEBUS_HINT_PRECISE_TIME));
    assert_ok(send_text(out, "poison", QOS(.ttl_ms = 3600000)));
    struct lanebus_consumer *worker = open_worker(f->bus);
    struct lanebus_message job = expect_text(worker, "poison");
    assert_ok(lanebus_give_back(worker, &job));
    struct lanebus_message letter = expect_text(open_consumer(f->bus, MORGUE), "poison");
    assert_int_equal(letter.time_ns, job.time_ns);
    assert_int_equal(letter.sender_pid, job.sender_pid);
    assert_int_equal(letter.sender_uid, job.sender_uid);
    assert_int_equal(letter.expiry_ns, LANEBUS_FOREVER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_dead_letter_keeps_its_payload_properties_and_priority_in_a_new_queue),
        BUS_TEST(a_job_stays_parked_while_the_dead_letter_channel_is_full),
        BUS_TEST(a_job_stays_parked_while_nobody_hears_the_dead_letter_topic),
        BUS_TEST(a_job_that_is_too_large_is_logged_once_and_holds_up_no_other),
        BUS_TEST(a_job_stays_parked_while_the_dead_letter_channel_has_max_producers),
        BUS_TEST(a_channel_cannot_be_its_own_dead_letter_channel),
        BUS_TEST(jobs_are_parked_again_once_the_setting_is_cleared),
        BUS_TEST(a_dead_letter_keeps_its_time_and_process_and_gets_the_ttl_of_its_new_channel),
    };
    return run_on_default_loop(tests);
}
