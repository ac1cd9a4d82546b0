/* Journals with a torn tail, with other damage, and beyond reading. */
#include "tests/disk/sample.h"
#include "tests/disk/tracing.h"
#include "tests/support/client.h"
#include "tests/support/random.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

static void expect_loaded(const struct sample *sample, enum harm harm, size_t offset)
{
    struct verdict verdict = sample_spoil(sample, harm, offset);
    struct journal_contents contents;
    char letters[2 * sizeof(SAMPLE_LETTERS)] = "";
    int result = journal_load(&contents, AT_FDCWD, sample->path.text);
    check(result == (verdict.is_readable ? 0 : -EBADMSG), "harm %d at byte %zu gives %d", harm,
          offset, result);
    for (size_t i = 0; i < contents.message_count && i < sizeof(letters) - 1; i++)
        letters[i] = *(const char *)(journal_message_of(contents.messages[i]) + 1);
    check(result < 0 || strcmp(letters, verdict.letters) == 0,
          "harm %d at byte %zu leaves \"%s\", not \"%s\"", harm, offset, letters, verdict.letters);
    check(contents.scan.first_hole == verdict.first_hole,
          "harm %d at byte %zu is reported as damage at %zu, not %zu", harm, offset,
          contents.scan.first_hole, verdict.first_hole);
    journal_free(&contents);
}

static void harm_at_any_offset_costs_only_what_it_touches(void **state)
{
    struct sample sample = sample_write(*state);
    for (enum harm harm = 0; harm < HARMS; harm++)
        for (size_t offset = sizeof(struct journal_header); offset < sample.bytes.size; offset++)
            expect_loaded(&sample, harm, offset);
}

static void expect_letters(struct lanebus *bus, const char *letters)
{
    struct lanebus_consumer *in = open_consumer(bus, CHANNEL);
    for (; *letters; letters++)
        expect_text(in, ((char[]){ *letters, '\0' }));
    expect_nothing(in);
}

/* Starts a daemon on a journal that it must refuse for that reason. */
static void expect_left_alone(struct fixture *f, const char *path, const char *reason)
{
    struct bytes before = file_read(path);
    fixture_start_daemon(f);
    assert_contains(output_read(&f->daemon->err), path, reason);
    assert_false(channel_exists(f->bus, CHANNEL));

    assert_ok(lanebus_channel_create(f->bus, CHANNEL, QUEUE(.persist = LANEBUS_PERSIST_ALL)));
    send_words(open_producer(f->bus, CHANNEL), "new");
    fixture_reboot(f);
    expect_words(open_consumer(f->bus, CHANNEL), "new");
    assert_file_holds(path, before);
    free(before.data);
}

static void expect_restored(struct fixture *f, const char *path, struct verdict verdict)
{
    struct bytes before = file_read(path);
    fixture_start_daemon(f);
    const char *log = output_read(&f->daemon->err);
    assert_int_equal(stat_of(f->bus, CHANNEL).journal_was_damaged, verdict.first_hole != 0);
    if (verdict.first_hole) {
        struct path kept = only_file(f->state, "*.damaged-*");
        char place[32];
        snprintf(place, sizeof(place), "byte %zu;", verdict.first_hole);
        assert_contains(log, CHANNEL, place, kept.text);
        assert_file_holds(kept.text, before);
    } else {
        assert_null(strstr(log, "damaged"));
        assert_int_equal(count_files(f->state, "*.damaged-*"), 0);
    }
    free(before.data);

    char letters[sizeof(verdict.letters) + 1];
    snprintf(letters, sizeof(letters), "%sz", verdict.letters);
    send_words(open_producer(f->bus, CHANNEL), "z");
    fixture_reboot(f);
    assert_false(stat_of(f->bus, CHANNEL).journal_was_damaged);
    expect_letters(f->bus, letters);
}

