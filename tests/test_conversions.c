/* Reading a property as another type, and the conversion of the well-known ones on sending. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Sends a message whose only property is made by lanebus_properties_set_TYPE(), and gives the
 * send's result. */
#define send_property(out, type, ...)                                                              \
    send_and_clear(out, lanebus_properties_set_##type(properties, __VA_ARGS__))

/* The message that then arrives, with the property named "p". */
#define message_with(ends, type, ...)                                                              \
    pass_and_clear(ends, lanebus_properties_set_##type(properties, "p", __VA_ARGS__))

static struct lanebus_properties *properties;

static int send_and_clear(struct lanebus_producer *out, int result_of_setting)
{
    assert_ok(result_of_setting);
    int result = send_text(out, "", QOS(.properties = properties));
    lanebus_properties_clear(properties);
    return result;
}

static struct lanebus_message pass_and_clear(struct ends ends, int result_of_setting)
{
    assert_ok(send_and_clear(ends.out, result_of_setting));
    return expect_text(ends.in, "");
}

static bool as_bool(struct lanebus_message message)
{
    bool value;
    assert_ok(lanebus_property_bool(&message, "p", &value));
    return value;
}

static int64_t as_int(struct lanebus_message message)
{
    int64_t value;
    assert_ok(lanebus_property_int(&message, "p", &value));
    return value;
}

static double as_double(struct lanebus_message message)
{
    double value;
    assert_ok(lanebus_property_double(&message, "p", &value));
    return value;
}

static void assert_reads_as(struct lanebus_message message, const char *text)
{
    assert_property(&message, "p", text);
}

#define AS(type) (1U << LANEBUS_##type)

static void assert_reads_only(struct lanebus_message message, unsigned types)
{
    char text[64];
    const void *data;
    size_t size;
    int length = lanebus_property_string(&message, "p", text, sizeof(text));
    assert_result(length < 0 ? length : 0, types & AS(STRING) ? 0 : -EBADMSG);
    assert_result(lanebus_property_bool(&message, "p", &(bool){ 0 }),
                  types & AS(BOOL) ? 0 : -EBADMSG);
    assert_result(lanebus_property_int(&message, "p", &(int64_t){ 0 }),
                  types & AS(INT) ? 0 : -EBADMSG);
    assert_result(lanebus_property_double(&message, "p", &(double){ 0 }),
                  types & AS(DOUBLE) ? 0 : -EBADMSG);
    assert_result(lanebus_property_bytes(&message, "p", &data, &size),
                  types & AS(BYTES) ? 0 : -EBADMSG);
}

static void each_type_converts_only_as_jms_allows(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    assert_reads_only(message_with(ends, bool, true), AS(BOOL) | AS(STRING));
    assert_reads_only(message_with(ends, int, 1), AS(INT) | AS(STRING));
    assert_reads_only(message_with(ends, double, 1), AS(DOUBLE) | AS(STRING));
    assert_reads_only(message_with(ends, string, "1"),
                      AS(BOOL) | AS(INT) | AS(DOUBLE) | AS(STRING));
    assert_reads_only(message_with(ends, bytes, "1", 1), AS(BYTES));
}

static void values_read_as_themselves_and_as_strings(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    assert_true(as_bool(message_with(ends, bool, true)));
    assert_false(as_bool(message_with(ends, bool, false)));
    assert_int_equal(as_int(message_with(ends, int, INT64_MIN)), INT64_MIN);
    assert_true(as_double(message_with(ends, double, 0.1)) == 0.1);
    assert_reads_as(message_with(ends, bool, true), "true");
    assert_reads_as(message_with(ends, bool, false), "false");
    assert_reads_as(message_with(ends, int, INT64_MIN), "-9223372036854775808");
    assert_reads_as(message_with(ends, double, -1.5), "-1.5");
    assert_reads_as(message_with(ends, string, ""), "");
}

static void a_string_reads_as_a_bool_or_as_the_number_that_it_is(void **state)
{
    struct fixture *f = *state;
    static const char *const no_numbers[] = { "", "x", "12x", "1,5", "-", "1 2" };
    static const char *const no_integers[] = { "1.5", "1e3", "9223372036854775808",
                                               "-9223372036854775809" };
    struct ends ends = open_ends(f->bus, NULL);
    assert_true(as_bool(message_with(ends, string, "tRuE")));
    assert_false(as_bool(message_with(ends, string, "truer")));
    assert_false(as_bool(message_with(ends, string, "1")));
    assert_int_equal(as_int(message_with(ends, string, "-010")), -10);
    assert_int_equal(as_int(message_with(ends, string, "9223372036854775807")), INT64_MAX);
    assert_true(as_double(message_with(ends, string, "-2.5e3")) == -2500);
    for (size_t i = 0; i < COUNT_OF(no_numbers); i++)
        assert_reads_only(message_with(ends, string, no_numbers[i]), AS(BOOL) | AS(STRING));
    for (size_t i = 0; i < COUNT_OF(no_integers); i++)
        assert_reads_only(message_with(ends, string, no_integers[i]),
                          AS(BOOL) | AS(DOUBLE) | AS(STRING));
}

static void a_double_survives_being_read_as_a_string(void **state)
{
    struct fixture *f = *state;
    static const double values[] = {
        0.1, 1.0 / 3, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 1e22, INFINITY
    };
    struct ends ends = open_ends(f->bus, NULL);
    char text[64];
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        struct lanebus_message message = message_with(ends, double, values[i]);
        assert_true(lanebus_property_string(&message, "p", text, sizeof(text)) > 0);
        check(as_double(message_with(ends, string, text)) == values[i], "%s is not %a", text,
              values[i]);
    }
}

static void a_string_needs_room_for_its_nul(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    char text[5] = "????";
    for (int converted = 0; converted <= 1; converted++) {
        struct lanebus_message message =
            converted ? message_with(ends, int, 1234) : message_with(ends, string, "1234");
        text[4] = '?';
        assert_result(lanebus_property_string(&message, "p", text, 0), -ERANGE);
        assert_result(lanebus_property_string(&message, "p", text, 4), -ERANGE);
        assert_int_equal(text[4], '?');
        assert_result(lanebus_property_string(&message, "p", text, 5), 4);
        assert_string_equal(text, "1234");
    }
}

/* A host may have no such locale installed. Status 1 is for the categories that this one lacks. */
static void compile_a_locale(void *folder)
{
    static const char script[] =
        "cd \"$0\" && printf 'CHARMAP\\n<U0000>..<U007F> \\\\x00\\nEND CHARMAP\\n' >charmap && "
        "printf 'LC_NUMERIC\\ndecimal_point \",\"\\nthousands_sep \"\"\\ngrouping -1\\nEND "
        "LC_NUMERIC\\n' | "
        "localedef --quiet --force --charmap ./charmap ./comma";
    assert_system(execlp("sh", "sh", "-c", script, folder, NULL));
}

static void use_a_decimal_comma(struct fixture *f)
{
    assert_in_range(child_wait(child_fork(compile_a_locale, f->scratch)), 0, 1);
    assert_system(setenv("LOCPATH", f->scratch, 1));
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    assert_system(unsetenv("LOCPATH"));
}

static void the_locale_does_not_change_a_conversion(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    use_a_decimal_comma(f);
    assert_reads_as(message_with(ends, double, 1.5), "1.5");
    assert_true(as_double(message_with(ends, string, "1.5")) == 1.5);
    assert_reads_only(message_with(ends, string, "1,5"), AS(BOOL) | AS(STRING));
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_NUMERIC, "C");
}

