/* Numbers with units. */
#include "shm/quantity.h"
#include "tests/support/check.h"
#include "tests/support/random.h"

static void quantities_read_as_people_write_them(void **state)
{
    (void)state;
    const struct {
        const char *text;
        const struct unit *units;
        int64_t value;
    } cases[] = {
        { "0", units_of_ms, 0 },           { "0.07s", units_of_ms, 70 },
        { "1.5 H", units_of_ms, 5400000 }, { "2000us", units_of_ms, 2 },
        { ".5ms", units_of_ns, 500000 },   { "32mib", units_of_bytes, 32 << 20 },
        { "1.5K", units_of_bytes, 1536 },  { "2 MB", units_of_bytes, 2000000 },
        { "007", plain_counts, 7 },        { "9223372036854775807", plain_counts, INT64_MAX },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t value = -1;
        check(quantity_parse(cases[i].text, cases[i].units, &value), "%s", cases[i].text);
        assert_int_equal(value, cases[i].value);
    }
}

static void what_is_unclear_or_not_whole_is_refused(void **state)
{
    (void)state;
    const struct {
        const char *text;
        const struct unit *units;
    } cases[] = {
        { "", plain_counts },        { "-1", plain_counts },
        { "65.536", plain_counts },  { "1,000", plain_counts },
        { "0x10", plain_counts },    { "9223372036854775808", plain_counts },
        { "250", units_of_ms },      { "500us", units_of_ms },
        { "ms", units_of_ms },       { "1.2.3s", units_of_ms },
        { "1e3s", units_of_ms },     { "999999999999d", units_of_ns },
        { "8.000", units_of_bytes }, { "00000000000000000000001", plain_counts },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check(!quantity_parse(cases[i].text, cases[i].units, &(int64_t){ 0 }), "%s", cases[i].text);
}

static void what_is_written_reads_back(void **state)
{
    (void)state;
    const struct unit *const lists[] = { plain_counts, units_of_bytes, units_of_ms, units_of_ns };
    const int64_t factors[] = { 1, 1000, 1024, 60000, 1 << 20, 86400000 };
    uint64_t random = test_seed();
    for (int i = 0; i < 10000; i++) {
        const struct unit *units = lists[random_below(&random, COUNT_OF(lists))];
        int64_t value = (int64_t)random_below(&random, 5000) * factors[i % COUNT_OF(factors)],
                back = -1;
        char text[32];
        quantity_format(value, units, text, sizeof text);
        check(quantity_parse(text, units, &back) && back == value, "%s", text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_read_as_people_write_them),
        cmocka_unit_test(what_is_unclear_or_not_whole_is_refused),
        cmocka_unit_test(what_is_written_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
