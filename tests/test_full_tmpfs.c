/* A small /dev/shm, in a mount namespace of the test's own, that then fills. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

enum { NO_NAMESPACE = 77 };

static bool write_id_map(const char *path, unsigned id)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && dprintf(fd, "%u %u 1", id, id) > 0 && close(fd) == 0;
}

static bool mount_private_shm(void)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();
    if (unshare(CLONE_NEWNS) < 0) {
        int fd;
        if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 ||
            (fd = open("/proc/self/setgroups", O_WRONLY | O_CLOEXEC)) < 0)
            return false;
        if (dprintf(fd, "deny") < 0 || close(fd) < 0 || !write_id_map("/proc/self/uid_map", uid) ||
            !write_id_map("/proc/self/gid_map", gid))
            return false;
    }
    return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
           mount("tmpfs", "/dev/shm", "tmpfs", 0, "size=64m") == 0;
}

static void fill_shm(int fd)
{
    static const char zeros[64 * KIB];
    while (write(fd, zeros, sizeof(zeros)) > 0)
        continue;
    assert_int_equal(errno, ENOSPC);
}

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

static void run_on_a_small_tmpfs(void *fixture)
{
    struct fixture *f = fixture;
    if (!mount_private_shm())
        _exit(NO_NAMESPACE);
    fixture_start_daemon(f);
    use_the_defaults_to_the_full(f->bus);

    struct ends ends = open_ends(f->bus, NULL), extra;
    assert_ok(send_payload(ends.out, KIB, 0));
    int filler = open("/dev/shm", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    assert_system(filler);
    fill_shm(filler);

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
    fixture_end_bus(f);
    assert_int_equal(fixture_shm_objects(f), 0);
}

static void a_full_tmpfs_gives_an_error_and_loses_nothing(void **state)
{
    int status = child_wait(child_fork(run_on_a_small_tmpfs, *state));
    if (status == NO_NAMESPACE)
        skip(); /* this host lets the test mount nothing of its own */
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(a_full_tmpfs_gives_an_error_and_loses_nothing),
    };
    return run_on_both_loops(tests);
}
