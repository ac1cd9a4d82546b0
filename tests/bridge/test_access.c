/* Credentials and TLS. */
#include "tests/bridge/keys.h"
#include "tests/bridge/world.h"

#define SECRET "s3cret"

#define CERTIFY(name, host)                                                                        \
    run_shell("openssl req -x509 -newkey ed25519 -nodes -subj /CN=" name " -addext "               \
              "subjectAltName=" host " -keyout " name ".key -out " name ".pem 2>/dev/null")

#define ADMITTED(...)       expect_admitted(BRIDGE(EAST, 1, "--in", CHANNEL, __VA_ARGS__))
#define REFUSED(cause, ...) expect_refused(LAUNCH(EAST, "--in", CHANNEL, __VA_ARGS__), cause)

static void expect_admitted(struct child *bridge)
{
    assert_null(strstr(bridge_stop(bridge), SECRET));
}

static void expect_refused(struct child *bridge, const char *cause)
{
    bridge_expect(bridge, cause, 1);
    assert_int_not_equal(child_wait(bridge), 0);
    assert_null(strstr(bridge->err.text, SECRET));
}

/* Valid until the next call. */
static const char *url_with(const char *start)
{
    static char url[128];
    snprintf(url, sizeof url, "%s127.0.0.1:%d", start, world.port);
    return url;
}

static void a_password_or_an_nkey_admits(void **state)
{
    (void)state;
    server_start_without_jetstream("authorization { users: [{user: ann, password: " SECRET
                                   "}, {nkey: " USER_KEY "}] }");
    write_file("seed", USER_SEED "\n");
    write_file("no-seed", SECRET "\n");
    ADMITTED("--user", "ann", "--password", SECRET);
    ADMITTED("--server", url_with("nats://ann:" SECRET "@"));
    ADMITTED("--nkey", "seed");
    REFUSED("Authorization", "--server", url_with("nats://bob:" SECRET "@"));
    REFUSED("no user's seed", "--nkey", "no-seed");
    REFUSED("HOST[:PORT]", "--server", url_with("http://ann:" SECRET "@"));
    REFUSED("Secure Connection", "--server", url_with("tls://ann:" SECRET "@"));
}

static void a_creds_file_admits(void **state)
{
    (void)state;
    server_start_without_jetstream("operator: " OPERATOR_JWT "\nresolver: MEMORY\n"
                                   "resolver_preload: { " ACCOUNT_KEY ": " ACCOUNT_JWT " }");
    write_file("creds",
               "-----BEGIN NATS USER JWT-----\n" USER_JWT "\n------END NATS USER JWT------\n"
               "-----BEGIN USER NKEY SEED-----\n" USER_SEED "\n------END USER NKEY SEED------\n");
    ADMITTED("--creds", "creds");
    REFUSED("Authorization", "--token", SECRET);
    REFUSED("No such file", "--creds", "absent");
}

#define TLS_CONFIG                                                                                 \
    "tls { cert_file: server.pem, key_file: server.key, ca_file: client.pem, verify: true }\n"     \
    "authorization { token: " SECRET " }"
#define CLIENT "--tlscert", "client.pem", "--tlskey", "client.key"

static void messages_cross_under_mutual_tls_with_a_token(void **state)
{
    (void)state;
    CERTIFY("server", "IP:127.0.0.1");
    CERTIFY("client", "DNS:client.invalid");
    server_start(TLS_CONFIG);
    create_on_both(QUEUE());
    setenv("NATS_TOKEN", SECRET, 1);
    REFUSED("SSL", CLIENT, "--tlsca", "client.pem");
    struct child *east = LAUNCH(EAST, "--out", CHANNEL, CLIENT, "--tlsca", "server.pem");
    setenv("NATS_CA", "server.pem", 1);
    struct child *west = LAUNCH(WEST, "--in", CHANNEL, CLIENT, "--server", url_with("tls://"));
    assert_ok(send_text(open_producer(bus_at(EAST), CHANNEL), "sealed", NULL));
    expect_text(open_consumer(bus_at(WEST), CHANNEL), "sealed");
    expect_admitted(east);
    expect_admitted(west);

    server_kill();
    CERTIFY("server", "DNS:other.invalid");
    server_start(TLS_CONFIG);
    REFUSED("mismatch", CLIENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_password_or_an_nkey_admits),
        WORLD_TEST(a_creds_file_admits),
        WORLD_TEST(messages_cross_under_mutual_tls_with_a_token),
    };
    return run_on_default_loop(tests);
}
