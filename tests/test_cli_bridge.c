/* What `lanebus bridge` does without a server, and without libnats. tests/bridge/ has the rest. */
#include "tests/test_cli.h"

/* No bridge gets as far as to use it, and none could. */
#define SERVER "--server", "none://"

static void misuse_names_the_rule(void **state)
{
    (void)state;
    const struct {
        const char *const *argv;
        const char *rule;
    } cases[] = {
        { LANEBUS("bridge", "--name", "a", "--in", CHANNEL), "no default" },
        { LANEBUS("bridge", SERVER, "--in", CHANNEL), "--name is missing" },
        { LANEBUS("bridge", SERVER, "--name", "a"), "no channel" },
        { LANEBUS("bridge", "--name", "a.b"), "letters" },
        { LANEBUS("bridge", "--prefix", "a.>"), "letters" },
        { LANEBUS("bridge", "--prefix", "a..b"), "single dots" },
        { LANEBUS("bridge", "--ack-wait", "1ms"), "500ms" },
        { LANEBUS("bridge", "--out", "a\tb"), "control character" },
        { LANEBUS("bridge", SERVER, "--name", "a", "--in", CHANNEL, "--tlskey", "k"), "both" },
    };
    char *environment[] = { "NATS_URL=", "NATS_CERT=", NULL };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct child *run = program_start(cases[i].argv, STREAMS(.environment = environment));
        assert_contains(ENDS(run, 2)->err.text, cases[i].rule);
    }
}

static void run_a_lone_copy(void *scratch)
{
    execl("/bin/sh", "sh", "-c",
          "cd \"$1\" && cp \"$0\" . && env -i PATH=\"$1\" ./lanebus bridge -s none:// --name a "
          "--in b "
          "2>&1 | grep -q 'lanebus-bridge.*libnats-dev'",
          built_file("bin/lanebus"), (char *)scratch, NULL);
    fail_with("cannot run a shell");
}

static void without_its_program_it_says_what_is_missing(void **state)
{
    assert_int_equal(child_wait(child_fork(run_a_lone_copy, ((struct fixture *)*state)->scratch)),
                     0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(misuse_names_the_rule),
        BARE_TEST(without_its_program_it_says_what_is_missing),
    };
    return run_on_default_loop(tests);
}
