/* What channels cost the daemon in private memory, and what they share there. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <stdio.h>
#include <stdlib.h>

enum { CHANNELS = 1000 };

static long private_pages(pid_t pid)
{
    char path[32], line[128], *field;
    snprintf(path, sizeof path, "/proc/%d/statm", pid);
    FILE *file = fopen(path, "re");
    assert_non_null(file);
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    (void)strtol(line, &field, 10);
    long resident = strtol(field, &field, 10);
    return resident - strtol(field, NULL, 10);
}

static const char *name_of(int channel)
{
    static char name[16];
    snprintf(name, sizeof name, "%d", channel);
    return name;
}

static void memory_comes_back_after_the_last_of_many_deletions(void **state)
{
    struct fixture *f = *state;
    if (SANITIZED) /* whose heap is its own */
        skip();
    long before = private_pages(f->daemon->pid);
    for (int i = 0; i < CHANNELS; i++)
        assert_ok(lanebus_channel_create(f->bus, name_of(i), SETTINGS(.ttl_ms = i + 1)));
    long growth = private_pages(f->daemon->pid) - before;

    /* The newest stays at the top of the heap, so that free() cannot shrink that. */
    for (int i = 0; i < CHANNELS - 1; i++)
        assert_ok(lanebus_channel_delete(f->bus, name_of(i)));
    wait_until(private_pages(f->daemon->pid) - before < growth / 4);
}

static int64_t priority_of(struct lanebus *bus, const char *channel)
{
    struct lanebus_settings settings = { .size = sizeof settings };
    assert_ok(lanebus_channel_settings(bus, channel, &settings));
    return settings.priority;
}

static void channels_with_the_same_settings_change_and_go_one_by_one(void **state)
{
    struct fixture *f = *state;
    for (int i = 0; i < 3; i++)
        assert_ok(lanebus_channel_create(f->bus, name_of(i), SETTINGS(.priority = 2)));
    assert_ok(lanebus_channel_set(f->bus, "0", SETTINGS(.priority = 7)));
    assert_ok(lanebus_channel_delete(f->bus, "1"));
    assert_int_equal(priority_of(f->bus, "0"), 7);
    assert_int_equal(priority_of(f->bus, "2"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(memory_comes_back_after_the_last_of_many_deletions),
        BUS_TEST(channels_with_the_same_settings_change_and_go_one_by_one),
    };
    return run_on_default_loop(tests);
}
