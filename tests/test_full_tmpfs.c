/* A small /dev/shm, in a mount namespace of the test's own, that then fills. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/tmpfs.h"

#include <errno.h>
#include <unistd.h>

static void use_the_defaults_to_the_full(struct lanebus *bus)
{
    struct lanebus_consumer *in = open_consumer(bus, "defaults");
    struct lanebus_producer *out = open_producer(bus, "defaults");
    static const size_t sizes[] = { 512, 8 * MIB };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        for (uint64_t key = 0; key < 32 * MIB / sizes[i]; key++)
            assert_ok(send_payload(out, sizes[i], key));
        for (uint64_t key = 0; key < 32 * MIB / sizes[i]; key++)
            expect_payload(in, sizes[i], key);
    }
    lanebus_producer_close(&out);
    lanebus_consumer_close(&in);
    wait_until(!channel_exists(bus, "defaults"));
}

static void fill_it_under_traffic(struct fixture *f)
{
    use_the_defaults_to_the_full(f->bus);

    struct ends ends = open_ends(f->bus, NULL), extra;
    assert_ok(send_payload(ends.out, KIB, 0));
    int filler = fill_tmpfs();

    uint64_t sent = 1;
    int result;
    while ((result = send_payload(ends.out, KIB, sent)) == 0)
        sent++;
    assert_error(result, -ENOSPC, "/dev/shm", "bytes");
    assert_error(send_payload(ends.out, MIB, 0), -ENOSPC, "/dev/shm", "1048576");
    assert_result(send_text(ends.out, "new lane", QOS(.priority = 9)), -ENOSPC);
    assert_error(lanebus_consumer_open(f->bus, "another", NULL, &extra.in), -ENOSPC, "/dev/shm");
    /* Some places share a page with those in use. Sooner or later one needs a new page. */
    while ((result = lanebus_producer_open(f->bus, CHANNEL, NULL, &extra.out)) == 0)
        continue;
    assert_result(result, -ENOSPC);
    while ((result = lanebus_consumer_open(f->bus, CHANNEL, NULL, &extra.in)) == 0)
        continue;
    assert_result(result, -ENOSPC);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, sent);
    for (uint64_t key = 0; key < sent; key++)
        assert_int_equal(expect_payload(ends.in, KIB, key).missed, 0);

    close(filler);
    assert_ok(send_payload(ends.out, MIB, 0));
    expect_payload(ends.in, MIB, 0);
}

static void a_full_tmpfs_gives_an_error_and_loses_nothing(void **state)
{
    run_on_a_small_tmpfs(*state, fill_it_under_traffic);
}

static void commit_while_it_is_full(struct fixture *f)
{
    struct ends ends = open_ends(f->bus, NULL);
    send_words(ends.out, "before4");
    int filler = fill_tmpfs();

    /* Its first message fits in a block that is backed already. */
    stage_words(ends.out, "first4");
    for (uint64_t key = 0; key < 1000; key++)
        assert_ok(send_payload(ends.out, 8 * KIB, key));
    assert_error(lanebus_transaction_commit(ends.out), -ENOSPC, "/dev/shm");
    assert_result(lanebus_transaction_rollback(ends.out), -EINVAL);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 1);
    send_words(ends.out, "after4");
    expect_words(ends.in, "before4 after4");

    close(filler);
    stage_words(ends.out, "a4 b9");
    assert_ok(send_payload(ends.out, MIB, 1));
    assert_ok(lanebus_transaction_commit(ends.out));
    expect_text(ends.in, "b9");
    expect_text(ends.in, "a4");
    expect_payload(ends.in, MIB, 1);
    assert_int_equal(lanebus_consumer_missed(ends.in), 0);
}

static void a_commit_that_runs_out_of_memory_half_way_stores_nothing(void **state)
{
    run_on_a_small_tmpfs(*state, commit_while_it_is_full);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(a_full_tmpfs_gives_an_error_and_loses_nothing),
        BARE_TEST(a_commit_that_runs_out_of_memory_half_way_stores_nothing),
    };
    return run_on_both_loops(tests);
}