static void a_daemon_goes_on_from_harm_to_any_record_and_reports_damage(void **state)
{
    struct fixture *f = *state;
    struct sample sample = sample_write(f);
    uint64_t seed = test_seed();
    for (size_t record = 0; record < sample.record_count; record++) {
        for (enum harm harm = 0; harm < HARMS; harm++) {
            size_t size = sizeof(struct journal_record) + sample.records[record]->size;
            fixture_power_off(f);
            folder_clear(f->state);
            struct verdict verdict = sample_spoil(
                &sample, harm, sample_offset(&sample, record) + random_below(&seed, size));
            if (verdict.is_readable)
                expect_restored(f, sample.path.text, verdict);
            else
                expect_left_alone(f, sample.path.text, "description");
        }
    }
}

static void a_damaged_journal_is_kept_whenever_its_recovery_is_cut_short(void **state)
{
    struct fixture *f = *state;
    struct sample sample = sample_write(f);
    size_t first = 0;
    while (sample.records[first]->type != JOURNAL_MESSAGE)
        first++;
    sample_spoil(&sample, FLIP_A_BIT, sample_offset(&sample, first));
    struct bytes damaged = file_read(sample.path.text);
    struct trace *trace = tracing_begin(f);
    tracing_end(f);

    for (struct outage outage = { trace->start, .seed = test_seed() };
         outage_next(trace, &outage);) {
        suffer_outage(f, trace, outage);
        fixture_start_daemon(f);
        expect_letters(f->bus, &SAMPLE_LETTERS[1]);
        check(count_files(f->state, "*.damaged-*") > 0, "it is gone after call %zu, with loss %d",
              outage.moment, outage.loss);
        assert_file_holds(only_file(f->state, "*.damaged-*").text, damaged);
    }
    free(damaged.data);
    trace_free(trace);
}

static void a_header_that_is_cut_or_changed_at_any_byte_is_refused(void **state)
{
    struct sample sample = sample_write(*state);
    struct journal_contents contents;
    for (size_t offset = 0; offset < sizeof(struct journal_header); offset++) {
        file_write(sample.path.text, (struct bytes){ sample.bytes.data, offset });
        assert_result(journal_load(&contents, AT_FDCWD, sample.path.text), -EBADMSG);
        journal_free(&contents);

        bool is_version = offset >= offsetof(struct journal_header, version) &&
                          offset < offsetof(struct journal_header, checksum);
        sample.bytes.data[offset] ^= 2;
        file_write(sample.path.text, sample.bytes);
        sample.bytes.data[offset] ^= 2;
        assert_result(journal_load(&contents, AT_FDCWD, sample.path.text),
                      is_version ? -EPROTO : -EBADMSG);
        journal_free(&contents);
    }
}

static void a_journal_with_a_ruined_header_is_named_and_left_alone(void **state)
{
    struct sample sample = sample_write(*state);
    ((struct journal_header *)sample.bytes.data)->salt++;
    file_write(sample.path.text, sample.bytes);
    expect_left_alone(*state, sample.path.text, "header is damaged");
}

static void a_journal_of_a_later_version_is_named_and_left_alone(void **state)
{
    struct sample sample = sample_write(*state);
    ((struct journal_header *)sample.bytes.data)->version = 99;
    file_write(sample.path.text, sample.bytes);
    expect_left_alone(*state, sample.path.text, "format version 99");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(harm_at_any_offset_costs_only_what_it_touches),
        BUS_TEST(a_daemon_goes_on_from_harm_to_any_record_and_reports_damage),
        BUS_TEST(a_damaged_journal_is_kept_whenever_its_recovery_is_cut_short),
        BUS_TEST(a_header_that_is_cut_or_changed_at_any_byte_is_refused),
        BUS_TEST(a_journal_with_a_ruined_header_is_named_and_left_alone),
        BUS_TEST(a_journal_of_a_later_version_is_named_and_left_alone),
    };
    return run_on_default_loop(tests);
}
