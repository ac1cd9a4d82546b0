/* Properties on their way through a channel: every send form, the limits, and listing them. */
#include "tests/support/random.h"
#include "tests/support/work.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { PROPERTY_OVERHEAD = 4, MESSAGE_OVERHEAD = 2 };

static char zeros[LANEBUS_PROPERTIES_SIZE_MAX];

static struct lanebus_message pass(struct ends ends, const struct lanebus_properties *properties)
{
    assert_ok(send_text(ends.out, "body", QOS(.properties = properties)));
    return expect_text(ends.in, "body");
}

static int count_properties(const struct lanebus_message *message)
{
    struct lanebus_property property;
    size_t position = 0;
    int count = 0, result;
    while ((result = lanebus_property_next(message, &position, &property)) == 1)
        count++;
    assert_ok(result);
    return count;
}

static void every_send_form_copies_the_properties_into_the_message(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_properties *properties = new_properties();
    const struct lanebus_qos *qos = QOS(.properties = properties);
    const struct iovec halves[] = { { "bo", 2 }, { "dy", 2 } },
                       wholes[] = { { "body", 4 }, { "body", 4 } };
    size_t stored;
    void *data;
    assert_ok(lanebus_properties_set_string(properties, "colour", "red"));
    assert_ok(lanebus_send_with(ends.out, "body", 4, qos));
    assert_ok(lanebus_send_gather(ends.out, halves, 2, qos));
    assert_ok(lanebus_send_batch(ends.out, wholes, 2, qos, &stored));
    assert_ok(lanebus_send_to_with(open_producer(f->bus, NULL), CHANNEL, "body", 4, qos));
    assert_ok(lanebus_reserve(ends.out, 1000, qos, &data));
    memset(data, 'x', 1000);
    snprintf(data, 1000, "body");
    assert_ok(lanebus_commit(ends.out, 4));
    lanebus_properties_free(&properties);
    assert_null(properties);

    for (int i = 0; i < 6; i++) {
        struct lanebus_message message = expect_text(ends.in, "body");
        assert_int_equal((uintptr_t)message.data % 16, 0);
        assert_property(&message, "colour", "red");
    }
    expect_nothing(ends.in);
}

static void a_message_without_properties_has_none_and_pays_nothing(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_properties *properties = new_properties();
    assert_ok(lanebus_properties_set_bool(properties, "flag", true));
    assert_true(pass(ends, properties).properties_size > 0);
    lanebus_properties_clear(properties);
    assert_ok(send_text(ends.out, "body", QOS(.properties = properties)));
    lanebus_properties_free(&properties);
    assert_ok(send_text(ends.out, "body", NULL));
    assert_int_equal(stat_of(f->bus, CHANNEL).bytes, 8);
    for (int i = 0; i < 2; i++) {
        struct lanebus_message message = expect_text(ends.in, "body");
        assert_int_equal(message.properties_size, 0);
        assert_int_equal(count_properties(&message), 0);
        assert_result(lanebus_property_bool(&message, "flag", &(bool){ 0 }), -ENOENT);
    }
}

static void a_redelivery_and_the_history_keep_the_properties(void **state)
{
    struct fixture *f = *state;
    struct lanebus_properties *properties = new_properties();
    struct ends ends = open_ends(f->bus, SETTINGS(.confirm = 1, .history = 1));
    assert_ok(lanebus_properties_set_int(properties, "order", 17));
    struct lanebus_message message = pass(ends, properties);
    lanebus_properties_free(&properties);
    assert_ok(lanebus_give_back(ends.in, &message));
    message = expect_delivery(ends.in, "body", 2);
    assert_property(&message, "order", "17");
    message = expect_text(open_consumer(f->bus, CHANNEL), "body");
    assert_property(&message, "order", "17");
}

static void a_name_follows_the_rule_for_channels(void **state)
{
    struct fixture *f = *state;
    struct lanebus_properties *properties = new_properties();
    char longest[LANEBUS_NAME_MAX + 2] = "";
    memset(longest, 'n', LANEBUS_NAME_MAX + 1);
    assert_result(lanebus_properties_set_int(properties, longest, 1), -EINVAL);
    assert_result(lanebus_properties_set_int(properties, "", 1), -EINVAL);
    assert_result(lanebus_properties_set_int(properties, "two\nlines", 1), -EINVAL);
    longest[LANEBUS_NAME_MAX] = '\0';
    assert_ok(lanebus_properties_set_int(properties, longest, 1));
    struct lanebus_message message = pass(open_ends(f->bus, NULL), properties);
    lanebus_properties_free(&properties);
    assert_property(&message, longest, "1");
    assert_int_equal(count_properties(&message), 1);
    assert_error(lanebus_property_int(&message, "nn", &(int64_t){ 0 }), -ENOENT, "nn");
}

static void the_size_limit_is_exact_and_a_refusal_changes_nothing(void **state)
{
    struct fixture *f = *state;
    const size_t most = LANEBUS_PROPERTIES_SIZE_MAX - PROPERTY_OVERHEAD - strlen("b");
    struct lanebus_properties *properties = new_properties();
    const void *data;
    size_t size;
    assert_ok(lanebus_properties_set_bytes(properties, "b", zeros, most - 1));
    assert_ok(lanebus_properties_set_bytes(properties, "b", zeros, most));
    assert_result(lanebus_properties_set_bytes(properties, "b", zeros, most + 1), -E2BIG);
    assert_result(lanebus_properties_set_bytes(properties, "b", zeros, SIZE_MAX), -E2BIG);
    assert_result(lanebus_properties_set_string(properties, "s", ""), -E2BIG);
    struct lanebus_message message = pass(open_ends(f->bus, NULL), properties);
    lanebus_properties_free(&properties);
    assert_int_equal(count_properties(&message), 1);
    assert_ok(lanebus_property_bytes(&message, "b", &data, &size));
    assert_int_equal(size, most);
}

