#include "daemon/access.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "shm/settings.h"

static int read_credentials(int socket, struct caller *caller)
{
    struct credentials *who = &caller->credentials;
    struct ucred peer;
    socklen_t size = 0;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) < 0 ||
        (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) < 0 && errno != ERANGE) ||
        !(who->groups = malloc(size + sizeof(gid_t))) ||
        getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, who->groups + 1, &size) < 0)
        return error_from_errno("the daemon cannot read a client's credentials: %m");
    caller->pid = peer.pid;
    who->uid = peer.uid;
    who->groups[0] = peer.gid;
    who->group_count = 1 + size / sizeof(gid_t);
    return 0;
}

int access_identify(const struct config *config, int socket, struct caller *caller)
{
    const struct credentials *who = &caller->credentials;
    *caller = (struct caller){ 0 };
    int r = read_credentials(socket, caller);
    if (r < 0)
        return r;
    caller->runs_bus = user_is_trusted(who->uid) || accounts_include(config->admins, who);
    if (caller->runs_bus || accounts_include(config->users, who))
        return 0;
    return error_set(
        -EACCES, "the bus is not shared with user %u; see \"users\" in its config file", who->uid);
}

enum right access_right(const struct caller *caller, const struct lanebus_settings *settings)
{
    const struct credentials *who = &caller->credentials;
    return caller->runs_bus                                  ? RIGHT_RUN_BUS
           : accounts_include(settings->owner, who)          ? RIGHT_OWN
           : accounts_include(settings->may_administer, who) ? RIGHT_ADMINISTER
           : accounts_include(settings->may_send, who)       ? RIGHT_SEND
           : accounts_include(settings->may_receive, who)    ? RIGHT_RECEIVE
                                                             : RIGHT_NONE;
}

static int require(const struct caller *caller, enum right right, const char *name,
                   const struct lanebus_settings *settings)
{
    static const char *const lacks[] = {
        [RIGHT_RECEIVE] = "is not in its may-receive",
        [RIGHT_SEND] = "is not in its may-send",
        [RIGHT_ADMINISTER] = "is not in its may-administer",
        [RIGHT_OWN] = "is not its owner, who alone sets dead-letter",
    };
    if (access_right(caller, settings) >= right)
        return 0;
    return error_set(-EACCES, "channel \"%s\" is closed to this: user %u %s", name,
                     caller->credentials.uid, lacks[right]);
}

static enum right right_needed(const struct control_request *request, const struct hosted *hosted)
{
    const struct lanebus_settings *stated = &request->settings;
    switch (request->operation) {
    case CONTROL_GET:
    case CONTROL_STAT:
    case CONTROL_OPEN_CONSUMER:
        return RIGHT_RECEIVE;
    case CONTROL_OPEN_PRODUCER:
        return RIGHT_SEND;
    case CONTROL_CREATE: /* which changes nothing in a static channel */
        return hosted->is_static ? RIGHT_RECEIVE : RIGHT_ADMINISTER;
    case CONTROL_SET:
        return (stated->stated & LANEBUS_SET_DEAD_LETTER) &&
                       strcmp(stated->dead_letter, hosted->settings->dead_letter) != 0
                   ? RIGHT_OWN
                   : RIGHT_ADMINISTER;
    default:
        return RIGHT_ADMINISTER;
    }
}

static int authorize_creation(const struct caller *caller, struct control_request *request)
{
    struct lanebus_settings *stated = &request->settings;
    uid_t uid = caller->credentials.uid;
    if (!stated->owner[0])
        snprintf(stated->owner, sizeof stated->owner, "%u", uid);
    stated->stated |= LANEBUS_SET_OWNER;
    if (caller->runs_bus)
        return 0;
    if (!accounts_include(stated->owner, &caller->credentials))
        return error_set(-EACCES,
                         "channel \"%s\" does not exist, and user %u cannot make it for user %s",
                         request->name, uid, stated->owner);
    /* These take disk or locked memory, and hold the daemon while it gets them. */
    if (stated->realtime || stated->persist > LANEBUS_PERSIST_NONE)
        return error_set(-EACCES,
                         "channel \"%s\" does not exist, and only the bus's admins make persistent "
                         "or real-time ones; user %u is not one",
                         request->name, uid);
    return 0;
}

int access_authorize(const struct registry *registry, const struct caller *caller,
                     struct control_request *request, const struct hosted *hosted)
{
    int r = 0;
    if (hosted)
        r = require(caller, right_needed(request, hosted), request->name, hosted->settings);
    else if (request->operation == CONTROL_CREATE || (request->flags & CONTROL_MAY_CREATE))
        r = authorize_creation(caller, request);
    else
        return 0;
    const char *dead_letter = request->settings.dead_letter;
    const struct hosted *target = dead_letter[0] ? registry_find(registry, dead_letter) : NULL;
    if (r == 0 && target)
        r = access_check_dead_letters(hosted ? hosted->settings : &request->settings, target);
    return r;
}

int access_check_dead_letters(const struct lanebus_settings *from, const struct hosted *to)
{
    /* Anyone could have taken the name, so a stranger's channel will not do, however open. */
    uid_t uid = settings_owner(from);
    struct caller owner = { .credentials.uid = uid, .runs_bus = user_is_trusted(uid) };
    if (uid == to->user->uid ||
        (user_is_trusted(to->user->uid) && access_right(&owner, to->settings) >= RIGHT_SEND))
        return 0;
    return error_set(-EACCES,
                     "dead-letter channel \"%s\" must belong to user %u, or to the daemon's user "
                     "with %u in its may-send",
                     to->channel.name, uid, uid);
}
