#include "daemon/requests.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/inspect.h"
#include "shm/settings.h"
#include "shm/slots.h"

static int open_member(struct connection *connection, const struct control_request *request,
                       struct answer *answer)
{
    struct server *server = connection->server;
    struct member *member, applicant = {
        .role = request->operation == CONTROL_OPEN_PRODUCER ? PRODUCER : CONSUMER,
        .pid = connection->peer.pid,
        .list = &connection->members,
    };
    memcpy(applicant.label, request->label, sizeof applicant.label);
    int r = registry_obtain(&server->registry, request->name, &request->settings,
                            request->flags & CONTROL_MAY_CREATE, &applicant.hosted);
    if (r < 0)
        return r;

    struct hosted *hosted = applicant.hosted;
    r = members_admit(&server->members, &applicant, &member, answer->fds);
    if (r == 0) {
        if (request->flags & CONTROL_NO_MEMBARRIER)
            slots_force_fences(&hosted->channel);
        answer->fd_count = 2;
        answer->reply.attachment = member->id;
        answer->reply.slot = member->slot;
        answer->reply.pid = connection->peer.pid;
        answer->reply.uid = connection->peer.uid;
        answer->reply.geometry = hosted->channel.geometry;
    }
    registry_review(&server->registry, hosted);
    return r;
}

static void close_member(struct connection *connection, uint64_t id)
{
    struct members *members = &connection->server->members;
    struct member *member = members_find(members, id);
    if (member && member->list == &connection->members)
        members_remove(members, member);
}

struct listing {
    FILE *file;
    uint64_t count;
    int status;
};

static void list_channel(struct hosted *hosted, void *context)
{
    struct listing *listing = context;
    if (listing->status == 0)
        listing->status = inspect_channel(hosted, listing->file);
    listing->count++;
}

/* A file holds a listing of any size, all from one moment, and costs the daemon no waiting. */
static int describe_channels(struct registry *registry, const char *name, struct answer *answer)
{
    struct hosted *hosted = NULL;
    int r = name[0] ? registry_find(registry, name, &hosted) : 0;
    if (r < 0)
        return r;
    int fd = memfd_create("lanebus-stat", MFD_CLOEXEC);
    struct listing listing = { .file = fd < 0 ? NULL : fdopen(fd, "w") };
    if (!listing.file) {
        r = error_from_errno("the daemon cannot make a file for the stat: %m");
        if (fd >= 0)
            close(fd);
        return r;
    }
    if (hosted)
        list_channel(hosted, &listing);
    else
        registry_visit(registry, list_channel, &listing);

    r = listing.status;
    if (r == 0 &&
        (fflush(listing.file) != 0 || ferror(listing.file) || (answer->fds[0] = dup(fd)) < 0))
        r = error_from_errno("the daemon cannot write the stat: %m");
    fclose(listing.file);
    answer->fd_count = r == 0;
    answer->reply.count = listing.count;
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

static int serve_channel_request(struct connection *connection, struct control_request *request,
                                 struct answer *answer)
{
    struct registry *registry = &connection->server->registry;
    request->name[sizeof request->name - 1] = '\0';
    request->label[sizeof request->label - 1] = '\0';
    if (request->operation == CONTROL_STAT)
        return describe_channels(registry, request->name, answer);

    int r = control_check_name(request->name);
    if (r < 0 || (r = settings_check(&request->settings)) < 0)
        return r;
    switch (request->operation) {
    case CONTROL_CREATE:
        return registry_create_static(registry, request->name, &request->settings);
    case CONTROL_SET:
        return registry_change(registry, request->name, &request->settings);
    case CONTROL_GET:
        return read_settings(registry, request->name, answer);
    case CONTROL_DELETE:
        return registry_delete(registry, request->name);
    case CONTROL_OPEN_PRODUCER:
    case CONTROL_OPEN_CONSUMER:
        return open_member(connection, request, answer);
    default:
        return error_set(-EPROTO, "the daemon has no operation %u", request->operation);
    }
}

bool requests_serve(struct connection *connection, struct control_request *request,
                    struct answer *answer)
{
    answer->reply.serial = request->serial;
    switch (request->operation) {
    case CONTROL_HELLO:
        return true;
    case CONTROL_CLOSE:
        close_member(connection, request->attachment);
        return false;
    case CONTROL_STOP:
        connection->stop_serial = request->serial;
        connection->server->stopping = true;
        return false;
    default:
        answer->reply.status = serve_channel_request(connection, request, answer);
        if (answer->reply.status < 0)
            snprintf(answer->reply.error, sizeof answer->reply.error, "%s", error_text());
        return true;
    }
}
