#include "daemon/requests.h"

#include <string.h>

#include "daemon/operator.h"
#include "daemon/provision.h"
#include "daemon/salvage.h"
#include "daemon/survey.h"
#include "daemon/warden.h"
#include "shm/settings.h"
#include "shm/slots.h"

/* A browser looks at the subscription that it names, or at a queue's, or else at a whole topic. */
static int find_browsed(struct hosted *hosted, const char *name, struct control_reply *reply)
{
    struct subscriber *subscriber;
    int r = subscriber_find(hosted, name, &subscriber);
    reply->subscription = r == 0 ? subscriber->slot : NO_SUBSCRIPTION;
    if (r == 0 || name[0])
        return r;
    struct survey survey; /* which raises the floors to what the topic really holds */
    r = survey_take(&survey, &hosted->channel);
    survey_end(&survey);
    return r;
}

static void describe_member(const struct member *member, struct control_reply *reply)
{
    const struct subscriber *subscriber = member->subscriber;
    reply->attachment = member->id;
    reply->slot = member->slot;
    reply->geometry = member->hosted->channel.geometry;
    if (subscriber) {
        reply->subscription = subscriber->slot;
        reply->is_shared = subscriber->is_shared;
        reply->is_leased = subscriber->is_leased;
        reply->gets_history = member->began_subscription;
    }
}

static int open_member(struct connection *connection, const struct control_request *request,
                       struct answer *answer)
{
    struct server *server = connection->server;
    struct member *member, applicant = { .identity.pid = connection->caller.pid,
                                         .uid = connection->user->uid,
                                         .client = connection->client,
                                         .list = &connection->members };
    int r = provision_obtain(&server->registry, request->name, &request->settings,
                             request->flags & CONTROL_MAY_CREATE, &applicant.hosted);
    if (r < 0)
        return r;

    struct hosted *hosted = applicant.hosted;
    if (request->flags & CONTROL_BROWSE)
        r = find_browsed(hosted, request->subscription, &answer->reply);
    if (r == 0)
        r = members_admit(&server->members, &applicant, request, &member, answer->fds);
    if (r == 0) {
        if (request->flags & CONTROL_NO_MEMBARRIER)
            slots_force_fences(&hosted->channel);
        describe_member(member, &answer->reply);
        answer->fd_count = 2;
        answer->reply.pid = connection->caller.pid;
        answer->reply.uid = connection->user->uid;
    }
    registry_review(&server->registry, hosted);
    return r;
}

static void hear_of_member(struct connection *connection, const struct control_request *request)
{
    struct members *members = &connection->server->members;
    struct member *member = members_find(members, request->attachment);
    if (!member && request->operation == CONTROL_CLOSE)
        succession_note_close(&connection->server->succession, connection->user->uid,
                              connection->client, request->attachment, NULL);
    /* A client states its own id, so that alone proves nothing. */
    if (!member || member->client != connection->client || member->uid != connection->user->uid)
        return;
    if (request->operation == CONTROL_CLOSE)
        members_remove(members, member);
    else
        warden_review(members->registry, member->hosted);
}

static int operate(struct registry *registry, const struct control_request *request,
                   uint64_t *count)
{
    struct hosted *hosted;
    int r = registry_find(registry, request->name, &hosted);
    if (r < 0)
        return r;
    if (request->operation == CONTROL_UNSUBSCRIBE)
        r = operator_unsubscribe(hosted, request->subscription);
    else if (request->operation == CONTROL_RETRY)
        r = operator_retry(hosted, request->subscription, count);
    else
        r = operator_purge(hosted, request->subscription,
                           request->operation == CONTROL_PURGE_PARKED, count);
    registry_review(registry, hosted);
    return r;
}

static int read_settings(const struct registry *registry, const char *name, struct answer *answer)
{
    struct hosted *hosted;
    int r = registry_find(registry, name, &hosted);
    if (r == 0)
        answer->reply.settings = hosted->settings;
    return r;
}

static int greet(struct connection *connection, const struct control_request *request,
                 struct answer *answer)
{
    struct server *server = connection->server;
    connection->client = answer->reply.client =
        request->client ? request->client : registry_new_id(&server->registry);
    answer->reply.is_shared = server->home.is_shared;
    connection->has_returned = request->client;
    if (request->client)
        return 0;
    answer->fds[0] = home_admit_client(&server->home, connection->client);
    answer->fd_count = answer->fds[0] >= 0;
    return MIN(answer->fds[0], 0);
}

