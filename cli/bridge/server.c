#include "cli/bridge/server.h"

#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/bridge/nkey.h"
#include "cli/report.h"

/* libnats takes localhost for a missing host, and quotes a bad port, which may be a password. */
#define URL_PATTERN                                                                                \
    "^ *((nats|tls)://)?([^/]*@)?([[:alnum:]._-]+|\\[[[:xdigit:]:.]+])(:[0-9]{1,5})?/? *$"

enum {
    URLS_MAX = 64,
    PING_INTERVAL_MS = 5000,
    WRITE_DEADLINE_MS = 10000,
    BUFFER_SIZE = 256 * 1024,
    DAY_MS = 24 * 3600 * 1000,
};

static int check(natsStatus status, const char *what)
{
    if (status == NATS_OK)
        return EXIT_SUCCESS;
    report("cannot use %s: %s", what, server_error(status));
    return EXIT_FAILURE;
}

static int set_servers(natsOptions *options, const char *list)
{
    regex_t pattern;
    char *copy = strdup(list), *rest = copy;
    if (!copy || regcomp(&pattern, URL_PATTERN, REG_EXTENDED | REG_NOSUB) != 0) {
        free(copy);
        return out_of_memory();
    }
    const char *urls[URLS_MAX];
    int count = 0;
    bool valid = true;
    while (valid && rest && count < URLS_MAX) {
        urls[count] = strsep(&rest, ",");
        valid = regexec(&pattern, urls[count++], 0, NULL, 0) == 0;
    }
    regfree(&pattern);

    int status = EXIT_MISUSE;
    if (valid && !rest)
        status = check(natsOptions_SetServers(options, urls, count), "--server");
    else
        report("--server must be up to %d of [nats:// or tls://][USER:PASSWORD@]HOST[:PORT], "
               "with commas between",
               URLS_MAX);
    free(copy);
    return status;
}

static int set_credentials(natsOptions *options, const char *const access[])
{
    const char *user = access[ACCESS_USER], *token = user ? user : access[ACCESS_TOKEN];
    const char *creds = access[ACCESS_CREDS], *nkey = access[ACCESS_NKEY];
    natsStatus s = access[ACCESS_PASSWORD]
                       ? natsOptions_SetUserInfo(options, user, access[ACCESS_PASSWORD])
                       : natsOptions_SetToken(options, token);
    if (s == NATS_OK && creds) {
        if (eaccess(creds, R_OK) < 0) {
            report("cannot read the file of --creds: %s", strerror(errno));
            return EXIT_FAILURE;
        }
        s = natsOptions_SetUserCredentialsFromFiles(options, creds, NULL);
    }
    if (s == NATS_OK && nkey) {
        char public[NKEY_PUBLIC_SIZE];
        if (!nkey_public(nkey, public))
            return EXIT_FAILURE;
        s = natsOptions_SetNKeyFromSeed(options, public, nkey);
    }
    return check(s, "the credentials");
}

static natsStatus set_tls(natsOptions *options, const char *const access[])
{
    natsStatus s = NATS_OK;
    /* libnats pays no heed to the scheme. */
    if (access[ACCESS_CA] || access[ACCESS_CERT] || strstr(access[ACCESS_URL], "tls://"))
        s = natsOptions_SetSecure(options, true);
    if (s == NATS_OK && access[ACCESS_CA])
        s = natsOptions_LoadCATrustedCertificates(options, access[ACCESS_CA]);
    if (s == NATS_OK && access[ACCESS_CERT])
        s = natsOptions_LoadCertificatesChain(options, access[ACCESS_CERT], access[ACCESS_KEY]);
    return s;
}

/* The bridge makes each new connection itself, since libnats gives up after some errors. A broken
 * one is left waiting to reconnect, not closed, so that what it has received can still be read. */
static natsStatus set_behaviour(natsOptions *options, const char *name)
{
    natsStatus s = natsOptions_SetName(options, name);
    s = s ? s : natsOptions_SetReconnectWait(options, DAY_MS);
    s = s ? s : natsOptions_SetReconnectBufSize(options, 1);
    s = s ? s : natsOptions_SetFailRequestsOnDisconnect(options, true);
    s = s ? s : natsOptions_SetPingInterval(options, PING_INTERVAL_MS);
    s = s ? s : natsOptions_SetWriteDeadline(options, WRITE_DEADLINE_MS);
    s = s ? s : natsOptions_SetIOBufSize(options, BUFFER_SIZE);
    return s ? s : natsOptions_SetNoEcho(options, true);
}

static void report_refusal(natsConnection *connection, natsSubscription *subscription,
                           natsStatus status, void *context)
{
    (void)subscription, (void)context;
    if (status == NATS_SLOW_CONSUMER)
        return; /* its link counts that */
    const char *text = NULL;
    natsConnection_GetLastError(connection, &text);
    report("the server says: %s", text && *text ? text : natsStatus_GetText(status));
}

int server_options(const struct bridge_options *given, natsOptions **out)
{
    natsStatus s = natsOptions_Create(out);
    s = s ? s : natsOptions_SetErrorHandler(*out, report_refusal, NULL);
    int status = check(s ? s : set_behaviour(*out, given->name), "libnats");
    if (status == EXIT_SUCCESS)
        status = set_servers(*out, given->access[ACCESS_URL]);
    if (status == EXIT_SUCCESS)
        status = set_credentials(*out, given->access);
    if (status == EXIT_SUCCESS)
        status = check(set_tls(*out, given->access), "the TLS settings");
    return status;
}

bool server_is_connected(natsConnection *connection)
{
    natsStatistics *statistics = NULL;
    uint64_t reconnects = 0;
    if (natsStatistics_Create(&statistics) == NATS_OK &&
        natsConnection_GetStats(connection, statistics) == NATS_OK)
        natsStatistics_GetCounts(statistics, NULL, NULL, NULL, NULL, &reconnects);
    natsStatistics_Destroy(statistics);
    return reconnects == 0 && natsConnection_Status(connection) == NATS_CONN_STATUS_CONNECTED;
}

const char *server_error(natsStatus status)
{
    natsStatus latest = NATS_OK;
    const char *text = nats_GetLastError(&latest);
    if (latest != status || !text || !*text)
        return natsStatus_GetText(status);
    const char *after_place = strstr(text, "): "); /* as in "(conn.c:12): " */
    return after_place ? after_place + 3 : text;
}
