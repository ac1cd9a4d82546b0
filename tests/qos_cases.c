/* Runs a file of ordering and discarding cases, each on a bus of its own: qos_cases FILE.
 * The file is a JSON array of objects like this one; other keys are ignored.
 *
 *   { "id": "urgent-first", "order": "priority", "when_full": "reject", "max_messages": 2,
 *     "send": [ { "body": "a", "priority": 4, "ttl_ms": 0 },
 *               { "body": "b", "priority": 9, "ttl_ms": 0 },
 *               { "body": "c", "priority": 4, "ttl_ms": 0 } ],
 *     "wait_ms": 0, "expect": [ "b", "a" ], "rejected": [ "c" ] }
 *
 * One consumer opens before the sends, and receives `wait_ms` after the last of them. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#define unpack(json, ...)                                                                          \
    do {                                                                                           \
        json_error_t error;                                                                        \
        check(json_unpack_ex(json, &error, 0, __VA_ARGS__) == 0, "bad case: %s", error.text);      \
    } while (0)

static json_t *current_case;

/* Takes over `actual`. */
static void assert_same_bodies(const char *what, json_t *actual, const json_t *expected)
{
    check(json_equal(actual, expected), "%s %s, not %s", what, json_dumps(actual, 0),
          json_dumps(expected, 0));
    json_decref(actual);
}

/* Returns the bodies that were rejected. */
static json_t *send_all(struct lanebus_producer *out, json_t *sends)
{
    json_t *rejected = json_array(), *send;
    size_t index;
    json_array_foreach(sends, index, send) {
        const char *body;
        int priority;
        json_int_t ttl_ms;
        unpack(send, "{s:s, s:i, s:I}", "body", &body, "priority", &priority, "ttl_ms", &ttl_ms);
        int result = send_text(out, body, QOS(.priority = priority, .ttl_ms = ttl_ms));
        if (result == -ENOBUFS)
            json_array_append_new(rejected, json_string(body));
        else if (result != LANEBUS_DISCARDED)
            assert_ok(result);
    }
    return rejected;
}

static json_t *receive_all(struct lanebus_consumer *in)
{
    json_t *received = json_array();
    struct lanebus_message message;
    int result;
    while ((result = lanebus_receive(in, &message, 0)) == 0)
        json_array_append_new(received, json_stringn(message.data, message.size));
    assert_result(result, -EAGAIN);
    return received;
}

static void run_case(void **state)
{
    struct fixture *f = *state;
    const char *order, *when_full;
    json_int_t max_messages, wait_ms;
    json_t *sends, *expected, *rejected;
    unpack(current_case, "{s:s, s:s, s:I, s:o, s:I, s:o, s:o}", "order", &order, "when_full",
           &when_full, "max_messages", &max_messages, "send", &sends, "wait_ms", &wait_ms, "expect",
           &expected, "rejected", &rejected);

    struct lanebus_settings *settings = SETTINGS(.max_messages = max_messages);
    assert_ok(lanebus_settings_parse(settings, "order", order));
    assert_ok(lanebus_settings_parse(settings, "when-full", when_full));
    struct ends ends = open_ends(f->bus, settings);

    assert_same_bodies("rejected", send_all(ends.out, sends), rejected);
    let_time_pass(wait_ms * MILLISECOND);
    assert_same_bodies("received", receive_all(ends.in), expected);
    assert_int_equal(lanebus_consumer_missed(ends.in), json_array_size(sends) -
                                                           json_array_size(rejected) -
                                                           json_array_size(expected));
}

static int set_up_case(void **state)
{
    current_case = *state;
    return fixture_with_daemon(state);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: qos_cases FILE\n");
        return 2;
    }
    json_error_t error;
    json_t *cases = json_load_file(argv[1], 0, &error);
    size_t count = json_array_size(cases);
    struct CMUnitTest *tests = count ? calloc(count, sizeof(*tests)) : NULL;
    if (!tests) {
        fprintf(stderr, "%s: %s\n", argv[1], cases ? "it holds no array of cases" : error.text);
        json_decref(cases);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < count; i++) {
        json_t *one = json_array_get(cases, i);
        const char *id = json_string_value(json_object_get(one, "id"));
        tests[i] = (struct CMUnitTest){ id ? id : "unnamed", run_case, set_up_case,
                                        fixture_teardown, one };
    }
    int status = fixture_run(argv[1], tests, count, true);
    free(tests);
    json_decref(cases);
    return status;
}