/*
 * No request may meet a damaged channel. And a consumer that restarts must get what it held before
 * anything new, and find its slot free. Replacing frees the channel, hence the second lookup.
 */
static int bring_up_to_date(struct server *server, const char *name)
{
    struct hosted *hosted;
    if (registry_find(&server->registry, name, &hosted) == 0 &&
        !(hosted_has_its_size(hosted) && hosted_is_sealed(hosted)))
        salvage_replace(&server->members, hosted);
    if (!TAILQ_EMPTY(&server->members.orphans) &&
        registry_find(&server->registry, name, &hosted) == 0 && hosted_has_members(hosted)) {
        members_reap_channel(&server->members, hosted);
        registry_review(&server->registry, hosted);
    }
    return succession_check_ghosts(&server->succession, name);
}

static int check_request(struct control_request *request)
{
    request->name[sizeof request->name - 1] = '\0';
    request->label[sizeof request->label - 1] = '\0';
    request->subscription[sizeof request->subscription - 1] = '\0';
    bool is_listing = request->operation == CONTROL_STAT && !request->name[0];
    int r = is_listing ? 0 : name_check("channel", request->name);
    if (r == 0 && request->subscription[0])
        r = name_check("subscription", request->subscription);
    return r < 0 ? r : settings_check(&request->settings);
}

static int serve_channel_request(struct connection *connection, struct control_request *request,
                                 struct answer *answer)
{
    struct server *server = connection->server;
    struct registry *registry = &server->registry;
    int r = check_request(request);
    if (r < 0)
        return r;
    if (request->flags & CONTROL_HAS_LEFT)
        succession_note_close(&server->succession, connection->user->uid, connection->client, 0,
                              request->name);
    r = bring_up_to_date(server, request->name);
    if (r < 0 && request->operation == CONTROL_DELETE && connection->caller.runs_bus)
        return succession_delete_ghost(&server->succession, request->name);
    if (r < 0 || (r = access_authorize(registry, &connection->caller, request)) < 0)
        return r;

    switch (request->operation) {
    case CONTROL_STAT:
        return listing_begin(registry, &connection->caller, request->name, &connection->listing);
    case CONTROL_CREATE:
        return provision_create_static(registry, request->name, &request->settings);
    case CONTROL_SET:
        return provision_change(registry, request->name, &request->settings);
    case CONTROL_GET:
        return read_settings(registry, request->name, answer);
    case CONTROL_DELETE:
        return provision_delete(registry, request->name);
    case CONTROL_OPEN_PRODUCER:
    case CONTROL_OPEN_CONSUMER:
        return open_member(connection, request, answer);
    case CONTROL_PURGE:
    case CONTROL_PURGE_PARKED:
    case CONTROL_RETRY:
    case CONTROL_UNSUBSCRIBE:
        return operate(registry, request, &answer->reply.count);
    default:
        return error_set(-EPROTO, "the daemon has no operation %u", request->operation);
    }
}

static int stop(struct connection *connection)
{
    if (!connection->caller.runs_bus)
        return error_set(-EACCES, "only the bus's admins stop it, and user %u is not one",
                         connection->user->uid);
    connection->awaits_stop = connection->server->stopping = connection->server->has_ended = true;
    return 0;
}

bool requests_serve(struct connection *connection, struct control_request *request,
                    struct answer *answer)
{
    switch (request->operation) {
    case CONTROL_CLOSE:
    case CONTROL_REVIEW:
        hear_of_member(connection, request);
        return false;
    case CONTROL_STOP:
        return (answer->reply.status = stop(connection)) < 0;
    case CONTROL_HELLO:
        answer->reply.status = greet(connection, request, answer);
        return true;
    default:
        answer->reply.status = serve_channel_request(connection, request, answer);
        return !connection->listing || requests_resume(connection, answer);
    }
}

bool requests_resume(struct connection *connection, struct answer *answer)
{
    int r = listing_step(connection->listing, &answer->fds[0], &answer->reply.count);
    if (r > 0)
        return false;
    listing_free(&connection->listing);
    answer->reply.status = r;
    answer->fd_count = r == 0;
    return true;
}
