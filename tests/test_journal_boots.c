/* TTLs in a journal that dates its boot an hour earlier than the clock now does. */
#include "tests/disk/files.h"
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <fcntl.h>
#include <stdlib.h>

#define MINUTE (60 * SECOND)

/* Of the first message that is live. */
static int64_t expiry_on_disk(const struct fixture *f)
{
    struct journal_contents contents;
    journal_of(f->state, CHANNEL, &contents);
    assert_true(contents.message_count > 0);
    int64_t expiry = journal_message_of(contents.messages[0])->expiry;
    journal_free(&contents);
    return expiry;
}

static void backdate(const char *path, bool is_of_another_boot)
{
    struct bytes copy = file_read(path);
    struct journal_header *header = (void *)copy.data;
    if (is_of_another_boot)
        header->boot_id[0]++;
    header->checksum = journal_header_checksum(header);

    struct journal_scan scan;
    assert_ok(journal_scan_open(&scan, AT_FDCWD, path));
    for (const struct journal_record *old; (old = journal_scan_next(&scan));) {
        size_t offset = (const char *)old - scan.data;
        struct journal_record *record = (void *)(copy.data + offset);
        if (record->type == JOURNAL_PROGRESS)
            ((struct journal_progress *)(record + 1))->boot_time -= 60 * MINUTE;
        record->checksum = journal_record_checksum(record, header->salt, offset);
    }
    journal_scan_close(&scan);
    file_write(path, copy);
    free(copy.data);
}

/* Returns how much earlier "long" expires afterwards. */
static int64_t reboot_an_hour_later(struct fixture *f, bool is_another_boot)
{
    struct ends ends = open_ends(f->bus, QUEUE(.persist = LANEBUS_PERSIST_ALL));
    assert_ok(send_text(ends.out, "long", QOS(.ttl_ms = 90 * MINUTE / MILLISECOND)));
    assert_ok(send_text(ends.out, "short", QOS(.ttl_ms = 30 * MINUTE / MILLISECOND)));
    assert_ok(send_text(ends.out, "endless", QOS(0)));
    fixture_power_off(f);
    int64_t expiry = expiry_on_disk(f);
    backdate(only_file(f->state, "*.journal").text, is_another_boot);
    fixture_start_daemon(f);
    return expiry - expiry_on_disk(f);
}

static void an_hour_with_the_power_off_counts_against_a_ttl(void **state)
{
    struct fixture *f = *state;
    assert_in_range(reboot_an_hour_later(f, true), 59 * MINUTE, 61 * MINUTE);
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.expired, 1);
    expect_words(open_consumer(f->bus, CHANNEL), "long endless");
}

static void a_step_of_the_date_within_one_boot_leaves_a_ttl_alone(void **state)
{
    struct fixture *f = *state;
    assert_int_equal(reboot_an_hour_later(f, false), 0);
    expect_words(open_consumer(f->bus, CHANNEL), "long short endless");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(an_hour_with_the_power_off_counts_against_a_ttl),
        BUS_TEST(a_step_of_the_date_within_one_boot_leaves_a_ttl_alone),
    };
    return run_on_default_loop(tests);
}
