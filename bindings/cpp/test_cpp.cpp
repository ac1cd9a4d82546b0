/* The C++ interface, on a real bus. It is one file, so that the header is compiled once. */
#include "bindings/cpp/support.hpp"

#include <array>
#include <atomic>
#include <limits>

namespace
{

struct alignas(16) point {
    int x, y;
};

struct alignas(32) too_aligned {
    char byte;
};

template <class T> constexpr bool has_channel = requires(lb::bus bus)
{
    bus.producer<T>("c");
};
static_assert(has_channel<point> && !has_channel<too_aligned>);
static_assert(!has_channel<std::string> && !has_channel<char *>);

template <class... T>
constexpr bool move_only = ((std::is_nothrow_move_constructible_v<T> &&
                             std::is_nothrow_move_assignable_v<T> &&
                             !std::is_copy_constructible_v<T>)&&...);
static_assert(
    move_only<lb::bus, lb::producer, lb::typed_producer<point>, lb::consumer,
              lb::typed_consumer<point>, lb::consumer_set, lb::properties, lb::statistics>);
static_assert(!std::is_convertible_v<std::vector<int>, lb::payload>);

static_assert(lb::duration(std::chrono::hours::max()) == lb::forever);
static_assert(lb::duration(std::chrono::duration<uint64_t, std::nano>::max()) == lb::forever);
static_assert(lb::duration(std::chrono::duration<double>(1e300)) == lb::forever);
static_assert(lb::duration(std::chrono::hours::min()) == std::chrono::nanoseconds::min());
static_assert(lb::duration(std::chrono::duration<int, std::pico>(1)) == 1ns);
static_assert(lb::duration(1.5s) == 1500ms);
static_assert(lb::detail::limit_ms(1ns) == 1 && lb::detail::limit_ms(lb::forever) == 0);

void failures_are_exceptions_with_the_librarys_text(void **)
{
    assert_throws(lb::bus(), ECONNREFUSED, "no daemon");
    assert_throws(lb::check_name(""), EINVAL, "name");
    assert_throws(lb::check_name(std::string_view("a\0b", 3)), EINVAL, "NUL");
    lb::check_name(std::string_view("a\n", 1));
    assert_true(lb::duration::parse("1.5s") == 1500ms);
    assert_throws(lb::duration::parse("soon"), EINVAL, "soon");
    using seconds = std::chrono::duration<double>;
    assert_throws(lb::duration(seconds(std::numeric_limits<double>::quiet_NaN())), EINVAL,
                  "not a number");
}

void handles_outlive_their_bus_and_close_when_replaced(void **)
{
    lb::consumer in;
    lb::producer out;
    {
        lb::bus bus;
        in = bus.consumer("c");
        out = bus.producer("c");
    }
    lb::producer moved = std::move(out);
    assert_true(moved && !out); // NOLINT(bugprone-use-after-move,*.Move)
    assert_stored(moved.send("hello"));
    const lb::message received = in.receive();
    assert_true(received.string() == "hello" && received.sender == moved.id());
    assert_true(in.channel() == "c" && moved.channel() == "c");

    in = lb::bus().consumer("other");
    wait_until(moved.send("anyone?") == lb::outcome::unheard);
}

void routine_outcomes_are_values(void **)
{
    lb::bus bus;
    auto out = bus.producer("c", { .settings = { .max_messages = 1 } });
    assert_true(out.send("a") == lb::outcome::unheard);
    assert_false(out.wait_consumers(1, 0s));
    auto in = bus.consumer("c");
    assert_true(out.wait_consumers(1, patience));
    assert_false(in.try_receive() || in.receive(1us) || in.receive(-1s));
    assert_false(in.receive_until(std::chrono::steady_clock::time_point::min()).has_value());
    const auto deadline = std::chrono::steady_clock::now() + 2ms;
    assert_true(!in.receive_until(deadline) && std::chrono::steady_clock::now() >= deadline);

    out.set_timeout(0s);
    assert_stored(out.send("a"));
    assert_true(is_readable(in.fd()));
    assert_true(out.send("b") == lb::outcome::no_room);
    auto refused = out.reserve(1);
    assert_true(!refused && refused.commit() == lb::outcome::no_room);
    assert_throws(refused.bytes(), EINVAL, "no room");
    bus.change_channel("c", { .when_full = lb::when_full::newest });
    assert_true(out.send("b") == lb::outcome::discarded);
    bus.change_channel("c", { .when_full = lb::when_full::reject });
    assert_true(out.send("b") == lb::outcome::rejected);

    assert_true(next_string(in) == "a");
    in.interrupt();
    assert_throws(in.receive(), EINTR, "interrupt");
    bus.delete_channel("c");
    assert_throws(out.send("c"), EIDRM, "deleted");
}

void what_a_qos_leaves_out_is_the_producers(void **)
{
    lb::bus bus;
    auto in = bus.consumer("c", { .settings = { .priority = 2 } });
    auto out = bus.producer("c");
    assert_stored(out.send("a", { .ttl = 1h }));
    assert_int_equal(in.receive().priority, 2);
    out.set_priority(7);
    out.set_ttl(1500us);
    assert_true(out.qos().priority == 7 && out.qos().ttl == lb::duration(2ms));
    assert_stored(out.send("b", { .priority = 0, .ttl = lb::forever }));
    assert_int_equal(in.receive().priority, 0);
    assert_throws(out.send("c", { .priority = 10 }), EINVAL, "priority");
    assert_throws(out.send("c", { .ttl = -1ns }), EINVAL, "");
    out.set_delivery_mode(lb::delivery_mode::transient);
    assert_throws(out.send("c", { .delivery_mode = lb::delivery_mode::persistent }), ENOTSUP,
                  "persist");
}

void an_unbound_send_with_a_priority_stays_persistent(void **state)
{
    lb::bus().create_channel("c", { .kind = lb::kind::queue, .persist = lb::persist::all });
    {
        auto out = lb::bus().unbound_producer();
        assert_stored(out.send_to("c", "kept", { .priority = 1 }));
        out.set_delivery_mode(lb::delivery_mode::transient);
        assert_stored(out.send_to("c", "lost", { .priority = 9 }));
    }
    fixture_reboot(static_cast<fixture *>(*state));
    auto in = lb::bus().consumer("c");
    assert_true(next_string(in) == "kept");
}

void batches_and_parts_keep_their_order(void **)
{
    lb::bus bus;
    auto in = bus.consumer("c");
    auto out = bus.producer("c");
    const std::vector<unsigned char> vector{ 'c' };
    const std::string string = "b";
    const lb::payload parts[] = { "a", string, vector };
    assert_int_equal(out.send_batch(parts).stored, 3);
    assert_stored(out.send_gather(parts));

    std::array<lb::message, 8> room;
    std::string seen;
    for (const lb::message &received : in.receive_batch(room))
        seen.append(received.string()).append(",");
    assert_string_equal(seen.c_str(), "a,b,c,abc,");
    assert_true(in.receive_batch(room, 0s).empty());
}

void a_typed_channel_checks_sizes_and_writes_in_place(void **)
{
    lb::bus bus;
    auto in = bus.consumer<point>(
        "c", { .settings = { .when_full = lb::when_full::reject, .max_messages = 300 } });
    auto out = bus.producer<point>("c");
    auto slot = out.reserve();
    *slot = { 1, 2 };
    slot->y++;
    assert_stored(slot.commit());
    assert_int_equal(in.receive().value().y, 3);
    assert_stored(bus.producer("c").send("odd"));
    assert_throws(in.receive().value(), EBADMSG, "has 3 bytes, and its type has 16");
    assert_false(in.try_receive().has_value());

    std::vector<point> many(400);
    for (int i = 0; point & each : many)
        each.x = i++;
    const lb::batch_outcome sent = out.send_batch(many);
    assert_true(sent.stored == 300 && sent.last == lb::outcome::rejected);
    for (int i = 0; i < 300; i++)
        assert_int_equal(in.receive().value().x, i);
}

void a_reservation_is_given_up_unless_it_is_committed(void **)
{
    lb::bus bus;
    auto in = bus.consumer("c");
    auto out = bus.producer("c");
    assert_int_equal(out.reserve(8).bytes().size(), 8);
    {
        auto room = out.reserve(8);
        assert_throws(room.commit(9), EINVAL, "9 bytes");
    }
    auto room = out.reserve(8);
    room.bytes()[0] = std::byte{ 'x' };
    assert_stored(room.commit(1));
    assert_throws(room.commit(), EINVAL, "has ended");
    assert_true(next_string(in) == "x" && !in.try_receive());
}

void a_transaction_is_rolled_back_unless_it_is_committed(void **)
{
    lb::bus bus;
    auto in = bus.consumer("c", { .settings = { .max_messages = 2 } });
    auto out = bus.producer("c");
    {
        auto dropped = out.begin_transaction();
        assert_stored(out.send("dropped"));
        auto room = out.reserve(1);
        assert_throws(dropped.commit(), EBUSY, "reservation");
    }
    assert_stored(out.send("a"));
    auto both = out.begin_transaction();
    assert_stored(out.send("b"));
    assert_stored(out.send("c"));
    assert_true(both.commit() == lb::outcome::no_room);
    assert_true(next_string(in) == "a" && !in.try_receive());
    assert_stored(both.commit());
    assert_throws(both.commit(), EINVAL, "has ended");
    assert_true(next_string(in) == "b" && next_string(in) == "c");
}

void properties_keep_their_types(void **)
{
    lb::bus bus;
    auto in = bus.consumer("c");
    const std::byte raw[] = { std::byte{ 7 } };
    lb::properties sent;
    sent.set("b", true).set("i", -5).set("d", 0.5F).set("s", "12").set("raw", raw);
    assert_throws(sent.set("i", UINT64_MAX), ERANGE, "int64_t");
    assert_stored(bus.producer("c").send("", { .properties = &sent }));

    const lb::message got = in.receive();
    assert_true(got.property<bool>("b") == true && got.property<double>("d") == 0.5);
    assert_true(got.property<int64_t>("s") == 12 && got.property<std::string>("i") == "-5");
    assert_true(got.property<lb::bytes>("raw").value()[0] == raw[0]);
    assert_false(got.property<std::string>("absent").has_value());
    assert_throws(got.property<int64_t>("raw"), EBADMSG, "raw");
    std::string listed;
    for (const lb::property &each : got.properties())
        listed += each.name + std::to_string(each.value.index());
    assert_string_equal(listed.c_str(), "b0i1d2s3raw4");
}

void messages_are_acknowledged_given_back_and_parked(void **)
{
    lb::bus bus;
    bus.create_channel(
        "c", { .kind = lb::kind::queue, .confirm = true, .ack_timeout = 1h, .max_deliveries = 2 });
    auto in = bus.consumer("c", { .label = "worker", .manual_ack = true });
    auto out = bus.producer("c");
    assert_stored(out.send("job"));
    in.give_back(in.receive());
    const lb::message again = in.receive();
    assert_int_equal(again.deliveries, 2);
    in.extend(again, 2h);
    const lb::statistics stat = bus.stat("c");
    const auto &worker = lb::consumers_of(lb::subscriptions_of(*stat.channels()[0])[0])[0];
    assert_true(worker.held == 1 && std::string_view(worker.label) == "worker");
    assert_true(out.wait_acknowledged(0s).result == lb::confirmation::timed_out);
    in.ack(again);
    assert_throws(in.ack(again), ESTALE, "");
    assert_true(out.wait_acknowledged(patience).result == lb::confirmation::acknowledged);

    assert_stored(out.send("poison"));
    in.give_back(in.receive());
    in.give_back(in.receive());
    const lb::confirmation confirmed = out.wait_acknowledged(patience);
    assert_true(confirmed.result == lb::confirmation::failed);
    assert_int_equal(confirmed.failures.at(0).cause, LANEBUS_FAILED_SPENT);
    assert_int_equal(bus.retry("c"), 1);
    assert_int_equal(bus.purge_parked("c"), 0);
    assert_int_equal(bus.purge("c"), 1);
}

void a_set_owns_its_members_and_names_one_that_fails(void **)
{
    lb::bus bus;
    auto set = bus.consumer_set();
    const lb::consumer_ref low = set.add(bus.consumer("low")), high = set.add(bus.consumer("high"));
    auto foreign = lb::bus().consumer("low");
    assert_throws(set.add(std::move(foreign)), EINVAL, "own bus");
    assert_true(foreign.native() != nullptr); // NOLINT(bugprone-use-after-move)
    auto out = bus.unbound_producer();
    assert_stored(out.send_to("low", "l"));
    assert_stored(out.send_to("high", "h", { .priority = 9 }));
    assert_true(set.receive().from == high);
    assert_true(next_string(set) == "l" && !set.try_receive());

    bus.delete_channel("low");
    lb::consumer_ref failed;
    try {
        (void)set.receive(patience);
    } catch (const lb::member_error &error) {
        failed = error.from;
    }
    assert_true(failed == low && set.remove(low).channel() == "low");
    lb::consumer alone = set.remove(high);
    assert_throws(set.remove(high), ENOENT, "not in this set");
    assert_stored(out.send_to("high", "alone"));
    assert_true(next_string(alone) == "alone");
}

void a_callback_that_throws_gives_its_message_back(void **)
{
    lb::bus bus;
    std::atomic<uint32_t> deliveries = 0, thrown = 0, failures = 0;
    auto in = bus.consumer<point>("c", { .settings = { .kind = lb::kind::queue } });
    in.listen(
        [&](const lb::typed_message<point> &job) {
            if (job.deliveries == 1)
                throw job.value().x; // NOLINT(*throw-by-value*,cert-err*)
            deliveries = job.deliveries;
        },
        [&](const std::exception_ptr &error) {
            try {
                std::rethrow_exception(error);
            } catch (int x) {
                thrown += x == 7;
            } catch (const std::system_error &failure) {
                failures += failure.code() == std::errc::connection_aborted;
            }
        });
    auto moved = std::move(in);
    assert_throws(moved.listen([](const auto &) {}, [](const auto &) {}), EBUSY, "already");
    assert_stored(bus.producer<point>("c").send({ 7, 0 }));
    wait_until(deliveries == 2);
    bus.delete_channel("c");
    wait_until(failures == 1);
    moved.unlisten();
    assert_int_equal(thrown, 1);
}

void a_listening_set_answers_requests_until_it_is_replaced(void **)
{
    lb::bus bus;
    auto client = bus.producer("echo");
    assert_true(client.request("hello", patience).request == lb::outcome::unheard);
    auto server = bus.consumer_set();
    server.add(bus.consumer("echo"));
    const lb::response unanswered = client.request("hello", 1ms);
    assert_true(unanswered.request == lb::outcome::stored && !unanswered.reply);

    server.listen(
        [out = bus.unbound_producer()](const lb::message &asked, lb::consumer_ref from) mutable {
            (void)out.reply(asked, std::string(from.channel()).append(asked.string()));
        },
        [](const std::exception_ptr &, lb::consumer_ref) { fail_with("the reply failed"); });
    assert_true(client.request("!", patience).reply.value().string() == "echo!");
    server = {};
    wait_until(client.request("hello", 0s).request == lb::outcome::unheard);
}

void every_setting_has_its_field(void **)
{
    size_t known = 0, paired = 0;
    while (lanebus_setting_info(known))
        known++;
    lb::settings ours;
    lanebus_settings theirs{};
    const void *previous = &theirs;
    lb::detail::each_setting(ours, theirs, [&](auto &, auto &field) {
        assert_true(std::exchange(previous, &field) < &field);
        paired++;
    });
    assert_int_equal(paired, known);
}

void channels_are_administered(void **state)
{
    lb::bus bus({ .directory = static_cast<fixture *>(*state)->directory, .timeout = patience });
    lb::settings wanted{ .priority = 0, .dead_letter = "dead" };
    lb::parse_setting(wanted, "ttl", "250ms");
    assert_true(wanted.ttl == lb::duration(250ms) && wanted.priority == 0 && !wanted.order);
    assert_throws(lb::parse_setting(wanted, "order", "random"), EINVAL, "random");
    bus.create_channel("c", wanted);
    const lb::settings found = bus.channel_settings("c");
    assert_true(found.priority == 0 && found.dead_letter == "dead" &&
                found.ack_timeout == lb::forever);
    assert_true(lb::format_setting(found, 3) == "250ms");
    assert_throws(bus.change_channel("c", { .order = lb::order::fifo }), EPERM, "order");
    assert_throws(bus.create_channel("d", { .dead_letter = std::string(300, 'x') }), EINVAL, "");
    assert_throws(bus.consumer("d", { .if_missing = lb::if_missing::fail }), ENOENT, "\"d\"");

    bus.change_channel("c", { .ttl = lb::forever });
    const lb::statistics stat = bus.stat();
    assert_true(lb::settings_of(*stat.channels()[0]).ttl == lb::forever);
    (void)bus.consumer("c", { .subscription = "s" });
    assert_stored(bus.producer("c").send("waits"));
    assert_int_equal(bus.purge("c", "s"), 1);
    bus.unsubscribe("c", "s");
    assert_throws(bus.unsubscribe("c", "s"), ENOENT, "\"s\"");
}

void the_examples_exchange_messages(void **)
{
    const char *const producer[] = { "examples/cpp/producer", "c", "2", nullptr };
    const char *const consumer[] = { "examples/cpp/consumer", "c", "2", nullptr };
    const char *const typed[] = { "examples/cpp/typed", nullptr };
    child *sender = program_start(producer, nullptr);
    assert_string_equal(program_run(consumer, nullptr)->out.text, "c++ 0\nc++ 1\n");
    assert_int_equal(child_wait(sender), 0);
    assert_string_equal(program_run(typed, nullptr)->out.text,
                        "sensor 3: 99.0\nsensor 1: 20.5\nsensor 2: 20.5\n");
}

/* cmocka is C, so an exception must not reach it. */
template <void (*test)(void **)> void caught(void **state)
{
    std::string escaped;
    try {
        return test(state);
    } catch (const std::exception &error) {
        escaped = error.what();
    }
    fail_with("an exception: %s", escaped.c_str());
}

} // namespace