static void expect_only_property(struct lanebus_consumer *in, enum lanebus_type type,
                                 const char *value)
{
    struct lanebus_message message = expect_text(in, "");
    struct lanebus_property property;
    assert_result(lanebus_property_next(&message, &(size_t){ 0 }, &property), 1);
    assert_int_equal(property.type, type);
    assert_int_equal(property.size, strlen(value));
    assert_memory_equal(property.data, value, property.size);
}

static void well_known_properties_arrive_as_strings(void **state)
{
    struct fixture *f = *state;
    static const char *const names[] = { LANEBUS_PROPERTY_TYPE, LANEBUS_PROPERTY_CORRELATION_ID,
                                         LANEBUS_PROPERTY_REPLY_TO };
    struct ends ends = open_ends(f->bus, NULL);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_ok(send_property(ends.out, int, names[i], 42));
        expect_only_property(ends.in, LANEBUS_STRING, "42");
        assert_ok(send_property(ends.out, bool, names[i], true));
        expect_only_property(ends.in, LANEBUS_STRING, "true");
        assert_ok(send_property(ends.out, double, names[i], 1.5));
        expect_only_property(ends.in, LANEBUS_STRING, "1.5");
    }
    assert_ok(send_property(ends.out, bytes, LANEBUS_PROPERTY_CORRELATION_ID, "id", 2));
    expect_only_property(ends.in, LANEBUS_BYTES, "id");
}

static void a_send_fails_while_a_well_known_property_cannot_be_converted(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    assert_error(send_property(ends.out, bytes, LANEBUS_PROPERTY_TYPE, "x", 1), -EBADMSG, "type");
    assert_error(send_property(ends.out, bytes, LANEBUS_PROPERTY_REPLY_TO, "x", 1), -EBADMSG,
                 "reply-to");
    assert_error(send_property(ends.out, string, LANEBUS_PROPERTY_REPLY_TO, ""), -EBADMSG,
                 "reply-to");
    assert_error(send_property(ends.out, string, LANEBUS_PROPERTY_REPLY_TO, "two\nlines"), -EBADMSG,
                 "reply-to");
    expect_nothing(ends.in);

    assert_ok(lanebus_properties_set_bytes(properties, LANEBUS_PROPERTY_TYPE, "x", 1));
    assert_ok(send_property(ends.out, string, LANEBUS_PROPERTY_TYPE, "mended"));
    expect_only_property(ends.in, LANEBUS_STRING, "mended");
}

static void a_string_too_long_for_a_number_is_none(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    char digits[1000];
    snprintf(digits, sizeof(digits), "%0999d", 1);
    struct lanebus_message message =
        pass_and_clear(ends, lanebus_properties_set_string(properties, "n", digits));
    assert_result(lanebus_property_int(&message, "n", &(int64_t){ 0 }), -EBADMSG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_string_too_long_for_a_number_is_none),
        BUS_TEST(each_type_converts_only_as_jms_allows),
        BUS_TEST(values_read_as_themselves_and_as_strings),
        BUS_TEST(a_string_reads_as_a_bool_or_as_the_number_that_it_is),
        BUS_TEST(a_double_survives_being_read_as_a_string),
        BUS_TEST(a_string_needs_room_for_its_nul),
        BUS_TEST(the_locale_does_not_change_a_conversion),
        BUS_TEST(well_known_properties_arrive_as_strings),
        BUS_TEST(a_send_fails_while_a_well_known_property_cannot_be_converted),
    };
    properties = new_properties();
    int status = run_on_default_loop(tests);
    lanebus_properties_free(&properties);
    return status;
}
