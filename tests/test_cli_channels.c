/* lanebus create, set, delete, list and stat. */
#include "tests/test_cli.h"

static void create_states_the_settings_and_may_be_repeated(void **state)
{
    RUN(0, "create", CHANNEL, "--order", "fifo", "--max-bytes", "2MiB", "--priority", "0");
    RUN(0, "create", CHANNEL, "--order", "fifo");
    assert_contains(RUN(1, "create", CHANNEL, "--order", "any")->err.text, "order", "fifo", "any");

    struct lanebus_settings settings = settings_of(bus_of(state), CHANNEL);
    assert_int_equal(settings.order, LANEBUS_ORDER_FIFO);
    assert_int_equal(settings.max_bytes, 2 * MIB);
    assert_int_equal(settings.priority, 0);
    assert_true(stat_of(bus_of(state), CHANNEL).is_static);
}

static void set_changes_all_the_settings_or_none(void **state)
{
    RUN(0, "create", CHANNEL);
    RUN(0, "set", CHANNEL, "--ttl", "1.5s");
    assert_contains(RUN(1, "set", CHANNEL, "--ttl", "0", "--order", "fifo")->err.text, "order");
    assert_int_equal(settings_of(bus_of(state), CHANNEL).ttl_ms, 1500);
}

static void a_deleted_channel_is_missing_for_every_command(void **state)
{
    RUN(0, "create", CHANNEL);
    RUN(0, "delete", CHANNEL);
    assert_contains(RUN(1, "delete", CHANNEL)->err.text, CHANNEL);
    assert_contains(RUN(1, "set", CHANNEL, "--ttl", "1s")->err.text, CHANNEL);
    assert_contains(RUN(1, "stat", CHANNEL)->err.text, CHANNEL);
    assert_false(channel_exists(bus_of(state), CHANNEL));
}

/* Leaves one unheard message, and three waiting for a consumer labelled "viewer". */
static void build_backlog(struct lanebus *bus)
{
    assert_ok(lanebus_channel_create(bus, CHANNEL, SETTINGS(.ttl_ms = 3600000)));
    struct lanebus_producer *out = open_producer(bus, CHANNEL);
    assert_result(send_text(out, "lost", NULL), LANEBUS_UNHEARD);
    open_consumer_with(bus, CHANNEL, CONSUMER_OPTIONS(.label = "viewer"));
    send_words(out, "a9 b2 c2");
}

static void list_has_a_line_for_each_channel(void **state)
{
    build_backlog(bus_of(state));
    RUN(0, "pub", "a b", "--queue", "first", "second");
    expect_text(open_consumer(bus_of(state), "a b"), "first");
    wait_until(stat_of(bus_of(state), "a b").producers == 0);
    assert_string_equal(
        RUN(0, "list")->out.text,
        "KIND  LIFETIME PRODUCERS CONSUMERS   STORED   HELD PARKED        SENT     LOST  NAME\n"
        "queue dynamic          0         1        2      1      0           2        0  a b\n"
        "topic static           1         1        3      0      0           3        1  events\n");
}

static void list_in_json_keeps_a_name_that_is_not_utf8(void **state)
{
    assert_string_equal(RUN(0, "list", "--json")->out.text, "[]\n");
    open_consumer(bus_of(state), "a\"é");
    open_consumer(bus_of(state), "b\377");

    json_t *list = parse_json(RUN(0, "list", "--json")->out.text);
    const char *text = NULL, *hex = NULL;
    assert_json(list, "[{s:s}, {s:s}!]", "name", &text, "name_hex", &hex);
    assert_string_equal(text, "a\"é");
    assert_string_equal(hex, "62ff");
    json_decref(list);
}

static void stat_shows_settings_lanes_losses_and_subscriptions(void **state)
{
    build_backlog(bus_of(state));
    char process[32];
    snprintf(process, sizeof process, "pid %d, holds 0", getpid());
    assert_contains(RUN(0, "stat", CHANNEL)->out.text, "stored         3 (6B)\n",
                    "when-full      block\n", "ttl            1h\n",
                    "priority 9     1\n  priority 2     2\n", "unheard        1 ",
                    "NAME\n  own           3 ", process, ": viewer\n");
}

static void stat_in_json_has_the_same_figures(void **state)
{
    build_backlog(bus_of(state));
    const char *text = RUN(0, "stat", CHANNEL, "--json")->out.text;
    assert_contains(text, "\"depth\":[0,0,2,0,0,0,0,0,0,1]", "\"unheard\":1,", "\"ttl\":3600000,",
                    "\"when-full\":\"block\"", "\"label\":\"viewer\"", "\"backlog\":3,");

    json_t *stat = parse_json(text);
    const char *id = NULL;
    json_int_t age = -1;
    int pid = 0;
    assert_json(stat, "{s:[{s:[{s:s, s:i}!], s:I}!]}", "subscriptions", "consumers", "id", &id,
                "pid", &pid, "oldest_age_ns", &age);
    assert_int_equal(pid, getpid());
    assert_in_range(age, 0, PATIENCE);
    json_decref(stat);
}

static void stat_shows_a_named_subscription_with_its_held_and_parked_messages(void **state)
{
    struct lanebus *bus = bus_of(state);
    RUN(0, "create", CHANNEL, "--max-deliveries", "1");
    struct lanebus_consumer *in = open_consumer_with(
        bus, CHANNEL, CONSUMER_OPTIONS(.subscription = "audit", .label = "clerk", .manual_ack = 1));
    send_words(open_producer(bus, CHANNEL), "a b c d e f");
    refuse_job(in, "a", 1);
    expect_text(in, "b");
    expect_text(in, "c");
    wait_until(subscription_named(bus, "audit").parked == 1);

    assert_contains(RUN(0, "stat", CHANNEL)->out.text, "kind           topic\n",
                    "named         3        2        1 ", "  audit\n", "holds 2", ": clerk\n",
                    "purged         0 ", "dead_lettered  0 ");
    assert_contains(RUN(0, "stat", CHANNEL, "--json")->out.text, "\"kind\":\"topic\"",
                    "{\"name\":\"audit\",\"shared\":true,",
                    "\"backlog\":3,\"held\":2,\"parked\":1,", "[{\"label\":\"clerk\",");
}

static void stat_shows_the_blocks_of_the_sender_threads(void **state)
{
    RUN(0, "create", CHANNEL, "--senders", "2", "--max-senders", "2");
    for (int i = 0; i < 32; i++)
        open_consumer(bus_of(state), CHANNEL);
    wait_until(stat_of(bus_of(state), CHANNEL).senders == 2);
    assert_contains(RUN(0, "stat", CHANNEL)->out.text, "block 0        16 consumers\n",
                    "block 1        16 consumers\n", ", block 1: ");
    assert_contains(RUN(0, "stat", CHANNEL, "--json")->out.text, "\"blocks\":[16,16]",
                    "\"block\":1,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(create_states_the_settings_and_may_be_repeated),
        BUS_TEST(set_changes_all_the_settings_or_none),
        BUS_TEST(a_deleted_channel_is_missing_for_every_command),
        BUS_TEST(list_has_a_line_for_each_channel),
        BUS_TEST(list_in_json_keeps_a_name_that_is_not_utf8),
        BUS_TEST(stat_shows_settings_lanes_losses_and_subscriptions),
        BUS_TEST(stat_in_json_has_the_same_figures),
        BUS_TEST(stat_shows_a_named_subscription_with_its_held_and_parked_messages),
        BUS_TEST(stat_shows_the_blocks_of_the_sender_threads),
    };
    return run_on_default_loop(tests);
}
