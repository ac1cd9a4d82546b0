#include "daemon/requests.h"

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
    reply->pid = member->identity.pid;
    reply->uid = member->uid;
    reply->geometry = member->hosted->channel.geometry;
    if (subscriber) {
        reply->subscription = subscriber->slot;
        reply->is_shared = subscriber->is_shared;
        reply->is_leased = subscriber->is_leased;
        reply->gets_history = member->began_subscription;
    }
}

static int open_member(struct connection *connection, const struct control_request *request,
                       struct hosted *hosted, struct answer *answer)
{
    struct server *server = connection->server;
    int r = hosted ? settings_require(request->name, hosted->settings, &request->settings)
                   : provision_create(&server->registry, request->name, &request->settings,
                                      CREATE_DYNAMIC, &hosted);
    if (r < 0)
        return r;

    struct member *member;
    if (request->flags & CONTROL_BROWSE)
        r = find_browsed(hosted, request->subscription, &answer->reply);
    if (r == 0)
        r = members_admit(&server->members, &connection->client, hosted, request, &member,
                          answer->fds);
    if (r == 0) {
        if (request->flags & CONTROL_NO_MEMBARRIER)
            slots_force_fences(&hosted->channel);
        describe_member(member, &answer->reply);
        answer->fd_count = OBJECTS;
    }
    registry_review(&server->registry, hosted);
    return r;
}

static void hear_of_member(struct connection *connection, const struct control_request *request)
{
    struct members *members = &connection->server->members;
    const struct client *client = &connection->client;
    struct member *member = members_find(members, request->attachment);
    if (!member && request->operation == CONTROL_CLOSE)
        ghosts_note_close(&members->registry->ghosts, client->uid, client->id, request->attachment,
                          NULL);
    if (!member || member->client_id != client->id || member->uid != client->uid)
        return;
    if (request->operation == CONTROL_CLOSE)
        registry_review(members->registry, members_dismiss(members, member));
    else
        warden_review(members->registry, member->hosted);
}

static int operate(struct registry *registry, const struct control_request *request,
                   struct hosted *hosted, uint64_t *count)
{
    const char *name = request->subscription;
    int r;
    if (request->operation == CONTROL_UNSUBSCRIBE)
        r = operator_unsubscribe(hosted, name);
    else if (request->operation == CONTROL_RETRY)
        r = operator_retry(hosted, name, count);
    else
        r = operator_purge(hosted, name, request->operation == CONTROL_PURGE_PARKED, count);
    registry_review(registry, hosted);
    return r;
}

static int greet(struct connection *connection, const struct control_request *request,
                 struct answer *answer)
{
    struct server *server = connection->server;
    uint64_t id = request->client ? request->client : registry_new_id(&server->registry);
    reaper_introduce(&server->reaper, &connection->client, id);
    answer->reply.client = id;
    answer->reply.is_shared = server->home.is_shared;
    if (request->client) {
        reaper_look_now(&server->reaper);
        return 0;
    }
    answer->fds[0] = home_admit_client(&server->home, id);
    answer->fd_count = answer->fds[0] >= 0;
    return MIN(answer->fds[0], 0);
}

/* Gives NULL if there is none. No request may meet a damaged channel. And a consumer that restarts
 * must get what it held before anything new, and find its slot free. */
static int find_channel(struct server *server, const char *name, struct hosted **out)
{
    struct hosted *hosted = registry_find(&server->registry, name);
    if (hosted && !(hosted_has_its_size(hosted) && hosted_is_sealed(hosted)))
        hosted = salvage_replace(&server->members, hosted);
    else if (hosted && reaper_check_channel(&server->reaper, hosted))
        hosted = registry_review(&server->registry, hosted);
    *out = hosted;
    return hosted ? 0 : salvage_ghost(&server->registry, name, out);
}

static bool is_listing(const struct control_request *request)
{
    return request->operation == CONTROL_STAT && !request->name[0];
}

static int check_request(struct control_request *request)
{
    request->name[sizeof request->name - 1] = '\0';
    request->label[sizeof request->label - 1] = '\0';
    request->subscription[sizeof request->subscription - 1] = '\0';
    int r = is_listing(request) ? 0 : name_check("channel", request->name);
    if (r == 0 && request->subscription[0])
        r = name_check("subscription", request->subscription);
    return r < 0 ? r : settings_check(&request->settings);
}

static int carry_out(struct connection *connection, const struct control_request *request,
                     struct hosted *hosted, struct answer *answer)
{
    struct registry *registry = &connection->server->registry;
    const struct lanebus_settings *stated = &request->settings;
    bool is_open =
        request->operation == CONTROL_OPEN_PRODUCER || request->operation == CONTROL_OPEN_CONSUMER;
    if (is_open && (hosted || (request->flags & CONTROL_MAY_CREATE)))
        return open_member(connection, request, hosted, answer);
    if (!hosted && request->operation == CONTROL_CREATE)
        return provision_create(registry, request->name, stated, CREATE_STATIC, &hosted);
    if (!hosted && is_listing(request))
        return listing_begin(registry, &connection->caller, NULL, &connection->listing);
    if (!hosted)
        return error_set(-ENOENT, "there is no channel \"%s\"", request->name);

    switch (request->operation) {
    case CONTROL_STAT:
        return listing_begin(registry, &connection->caller, hosted, &connection->listing);
    case CONTROL_CREATE:
        return provision_make_static(registry, hosted, stated);
    case CONTROL_SET:
        return provision_change(registry, hosted, stated);
    case CONTROL_GET:
        answer->reply.settings = *hosted->settings;
        return 0;
    case CONTROL_DELETE:
        return provision_delete(registry, hosted);
    default:
        return operate(registry, request, hosted, &answer->reply.count);
    }
}

static int serve_channel_request(struct connection *connection, struct control_request *request,
                                 struct answer *answer)
{
    struct registry *registry = &connection->server->registry;
    int r = check_request(request);
    if (r < 0)
        return r;
    if (request->flags & CONTROL_HAS_LEFT)
        ghosts_note_close(&registry->ghosts, connection->client.uid, connection->client.id, 0,
                          request->name);
    struct hosted *hosted;
    r = find_channel(connection->server, request->name, &hosted);
    if (r < 0 && request->operation == CONTROL_DELETE && connection->caller.runs_bus)
        return provision_delete_ghost(registry, request->name);
    if (r == 0)
        r = access_authorize(registry, &connection->caller, request, hosted);
    return r < 0 ? r : carry_out(connection, request, hosted, answer);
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
    case CONTROL_CREATE:
    case CONTROL_SET:
    case CONTROL_GET:
    case CONTROL_DELETE:
    case CONTROL_STAT:
    case CONTROL_OPEN_PRODUCER:
    case CONTROL_OPEN_CONSUMER:
    case CONTROL_PURGE:
    case CONTROL_PURGE_PARKED:
    case CONTROL_RETRY:
    case CONTROL_UNSUBSCRIBE:
        answer->reply.status = serve_channel_request(connection, request, answer);
        return !connection->listing || requests_resume(connection, answer);
    default:
        answer->reply.status =
            error_set(-EPROTO, "the daemon has no operation %u", request->operation);
        return true;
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