static void properties_count_towards_the_size_of_a_message(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_bytes = 4 * KIB));
    struct lanebus_properties *properties = new_properties();
    const struct lanebus_qos *qos = QOS(.properties = properties);
    void *data;
    assert_ok(lanebus_properties_set_bytes(properties, "b", zeros, 100));
    size_t room = lanebus_producer_max_size(ends.out) - pass(ends, properties).properties_size -
                  MESSAGE_OVERHEAD;
    assert_result(lanebus_send_with(ends.out, zeros, room + 1, qos), -EMSGSIZE);
    assert_result(lanebus_reserve(ends.out, room + 1, qos, &data), -EMSGSIZE);
    assert_result(lanebus_reserve(ends.out, SIZE_MAX - 1, qos, &data), -EMSGSIZE);
    assert_ok(lanebus_send_with(ends.out, zeros, room, qos));
    lanebus_properties_free(&properties);
}

enum { NAMES = 8, LONGEST_VALUE = 300 };

/* What a name was last set to; `type` is 0 if it never was. */
struct value {
    enum lanebus_type type;
    int64_t integer;
    char bytes[LONGEST_VALUE + 1];
    size_t size;
};

/* Each name is a prefix of the one before. */
static const char *name_of(size_t index)
{
    return &"pppppppp"[index];
}

static double real_of(const struct value *value)
{
    return (double)value->integer / 3;
}

static int set_at_random(struct lanebus_properties *properties, const char *name,
                         struct value *value, uint64_t *random)
{
    *value = (struct value){ .type = LANEBUS_BOOL + random_below(random, LANEBUS_BYTES) };
    value->integer = (int64_t)random_next(random);
    value->size = random_below(random, LONGEST_VALUE + 1);
    switch (value->type) {
    case LANEBUS_BOOL:
        value->integer &= 1;
        return lanebus_properties_set_bool(properties, name, value->integer);
    case LANEBUS_INT:
        return lanebus_properties_set_int(properties, name, value->integer);
    case LANEBUS_DOUBLE:
        return lanebus_properties_set_double(properties, name, real_of(value));
    case LANEBUS_STRING:
        for (size_t i = 0; i < value->size; i++)
            value->bytes[i] = (char)(1 + random_below(random, 255));
        return lanebus_properties_set_string(properties, name, value->bytes);
    default:
        payload_fill(value->bytes, value->size, random_next(random));
        return lanebus_properties_set_bytes(properties, name, value->bytes, value->size);
    }
}

/* Crosses out each value that it finds. */
static void assert_listed(const struct lanebus_message *message, struct value values[NAMES])
{
    struct lanebus_property property;
    for (size_t position = 0; lanebus_property_next(message, &position, &property) == 1;) {
        size_t index = NAMES - strlen(property.name);
        assert_true(index < NAMES);
        struct value *value = &values[index];
        assert_string_equal(property.name, name_of(index));
        assert_int_equal(property.type, value->type);
        if (value->type == LANEBUS_DOUBLE)
            assert_true(property.real == real_of(value));
        else if (value->type == LANEBUS_BOOL || value->type == LANEBUS_INT)
            assert_int_equal(property.integer, value->integer);
        else
            assert_true(property.size == value->size &&
                        memcmp(property.data, value->bytes, value->size) == 0);
        value->type = 0;
    }
    for (size_t i = 0; i < NAMES; i++)
        assert_int_equal(values[i].type, 0);
}

static void random_properties_and_payloads_arrive_as_they_were_last_set(void **state)
{
    struct fixture *f = *state;
    static char payload[100 * KIB];
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_properties *properties = new_properties();
    uint64_t random = test_seed();
    for (uint64_t key = 0; key < 3000; key++) {
        struct value values[NAMES] = { 0 };
        lanebus_properties_clear(properties);
        for (uint64_t left = random_below(&random, 12); left > 0; left--) {
            size_t index = random_below(&random, NAMES);
            assert_ok(set_at_random(properties, name_of(index), &values[index], &random));
        }
        size_t size = random_below(&random, key % 20 ? 40 : sizeof(payload));
        payload_fill(payload, size, key);
        assert_ok(lanebus_send_with(ends.out, payload, size, QOS(.properties = properties)));
        struct lanebus_message message = expect_payload(ends.in, size, key);
        assert_listed(&message, values);
    }
    lanebus_properties_free(&properties);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(every_send_form_copies_the_properties_into_the_message),
        BUS_TEST(a_message_without_properties_has_none_and_pays_nothing),
        BUS_TEST(a_redelivery_and_the_history_keep_the_properties),
        BUS_TEST(a_name_follows_the_rule_for_channels),
        BUS_TEST(the_size_limit_is_exact_and_a_refusal_changes_nothing),
        BUS_TEST(properties_count_towards_the_size_of_a_message),
        BUS_TEST(random_properties_and_payloads_arrive_as_they_were_last_set),
    };
    return run_on_default_loop(tests);
}
