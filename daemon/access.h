/* Who may do what (docs/security.md). */
#pragma once

#include "daemon/registry.h"
#include "shm/accounts.h"
#include "shm/control.h"

/* Each includes those before it. */
enum right { RIGHT_NONE, RIGHT_RECEIVE, RIGHT_SEND, RIGHT_ADMINISTER, RIGHT_OWN, RIGHT_RUN_BUS };

/* A client's process, as it was when it connected. */
struct caller {
    struct credentials credentials;
    pid_t pid;
    bool runs_bus;
};

/* -EACCES if the bus is not shared with it. After any result, free `credentials.groups`. */
int access_identify(const struct config *config, int socket, struct caller *caller);

enum right access_right(const struct caller *caller, const struct lanebus_settings *settings);

/* For a checked request, and its channel or NULL. If it would make one, this also names the caller
 * as the owner. */
int access_authorize(const struct registry *registry, const struct caller *caller,
                     struct control_request *request, const struct hosted *hosted);

/* The daemon sends dead letters in the name of their channel's owner. */
int access_check_dead_letters(const struct lanebus_settings *from, const struct hosted *to);