#define CPP_TEST(test, setup) (CMUnitTest{ #test, caught<test>, setup, fixture_teardown, nullptr })
#define ON_BUS(test)          CPP_TEST(test, fixture_with_daemon)

int main()
{
    const CMUnitTest tests[] = {
        CPP_TEST(failures_are_exceptions_with_the_librarys_text, fixture_bare),
        CPP_TEST(every_setting_has_its_field, fixture_bare),
        ON_BUS(handles_outlive_their_bus_and_close_when_replaced),
        ON_BUS(routine_outcomes_are_values),
        ON_BUS(what_a_qos_leaves_out_is_the_producers),
        ON_BUS(an_unbound_send_with_a_priority_stays_persistent),
        ON_BUS(batches_and_parts_keep_their_order),
        ON_BUS(a_typed_channel_checks_sizes_and_writes_in_place),
        ON_BUS(a_reservation_is_given_up_unless_it_is_committed),
        ON_BUS(a_transaction_is_rolled_back_unless_it_is_committed),
        ON_BUS(properties_keep_their_types),
        ON_BUS(messages_are_acknowledged_given_back_and_parked),
        ON_BUS(a_set_owns_its_members_and_names_one_that_fails),
        ON_BUS(a_callback_that_throws_gives_its_message_back),
        ON_BUS(a_listening_set_answers_requests_until_it_is_replaced),
        ON_BUS(channels_are_administered),
        ON_BUS(the_examples_exchange_messages),
    };
    return run_on_default_loop(tests);
}
